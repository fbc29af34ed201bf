//! IDs for rows that are older than the generator.

use alloc::collections::BTreeMap;
use alloc::collections::btree_map::Entry;
use core::cmp::Reverse;
use core::fmt;

use super::id::Snowflake;
use super::layout::Layout;
use crate::error::{Error, ErrorKind};
use crate::timestamp::Timestamp;

/// Gives old rows IDs that carry their own times, in any order.
///
/// **It needs a [node](crate::manual::guarantees#terms) that nothing else has used or will use.** It reads no
/// clock and shares nothing, so it cannot know which IDs a generator has made on that node. A second
/// `Backfill` there also repeats the first one's IDs, unless it is told to [`skip`](Self::skip) them. Its
/// memory grows with the number of distinct [ticks](crate::manual::guarantees#terms) among the rows.
///
/// ```
/// use coreflake::{Backfill, Layout, Timestamp};
///
/// # let node_set_aside = 1023;
/// let mut backfill = Backfill::new(Layout::TWITTER, node_set_aside)?;
/// let created = Timestamp::from_unix_ms(1_500_000_000_000);
/// let first = backfill.next_id_at(created)?;
/// let second = backfill.next_id_at(created)?;
/// assert!(first < second);
/// assert_eq!(Layout::TWITTER.decode(second).time(), created);
/// # Ok::<(), coreflake::Error>(())
/// ```
pub struct Backfill {
    layout: Layout,
    node: u32,
    /// The greatest sequence that has been taken in each tick. The map searches its keys from the
    /// least, so the reversed order makes it fastest for rows that are sorted by time.
    taken: BTreeMap<Reverse<u64>, u32>,
}

impl Backfill {
    /// A backfill that has issued nothing yet.
    ///
    /// # Errors
    /// If `node` is out of range.
    pub fn new(layout: Layout, node: u32) -> Result<Self, Error> {
        layout.check_node(node)?;
        let mut backfill = Self { layout, node, taken: BTreeMap::new() };
        // Like a generator, it never issues 0, which many programs take for "no ID".
        backfill.skip(Snowflake::MIN);
        Ok(backfill)
    }

    /// A new ID in the tick of `time`. A failed call changes nothing.
    ///
    /// # Errors
    /// If `time` is outside the layout's time, or with [`ErrorKind::BackfillFull`] if this node
    /// has no IDs left in that tick.
    pub fn next_id_at(&mut self, time: Timestamp) -> Result<Snowflake, Error> {
        let tick = self.layout.bits.checked_tick_at(time)?;
        let max = self.layout.bits.sequence.max();
        let sequence = match self.taken.entry(Reverse(tick)) {
            Entry::Vacant(unused) => *unused.insert(0),
            Entry::Occupied(mut last) if u64::from(*last.get()) < max => {
                *last.get_mut() += 1;
                *last.get()
            }
            Entry::Occupied(_) => return Err(self.full(tick)),
        };
        self.layout.compose(time, self.node, sequence)
    }

    /// Never issues `id`, nor an earlier ID of its tick. To resume a run that was cut short, pass
    /// every ID that it stored. The IDs of other nodes are ignored.
    pub fn skip(&mut self, id: Snowflake) {
        let parts = self.layout.decode(id);
        if parts.node() == self.node {
            let last = self.taken.entry(Reverse(self.layout.tick_of(id))).or_default();
            *last = parts.sequence().max(*last);
        }
    }

    #[cold]
    fn full(&self, tick: u64) -> Error {
        let node = self.node;
        let count = self.layout.ids_per_tick();
        let time = self.layout.bits.start_of(tick);
        Error::new(
            ErrorKind::BackfillFull,
            format_args!(
                "node {node} has used all {count} IDs of the tick at {time}: give the row a nearby time, or set another node aside"
            ),
        )
    }
}

impl fmt::Debug for Backfill {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backfill")
            .field("layout", &self.layout)
            .field("node", &self.node)
            .finish_non_exhaustive()
    }
}
