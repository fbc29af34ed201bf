//! Values that are set once or replaced whole, and that no thread ever waits for.
//!
//! A `Once` or a `Mutex` that is held during `fork` stays held in the child for ever. Here each
//! racer builds its own value, one CAS picks the winner, and the losers drop theirs.

use alloc::boxed::Box;
use core::marker::PhantomData;
use core::ptr;

use crate::error::Error;
use crate::sync::{AtomicPtr, Ordering, const_fn};

/// A value that is set at most once.
pub(crate) struct OnceBox<T: Send + Sync> {
    value: AtomicPtr<T>,
    owns: PhantomData<Box<T>>,
}

impl<T: Send + Sync> OnceBox<T> {
    const_fn! {
        pub(crate) fn new() -> Self {
            Self { value: AtomicPtr::new(ptr::null_mut()), owns: PhantomData }
        }
    }

    #[inline]
    pub(crate) fn get(&self) -> Option<&T> {
        // Acquire: pairs with the CAS in `set`, so that the value's contents are visible.
        let value = self.value.load(Ordering::Acquire);
        // SAFETY: a pointer that is not null came from `Box::into_raw`, and only `drop` frees it.
        unsafe { value.as_ref() }
    }

    /// Returns `value` in its new place, or as the error the value that was there first.
    pub(crate) fn set(&self, value: T) -> Result<&T, &T> {
        let ours = Box::into_raw(Box::new(value));
        // Release publishes our value's contents; Acquire makes the winner's visible.
        match self.value.compare_exchange(
            ptr::null_mut(),
            ours,
            Ordering::Release,
            Ordering::Acquire,
        ) {
            // SAFETY: `self` now owns the box, until it is dropped.
            Ok(_) => Ok(unsafe { &*ours }),
            // SAFETY: no other thread has seen `ours`, and `self` owns `theirs`.
            Err(theirs) => unsafe {
                drop(Box::from_raw(ours));
                Err(&*theirs)
            },
        }
    }

    /// Several threads may run `make`; all of them get the same value.
    #[inline]
    pub(crate) fn get_or_make(&self, make: impl FnOnce() -> Result<T, Error>) -> Result<&T, Error> {
        self.get().map_or_else(|| self.make_and_set(make), Ok)
    }

    #[cold]
    #[inline(never)]
    fn make_and_set(&self, make: impl FnOnce() -> Result<T, Error>) -> Result<&T, Error> {
        Ok(self.set(make()?).unwrap_or_else(|winner| winner))
    }
}

impl<T: Send + Sync> Drop for OnceBox<T> {
    fn drop(&mut self) {
        // Relaxed: `&mut self` means that every other access has already happened.
        let value = self.value.load(Ordering::Relaxed);
        if !value.is_null() {
            // SAFETY: it came from `Box::into_raw`, and no borrow of `self` is left.
            drop(unsafe { Box::from_raw(value) });
        }
    }
}

/// A small map that only grows: a list whose links are each set once.
pub(crate) struct OnceMap<K: Send + Sync, V: Send + Sync> {
    first: OnceBox<(K, V, Self)>,
}

impl<K: Copy + Eq + Send + Sync, V: Send + Sync> OnceMap<K, V> {
    const_fn! {
        pub(crate) fn new() -> Self {
            Self { first: OnceBox::new() }
        }
    }

    /// Several threads may run `make`; all of them get the same value.
    pub(crate) fn get_or_make(
        &self,
        key: K,
        mut make: impl FnMut() -> Result<V, Error>,
    ) -> Result<&V, Error> {
        let mut map = self;
        loop {
            let (found, value, rest) = map.first.get_or_make(|| Ok((key, make()?, Self::new())))?;
            if *found == key {
                return Ok(value);
            }
            map = rest;
        }
    }
}

/// A reference that one thread can replace while others read it.
#[cfg(feature = "std")]
pub(crate) struct AtomicRef<T: Sync + 'static>(AtomicPtr<T>);

#[cfg(feature = "std")]
impl<T: Sync> AtomicRef<T> {
    const_fn! {
        pub(crate) fn new() -> Self {
            Self(AtomicPtr::new(ptr::null_mut()))
        }
    }

    #[inline]
    pub(crate) fn get(&self) -> Option<&'static T> {
        // Acquire: pairs with `set`, so that the value's contents are visible.
        let value = self.0.load(Ordering::Acquire);
        // SAFETY: a pointer that is not null came from a `&'static T`.
        unsafe { value.as_ref() }
    }

    pub(crate) fn set(&self, value: &'static T) {
        // Release: pairs with `get`.
        self.0.store(ptr::from_ref(value).cast_mut(), Ordering::Release);
    }
}
