//! Small things that are sound, but that safe Rust cannot say or makes slower. A crate for any of
//! them would be a dependency of every user.

use core::ptr::NonNull;

/// The first `len` bytes as a `str`, without the cost of checking for UTF-8. It is empty if
/// the array is shorter or holds anything but ASCII.
#[inline]
pub(crate) fn ascii_prefix<const LEN: usize>(bytes: &[u8; LEN], len: usize) -> &str {
    const { assert!(LEN.is_multiple_of(8)) };
    let words = bytes.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word));
    let is_ascii = words.fold(0, |all, word| all | word) & 0x8080_8080_8080_8080 == 0;
    match bytes.get(..len) {
        // SAFETY: every byte is ASCII, and so any prefix is valid UTF-8.
        Some(prefix) if is_ascii => unsafe { str::from_utf8_unchecked(prefix) },
        _ => "",
    }
}

/// Makes its owner `Sync` by giving access only through `&mut`, as the unstable
/// `std::sync::Exclusive` does.
pub(crate) struct Exclusive<T>(T);

// SAFETY: nothing can be done with a shared reference to it.
unsafe impl<T> Sync for Exclusive<T> {}

impl<T> core::panic::RefUnwindSafe for Exclusive<T> {}

impl<T> Exclusive<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self(value)
    }

    #[inline]
    pub(crate) fn get_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// A `&'static T` that a constant may hold.
///
/// Rust 1.89 refuses a constant that holds a reference to an atomic static, and the first value
/// of a fast thread-local is a constant. It accepts a pointer. From Rust 1.90 on, a plain
/// reference does the same job.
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
