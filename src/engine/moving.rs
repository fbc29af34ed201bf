//! The end of a move to another node, when no call has brought it about. The numbers in brackets are
//! the invariants listed in `state`.
//!
//! A lease begins a move with `State::begin_move`. Calls then go on in their tick on the old node, and
//! the first one that sees the new grant and opens a tick takes it up (6). None of them waits for the lease.

use super::cas_loop::Engine;
use super::step::Slot;
use crate::os;
use crate::timestamp::Timestamp;

impl Engine {
    /// Finishes the move if the clock has left the next slot's tick, so that no call can notice.
    /// It returns whether the move is over.
    pub(crate) fn try_finish_move(&self) -> bool {
        let now = self.layout.nearest_tick(self.clock.true_now());
        self.state.finish_move_if(&self.rules, |last| self.rules.tick_of(Slot(last.0 + 1)) < now)
    }

    /// Finishes the move even in the middle of a tick, whose other IDs are then lost. It returns a
    /// slot that none of the old node's comes after.
    pub(crate) fn finish_move_now(&self) -> Slot {
        // If the clock's tick is used up, finishing would open the next one before its time.
        let wall = self.clock.wall();
        let end = self.rules.end_of(self.layout.nearest_tick(Timestamp::from_wall(wall)));
        if !self.state.finish_move_if(&self.rules, |last| last < end || !self.clock.is_system()) {
            os::sleep(self.layout.left_of_tick(wall));
            self.state.finish_move_if(&self.rules, |_| true);
        }
        // This thread has seen the flag cleared or the state closed, and the old node's slots all came
        // before that. The clock says nothing about them, since this thread may have been paused.
        self.state.last_even_if_closed()
    }
}
