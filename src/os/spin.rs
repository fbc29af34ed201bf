//! Pauses that are far too short for a sleep.

use core::time::Duration;

use super::platform::{HAS_CLOCK, monotonic, sleep};
use crate::sync::spin_loop;

/// Keeps the core busy for `span`, and for at most one spin hint and one clock read longer.
#[cold]
pub(crate) fn spin_for(span: Duration) {
    if !HAS_CLOCK {
        // Without an operating system, a sleep already is a spin.
        return sleep(span);
    }
    let started = monotonic();
    // No round takes less than a nanosecond, so the count only ends the loop on a frozen clock.
    for _ in 0..span.as_nanos() {
        spin_loop();
        if monotonic().saturating_sub(started) >= span {
            break;
        }
    }
}
