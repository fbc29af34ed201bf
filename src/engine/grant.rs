//! The right to use a node up to some tick.

use super::bit_layout::BitLayout;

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
