//! Counts of the rare events. Only the slow path writes them.

use core::time::Duration;

use super::layout::Layout;
use crate::sync::{Ordering, Statistic};

/// A snapshot from [`Generator::stats`](crate::Generator::stats).
///
/// The counts belong to the node: clones, handles, forked children and generators built again
/// all add to them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Attempts that found their tick used up.
    pub exhaustions: u64,
    /// Pauses that waiting calls made.
    pub waits: u64,
    /// Times that the clock fell behind the last ID. A step counts once, until the clock catches up.
    pub steps_back: u64,
    /// The furthest that an ID's time was ahead of the clock.
    pub largest_lead: Duration,
}

/// Relaxed throughout: the counts are only reported.
#[derive(Default)]
pub(crate) struct Counters {
    exhaustions: Statistic,
    waits: Statistic,
    steps_back: Statistic,
    largest_lead: Statistic,
    /// The latest tick in use while the clock was behind. Only the clock can pass it unseen.
    behind_at: Statistic,
}

impl Counters {
    pub(crate) fn count_exhaustion(&self) {
        self.exhaustions.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn count_wait(&self) {
        self.waits.fetch_add(1, Ordering::Relaxed);
    }

    /// The clock is behind `tick`. It is a new step if the clock itself had reached that tick.
    pub(crate) fn note_behind(&self, tick: u64) {
        if raise(&self.behind_at, tick) {
            self.steps_back.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// The state is about to move to `tick` without the clock.
    pub(crate) fn note_paced(&self, tick: u64) {
        raise(&self.behind_at, tick);
    }

    pub(crate) fn note_lead(&self, ticks: u64) {
        raise(&self.largest_lead, ticks);
    }

    pub(crate) fn snapshot(&self, layout: &Layout) -> Stats {
        Stats {
            exhaustions: self.exhaustions.load(Ordering::Relaxed),
            waits: self.waits.load(Ordering::Relaxed),
            steps_back: self.steps_back.load(Ordering::Relaxed),
            largest_lead: layout.span_of(self.largest_lead.load(Ordering::Relaxed)),
        }
    }
}

/// Whether this call raised the word. The load spares most calls a contended write.
fn raise(word: &Statistic, value: u64) -> bool {
    word.load(Ordering::Relaxed) < value && word.fetch_max(value, Ordering::Relaxed) < value
}
