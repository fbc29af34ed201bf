//! The generator behind `ObjectId::new`, which starts itself on first use.

use super::generator::Generator;
use super::handle::LocalBlock;
use super::id::ObjectId;
use super::suffix;
use crate::error::Error;
use crate::os::OnceBox;
use crate::sync::{process_wide, thread_local};

process_wide! {
    static DEFAULT: OnceBox<Generator> = OnceBox::new();
}

thread_local! {
    static LOCAL: LocalBlock = const { LocalBlock::new() };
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
    // Where thread-locals are emulated, even one without a destructor is gone as its thread ends.
    LOCAL.try_with(|block| block.next_id(generator)).unwrap_or_else(|_| generator.next_id())
}

/// Draws a new random field, for every thread and handle. Call it when a snapshot of the process
/// is restored, since each copy would otherwise issue the same IDs. A `fork` needs no call.
///
/// # Errors
/// If the operating system has no random bytes. The old field then stays.
pub fn reseed() -> Result<(), Error> {
    suffix::replace_process_field()
}
