//! What one user's processes on a Linux host know of each other's nodes, through one file for each
//! layout and node. A process that cannot have the file has the node to itself.
//!
//! - All who use the node as a **fixed node** issue from the same word, `last`. So they cannot repeat
//!   each other's IDs, and a process that starts later goes on where they stopped.
//! - A **lease** has a word of its own, because it can be closed and can change its node. It notes in
//!   `leased` how far it may issue, and a fixed node starts above that. From then on, the lease is
//!   refused any further time.
//!
//! The two cannot miss each other. A lease writes `leased` and then looks for the fixed nodes' lock,
//! and a fixed node takes that lock and then reads `leased`. The kernel puts the two calls in an
//! order, so every access to the words here can be `Relaxed`.

// Leases need `std`, and without them nothing reserves a node.
#![cfg_attr(not(feature = "std"), allow(dead_code))]

use alloc::format;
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

/// Two layouts that issue the same IDs have the same name. The version is that of `NodeWords`.
fn open(layout: &BitLayout, node: u32) -> Option<HostFile> {
    let (epoch, tick) = (layout.epoch.unix_ms(), layout.tick_ms);
    let fields = match (layout.node.bits, layout.sequence.bits) {
        (node, sequence) if layout.sequence.shift == 0 => format!("node{node}-seq{sequence}"),
        (node, sequence) => format!("seq{sequence}-node{node}"),
    };
    HostFile::open(&format!("coreflake.v1.{fields}-epoch{epoch}-tick{tick}.{node}"))
}

/// Returns whether nobody else is using the node, and if so, clears any word that is far ahead of the
/// tick `now`. The caller must not hold a lock yet, or two that start together would each leave this
/// to the other.
fn forget_wrong_clock_if_alone(file: &HostFile, layout: &BitLayout, now: u64) -> bool {
    let words = [&file.words().last, &file.words().leased];
    let seen = words.map(|word| word.load(Relaxed));
    if file.is_locked(NodeUse::Fixed) || file.is_locked(NodeUse::Leased) {
        return false;
    }
    for (word, seen) in words.into_iter().zip(seen) {
        let lead = rules_of(layout).tick_of(Slot(seen)).saturating_sub(now);
        if layout.span_of(lead) > WRONG_CLOCK_LEAD {
            // This fails if another process has started since, and has cleared or used the word.
            let _ = word.compare_exchange(seen, 0, Relaxed, Relaxed);
        }
    }
    true
}

/// For the arithmetic of slots alone.
fn rules_of(layout: &BitLayout) -> Rules {
    Rules::new(layout.ids_per_tick(), 0, 0)
}

/// A lease's hold on a node of this host, until it is dropped or the process and its forked children
/// have ended. Where the node's file cannot be had, it protects nothing and refuses nothing.
pub(crate) struct Reservation(Option<Reserved>);

struct Reserved {
    file: HostFile,
    layout: BitLayout,
    /// The word `last` as it was found. It changes only if the node is used as a fixed node.
    last: u64,
    /// The last slot that anyone may have used before this reservation.
    previous: Slot,
    owner: Generation,
}

impl Reservation {
    /// `None` if a process of this user has the node as a fixed node, or has reserved it.
    pub(crate) fn new(layout: Layout, node: u32) -> Option<Self> {
        let layout = layout.bits;
        let (Some(file), Ok(process)) = (open(&layout, node), os::process_words()) else {
            return Some(Self(None));
        };
        let now = layout.nearest_tick(Timestamp::from_wall(os::wall()));
        if !forget_wrong_clock_if_alone(&file, &layout, now) || !file.try_lock(NodeUse::Leased) {
            return None;
        }
        let (last, leased) = (file.words().last.load(Relaxed), file.words().leased.load(Relaxed));
        let (previous, owner) = (Slot(last.max(leased)), process.generation());
        Some(Self(Some(Reserved { file, layout, last, previous, owner })))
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
        let words = own.file.words();
        let before = words.leased.fetch_max(own.slot_at(mark).0, Relaxed);
        // The second test finds a fixed node that has come and gone.
        let is_taken = own.file.is_locked(NodeUse::Fixed) || words.last.load(Relaxed) != own.last;
        if is_taken {
            words.leased.store(before, Relaxed);
        }
        !is_taken
    }

    /// Hands back the time after `used`. The lease must have stopped issuing.
    pub(crate) fn release(self, used: Timestamp) {
        if let Some(own) = self.0.as_ref().filter(|own| !own.is_inherited()) {
            own.file.words().leased.fetch_min(own.slot_at(used).max(own.previous).0, Relaxed);
        }
    }
}

impl Reserved {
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

impl Drop for Reserved {
    fn drop(&mut self) {
        // A forked child shares the lock. It must not end it, nor keep it after its parent's drop.
        if !self.is_inherited() {
            self.file.unlock(NodeUse::Leased);
        }
    }
}
