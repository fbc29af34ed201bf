//! TypeIDs: UUIDs with a prefix, written as version 0.3 of the TypeID specification defines.

use core::fmt;
use core::marker::PhantomData;
use core::str::FromStr;

use uuid::Uuid;

use super::bits::time_of;
use super::process_wide::now;
use crate::error::{Error, ErrorKind};
use crate::os::Ascii;
use crate::tagged::impl_tagged;
use crate::text::Text;
use crate::text::base32_wide::{self, Case};
use crate::text::prefixed::{self, SEPARATOR};
use crate::timestamp::Timestamp;

/// Declares a TypeID: a prefixed UUID that cannot be mixed up with any other.
///
/// `typed_uuid!(pub UserId: UserTag = "user")` declares the [`Tag`] `UserTag`, and `UserId` as an
/// alias of [`TypeId<UserTag>`](TypeId).
///
/// ```
/// coreflake::typed_uuid!(pub UserId: UserTag = "user");
/// coreflake::typed_uuid!(pub OrderId: OrderTag = "order");
///
/// let order = OrderId::now();
/// assert!(order.to_string().starts_with("order_"));
///
/// let user: UserId = "user_01h455vb4pex5vsknk084sn02q".parse()?;
/// assert_eq!(user.to_uuid().to_string(), "01890a5d-ac96-774b-bcce-b302099a8057");
/// # Ok::<(), coreflake::Error>(())
/// ```
///
/// One kind of ID does not pass for another:
///
/// ```compile_fail,E0308
/// # coreflake::typed_uuid!(pub UserId: UserTag = "user");
/// # coreflake::typed_uuid!(pub OrderId: OrderTag = "order");
/// let order: OrderId = UserId::now();
/// ```
///
/// The [prefix](Prefix) is checked at compile time, and this one is not in lower case:
///
/// ```compile_fail,E0080
/// coreflake::typed_uuid!(pub UserId: UserTag = "USER");
/// ```
#[macro_export]
macro_rules! typed_uuid {
    ($(#[$meta:meta])* $vis:vis $name:ident: $tag:ident = $prefix:expr $(,)?) => {
        $crate::__declare_tag! {
            $(#[$meta])* $vis $name: $tag = $prefix;
            "A TypeID", $crate::uuid_v7::TypeId<$tag>, $crate::uuid_v7::Tag, $crate::uuid_v7::Prefix,
            "a TypeID's prefix is up to 63 lower-case ASCII letters and underscores, with a letter at each end";
        }
    };
}

/// What sets one kind of [`TypeId`] apart from the others. [`typed_uuid!`](crate::typed_uuid!)
/// declares one, or you can implement it for a type that you already have.
pub trait Tag: 'static {
    /// The word before the digits.
    const PREFIX: Prefix;
    /// The ID type's name in schemas. By default it is made from the prefix, as `UserId` from `user`.
    const SCHEMA_NAME: Option<&'static str> = None;
}

/// A UUID of one kind, such as `user_01h455vb4pex5vsknk084sn02q`.
///
/// It prints, parses and goes through JSON as a [TypeID](https://github.com/jetify-com/typeid),
/// which libraries in many languages read. It is still 16 bytes, and a database stores it in a
/// `uuid` column. Declare one with [`typed_uuid!`](crate::typed_uuid!).
#[cfg_attr(
    feature = "diesel-2",
    derive(diesel::expression::AsExpression, diesel::deserialize::FromSqlRow)
)]
#[cfg_attr(feature = "diesel-2", diesel(sql_type = diesel::sql_types::Uuid))]
#[cfg_attr(feature = "diesel-2", diesel(sql_type = diesel::sql_types::Binary))]
#[repr(transparent)]
pub struct TypeId<T>(pub(crate) Uuid, PhantomData<fn() -> T>);

impl<T> TypeId<T> {
    /// The least ID, all zeroes.
    pub const MIN: Self = Self::from_uuid(Uuid::nil());
    /// The greatest ID, all ones.
    pub const MAX: Self = Self::from_uuid(Uuid::max());

    /// A new ID of this kind, from [`uuid_v7::now`](super::now).
    ///
    /// # Panics
    /// As [`uuid_v7::now`](super::now).
    #[inline]
    pub fn now() -> Self {
        Self::from_uuid(now())
    }

    /// `id`, which may be a UUID of any version, as an ID of this kind.
    #[inline]
    pub const fn from_uuid(id: Uuid) -> Self {
        Self(id, PhantomData)
    }

    /// The ID without its kind.
    #[inline]
    pub const fn to_uuid(self) -> Uuid {
        self.0
    }

    /// When the ID was made, or `None` if it is not of version 7.
    pub fn time(self) -> Option<Timestamp> {
        time_of(self.0)
    }
}

impl<T: Tag> TypeId<T> {
    /// The text that `Display` prints, on the stack. This is the fastest way to a `&str`.
    #[inline]
    pub fn to_text(self) -> Text<96> {
        T::PREFIX.text_of(self.0)
    }
}

impl_tagged!(TypeId of Uuid);

impl<T: Tag> FromStr for TypeId<T> {
    type Err = Error;

    #[inline]
    fn from_str(text: &str) -> Result<Self, Error> {
        T::PREFIX.parse(text).map(Self::from_uuid)
    }
}

const MAX_LEN: usize = 63;

/// The word that says what a TypeID is for: the `user` of `user_01h455vb4pex5vsknk084sn02q`.
///
/// It is up to 63 lower-case ASCII letters and underscores, with a letter at each end. It may also
/// be empty, and the TypeID then has no underscore. Use this type for a prefix that is chosen at run
/// time, and [`typed_uuid!`](crate::typed_uuid!) for one that is known at compile time.
///
/// ```
/// use coreflake::uuid_v7::Prefix;
///
/// let (prefix, id) = Prefix::split("line_item_01h455vb4pex5vsknk084sn02q")?;
/// assert_eq!(prefix.as_str(), "line_item");
/// assert_eq!(id.to_string(), "01890a5d-ac96-774b-bcce-b302099a8057");
///
/// let user: Prefix = "user".parse()?;
/// assert_eq!(user.display(id).to_string(), "user_01h455vb4pex5vsknk084sn02q");
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Prefix(Ascii<MAX_LEN>);

impl Prefix {
    /// The prefix, or `None` if `word` is not one. [`str::parse`] also says what is wrong.
    pub const fn new(word: &str) -> Option<Self> {
        let word = word.as_bytes();
        if word.len() > MAX_LEN || matches!(word, [b'_', ..] | [.., b'_']) {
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

    /// The prefix, without the underscore that follows it.
    #[inline]
    pub const fn as_str(&self) -> &str {
        self.0.as_str()
    }

    /// The TypeID with this prefix for `id`, which may be a UUID of any version. Printing it
    /// allocates nothing.
    #[inline]
    pub fn display(self, id: Uuid) -> impl fmt::Display + Copy {
        self.text_of(id)
    }

    /// Reads a TypeID that has this prefix.
    ///
    /// # Errors
    /// If the prefix is missing or is another one, or if the rest is not a TypeID's 26 digits.
    #[inline(always)]
    pub fn parse(self, text: &str) -> Result<Uuid, Error> {
        let id = prefixed::digits_after(self.as_str(), text).and_then(decode);
        id.ok_or_else(|| self.explain_id(text))
    }

    /// Reads a TypeID whose prefix is not known beforehand.
    ///
    /// # Errors
    /// If `text` is not a TypeID.
    pub fn split(text: &str) -> Result<(Self, Uuid), Error> {
        let (word, start) = word_of(text)?;
        let prefix = Self::new(word).ok_or_else(|| invalid(explain(word)))?;
        let id = decode(&text[start..]).ok_or_else(|| explain_digits(text, start))?;
        Ok((prefix, id))
    }

    #[inline(always)]
    fn text_of(self, id: Uuid) -> Text<96> {
        prefixed::join(&self.0, &base32_wide::encode(id.as_u128(), Case::Lower))
    }

    /// Why [`parse`](Self::parse) refused `text`.
    #[cold]
    fn explain_id(self, text: &str) -> Error {
        let found = match word_of(text) {
            Err(error) => return error,
            Ok((word, start)) if word == self.as_str() => return explain_digits(text, start),
            Ok(("", _)) => "the ID has none".into(),
            Ok((word, _)) if Self::new(word).is_some() => format!("found {word}_"),
            Ok((word, _)) => explain(word),
        };
        let expected = match self.as_str() {
            "" => "no prefix".into(),
            word => format!("the prefix {word}_"),
        };
        invalid(format_args!("expected {expected}, but {found}"))
    }
}

const fn is_allowed(found: char) -> bool {
    found.is_ascii_lowercase() || found == SEPARATOR
}

fn invalid(cause: impl fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidId, cause)
}

/// What stands before the last underscore, and the byte at which the digits begin.
#[inline]
fn word_of(text: &str) -> Result<(&str, usize), Error> {
    match text.rsplit_once(SEPARATOR) {
        None => Ok(("", 0)),
        Some(("", _)) => {
            Err(invalid("a TypeID without a prefix must not start with an underscore"))
        }
        Some((word, _)) => Ok((word, word.len() + 1)),
    }
}

#[inline(always)]
fn decode(digits: &str) -> Option<Uuid> {
    base32_wide::decode(digits, Case::Lower).map(Uuid::from_u128)
}

/// Why [`decode`] refused the digits of `text`, which begin at the byte `start`.
#[cold]
fn explain_digits(text: &str, start: usize) -> Error {
    let cause = base32_wide::explain(&text[start..], start, Case::Lower);
    invalid(format_args!("a TypeID ends in 26 lower-case base32 digits, but {cause}"))
}

/// Why [`Prefix::new`] refused `word`.
#[cold]
fn explain(word: &str) -> String {
    let cause = match word.chars().zip(1_usize..).find(|&(found, _)| !is_allowed(found)) {
        Some((found, position)) => format!("has {found:?} at position {position}"),
        None if word.len() > MAX_LEN => format!("has {} characters", word.len()),
        None if word.starts_with(SEPARATOR) => "starts with an underscore".into(),
        None => "ends in an underscore".into(),
    };
    format!(
        "the prefix {cause}: a TypeID takes up to 63 lower-case ASCII letters and underscores, with a letter at each end"
    )
}

impl FromStr for Prefix {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self, Error> {
        Self::new(word).ok_or_else(|| Error::setting(explain(word)))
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
