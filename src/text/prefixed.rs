//! The text of a prefixed ID of any kind: the prefix, an underscore and the digits. An empty prefix
//! takes no underscore.
//!
//! Both functions are always inlined. A typed ID's prefix is a constant, so writing it then comes
//! down to a store or two, and checking it to one comparison.

use super::buffer::Text;
use crate::os::Ascii;

pub(crate) const SEPARATOR: char = '_';

/// Room for the longest text, which is a TypeID's.
const CAPACITY: usize = 96;

#[inline(always)]
pub(crate) fn join<const PREFIX: usize, const DIGITS: usize>(
    prefix: &Ascii<PREFIX>,
    digits: &Ascii<DIGITS>,
) -> Text<CAPACITY> {
    const { assert!(PREFIX + 1 + DIGITS <= CAPACITY) };
    let mut text = prefix.widen();
    if !prefix.as_str().is_empty() {
        text.push(&Ascii::<1>::from_bytes(&[SEPARATOR as u8]));
    }
    text.push(digits);
    Text(text)
}

/// What follows `prefix` and its underscore, or `None` if `text` does not start with them.
#[inline(always)]
pub(crate) fn digits_after<'a>(prefix: &str, text: &'a str) -> Option<&'a str> {
    match prefix {
        "" => Some(text),
        _ => text.strip_prefix(prefix)?.strip_prefix(SEPARATOR),
    }
}
