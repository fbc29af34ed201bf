//! A borrowed `u64` as an `i64`, for a database driver that must borrow the value that it writes.

pub(crate) fn as_signed(value: &u64) -> &i64 {
    // SAFETY: the two types have the same size and alignment, and any bits are valid for both.
    unsafe { &*core::ptr::from_ref(value).cast() }
}
