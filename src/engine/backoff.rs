//! What a call does after it loses the CAS.
//!
//! Most losses are chance collisions, and the next attempt wins. Any pause would go straight into
//! the slowest calls' latency, so the first retries come at once. But when many cores retry without
//! a pause, they mostly pass the cache line around, so a call that keeps losing does pause.
//!
//! Pauses are measured on the clock, because a spin hint takes from 3 to 45 ns depending on the CPU.

use core::time::Duration;

use crate::os;

const RETRIES_AT_ONCE: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_nanos(32);
const LONGEST_PAUSE: Duration = Duration::from_nanos(512);

/// The losses of one call.
#[derive(Default)]
pub(super) struct Backoff {
    losses: u32,
}

impl Backoff {
    #[inline]
    pub(super) fn after_loss(&mut self) {
        if let Some(pause) = self.next_pause() {
            os::spin_for(pause);
        }
    }

    #[inline]
    fn next_pause(&mut self) -> Option<Duration> {
        let earlier_pauses = self.losses.checked_sub(RETRIES_AT_ONCE);
        self.losses = self.losses.saturating_add(1);
        Some(FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(earlier_pauses?)).min(LONGEST_PAUSE))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_retries_come_at_once_and_then_pauses_double_up_to_a_limit() {
        let mut backoff = Backoff::default();
        let pauses = [(); 100].map(|()| backoff.next_pause().map_or(0, |pause| pause.as_nanos()));
        assert_eq!(pauses[..9], [0, 0, 0, 32, 64, 128, 256, 512, 512]);
        assert_eq!(pauses[99], 512);
    }
}
