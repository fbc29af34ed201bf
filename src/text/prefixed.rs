//! Joining a prefix to an ID's digits, and taking it off again.

use core::fmt;

use super::{Prefix, Text};
use crate::error::{Error, ErrorKind};
use crate::os;

impl Prefix {
    /// The prefix that `text` has before its last underscore, or `None` if it has no underscore.
    #[inline]
    pub(crate) fn of(text: &str) -> Result<Option<Self>, Error> {
        let Some((word, _)) = text.rsplit_once(Self::SEPARATOR) else { return Ok(None) };
        let invalid = || Error::new(ErrorKind::InvalidId, Self::explain(word));
        Self::from_word(word.as_bytes()).map(Some).ok_or_else(invalid)
    }

    /// Checks that `text` has this prefix, and returns the byte at which its digits begin.
    #[inline(always)]
    pub(crate) fn skip(self, text: &str) -> Result<usize, Error> {
        const SEPARATOR: u8 = Prefix::SEPARATOR as u8;
        // The search has no early exit, so that the compiler can compare many bytes at once.
        let has_separator =
            |digits: &[u8]| digits.iter().fold(false, |has, it| has | (*it == SEPARATOR));
        match text.as_bytes().strip_prefix(self.as_bytes()) {
            Some([SEPARATOR, digits @ ..]) if !has_separator(digits) => {
                Ok(text.len() - digits.len())
            }
            _ => Err(self.mismatch(text.rsplit_once(Self::SEPARATOR).map(|(word, _)| word))),
        }
    }

    #[cold]
    fn mismatch(self, word: Option<&str>) -> Error {
        let found = match word.map(|word| (word, Self::from_word(word.as_bytes()))) {
            None => "the ID has none".into(),
            Some((_, Some(other))) => alloc::format!("found {other}_"),
            Some((word, None)) => alloc::format!("{}", Self::explain(word)),
        };
        Error::new(ErrorKind::InvalidId, format_args!("expected the prefix {self}_, but {found}"))
    }
}

/// The text of an ID behind a prefix.
#[derive(Clone, Copy)]
pub(crate) struct Prefixed {
    pub(crate) prefix: Prefix,
    pub(crate) digits: Text,
}

impl Prefixed {
    /// Joins the prefix and the digits on the stack, and hands the text to `read`.
    #[inline]
    pub(crate) fn with_str<R>(&self, read: impl FnOnce(&str) -> R) -> R {
        let mut ascii =
            [Prefix::SEPARATOR as u8; (Prefix::MAX_LEN + 1 + Text::CAPACITY).next_multiple_of(8)];
        let (word, digits) = (self.prefix.as_bytes(), self.digits.as_bytes());
        let len = word.len() + 1 + digits.len();
        ascii[..word.len()].copy_from_slice(word);
        ascii[word.len() + 1..len].copy_from_slice(digits);
        read(os::ascii_prefix(&ascii, len))
    }
}

impl fmt::Display for Prefixed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The parts are joined first, so that a width or an alignment applies to the whole.
        self.with_str(|text| f.pad(text))
    }
}
