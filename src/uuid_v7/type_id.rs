//! UUIDs whose prefix is part of their type.

use core::fmt;
use core::marker::PhantomData;
use core::str::FromStr;

use uuid::Uuid;

use super::prefix::Prefix;
use crate::error::Error;
use crate::tagged::impl_tagged;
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
        $(#[$meta])*
        #[doc = ::core::concat!("\n\nA TypeID with the prefix `", ::core::stringify!($prefix), "`.")]
        $vis type $name = $crate::uuid_v7::TypeId<$tag>;

        #[doc = ::core::concat!("The tag of [`", ::core::stringify!($name), "`].")]
        #[derive(Debug)]
        $vis enum $tag {}

        impl $crate::uuid_v7::Tag for $tag {
            const PREFIX: $crate::uuid_v7::Prefix = $crate::uuid_v7::Prefix::new($prefix).expect(
                "a TypeID's prefix is up to 63 lower-case ASCII letters and underscores, with a letter at each end",
            );
            const SCHEMA_NAME: ::core::option::Option<&'static str> =
                ::core::option::Option::Some(::core::stringify!($name));
        }

        // This makes a bad prefix a compile error even if the type is never used.
        const _: $crate::uuid_v7::Prefix = <$tag as $crate::uuid_v7::Tag>::PREFIX;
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
    /// A new ID of this kind, from [`uuid_v7::now`](super::now).
    ///
    /// # Panics
    /// As [`uuid_v7::now`](super::now).
    #[inline]
    pub fn now() -> Self {
        Self::from_uuid(super::now())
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
        super::time_of(self.0)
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

impl<T: Tag> fmt::Display for TypeId<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::PREFIX.display(self.0).fmt(f)
    }
}
