//! The default clock. Reading the system's clock is slow, so each thread keeps its last reading, and
//! reuses it while the CPU's counter shows that the millisecond cannot have changed.

use core::cell::Cell;
use core::time::Duration;

use crate::os::{self, counter, counter::Rate};
use crate::timestamp::Timestamp;

/// The longest that a reading is trusted, and so the longest that a clock step goes unseen.
const MAX_AGE_NS: u16 = 32_768;
/// Calls that are closer together than this are *dense*. Only then does reading the counter save
/// more time than it costs.
const DENSE_GAP_NS: u32 = 4_000;

/// One thread's latest reading of the wall clock.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    time: Timestamp,
    /// The counter, from just before the clock was read.
    taken_at: u64,
    /// For how many counts `time` stays right.
    fresh_for: u32,
    /// The low bits of the reading in nanoseconds, to measure the gap to the next.
    nanos: u32,
    /// Whether calls are dense at present.
    dense: bool,
}

impl Reading {
    pub(crate) const STALE: Self =
        Self { time: Timestamp::UNIX_EPOCH, taken_at: 0, fresh_for: 0, nanos: 0, dense: false };

    /// A counter that jumped either way, as after a suspend, makes the reading stale.
    #[inline]
    pub(crate) fn is_fresh(&self) -> bool {
        self.fresh_for != 0
            && counter::read().wrapping_sub(self.taken_at) < u64::from(self.fresh_for)
    }

    #[inline(always)]
    pub(crate) fn refresh(kept: &Cell<Self>, rate: Rate) -> Timestamp {
        let last = kept.get();
        // The counter is read first. A pause between the two reads then makes the reading expire
        // early, never late.
        let taken_at = if last.dense { counter::read() } else { 0 };
        let next = last.followed_by(os::wall(), taken_at, rate);
        kept.set(next);
        next.time
    }

    #[inline]
    fn followed_by(&self, wall: Duration, taken_at: u64, rate: Rate) -> Self {
        let nanos = wall.as_nanos() as u32;
        let left_in_ms = 1_000_000 - wall.subsec_nanos() % 1_000_000;
        let trusted = if self.dense { left_in_ms.min(MAX_AGE_NS.into()) as u16 } else { 0 };
        // While calls are dense, the clock is read only when the last reading has expired.
        let dense_gap = DENSE_GAP_NS + if self.dense { MAX_AGE_NS.into() } else { 0 };
        Self {
            time: Timestamp::from_wall(wall),
            taken_at,
            fresh_for: rate.counts_within(trusted),
            nanos,
            dense: rate.is_usable() && nanos.wrapping_sub(self.nanos) < dense_gap,
        }
    }
}

/// The time, from the calling thread's own reading while that is fresh.
#[cfg(feature = "std")]
#[inline]
pub(crate) fn now(rate: Rate) -> Timestamp {
    crate::sync::thread_local! {
        static READING: Cell<Reading> = const { Cell::new(Reading::STALE) };
    }

    #[inline(never)]
    fn refresh(rate: Rate) -> Timestamp {
        // A thread that is shutting down may have nowhere to keep a reading.
        READING
            .try_with(|kept| Reading::refresh(kept, rate))
            .unwrap_or_else(|_| Timestamp::from_wall(os::wall()))
    }

    let fresh = |kept: &Cell<Reading>| kept.get().is_fresh().then(|| kept.get().time);
    READING.try_with(fresh).ok().flatten().unwrap_or_else(|| refresh(rate))
}

#[cfg(not(feature = "std"))]
pub(crate) fn now(rate: Rate) -> Timestamp {
    Reading::refresh(&Cell::new(Reading::STALE), rate)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The last of the readings taken at these nanoseconds into a second.
    fn after(nanos: &[u32], rate: Rate) -> Reading {
        nanos.iter().fold(Reading::STALE, |last, &nanos| {
            last.followed_by(Duration::new(1_704_067_200, nanos), 77, rate)
        })
    }

    const GIGAHERTZ: Rate = Rate::at_least(1000);

    #[test]
    fn dense_calls_trust_a_reading_for_a_short_window() {
        let reading = after(&[5_000_000, 5_000_100, 5_000_200], GIGAHERTZ);
        assert_eq!(reading.time.unix_ms(), 1_704_067_200_005);
        assert_eq!((reading.taken_at, reading.fresh_for), (77, 32_768));
        assert_eq!(after(&[0, 100, 200], Rate::at_least(24)).fresh_for, 786);
    }

    #[test]
    fn the_window_ends_with_the_millisecond() {
        assert_eq!(after(&[5_999_000, 5_999_100, 5_999_700], GIGAHERTZ).fresh_for, 300);
    }

    #[test]
    fn a_reading_without_a_count_before_it_is_not_trusted() {
        assert_eq!(after(&[0, 100], GIGAHERTZ).fresh_for, 0);
    }

    #[test]
    fn sparse_calls_skip_the_counter() {
        assert!(after(&[0, 3_999], GIGAHERTZ).dense);
        assert!(!after(&[0, 4_000], GIGAHERTZ).dense);
        assert!(after(&[0, 100, 36_867], GIGAHERTZ).dense);
        assert!(!after(&[0, 100, 36_868], GIGAHERTZ).dense);
    }

    #[test]
    fn an_untrusted_counter_is_never_read() {
        let reading = after(&[0, 100, 200], Rate::NONE);
        assert!(!reading.dense && !reading.is_fresh());
    }

    #[test]
    fn a_reading_is_fresh_within_its_window() {
        let taken_now =
            || Reading { taken_at: counter::read(), fresh_for: u32::MAX, ..Reading::STALE };
        // A pause of a second or more would outlast even this window.
        assert!((0..100).any(|_| taken_now().is_fresh()));
    }

    #[test]
    fn a_counter_that_jumped_either_way_is_stale() {
        for jump in [1 << 40, u64::MAX - (1 << 40)] {
            let taken_at = counter::read().wrapping_add(jump);
            assert!(!Reading { taken_at, fresh_for: 32_768, ..Reading::STALE }.is_fresh());
        }
    }
}
