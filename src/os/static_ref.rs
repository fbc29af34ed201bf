//! A reference to a static that a constant may hold.
//!
//! Rust 1.89 refuses a constant that holds a reference to an atomic static, and the first value
//! of a fast thread-local is a constant. It accepts a pointer. From Rust 1.90 on, a plain
//! `&'static T` does the same job.

use core::ptr::NonNull;

/// Behaves as a `&'static T` does.
pub(crate) struct StaticRef<T>(NonNull<T>);

// SAFETY: the pointer is only ever used as the `&'static T` that it was made from, which is
// `Send` when `T` is `Sync`.
unsafe impl<T: Sync> Send for StaticRef<T> {}

impl<T> StaticRef<T> {
    #[inline(always)]
    pub(crate) const fn new(target: &'static T) -> Self {
        Self(NonNull::from_ref(target))
    }

    #[inline(always)]
    pub(crate) fn target(self) -> &'static T {
        // SAFETY: the pointer came from a `&'static T`.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Clone for StaticRef<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for StaticRef<T> {}
