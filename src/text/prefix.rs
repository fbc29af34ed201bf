//! The word in front of a Snowflake or an ObjectId, and the errors for a wrong one.

use core::fmt;
use core::str::FromStr;

use super::prefixed::SEPARATOR;
use crate::error::{Error, ErrorKind};
use crate::os::Ascii;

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
pub struct Prefix(pub(crate) Ascii<{ Prefix::MAX_LEN }>);

impl Prefix {
    const MAX_LEN: usize = 32;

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
    pub const fn as_str(&self) -> &str {
        self.0.as_str()
    }

    /// Like [`new`](Self::new), but `word` must not include the trailing underscore.
    pub(crate) const fn from_word(word: &[u8]) -> Option<Self> {
        if word.len() > Self::MAX_LEN || matches!(word, [] | [b'0'..=b'9' | b'_', ..] | [.., b'_'])
        {
            return None;
        }
        let mut index = 0;
        while index < word.len() {
            if !is_allowed(word[index] as char) {
                return None;
            }
            index += 1;
        }
        Some(Self(Ascii::from_bytes(word)))
    }

    /// Why [`from_word`](Self::from_word) refused `word`.
    #[cold]
    pub(crate) fn explain(word: &str) -> impl fmt::Display {
        let stray = word.chars().zip(1_usize..).find(|&(found, _)| !is_allowed(found));
        let cause = match (stray, word.len()) {
            (Some((found, position)), _) => alloc::format!("has {found:?} at position {position}"),
            (None, 0) => "is empty".into(),
            (None, len) if len > Self::MAX_LEN => alloc::format!("has {len} characters"),
            (None, _) if word.ends_with(SEPARATOR) => "ends in two underscores".into(),
            (None, _) => alloc::format!("starts with '{}'", &word[..1]),
        };
        alloc::format!(
            "the prefix {cause}: use 1 to 32 ASCII letters, digits and underscores, starting with a letter"
        )
    }

    /// The prefix that `text` has before its last underscore, or `None` if it has no underscore.
    #[inline]
    pub(crate) fn of(text: &str) -> Result<Option<Self>, Error> {
        let Some((word, _)) = text.rsplit_once(SEPARATOR) else { return Ok(None) };
        let invalid = || Error::new(ErrorKind::InvalidId, Self::explain(word));
        Self::from_word(word.as_bytes()).map(Some).ok_or_else(invalid)
    }

    /// Checks that all of `text` before its last underscore is this prefix, and returns the byte at
    /// which the digits begin. Parsers call it only after a failure, to find which part is wrong.
    #[cold]
    pub(crate) fn check(self, text: &str) -> Result<usize, Error> {
        let word = text.rsplit_once(SEPARATOR).map(|(word, _)| word);
        let found = match word.map(|word| (word, Self::from_word(word.as_bytes()))) {
            Some((word, Some(found))) if found == self => return Ok(word.len() + 1),
            Some((_, Some(other))) => alloc::format!("found {other}_"),
            Some((word, None)) => alloc::format!("{}", Self::explain(word)),
            None => "the ID has none".into(),
        };
        let message = format_args!("expected the prefix {self}_, but {found}");
        Err(Error::new(ErrorKind::InvalidId, message))
    }
}

const fn is_allowed(found: char) -> bool {
    found.is_ascii_alphanumeric() || found == SEPARATOR
}

impl FromStr for Prefix {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let word = text.strip_suffix(SEPARATOR).unwrap_or(text);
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
