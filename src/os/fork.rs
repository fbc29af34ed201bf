//! Telling a forked child from its parent.

use crate::sync::{AtomicU64, Ordering, const_fn, process_wide};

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

impl ProcessWords {
    const_fn! {
        pub(crate) fn new() -> Self {
            Self {
                generation: AtomicU64::new(0),
                cached_time: AtomicU64::new(0),
                object_id_field: AtomicU64::new(0),
            }
        }
    }

    #[inline]
    pub(crate) fn generation(&self) -> Generation {
        // Acquire: whoever holds a generation also sees it counted in `LAST_GENERATION`, and so
        // does any child that it forks.
        match self.generation.load(Ordering::Acquire) {
            0 => self.start_generation(),
            known => Generation(known),
        }
    }

    #[cold]
    fn start_generation(&self) -> Generation {
        // Relaxed: the CAS below releases it.
        let ours = LAST_GENERATION.fetch_add(1, Ordering::Relaxed) + 1;
        // Release and Acquire: as in `generation`.
        let raced = self.generation.compare_exchange(0, ours, Ordering::Release, Ordering::Acquire);
        Generation(raced.err().unwrap_or(ours))
    }

    /// What `fork` does to these words.
    #[cfg(all(feature = "std", unix))]
    pub(crate) fn wipe(&self) {
        // Relaxed: a new child has one thread.
        self.generation.store(0, Ordering::Relaxed);
        self.cached_time.store(0, Ordering::Relaxed);
        self.object_id_field.store(0, Ordering::Relaxed);
    }
}
