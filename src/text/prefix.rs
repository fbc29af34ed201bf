//! The word in front of an ID: checking it, joining it to the digits, and taking it off again.

use core::fmt;
use core::str::FromStr;

use super::buffer::Text;
use crate::error::{Error, ErrorKind};
use crate::os;

/// A word in front of a Snowflake that says what the ID is for, such as the `USER` in
/// `USER_6791951648483729408`.
///
/// The prefix is only part of the text, and does not change the ID's number.
/// [`display`](Self::display) writes an ID with the prefix, and [`parse`](Self::parse) refuses text
/// that has a different one. Use this type for a prefix that is chosen at run time. For one that is
/// known at compile time, [`typed_id!`](crate::typed_id!) declares a separate ID type.
///
/// A prefix has 1 to 32 ASCII letters, digits and underscores, starts with a letter, and is
/// case-sensitive. One underscore joins it to the ID. You may include that underscore when you
/// create the prefix, so `USER` and `USER_` are equal. The [manual](crate::manual::formats#prefixes) has
/// more examples.
///
/// ```
/// use coreflake::{Format, Prefix};
///
/// let prefix: Prefix = "LINE_ITEM".parse()?;
/// assert_eq!(prefix, "LINE_ITEM_".parse()?);
///
/// let id = prefix.parse("LINE_ITEM_123", Format::Decimal)?;
/// assert_eq!(prefix.display(id, Format::Base32).to_string(), "LINE_ITEM_000000000003V");
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Prefix {
    /// The unused bytes are zero, so the derived `Ord` compares as the strings do.
    ascii: [u8; Self::MAX_LEN],
    len: u8,
}

impl Prefix {
    pub(crate) const MAX_LEN: usize = 32;
    pub(crate) const SEPARATOR: char = '_';

    /// Creates a prefix, or returns `None` if `text` is not a valid one. This works in a `const`.
    /// Use [`str::parse`] instead to get an error that says what is wrong.
    ///
    /// ```
    /// use coreflake::Prefix;
    /// const USER: Prefix = Prefix::new("USER").unwrap();
    /// ```
    pub const fn new(text: &str) -> Option<Self> {
        match text.as_bytes() {
            [word @ .., b'_'] | word => Self::from_word(word),
        }
    }

    /// The prefix, without the underscore that follows it.
    #[inline]
    pub fn as_str(&self) -> &str {
        os::ascii_prefix(&self.ascii, self.len.into())
    }

    #[inline]
    pub(crate) const fn as_bytes(&self) -> &[u8] {
        self.ascii.split_at(self.len as usize).0
    }

    /// Like [`new`](Self::new), but `word` must not include the trailing underscore.
    pub(crate) const fn from_word(word: &[u8]) -> Option<Self> {
        if word.len() > Self::MAX_LEN || matches!(word, [] | [b'0'..=b'9' | b'_', ..] | [.., b'_'])
        {
            return None;
        }
        let mut ascii = [0; Self::MAX_LEN];
        let mut index = 0;
        while index < word.len() {
            if !is_allowed(word[index] as char) {
                return None;
            }
            ascii[index] = word[index];
            index += 1;
        }
        Some(Self { ascii, len: word.len() as u8 })
    }

    /// Why [`from_word`](Self::from_word) refused `word`.
    #[cold]
    pub(crate) fn explain(word: &str) -> impl fmt::Display {
        let stray = word.chars().zip(1_usize..).find(|&(found, _)| !is_allowed(found));
        let cause = match (stray, word.len()) {
            (Some((found, position)), _) => alloc::format!("has {found:?} at position {position}"),
            (None, 0) => "is empty".into(),
            (None, len) if len > Self::MAX_LEN => alloc::format!("has {len} characters"),
            (None, _) if word.ends_with(Self::SEPARATOR) => "ends in two underscores".into(),
            (None, _) => alloc::format!("starts with '{}'", &word[..1]),
        };
        alloc::format!(
            "the prefix {cause}: use 1 to 32 ASCII letters, digits and underscores, starting with a letter"
        )
    }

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

const fn is_allowed(found: char) -> bool {
    found.is_ascii_alphanumeric() || found == Prefix::SEPARATOR
}

impl FromStr for Prefix {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let word = text.strip_suffix(Self::SEPARATOR).unwrap_or(text);
        Self::new(text).ok_or_else(|| Error::setting(Self::explain(word)))
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Prefix({self})")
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
