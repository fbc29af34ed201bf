//! The counts of a node's rare events.

use core::time::Duration;

use super::bit_layout::BitLayout;
use crate::sync::{Ordering, Statistic};

/// How often a node has run out of IDs, waited, or seen its clock go back, as returned by
/// [`Generator::stats`](crate::Generator::stats).
///
/// Clones of the generator, its handles, forked children, and other generators that this process
/// builds for the same fixed node all add to the same counts. Other processes do not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// How many attempts found that their tick had no IDs left.
    pub exhaustions: u64,
    /// How many times a waiting call went to sleep.
    pub waits: u64,
    /// How many times the clock fell behind the last ID. One step back counts once, however long the
    /// clock takes to catch up.
    pub steps_back: u64,
    /// The furthest that an ID's time was ahead of the clock.
    pub largest_lead: Duration,
}

/// Only the slow path writes these. Every access is `Relaxed`, because the counts are only reported and decide nothing.
#[derive(Default)]
pub(crate) struct Counters {
    exhaustions: Statistic,
    waits: Statistic,
    steps_back: Statistic,
    largest_lead: Statistic,
    /// The latest tick that was in use while the clock was behind. The state gets beyond it only if
    /// the clock catches up, so being behind at a later tick means a new step back.
    behind_at: Statistic,
}

impl Counters {
    pub(crate) fn count_exhaustion(&self) {
        self.exhaustions.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn count_wait(&self) {
        self.waits.fetch_add(1, Ordering::Relaxed);
    }

    /// Notes that the clock is behind `tick`, and counts a step back if this one is new.
    pub(crate) fn note_behind(&self, tick: u64) {
        if raise(&self.behind_at, tick) {
            self.steps_back.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Notes that the state is about to move to `tick` while the clock is still behind.
    pub(crate) fn note_paced(&self, tick: u64) {
        raise(&self.behind_at, tick);
    }

    pub(crate) fn note_lead(&self, ticks: u64) {
        raise(&self.largest_lead, ticks);
    }

    pub(crate) fn snapshot(&self, layout: &BitLayout) -> Stats {
        Stats {
            exhaustions: self.exhaustions.load(Ordering::Relaxed),
            waits: self.waits.load(Ordering::Relaxed),
            steps_back: self.steps_back.load(Ordering::Relaxed),
            largest_lead: layout.span_of(self.largest_lead.load(Ordering::Relaxed)),
        }
    }
}

/// Raises `word` to `value`, and says whether this call changed it. Loading first spares most calls
/// a contended write.
fn raise(word: &Statistic, value: u64) -> bool {
    word.load(Ordering::Relaxed) < value && word.fetch_max(value, Ordering::Relaxed) < value
}
