//! The generator behind `ObjectId::new`, which starts itself on first use.

use super::generator::Generator;
use super::id::ObjectId;
use super::local::Local;
use super::suffix;
use crate::error::Error;
use crate::os::{self, OnceBox, Unnested};
use crate::sync::{process_wide, thread_local};

process_wide! {
    static DEFAULT: OnceBox<Generator> = OnceBox::new();
}

thread_local! {
    static LOCAL: Unnested<Local> = const { Unnested::new(Local::new()) };
}

#[inline]
fn default_generator() -> Result<&'static Generator, Error> {
    DEFAULT.get_or_make(Generator::new)
}

impl ObjectId {
    /// A new ID, which repeats no other of this process.
    ///
    /// # Panics
    /// If the operating system has no random bytes for the first ID of a process.
    /// [`try_new`](Self::try_new) returns that as an error.
    #[inline]
    #[allow(clippy::new_without_default)] // A `Default` that differs each time would surprise.
    pub fn new() -> Self {
        Self::try_new().expect("cannot start making ObjectIds")
    }

    /// [`new`](Self::new), without the panic.
    ///
    /// # Errors
    /// If the operating system has no random bytes for the first ID of a process.
    #[inline(always)]
    pub fn try_new() -> Result<Self, Error> {
        default_generator()?.next_id()
    }
}

/// A new ID through the calling thread's own [`Handle`](super::Handle), which scales with cores.
///
/// # Errors
/// As [`ObjectId::try_new`].
#[inline]
pub fn next_id() -> Result<ObjectId, Error> {
    let generator = default_generator()?;
    let own = LOCAL.try_with(|local| Some(generator.next_id_through(&mut *local.enter()?)));
    // The thread's handle may be gone as the thread ends, or in use by an interrupted call.
    own.ok().flatten().unwrap_or_else(next_id_without_a_handle)
}

#[cold]
#[inline(never)]
fn next_id_without_a_handle() -> Result<ObjectId, Error> {
    ObjectId::try_new()
}

/// Draws a new random field, for every thread and handle.
///
/// A forked child does that by itself, and so does the copy of a snapshot once its wall clock has been
/// set forward. Call it after a restore that may leave the clocks as they were, or that may come
/// within a second of the snapshot, since the copies would otherwise issue the same IDs.
///
/// # Errors
/// If the operating system has no random bytes. The old field then stays.
pub fn reseed() -> Result<(), Error> {
    suffix::replace_field(&os::process_words()?.object_id_field)
}
