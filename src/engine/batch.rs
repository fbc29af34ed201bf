//! Filling a `Vec` from as many blocks as it takes. Every kind of ID does it the same way.

use alloc::vec::Vec;

use crate::error::Error;

/// Appends `count` IDs from the blocks that `reserve` gives when asked for the number still missing.
pub(crate) fn append<Id, T: From<Id>, Block: Iterator<Item = Id>>(
    ids: &mut Vec<T>,
    count: usize,
    mut reserve: impl FnMut(usize) -> Result<Block, Error>,
) -> Result<(), Error> {
    let full = make_room(ids, count)?;
    while ids.len() < full {
        ids.extend(reserve(full - ids.len())?.map(T::from));
    }
    Ok(())
}

/// Allocates room for `count` more IDs, and returns the length that `ids` will then have.
pub(crate) fn make_room<T>(ids: &mut Vec<T>, count: usize) -> Result<usize, Error> {
    match ids.try_reserve(count) {
        Ok(()) => Ok(ids.len() + count),
        Err(cause) => Err(Error::setting(format_args!("count {count} is too large: {cause}"))),
    }
}
