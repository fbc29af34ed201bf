//! What a call does after it loses the CAS.
//!
//! Threads that issue back to back spend their time passing the cache line around, and it pays for
//! the loser to stand aside for a while. After a chance collision the same pause would only add
//! latency. A short look at how fast the state moves tells the two apart.

use super::state::State;
use super::step::Slot;
use crate::sync::spin_loop;

/// Spin hints, of 3 to 45 ns each depending on the CPU.
const LOOK: u32 = 8;
const STAND_ASIDE: u32 = 128;
/// The slots that others must have taken since the lost attempt to count as back to back.
const BUSY: u64 = 4;

pub(super) fn after_loss(state: &State, expected: Slot) {
    spin(LOOK);
    if state.peek().0.wrapping_sub(expected.0) >= BUSY {
        spin(STAND_ASIDE);
    }
}

fn spin(hints: u32) {
    for _ in 0..hints {
        spin_loop();
    }
}
