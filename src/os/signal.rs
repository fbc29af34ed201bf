//! Keeping a signal handler away from a thread's value while the interrupted call is using it.

use std::cell::{Cell, UnsafeCell};
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};

/// A thread-local value that only one call at a time can use.
///
/// A `RefCell` is not enough. The compiler knows nothing of signals, so it may move accesses out of
/// the borrow, or drop the stores to the flag altogether. The fences forbid that, and cost no
/// instruction.
pub(crate) struct Unnested<T> {
    /// 0 or 1. On AMD processors, a byte that was just stored takes 2 ns longer to load than a word.
    is_in_use: Cell<usize>,
    value: UnsafeCell<T>,
}

impl<T> Unnested<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self { is_in_use: Cell::new(0), value: UnsafeCell::new(value) }
    }

    /// `None` if a call that this one has interrupted is using the value.
    #[inline(always)]
    pub(crate) fn enter(&self) -> Option<Entered<'_, T>> {
        if self.is_in_use.get() != 0 {
            return None;
        }
        // A handler that runs just here has left the value again before this call goes on.
        self.is_in_use.set(1);
        compiler_fence(SeqCst);
        Some(Entered(self))
    }
}

pub(crate) struct Entered<'a, T>(&'a Unnested<T>);

impl<T> Deref for Entered<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the flag lets only one `Entered` exist, and the cells keep it on one thread.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for Entered<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as in `deref`.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for Entered<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        compiler_fence(SeqCst);
        self.0.is_in_use.set(0);
    }
}
