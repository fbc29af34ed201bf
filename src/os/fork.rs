//! The words that processes share, and those that tell a forked child from its parent.

use crate::sync::{AtomicU64, Ordering, const_fn, process_wide};

/// The words that all who issue on one node share. They may lie in a file, so any change to them needs
/// a new version in that file's name. The alignment keeps other data off their cache lines.
#[repr(C, align(128))]
pub(crate) struct NodeWords {
    /// The last slot that was issued.
    pub(crate) last: AtomicU64,
    /// While the wall clock is behind, the monotonic time at which the next tick may be opened, in
    /// nanoseconds.
    pub(crate) next_move: AtomicU64,
    /// In a file, the last slot that a lease on this host may use.
    pub(crate) leased: AtomicU64,
}

impl NodeWords {
    pub(crate) fn new(last: u64) -> Self {
        Self { last: AtomicU64::new(last), next_move: AtomicU64::new(0), leased: AtomicU64::new(0) }
    }
}

/// How a process uses a node. The number is the byte that it locks in the node's file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NodeUse {
    Fixed = 0,
    Leased = 1,
    /// A lease that found the node reserved by one from another store or namespace.
    SharedLease = 2,
}

/// Words that read zero again in a forked child. All zeroes is a valid value of this type.
#[repr(C)]
pub(crate) struct ProcessWords {
    /// This process's [`Generation`], once someone has asked for it.
    pub(crate) generation: AtomicU64,
    /// The cached clock's time. A child must not trust it, because the thread that updates it does
    /// not exist there.
    pub(crate) cached_time: AtomicU64,
    /// The random field of ObjectIds, which a child must draw anew.
    pub(crate) object_id_field: AtomicU64,
    /// Changes whenever the threads' random generators for UUIDs must take new seeds.
    pub(crate) seed_version: AtomicU64,
}

/// A number that differs between a process and each of its ancestors, and is never zero.
///
/// A flag for "was forked" would not work, because its first reader would clear it before the
/// others had seen it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Generation(pub(crate) u64);

process_wide! {
    /// This is in ordinary memory, which `fork` copies, so a child goes on from its parent's count.
    static LAST_GENERATION: AtomicU64 = AtomicU64::new(0);
}

#[cfg(feature = "uuid")]
process_wide! {
    /// This counts seed versions as `LAST_GENERATION` counts generations.
    static LAST_SEED_VERSION: AtomicU64 = AtomicU64::new(0);
}

/// The value of `word`. If it is zero, it is first given the next number from `counter`.
#[inline]
fn get_or_number(word: &AtomicU64, counter: &AtomicU64) -> u64 {
    #[cold]
    fn number(word: &AtomicU64, counter: &AtomicU64) -> u64 {
        // Relaxed: the CAS below releases it.
        let ours = counter.fetch_add(1, Ordering::Relaxed) + 1;
        // Release and Acquire: for the same reason as the load below.
        word.compare_exchange(0, ours, Ordering::Release, Ordering::Acquire).err().unwrap_or(ours)
    }

    // Acquire: whoever holds a number also sees it counted in `counter`, and so does any child that it
    // forks.
    match word.load(Ordering::Acquire) {
        0 => number(word, counter),
        known => known,
    }
}

impl ProcessWords {
    const_fn! {
        pub(crate) fn new() -> Self {
            Self {
                generation: AtomicU64::new(0),
                cached_time: AtomicU64::new(0),
                object_id_field: AtomicU64::new(0),
                seed_version: AtomicU64::new(0),
            }
        }
    }

    #[inline]
    pub(crate) fn generation(&self) -> Generation {
        Generation(get_or_number(&self.generation, &LAST_GENERATION))
    }

    /// A number that differs from every seed version that this process or its ancestors have had.
    #[cfg(feature = "uuid")]
    pub(crate) fn seed_version(&self) -> u64 {
        get_or_number(&self.seed_version, &LAST_SEED_VERSION)
    }

    #[cfg(feature = "uuid")]
    pub(crate) fn change_seed_version(&self) {
        // Relaxed, then Release: for the same reason as in `get_or_number`.
        let next = LAST_SEED_VERSION.fetch_add(1, Ordering::Relaxed) + 1;
        self.seed_version.store(next, Ordering::Release);
    }

    /// What `fork` does to these words.
    #[cfg(all(feature = "std", unix, not(miri)))]
    pub(crate) fn wipe(&self) {
        // Relaxed: a new child has one thread.
        self.generation.store(0, Ordering::Relaxed);
        self.cached_time.store(0, Ordering::Relaxed);
        self.object_id_field.store(0, Ordering::Relaxed);
        self.seed_version.store(0, Ordering::Relaxed);
    }
}
