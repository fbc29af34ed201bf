//! What the bits of an ID mean.

use core::ops::RangeInclusive;
use core::time::Duration;

use super::id::Snowflake;
use crate::engine::BitLayout;
use crate::error::Error;
use crate::timestamp::Timestamp;

/// What the bits of a [`Snowflake`] mean.
///
/// A layout gives the width and the order of an ID's [three fields](crate::manual::guarantees#terms), the length of a
/// tick, and the epoch. The widths decide how many years the layout
/// lasts, how many processes can make IDs at once, and how many IDs each can make in a tick.
///
/// An ID does not say which layout made it, so keep to one layout for one set of keys.
///
/// Pick a preset such as [`TWITTER`](Self::TWITTER), or parse a text that lists the fields from
/// high bits to low, with the time first. `datacenter` and `worker` together may replace `node`.
/// `epoch` is in Unix milliseconds. `tick` is in milliseconds, and is 1 if left out.
/// [`layout!`](crate::layout!) makes a `const` from the same text. The
/// [manual](crate::manual::guide#a-snowflakes-layout) compares the presets.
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
    pub(crate) bits: BitLayout,
    /// How many low bits of the node are the worker. It is zero if the node is not split.
    pub(super) worker_bits: u8,
}

impl Layout {
    /// The start of the first tick.
    pub const fn epoch(&self) -> Timestamp {
        self.bits.epoch
    }

    /// The unit in which IDs count time.
    pub const fn tick(&self) -> Duration {
        self.bits.tick()
    }

    /// The last millisecond in which an ID can be made.
    pub const fn last_time(&self) -> Timestamp {
        self.bits.last_time()
    }

    /// The greatest node. The least is 0.
    pub const fn max_node(&self) -> u32 {
        self.bits.node.max() as u32
    }

    /// How many IDs one node can issue in one tick.
    pub const fn ids_per_tick(&self) -> u64 {
        self.bits.ids_per_tick()
    }

    /// Whether `id` is narrow enough to be of this layout.
    pub const fn contains(&self, id: Snowflake) -> bool {
        self.tick_of(id) <= self.bits.time.max()
    }

    /// The ID with these fields. `time` is rounded down to its tick.
    ///
    /// # Errors
    /// If a value does not fit its field. No value is ever cut down to fit.
    pub fn compose(&self, time: Timestamp, node: u32, sequence: u32) -> Result<Snowflake, Error> {
        let tick = self.bits.checked_tick_at(time)?;
        self.check_node(node)?;
        check_range("sequence", sequence, self.bits.sequence.max())?;
        let high = self.bits.time.place(tick) | self.bits.node.place(node.into());
        Ok(Snowflake::from_fields(high | self.bits.sequence.place(sequence.into())))
    }

    /// The fields of `id`. An ID that is [too wide](Self::contains) gives a time past the end.
    #[inline]
    pub const fn decode(&self, id: Snowflake) -> Parts {
        Parts {
            time: self.bits.start_of(self.tick_of(id)),
            node: self.bits.node.read(id.to_u64()) as u32,
            sequence: self.bits.sequence.read(id.to_u64()) as u32,
            worker_bits: self.worker_bits,
        }
    }

    /// The least ID of the first time's tick and the greatest of the last's, for range queries.
    ///
    /// A range that only partly lies within the layout's time is cut to fit.
    ///
    /// ```
    /// use coreflake::{Layout, Timestamp};
    ///
    /// let time = Timestamp::from_unix_ms(1_704_067_200_000);
    /// let (least, greatest) = Layout::TWITTER.bounds(time..=time)?.into_inner();
    /// assert_eq!(least.to_u64(), 1741610183685046272);
    /// assert_eq!(greatest.to_u64(), 1741610183689240575);
    /// # Ok::<(), coreflake::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the range runs backwards, ends before the epoch or starts after the last tick.
    pub fn bounds(
        &self,
        times: RangeInclusive<Timestamp>,
    ) -> Result<RangeInclusive<Snowflake>, Error> {
        let (from, to) = Timestamp::ends_of(times)?;
        let first = self.bits.checked_tick_at(from.max(self.bits.epoch))?;
        let last = self.bits.checked_tick_at(to.min(self.last_time()))?;
        let least = self.bits.time.place(first);
        let above = self.bits.time.place(last + 1);
        Ok(Snowflake::from_fields(least)..=Snowflake::from_fields(above - 1))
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
        check_range("datacenter", datacenter, self.bits.node.max() >> self.worker_bits)?;
        check_range("worker", worker, (1 << self.worker_bits) - 1)?;
        Ok(datacenter << self.worker_bits | worker)
    }

    pub(crate) fn check_node(&self, node: u32) -> Result<(), Error> {
        check_range("node", node, self.bits.node.max())
    }

    #[inline]
    pub(crate) const fn tick_of(&self, id: Snowflake) -> u64 {
        self.bits.tick_of(id.to_u64())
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
