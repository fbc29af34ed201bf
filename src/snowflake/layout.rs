//! What the bits of an ID mean.

use core::time::Duration;

use super::id::Snowflake;
use crate::error::Error;
use crate::timestamp::Timestamp;

/// The widths and order of an ID's fields, its epoch and its tick.
///
/// Pick a preset, or write the fields from high bits to low, time first. `datacenter` and
/// `worker` may stand for `node`. `epoch` is in Unix milliseconds; `tick` is in milliseconds, and
/// is 1 if left out. [`layout!`](crate::layout!) makes a `const` of the same text.
///
/// ```
/// use coreflake::{Layout, Snowflake};
///
/// let layout: Layout = "time=41,datacenter=5,worker=5,seq=12,epoch=1288834974657".parse()?;
/// assert_eq!(layout, Layout::TWITTER);
/// assert_eq!(layout.last_time().to_string(), "2080-07-10T17:30:30.208Z");
///
/// let parts = layout.decode(Snowflake::try_from(1741610183685074945_u64)?);
/// assert_eq!((parts.unix_ms(), parts.node(), parts.sequence()), (1704067200000, 7, 1));
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Layout {
    pub(super) epoch: Timestamp,
    /// The milliseconds from the epoch to the end of the last tick.
    pub(super) span_ms: u64,
    pub(super) tick_ms: u32,
    pub(super) time: Field,
    pub(super) node: Field,
    pub(super) sequence: Field,
    /// The low bits of the node that are the worker; zero if the node is not split.
    pub(super) worker_bits: u8,
}

/// A run of bits in an ID.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Field {
    pub(super) bits: u8,
    pub(super) shift: u8,
    /// `1 << shift`. On x86-64 a multiplication is cheaper than a shift by a variable.
    unit: u64,
}

impl Field {
    pub(super) const fn new(bits: u8, shift: u8) -> Self {
        Self { bits, shift, unit: 1 << shift }
    }

    #[inline]
    pub(super) const fn max(self) -> u64 {
        (1 << self.bits) - 1
    }

    #[inline]
    pub(super) const fn read(self, id: u64) -> u64 {
        id >> self.shift & self.max()
    }

    #[inline]
    pub(super) const fn place(self, value: u64) -> u64 {
        value * self.unit
    }
}

impl Layout {
    /// The start of the first tick.
    pub const fn epoch(&self) -> Timestamp {
        self.epoch
    }

    /// The unit in which IDs count time.
    pub const fn tick(&self) -> Duration {
        self.span_of(1)
    }

    /// The last millisecond in which an ID can be made.
    pub const fn last_time(&self) -> Timestamp {
        self.end_of(self.time.max())
    }

    /// The greatest node. The least is 0.
    pub const fn max_node(&self) -> u32 {
        self.node.max() as u32
    }

    /// How many IDs one node can issue in one tick.
    pub const fn ids_per_tick(&self) -> u64 {
        self.sequence.max() + 1
    }

    /// Whether `id` is narrow enough to be of this layout.
    pub const fn contains(&self, id: Snowflake) -> bool {
        self.tick_of(id) <= self.time.max()
    }

    /// The ID with these fields. `time` is rounded down to its tick.
    ///
    /// # Errors
    /// If a field does not fit. Nothing is ever masked.
    pub fn compose(&self, time: Timestamp, node: u32, sequence: u32) -> Result<Snowflake, Error> {
        let tick = self.checked_tick_at(time)?;
        self.check_node(node)?;
        check_range("sequence", sequence, self.sequence.max())?;
        let bits = self.time.place(tick) | self.node.place(node.into());
        Ok(Snowflake::from_fields(bits | self.sequence.place(sequence.into())))
    }

    /// The fields of `id`. An ID that is [too wide](Self::contains) gives a time past the end.
    pub const fn decode(&self, id: Snowflake) -> Parts {
        Parts {
            time: self.start_of(self.tick_of(id)),
            node: self.node.read(id.to_u64()) as u32,
            sequence: self.sequence.read(id.to_u64()) as u32,
            worker_bits: self.worker_bits,
        }
    }

    /// The node of a datacenter and a worker.
    ///
    /// # Errors
    /// If either is out of range, or the layout does not split its node.
    pub fn node_of(&self, datacenter: u32, worker: u32) -> Result<u32, Error> {
        if self.worker_bits == 0 {
            let max = self.max_node();
            return Err(Error::setting(format_args!(
                "layout {self} has no datacenter and worker: give a node, 0 to {max}"
            )));
        }
        check_range("datacenter", datacenter, self.node.max() >> self.worker_bits)?;
        check_range("worker", worker, (1 << self.worker_bits) - 1)?;
        Ok(datacenter << self.worker_bits | worker)
    }

    pub(crate) fn check_node(&self, node: u32) -> Result<(), Error> {
        check_range("node", node, self.node.max())
    }

    /// The tick that `time` lies in; `None` before the epoch and after the end.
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

    pub(crate) fn out_of_range(&self, time: Timestamp) -> Error {
        if time < self.epoch {
            Error::before_epoch(time, self.epoch)
        } else {
            Error::after_end(time, self.last_time())
        }
    }

    pub(crate) const fn tick_of(&self, id: Snowflake) -> u64 {
        id.to_u64() >> self.time.shift
    }

    pub(crate) const fn start_of(&self, tick: u64) -> Timestamp {
        self.epoch.saturating_add(self.span_of(tick))
    }

    /// The last millisecond of `tick`.
    pub(crate) const fn end_of(&self, tick: u64) -> Timestamp {
        Timestamp::from_unix_ms(self.start_of(tick + 1).unix_ms() - 1)
    }

    pub(crate) const fn span_of(&self, ticks: u64) -> Duration {
        Duration::from_millis(ticks.saturating_mul(self.tick_ms as u64))
    }

    /// The time from a reading of the wall clock to the next tick, also before the epoch.
    pub(crate) fn left_of_tick(&self, wall: Duration) -> Duration {
        let since_epoch = wall.as_nanos() as i128 - self.epoch.to_wall().as_nanos() as i128;
        self.tick()
            - Duration::from_nanos(since_epoch.rem_euclid(self.tick().as_nanos() as i128) as u64)
    }

    /// The whole ticks in `span`.
    pub(crate) const fn ticks_in(&self, span: Duration) -> u64 {
        crate::timestamp::whole_ms(span) / self.tick_ms as u64
    }
}

fn check_range(setting: &str, value: u32, max: u64) -> Result<(), Error> {
    if u64::from(value) <= max {
        return Ok(());
    }
    Err(Error::setting(format_args!(
        "{setting} {value} is out of range: the layout allows 0 to {max}"
    )))
}

/// The fields of an ID, from [`Layout::decode`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parts {
    time: Timestamp,
    node: u32,
    sequence: u32,
    worker_bits: u8,
}

impl Parts {
    /// The start of the ID's tick.
    pub const fn time(&self) -> Timestamp {
        self.time
    }

    /// [`time`](Self::time) in milliseconds since the Unix epoch.
    pub const fn unix_ms(&self) -> u64 {
        self.time.unix_ms()
    }

    /// All the node bits, as one number.
    pub const fn node(&self) -> u32 {
        self.node
    }

    /// The ID's place within its tick.
    pub const fn sequence(&self) -> u32 {
        self.sequence
    }

    /// The high part of the node, where the layout splits it.
    pub const fn datacenter(&self) -> Option<u32> {
        if self.worker_bits == 0 { None } else { Some(self.node >> self.worker_bits) }
    }

    /// The low part of the node, where the layout splits it.
    pub const fn worker(&self) -> Option<u32> {
        if self.worker_bits == 0 { None } else { Some(self.node & ((1 << self.worker_bits) - 1)) }
    }
}
