//! The calls that need no generator. What they use starts itself on first use.

use super::id::ObjectId;
use super::local::Local;
use super::suffix::{self, Suffixes};
use crate::clock::{ClockChoice, ClockSource};
use crate::error::Error;
use crate::os::{self, OnceBox, Unnested};
use crate::sync::{process_wide, thread_local};

process_wide! {
    static DEFAULT_CLOCK: OnceBox<ClockSource> = OnceBox::new();
}

thread_local! {
    static LOCAL: Unnested<Local> = const { Unnested::new(Local::new()) };
}

/// The second on the default clock.
#[inline(always)]
fn default_second() -> Result<u32, Error> {
    // Few calls need `clock`, but starting it allocates, which only the first call may do.
    let clock = DEFAULT_CLOCK.get_or_make(|| ClockSource::start(&ClockChoice::Exact))?;
    Ok(ClockSource::coarse_second().unwrap_or_else(|| clock.second_of_now()))
}

impl ObjectId {
    /// A new ID, which repeats no other of this process.
    ///
    /// # Panics
    /// If the operating system has no random bytes for the first ID of a process, or of a
    /// snapshot's copy.
    /// [`try_new`](Self::try_new) returns that as an error.
    #[inline]
    #[allow(clippy::new_without_default)] // A `Default` that differs each time would surprise.
    pub fn new() -> Self {
        Self::try_new().expect("cannot start making ObjectIds")
    }

    /// [`new`](Self::new), without the panic.
    ///
    /// # Errors
    /// If the operating system has no random bytes for the first ID of a process, or of a
    /// snapshot's copy.
    #[inline(always)]
    pub fn try_new() -> Result<Self, Error> {
        let now = default_second()?;
        Ok(Self::from_parts(now, Suffixes::of_process()?.next(now)?))
    }
}

/// A new ID through the calling thread's own [`Handle`](super::Handle), which scales with cores.
///
/// # Errors
/// As [`ObjectId::try_new`].
#[inline(always)]
pub fn next_id() -> Result<ObjectId, Error> {
    let now = default_second()?;
    let own = LOCAL.try_with(|local| {
        let mut local = local.enter()?;
        local.set_second(now);
        local.next_id(Suffixes::of_process).ok()
    });
    // The thread's handle may be gone as the thread ends, or in use by an interrupted call. If it
    // failed, this reports why.
    own.ok().flatten().map_or_else(next_id_without_a_handle, Ok)
}

#[cold]
#[inline(never)]
fn next_id_without_a_handle() -> Result<ObjectId, Error> {
    ObjectId::try_new()
}

/// Draws a new random field, for every thread and handle.
///
/// A forked child does that by itself. So does the copy of a snapshot, if its wall clock alone has been
/// set forward by a second, or both its clocks by ten seconds. Call this after any other restore, since
/// the copies would otherwise issue the same IDs.
///
/// # Errors
/// If the operating system has no random bytes. The old field then stays.
pub fn reseed() -> Result<(), Error> {
    suffix::replace_field(&os::process_words()?.object_id_field)
}
