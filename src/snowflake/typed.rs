//! IDs whose prefix is part of their type.

use core::marker::PhantomData;
use core::str::FromStr;

use super::id::Snowflake;
use super::layout::{Layout, Parts};
use crate::error::Error;
use crate::tagged::impl_tagged;
use crate::text::{Format, Prefix, Text, prefixed};

/// Declares a prefixed ID that cannot be mixed up with any other.
///
/// `typed_id!(pub UserId: UserTag = "USER")` declares the [`Tag`] `UserTag`, and `UserId` as an
/// alias of [`Id<UserTag>`](Id). The name of a [`Format`] may follow the prefix.
///
/// ```
/// coreflake::typed_id!(pub UserId: UserTag = "USER");
/// coreflake::typed_id!(pub OrderId: OrderTag = "ord", Base62);
///
/// let user: UserId = "USER_6791951648483729408".parse()?;
/// # use coreflake::lease::{Lease, MemoryStore};
/// # let ids = coreflake::Generator::builder().lease(Lease::new(MemoryStore::new())).build()?;
/// let order: OrderId = ids.next_id()?.into(); // from a `Generator`
/// assert!(order.to_string().starts_with("ord_"));
///
/// fn cancel(order: OrderId) {}
/// cancel(order);
/// # Ok::<(), coreflake::Error>(())
/// ```
///
/// With `; text_only` at the end, serde [refuses a bare integer](Tag::IS_TEXT_ONLY) for this type, as
/// its schema does.
///
/// ```
/// coreflake::typed_id!(pub UserId: UserTag = "USER"; text_only);
/// ```
///
/// One kind of ID does not pass for another:
///
/// ```compile_fail,E0308
/// # coreflake::typed_id!(pub UserId: UserTag = "USER");
/// # coreflake::typed_id!(pub OrderId: OrderTag = "ord", Base62);
/// # let user: UserId = "USER_6791951648483729408".parse()?;
/// fn cancel(order: OrderId) {}
/// cancel(user);
/// # Ok::<(), coreflake::Error>(())
/// ```
///
/// The [prefix](Prefix) is checked at compile time:
///
/// ```
/// coreflake::typed_id!(ItemId: ItemTag = "LINE_ITEM");
/// ```
///
/// ```compile_fail,E0080
/// coreflake::typed_id!(ItemId: ItemTag = "LINE ITEM");
/// ```
#[macro_export]
macro_rules! typed_id {
    (@text_only) => {
        const IS_TEXT_ONLY: bool = true;
    };
    ($(#[$meta:meta])* $vis:vis $name:ident: $tag:ident = $prefix:expr $(, $format:ident)? $(,)? $(; $option:ident)?) => {
        $crate::__declare_tag! {
            $(#[$meta])* $vis $name: $tag = $prefix;
            "An ID", $crate::Id<$tag>, $crate::Tag, $crate::Prefix,
            "a prefix is 1 to 32 ASCII letters, digits and underscores, starting with a letter";
            $(const FORMAT: $crate::Format = $crate::Format::$format;)?
            $($crate::typed_id!(@$option);)?
        }
    };
}

/// What sets one kind of [`Id`] apart from the others. [`typed_id!`](crate::typed_id!) declares
/// one, or you can implement it for a type that you already have.
///
/// ```
/// use coreflake::{Id, Prefix, Tag};
///
/// struct User {
///     id: Id<User>,
/// }
///
/// impl Tag for User {
///     const PREFIX: Prefix = Prefix::new("USER").unwrap();
/// }
/// ```
pub trait Tag: 'static {
    /// The word before the digits.
    const PREFIX: Prefix;
    /// How the digits are written.
    const FORMAT: Format = Format::Decimal;
    /// Whether serde refuses a bare integer for this type in JSON and other text formats, since an
    /// integer has no prefix to show what it is for. BSON and binary formats still hold an integer.
    const IS_TEXT_ONLY: bool = false;
    /// The ID type's name in schemas. By default it is made from the prefix, as `UserId` from `USER`.
    const SCHEMA_NAME: Option<&'static str> = None;
}

/// A [`Snowflake`] of one kind, which prints and parses with the prefix of its [`Tag`]. It is
/// still 8 bytes. Declare one with [`typed_id!`](crate::typed_id!).
#[cfg_attr(
    feature = "diesel-2",
    derive(diesel::expression::AsExpression, diesel::deserialize::FromSqlRow)
)]
#[cfg_attr(feature = "diesel-2", diesel(sql_type = diesel::sql_types::BigInt))]
#[cfg_attr(feature = "diesel-2", diesel(sql_type = diesel::sql_types::Unsigned<diesel::sql_types::BigInt>))]
#[repr(transparent)]
pub struct Id<T>(pub(crate) Snowflake, PhantomData<fn() -> T>);

impl<T> Id<T> {
    /// The least ID, 0. No generator issues it.
    pub const MIN: Self = Self::from_snowflake(Snowflake::MIN);
    /// The greatest ID, `i64::MAX`.
    pub const MAX: Self = Self::from_snowflake(Snowflake::MAX);

    /// The ID with this number, or `None` if the sign bit is set.
    ///
    /// ```
    /// coreflake::typed_id!(UserId: UserTag = "USER");
    ///
    /// const ADMIN: UserId = UserId::from_u64(1).unwrap();
    /// assert_eq!(ADMIN.to_string(), "USER_1");
    /// ```
    #[inline]
    pub const fn from_u64(value: u64) -> Option<Self> {
        match Snowflake::from_u64(value) {
            Some(id) => Some(Self::from_snowflake(id)),
            None => None,
        }
    }

    /// The ID with this number, or `None` if it is negative.
    #[inline]
    pub const fn from_i64(value: i64) -> Option<Self> {
        Self::from_u64(value as u64)
    }

    /// `id`, as an ID of this kind.
    #[inline]
    pub const fn from_snowflake(id: Snowflake) -> Self {
        Self(id, PhantomData)
    }

    /// The ID without its kind.
    #[inline]
    pub const fn to_snowflake(self) -> Snowflake {
        self.0
    }

    /// The ID as an unsigned number.
    #[inline]
    pub const fn to_u64(self) -> u64 {
        self.0.to_u64()
    }

    /// The ID as a signed number, as a `BIGINT` column holds it. It is never negative.
    #[inline]
    pub const fn to_i64(self) -> i64 {
        self.0.to_i64()
    }

    /// The ID's time, node and sequence, as [`Layout::decode`] gives them.
    #[inline]
    pub fn decode(self, layout: Layout) -> Parts {
        layout.decode(self.0)
    }
}

impl<T: Tag> Id<T> {
    /// The text that `Display` prints, on the stack. This is the fastest way to a `&str`.
    ///
    /// ```
    /// coreflake::typed_id!(UserId: UserTag = "USER");
    ///
    /// let mut path = String::from("/users/");
    /// path.push_str(&UserId::MAX.to_text());
    /// assert_eq!(path, "/users/USER_9223372036854775807");
    /// ```
    #[inline]
    pub fn to_text(self) -> Text<96> {
        prefixed::join(&T::PREFIX.0, &self.0.encode(T::FORMAT).0)
    }
}

impl_tagged!(Id of Snowflake);

impl<T> From<Id<T>> for u64 {
    #[inline]
    fn from(id: Id<T>) -> Self {
        id.0.into()
    }
}

impl<T> From<Id<T>> for i64 {
    #[inline]
    fn from(id: Id<T>) -> Self {
        id.0.into()
    }
}

impl<T> TryFrom<u64> for Id<T> {
    type Error = Error;

    #[inline]
    fn try_from(value: u64) -> Result<Self, Error> {
        value.try_into().map(Self::from_snowflake)
    }
}

impl<T> TryFrom<i64> for Id<T> {
    type Error = Error;

    #[inline]
    fn try_from(value: i64) -> Result<Self, Error> {
        value.try_into().map(Self::from_snowflake)
    }
}

impl<T: Tag> FromStr for Id<T> {
    type Err = Error;

    #[inline]
    fn from_str(text: &str) -> Result<Self, Error> {
        T::PREFIX.parse(text, T::FORMAT).map(Self::from_snowflake)
    }
}
