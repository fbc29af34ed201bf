//! ObjectIds whose prefix is part of their type.

use core::marker::PhantomData;
use core::str::FromStr;

use super::id::ObjectId;
use crate::error::Error;
use crate::tagged::impl_tagged;
use crate::text::{Prefix, Text, prefixed};
use crate::timestamp::Timestamp;

/// Declares a prefixed ObjectId that cannot be mixed up with any other.
///
/// `typed_object_id!(pub PostId: PostTag = "post")` declares the [`Tag`] `PostTag`, and `PostId` as
/// an alias of [`TypedObjectId<PostTag>`](TypedObjectId).
///
/// ```
/// coreflake::typed_object_id!(pub PostId: PostTag = "post");
///
/// let post: PostId = "post_56e1fc72e0c917e9c4714161".parse()?;
/// assert_eq!(post.to_object_id().to_string(), "56e1fc72e0c917e9c4714161");
/// assert!(PostId::new() > post);
/// # Ok::<(), coreflake::Error>(())
/// ```
///
/// One kind of ID does not pass for another:
///
/// ```compile_fail,E0308
/// # coreflake::typed_object_id!(pub PostId: PostTag = "post");
/// # coreflake::typed_object_id!(pub BlogId: BlogTag = "blog");
/// let blog: BlogId = PostId::new();
/// ```
#[macro_export]
macro_rules! typed_object_id {
    ($(#[$meta:meta])* $vis:vis $name:ident: $tag:ident = $prefix:expr $(,)?) => {
        $crate::__declare_tag! {
            $(#[$meta])* $vis $name: $tag = $prefix;
            "An ObjectId", $crate::object_id::TypedObjectId<$tag>, $crate::object_id::Tag, $crate::Prefix,
            "a prefix is 1 to 32 ASCII letters, digits and underscores, starting with a letter";
        }
    };
}

/// What sets one kind of [`TypedObjectId`] apart from the others.
/// [`typed_object_id!`](crate::typed_object_id!) declares one, or you can implement it for a type
/// that you already have.
pub trait Tag: 'static {
    /// The word before the digits.
    const PREFIX: Prefix;
    /// The ID type's name in schemas. By default it is made from the prefix, as `PostId` from `post`.
    const SCHEMA_NAME: Option<&'static str> = None;
}

/// An [`ObjectId`] of one kind, such as `post_56e1fc72e0c917e9c4714161`.
///
/// Only its text has the prefix. MongoDB stores it as a plain ObjectId, and other databases as 12
/// bytes. Declare one with [`typed_object_id!`](crate::typed_object_id!).
#[cfg_attr(
    feature = "diesel-2",
    derive(diesel::expression::AsExpression, diesel::deserialize::FromSqlRow)
)]
#[cfg_attr(feature = "diesel-2", diesel(sql_type = diesel::sql_types::Binary))]
#[repr(transparent)]
pub struct TypedObjectId<T>(pub(crate) ObjectId, PhantomData<fn() -> T>);

impl<T> TypedObjectId<T> {
    /// The least ID, all zeroes.
    pub const MIN: Self = Self::from_object_id(ObjectId::MIN);
    /// The greatest ID, all ones.
    pub const MAX: Self = Self::from_object_id(ObjectId::MAX);

    /// A new ID of this kind, from [`ObjectId::new`].
    ///
    /// # Panics
    /// As [`ObjectId::new`].
    #[cfg(feature = "std")]
    #[allow(clippy::new_without_default, reason = "a default value would differ each time")]
    #[inline]
    pub fn new() -> Self {
        Self::from_object_id(ObjectId::new())
    }

    /// `id`, as an ID of this kind.
    #[inline]
    pub const fn from_object_id(id: ObjectId) -> Self {
        Self(id, PhantomData)
    }

    /// The ID without its kind.
    #[inline]
    pub const fn to_object_id(self) -> ObjectId {
        self.0
    }

    /// The start of the second in which the ID was made.
    pub fn time(self) -> Timestamp {
        self.0.time()
    }
}

impl_tagged!(TypedObjectId of ObjectId);

impl<T: Tag> TypedObjectId<T> {
    /// The text that `Display` prints, on the stack. This is the fastest way to a `&str`.
    #[inline]
    pub fn to_text(self) -> Text<96> {
        prefixed::join(&T::PREFIX.0, &self.0.to_hex().0)
    }
}

impl<T: Tag> FromStr for TypedObjectId<T> {
    type Err = Error;

    #[inline]
    fn from_str(text: &str) -> Result<Self, Error> {
        match prefixed::digits_after(T::PREFIX.as_str(), text).map(ObjectId::from_str) {
            Some(Ok(id)) => Ok(Self::from_object_id(id)),
            // A wrong prefix is the better explanation, so that is looked for first.
            _ => text[T::PREFIX.check(text)?..].parse().map(Self::from_object_id),
        }
    }
}
