//! The text of a public ID: a prefix if there is one, the key's number, and the encrypted block.

use super::block::Block;
use crate::error::{Error, ErrorKind};
use crate::os;
use crate::text::Prefix;
use crate::text::base32_wide::{self, Case, WIDTH};

/// A key's number is one base32 digit.
pub(super) const KEY_NUMBERS: usize = 32;
const LONGEST_TEXT: usize = Prefix::MAX_LEN + 2 + WIDTH;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Hidden {
    /// It is below `KEY_NUMBERS`.
    pub(super) key_number: u8,
    pub(super) block: Block,
}

impl Hidden {
    /// Writes the text on the stack, and hands it to `read`.
    #[inline(always)]
    pub(super) fn with_str<R>(self, prefix: Option<Prefix>, read: impl FnOnce(&str) -> R) -> R {
        let mut ascii = [Prefix::SEPARATOR as u8; LONGEST_TEXT.next_multiple_of(8)];
        let word = prefix.as_ref().map_or(&[][..], Prefix::as_bytes);
        let start = word.len() + usize::from(prefix.is_some());
        ascii[..word.len()].copy_from_slice(word);
        ascii[start] = base32_wide::lower_digit(self.key_number);
        let digits = base32_wide::encode(u128::from_be_bytes(self.block), Case::Lower);
        ascii[start + 1..][..WIDTH].copy_from_slice(&digits);
        read(os::ascii_prefix(&ascii, start + 1 + WIDTH))
    }

    /// Reads the digits that begin at the byte `start`, after any prefix.
    #[inline(always)]
    pub(super) fn parse(text: &str, start: usize) -> Result<Self, Error> {
        let hidden = text[start..].split_at_checked(1).and_then(|(key, digits)| {
            Some(Self {
                key_number: base32_wide::value_of(key.as_bytes()[0], Case::Lower)?,
                block: base32_wide::decode(digits, Case::Lower)?.to_be_bytes(),
            })
        });
        hidden.ok_or(Error::fixed(
            ErrorKind::InvalidId,
            "this is not a public ID: it must end in 27 lower-case base32 digits, and the second of those must be 0 to 7",
        ))
    }
}
