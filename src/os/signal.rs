//! Keeping a signal handler away from a thread's value while the interrupted call is using it.

use core::cell::{RefCell, RefMut};
use core::ops::{Deref, DerefMut};
use core::sync::atomic::{Ordering::SeqCst, compiler_fence};

/// A thread-local value that only one call at a time can use.
///
/// A plain `RefCell` is not enough. The compiler knows nothing of signals, so it may move accesses
/// out of the borrow, or drop the stores to the flag altogether. The fences forbid that, and cost no
/// instruction.
pub(crate) struct Unnested<T>(RefCell<T>);

impl<T> Unnested<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self(RefCell::new(value))
    }

    /// `None` if a call that this one has interrupted is using the value.
    #[inline(always)]
    pub(crate) fn enter(&self) -> Option<Entered<'_, T>> {
        let value = self.0.try_borrow_mut().ok()?;
        compiler_fence(SeqCst);
        Some(Entered(value))
    }
}

pub(crate) struct Entered<'a, T>(RefMut<'a, T>);

impl<T> Deref for Entered<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Entered<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T> Drop for Entered<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        compiler_fence(SeqCst);
    }
}
