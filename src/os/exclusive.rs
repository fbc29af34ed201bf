//! What `std::sync::Exclusive` will be once it is stable.

/// Makes its owner `Sync` by giving access only through `&mut`.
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
