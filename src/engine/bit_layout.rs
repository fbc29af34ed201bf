//! Where the time, the node and the sequence stand in an ID, and how times map to ticks.

use core::time::Duration;

use crate::error::Error;
use crate::timestamp::{Timestamp, whole_ms};

/// The part of a layout that the engine needs. Two layouts with equal bits give equal IDs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct BitLayout {
    pub(crate) epoch: Timestamp,
    /// The milliseconds from the epoch to the end of the last tick.
    pub(crate) span_ms: u64,
    pub(crate) tick_ms: u32,
    /// The time is always the highest field.
    pub(crate) time: Field,
    pub(crate) node: Field,
    pub(crate) sequence: Field,
}

/// Neighbouring bits of an ID that hold one number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    pub(crate) bits: u8,
    pub(crate) shift: u8,
    /// `1 << shift`. On x86-64 a multiplication is cheaper than a shift by a variable.
    unit: u64,
    /// Ones in the place of this field.
    pub(crate) mask: u64,
}

impl Field {
    pub(crate) const fn new(bits: u8, shift: u8) -> Self {
        Self { bits, shift, unit: 1 << shift, mask: ((1 << bits) - 1) << shift }
    }

    #[inline]
    pub(crate) const fn max(self) -> u64 {
        (1 << self.bits) - 1
    }

    /// This field's value in `id`.
    #[inline]
    pub(crate) const fn read(self, id: u64) -> u64 {
        id >> self.shift & self.max()
    }

    /// `value`, shifted to this field's place.
    #[inline]
    pub(crate) const fn place(self, value: u64) -> u64 {
        value * self.unit
    }
}

impl BitLayout {
    pub(crate) const fn tick(&self) -> Duration {
        self.span_of(1)
    }

    pub(crate) const fn ids_per_tick(&self) -> u64 {
        self.sequence.max() + 1
    }

    /// The last millisecond of the last tick.
    pub(crate) const fn last_time(&self) -> Timestamp {
        self.end_of(self.time.max())
    }

    /// The tick that `time` lies in, or `None` before the epoch and after the last tick.
    #[inline]
    pub(crate) const fn tick_at(&self, time: Timestamp) -> Option<u64> {
        // A time before the epoch wraps to 2^63 or more, which no span reaches.
        let ms = time.unix_ms().wrapping_sub(self.epoch.unix_ms());
        if ms >= self.span_ms {
            return None;
        }
        // Most layouts count milliseconds, and a branch is cheaper than a division.
        Some(if self.tick_ms < 2 { ms } else { ms / self.tick_ms as u64 })
    }

    pub(crate) fn checked_tick_at(&self, time: Timestamp) -> Result<u64, Error> {
        self.tick_at(time).ok_or_else(|| self.out_of_range(time))
    }

    /// The tick that `time` lies in, or else the first or the last.
    pub(crate) fn nearest_tick(&self, time: Timestamp) -> u64 {
        self.ticks_in(time.saturating_duration_since(self.epoch)).min(self.time.max())
    }

    /// The error for a time that has no tick.
    pub(crate) fn out_of_range(&self, time: Timestamp) -> Error {
        if time < self.epoch {
            Error::before_epoch(time, self.epoch)
        } else {
            Error::after_end(time, self.last_time())
        }
    }

    /// The tick of `id`. Bits above the time field are kept, so it can lie after the last tick.
    #[inline]
    pub(crate) const fn tick_of(&self, id: u64) -> u64 {
        id >> self.time.shift
    }

    /// The first millisecond of `tick`.
    #[inline]
    pub(crate) const fn start_of(&self, tick: u64) -> Timestamp {
        let since_epoch_ms = tick.saturating_mul(self.tick_ms as u64);
        Timestamp::from_unix_ms(self.epoch.unix_ms().saturating_add(since_epoch_ms))
    }

    /// The last millisecond of `tick`.
    pub(crate) const fn end_of(&self, tick: u64) -> Timestamp {
        Timestamp::from_unix_ms(self.start_of(tick + 1).unix_ms() - 1)
    }

    /// How long that many ticks last.
    pub(crate) const fn span_of(&self, ticks: u64) -> Duration {
        Duration::from_millis(ticks.saturating_mul(self.tick_ms as u64))
    }

    /// How many whole ticks fit in `span`.
    pub(crate) const fn ticks_in(&self, span: Duration) -> u64 {
        whole_ms(span) / self.tick_ms as u64
    }

    /// The time from a reading of the wall clock to the next tick. It also works before the epoch.
    pub(crate) fn left_of_tick(&self, wall: Duration) -> Duration {
        let since_epoch = wall.as_nanos() as i128 - self.epoch.to_wall().as_nanos() as i128;
        self.tick()
            - Duration::from_nanos(since_epoch.rem_euclid(self.tick().as_nanos() as i128) as u64)
    }
}

/// A node, and the last tick in which it may be used.
///
/// They share one word so that they change together, and each stands where it does in an ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Grant(pub(super) u64);

impl Grant {
    /// `node` and `last_tick` must fit the layout.
    pub(crate) fn new(layout: &BitLayout, node: u32, last_tick: u64) -> Self {
        Self(layout.time.place(last_tick) | layout.node.place(node.into()))
    }

    /// The grant of a fixed node, which never ends.
    pub(crate) fn unlimited(layout: &BitLayout, node: u32) -> Self {
        Self::new(layout, node, u64::MAX >> layout.time.shift)
    }

    #[inline]
    pub(crate) fn covers(self, layout: &BitLayout, tick: u64) -> bool {
        layout.time.place(tick) <= self.0
    }

    /// The ID that this node has for a tick and a sequence.
    #[inline]
    pub(super) fn id(self, layout: &BitLayout, tick: u64, sequence: u64) -> u64 {
        layout.time.place(tick) | self.0 & layout.node.mask | layout.sequence.place(sequence)
    }

    pub(crate) fn last_tick(self, layout: &BitLayout) -> u64 {
        layout.tick_of(self.0)
    }

    pub(crate) fn node(self, layout: &BitLayout) -> u32 {
        layout.node.read(self.0) as u32
    }
}
