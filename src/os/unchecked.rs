//! Small things that are sound, but that safe Rust cannot say or makes slower. A crate for any of
//! them would be a dependency of every user.

use core::ptr::NonNull;

/// A short string on the stack. It holds only ASCII, so reading it needs no check for UTF-8.
///
/// Every byte either has its top bit cleared on the way in, or is copied from another `Ascii`.
/// The bytes after the text are zero, so the derived traits compare as the strings do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Ascii<const CAPACITY: usize> {
    bytes: [u8; CAPACITY],
    len: u8,
}

impl<const CAPACITY: usize> Ascii<CAPACITY> {
    pub(crate) const EMPTY: Self = Self { bytes: [0; CAPACITY], len: 0 };

    /// `text` must fit.
    #[inline]
    pub(crate) const fn from_bytes(text: &[u8]) -> Self {
        let mut bytes = [0; CAPACITY];
        let mut index = 0;
        while index < text.len() {
            bytes[index] = text[index] & 0x7f;
            index += 1;
        }
        Self { bytes, len: text.len() as u8 }
    }

    /// Each word holds eight characters, the first in its lowest bits, and zeroes after `len`.
    ///
    /// Encoders build whole words because a CPU stalls when it copies a word that was just stored
    /// in smaller pieces.
    #[inline(always)]
    pub(crate) fn from_words<const WORDS: usize>(words: [u64; WORDS], len: usize) -> Self {
        const { assert!(WORDS * 8 <= CAPACITY) };
        let mut bytes = [0; CAPACITY];
        for (eight, word) in bytes.as_chunks_mut().0.iter_mut().zip(words) {
            *eight = (word & 0x7f7f_7f7f_7f7f_7f7f).to_le_bytes();
        }
        Self { bytes, len: len as u8 }
    }

    /// The same text with more room.
    #[inline(always)]
    pub(crate) fn widen<const WIDER: usize>(&self) -> Ascii<WIDER> {
        let text = self.as_str().as_bytes();
        let mut wider = Ascii { len: self.len, ..Ascii::EMPTY };
        wider.bytes[..text.len()].copy_from_slice(text);
        wider
    }

    /// There must be room for the whole capacity of `tail`, since a copy of a fixed size takes only
    /// a few instructions.
    #[inline(always)]
    pub(crate) fn push<const TAIL: usize>(&mut self, tail: &Ascii<TAIL>) {
        self.bytes[usize::from(self.len)..][..TAIL].copy_from_slice(&tail.bytes);
        self.len += tail.len;
    }

    #[inline(always)]
    pub(crate) const fn as_str(&self) -> &str {
        let (text, _) = self.bytes.split_at(self.len as usize);
        // SAFETY: every byte is ASCII, so any run of them is valid UTF-8.
        unsafe { str::from_utf8_unchecked(text) }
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
