//! The word in front of an ID.

use core::fmt;
use core::str::FromStr;

use crate::error::Error;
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
