//! What one user's processes on a Linux host know of each other's nodes, through one file for each
//! layout and node. A process that cannot have the file has the node to itself.
//!
//! - All who use the node as a **fixed node** issue from the same word, `last`. So they cannot repeat
//!   each other's IDs, and a process that starts later goes on where they stopped.
//! - A **lease** has a word of its own, because it can be closed and can change its node. It notes in
//!   `leased` how far it may issue, and a fixed node starts above that. From then on, the lease is
//!   refused any further time. Leases from several stores may share a node, and `leased` covers them all.
//!
//! The two cannot miss each other. A lease writes `leased` and then looks for the fixed nodes' lock,
//! and a fixed node takes that lock and then reads `leased`. The kernel puts the two calls in an
//! order, so every access to the words here can be `Relaxed`.

// Leases need `std`, and without them nothing reserves a node.
#![cfg_attr(not(feature = "std"), allow(dead_code))]

use alloc::format;
use alloc::string::String;
use core::time::Duration;

use super::layout::Layout;
use crate::engine::{BitLayout, Rules, Slot};
use crate::os::{self, Generation, HostFile, NodeUse, NodeWords, Shared};
use crate::sync::Ordering::Relaxed;
use crate::timestamp::Timestamp;

/// IDs that are further ahead than this were made on a wrong clock, and their time is not kept.
pub(super) const WRONG_CLOCK_LEAD: Duration = Duration::from_secs(3600);

/// The words of a fixed node, which count as in use for as long as they are mapped. If nobody else has
/// it as a fixed node, the slots up to `used_elsewhere` are first marked as used.
pub(crate) fn join(
    layout: &BitLayout,
    node: u32,
    used_elsewhere: Slot,
) -> Option<Shared<NodeWords>> {
    let file = open(layout, node)?;
    let words = file.words();
    forget_wrong_clock_if_alone(&file, layout, rules_of(layout).tick_of(used_elsewhere));
    if !file.is_locked(NodeUse::Fixed) {
        // This comes before the lock, so whoever finds the lock finds this done.
        words.last.fetch_max(used_elsewhere.0, Relaxed);
    }
    // This lock is shared, so it cannot be refused.
    file.try_lock(NodeUse::Fixed);
    words.last.fetch_max(words.leased.load(Relaxed), Relaxed);
    Some(words.clone())
}

/// Whether a generator on this host has the fixed node, and has not used it up to `slot` yet.
pub(super) fn is_in_use_below(layout: &BitLayout, node: u32, slot: Slot) -> bool {
    open(layout, node).is_some_and(|file| {
        file.is_locked(NodeUse::Fixed) && file.words().last.load(Relaxed) < slot.0
    })
}

/// Removes the file of a node that nobody will use again.
pub(crate) fn remove(layout: &BitLayout, node: u32) {
    HostFile::remove(&file_name(layout, node));
}

fn open(layout: &BitLayout, node: u32) -> Option<HostFile> {
    HostFile::open(&file_name(layout, node))
}

/// Two layouts that issue the same IDs have the same name. The version is that of `NodeWords`.
fn file_name(layout: &BitLayout, node: u32) -> String {
    let epoch = layout.epoch.unix_ms();
    let tick = layout.tick_ms;
    let fields = match (layout.node.bits, layout.sequence.bits) {
        (node, sequence) if layout.sequence.shift == 0 => format!("node{node}-seq{sequence}"),
        (node, sequence) => format!("seq{sequence}-node{node}"),
    };
    format!("coreflake.v1.{fields}-epoch{epoch}-tick{tick}.{node}")
}

/// If nobody else is using the node, this clears any word that is far ahead of the tick `now`. The
/// caller must not hold a lock yet, or two that start together would each leave this to the other.
fn forget_wrong_clock_if_alone(file: &HostFile, layout: &BitLayout, now: u64) {
    let words = [&file.words().last, &file.words().leased];
    let seen = words.map(|word| word.load(Relaxed));
    if file.is_locked(NodeUse::Fixed) || has_another_lease(file) {
        return;
    }
    for (word, seen) in words.into_iter().zip(seen) {
        let lead = rules_of(layout).tick_of(Slot(seen)).saturating_sub(now);
        if layout.span_of(lead) > WRONG_CLOCK_LEAD {
            // This fails if another process has started since, and has cleared or used the word.
            let _ = word.compare_exchange(seen, 0, Relaxed, Relaxed);
        }
    }
}

fn has_another_lease(file: &HostFile) -> bool {
    file.is_locked(NodeUse::Leased) || file.is_locked(NodeUse::SharedLease)
}

/// For the arithmetic of slots alone.
fn rules_of(layout: &BitLayout) -> Rules {
    Rules::new(layout.ids_per_tick(), 0, 0)
}

/// A lease's hold on a node of this host, until it is dropped or the process and its forked children
/// have ended. Where the node's file cannot be had, it protects nothing and refuses nothing.
pub(crate) struct Reservation(Option<LockedFile>);

struct LockedFile {
    file: HostFile,
    usage: NodeUse,
    layout: BitLayout,
    /// The word `last` as it was found. It changes only if the node is used as a fixed node.
    last: u64,
    /// The last slot that anyone may have used before this reservation.
    previous: Slot,
    owner: Generation,
}

impl Reservation {
    /// `None` if a process of this user has the node as a fixed node.
    pub(crate) fn new(layout: Layout, node: u32) -> Option<Self> {
        let layout = layout.bits;
        let (Some(file), Ok(process)) = (open(&layout, node), os::process_words()) else {
            return Some(Self(None));
        };
        let now = layout.nearest_tick(Timestamp::from_wall(os::wall()));
        forget_wrong_clock_if_alone(&file, &layout, now);
        if file.is_locked(NodeUse::Fixed) {
            return None;
        }
        // The second lock is shared, so it cannot be refused.
        let usages = [NodeUse::Leased, NodeUse::SharedLease];
        let usage = usages.into_iter().find(|&usage| file.try_lock(usage))?;
        let last = file.words().last.load(Relaxed);
        let previous = Slot(last.max(file.words().leased.load(Relaxed)));
        let owner = process.generation();
        Some(Self(Some(LockedFile { file, usage, layout, last, previous, owner })))
    }

    /// Whether another lease had reserved the node first.
    pub(crate) fn is_shared(&self) -> bool {
        self.0.as_ref().is_some_and(|own| own.usage == NodeUse::SharedLease)
    }

    /// The latest time that an earlier user of the node on this host may have used, or the Unix epoch
    /// if there was none. The lease must issue only after it.
    pub(crate) fn previous_mark(&self) -> Timestamp {
        self.0.as_ref().map_or(Timestamp::UNIX_EPOCH, |own| own.mark_of(own.previous))
    }

    /// The same, for those who used it as a fixed node.
    pub(crate) fn fixed_mark(&self) -> Timestamp {
        self.0.as_ref().map_or(Timestamp::UNIX_EPOCH, |own| own.mark_of(Slot(own.last)))
    }

    /// Keeps fixed nodes off the time up to `mark`, which may be granted only afterwards. It returns
    /// `false` if one has started on the node. The time up to the earlier marks is then still safe.
    #[must_use]
    pub(crate) fn extend(&self, mark: Timestamp) -> bool {
        let Some(own) = &self.0 else { return true };
        // Each fixed node that joins starts above `leased`, so a refused lease must not keep raising it.
        if own.is_taken() {
            return false;
        }
        own.file.words().leased.fetch_max(own.slot_at(mark).0, Relaxed);
        !own.is_taken()
    }

    /// Hands back the time after `used`, unless another lease may need it. This lease must have
    /// stopped issuing.
    pub(crate) fn release(self, used: Timestamp) {
        let is_alone = |own: &&LockedFile| !own.is_inherited() && !has_another_lease(&own.file);
        let Some(own) = self.0.as_ref().filter(is_alone) else { return };
        let leased = &own.file.words().leased;
        let before = leased.fetch_min(own.slot_at(used).max(own.previous).0, Relaxed);
        // A lease that has just joined may have found its mark covered already.
        if has_another_lease(&own.file) {
            leased.fetch_max(before, Relaxed);
        }
    }
}

impl LockedFile {
    fn is_taken(&self) -> bool {
        // The second test finds a fixed node that has come and gone.
        self.file.is_locked(NodeUse::Fixed) || self.file.words().last.load(Relaxed) != self.last
    }

    fn mark_of(&self, slot: Slot) -> Timestamp {
        let tick = rules_of(&self.layout).tick_of(slot).min(self.layout.time.max());
        if slot == Slot(0) { Timestamp::UNIX_EPOCH } else { self.layout.end_of(tick) }
    }

    /// The last slot of the tick of `time`.
    fn slot_at(&self, time: Timestamp) -> Slot {
        rules_of(&self.layout).end_of(self.layout.nearest_tick(time))
    }

    fn is_inherited(&self) -> bool {
        !os::process_words().is_ok_and(|process| process.generation() == self.owner)
    }
}

impl Drop for LockedFile {
    fn drop(&mut self) {
        // A forked child shares the lock. It must not end it, nor keep it after its parent's drop.
        if !self.is_inherited() {
            self.file.unlock(self.usage);
        }
    }
}
