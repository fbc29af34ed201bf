//! The one description of how each ID maps to a database column and to text.
//!
//! An integration writes its impls once, in a macro, against [`Column`] and [`AsText`], and has
//! [`for_each_id!`] apply that macro to every ID type. A new ID type is added here, and then works
//! in all of them.

// Each integration uses only a part of this file.
#![allow(dead_code, unused_imports, unused_macros)]

use alloc::vec::Vec;
use core::str::FromStr;

use crate::error::Error;
use crate::object_id::{self, ObjectId, TypedObjectId};
#[cfg(feature = "public-id")]
use crate::public_id::{Hideable, Public};
use crate::snowflake::{Id, Snowflake, Tag};
use crate::text::Format;
#[cfg(feature = "uuid")]
use crate::uuid_v7::{self, TypeId, Ulid, Uuid};

/// Calls `$apply!([T: Bound] Type as Stored, extra…)` for each ID type. The brackets hold the type's
/// parameter if it has one, with the bound that its text needs. `Stored` is its [`Column::Stored`],
/// spelt out so that a macro can match on it.
macro_rules! for_each_id {
    ($apply:ident $(, $extra:ty)*) => {
        $apply!([] $crate::snowflake::Snowflake as i64 $(, $extra)*);
        $apply!([T: $crate::snowflake::Tag] $crate::snowflake::Id<T> as i64 $(, $extra)*);
        $apply!([] $crate::object_id::ObjectId as Bytes $(, $extra)*);
        $apply!([T: $crate::object_id::Tag] $crate::object_id::TypedObjectId<T> as Bytes $(, $extra)*);
        #[cfg(feature = "uuid")]
        $apply!([T: $crate::uuid_v7::Tag] $crate::uuid_v7::TypeId<T> as Uuid $(, $extra)*);
        #[cfg(feature = "uuid")]
        $apply!([] $crate::uuid_v7::Ulid as Uuid $(, $extra)*);
    };
}

pub(super) use for_each_id;

pub(super) type Bytes = Vec<u8>;

/// What schemas and errors show, for the form of an ID's text.
pub(super) const EXAMPLE_SNOWFLAKE: Snowflake = Snowflake::from_u64(1741610183685074945).unwrap();

/// How an ID is kept in a database column.
pub(super) trait Column: Sized {
    /// A type that database drivers already know.
    type Stored;
    /// What the ID itself holds, for a driver that must borrow it.
    type Inner: ?Sized;

    fn as_stored(&self) -> &Self::Inner;
    fn to_stored(&self) -> Self::Stored;
    fn from_stored(stored: Self::Stored) -> Result<Self, Error>;
}

/// How an ID is written as text. [`FromStr`] reads it back.
///
/// The trait is `pub` only because it bounds public impls. Other crates cannot name it.
#[allow(unreachable_pub)]
pub trait AsText: FromStr<Err = Error> {
    /// What the text is, to complete the message "expected …".
    const EXPECTED: &'static str;
    /// Whether the text is a bare decimal number, which CSV takes for an integer.
    const IS_DECIMAL: bool = false;

    /// Hands the text to `read`, without allocating.
    fn with_text<R>(&self, read: impl FnOnce(&str) -> R) -> R;
}

impl Column for Snowflake {
    type Stored = i64;
    type Inner = u64;

    #[inline]
    fn as_stored(&self) -> &u64 {
        self.as_u64()
    }

    #[inline]
    fn to_stored(&self) -> i64 {
        self.to_i64()
    }

    #[inline]
    fn from_stored(stored: i64) -> Result<Self, Error> {
        stored.try_into()
    }
}

impl AsText for Snowflake {
    const EXPECTED: &'static str = "a Snowflake ID, as a string";
    const IS_DECIMAL: bool = true;

    #[inline]
    fn with_text<R>(&self, read: impl FnOnce(&str) -> R) -> R {
        read(&self.encode(Format::Decimal))
    }
}

impl<T> Column for Id<T> {
    type Stored = i64;
    type Inner = u64;

    #[inline]
    fn as_stored(&self) -> &u64 {
        self.0.as_u64()
    }

    #[inline]
    fn to_stored(&self) -> i64 {
        self.to_snowflake().to_stored()
    }

    #[inline]
    fn from_stored(stored: i64) -> Result<Self, Error> {
        Snowflake::from_stored(stored).map(Self::from_snowflake)
    }
}

impl<T: Tag> AsText for Id<T> {
    const EXPECTED: &'static str = Snowflake::EXPECTED;

    #[inline]
    fn with_text<R>(&self, read: impl FnOnce(&str) -> R) -> R {
        read(&self.to_text())
    }
}

impl Column for ObjectId {
    type Stored = Bytes;
    type Inner = [u8];

    #[inline]
    fn as_stored(&self) -> &[u8] {
        self.as_ref()
    }

    #[inline]
    fn to_stored(&self) -> Bytes {
        self.to_bytes().into()
    }

    #[inline]
    fn from_stored(stored: Bytes) -> Result<Self, Error> {
        stored.as_slice().try_into()
    }
}

impl AsText for ObjectId {
    const EXPECTED: &'static str = "an ObjectId, as a string of 24 hex digits";

    #[inline]
    fn with_text<R>(&self, read: impl FnOnce(&str) -> R) -> R {
        read(&self.to_hex())
    }
}

impl<T> Column for TypedObjectId<T> {
    type Stored = Bytes;
    type Inner = [u8];

    #[inline]
    fn as_stored(&self) -> &[u8] {
        self.0.as_ref()
    }

    #[inline]
    fn to_stored(&self) -> Bytes {
        self.0.to_stored()
    }

    #[inline]
    fn from_stored(stored: Bytes) -> Result<Self, Error> {
        ObjectId::from_stored(stored).map(Self::from)
    }
}

impl<T: object_id::Tag> AsText for TypedObjectId<T> {
    const EXPECTED: &'static str = "an ObjectId with its prefix, as a string";

    #[inline]
    fn with_text<R>(&self, read: impl FnOnce(&str) -> R) -> R {
        read(&self.to_text())
    }
}

/// A public ID has text, but no column.
#[cfg(feature = "public-id")]
impl<I: Hideable> AsText for Public<I> {
    const EXPECTED: &'static str = "a public ID, as a string";

    #[inline]
    fn with_text<R>(&self, read: impl FnOnce(&str) -> R) -> R {
        read(&self.to_text())
    }
}

#[cfg(feature = "uuid")]
impl<T> Column for TypeId<T> {
    type Stored = Uuid;
    type Inner = Uuid;

    #[inline]
    fn as_stored(&self) -> &Uuid {
        &self.0
    }

    #[inline]
    fn to_stored(&self) -> Uuid {
        self.to_uuid()
    }

    #[inline]
    fn from_stored(stored: Uuid) -> Result<Self, Error> {
        Ok(stored.into())
    }
}

#[cfg(feature = "uuid")]
impl<T: uuid_v7::Tag> AsText for TypeId<T> {
    const EXPECTED: &'static str = "a TypeID, as a string";

    #[inline]
    fn with_text<R>(&self, read: impl FnOnce(&str) -> R) -> R {
        read(&self.to_text())
    }
}

#[cfg(feature = "uuid")]
impl Column for Ulid {
    type Stored = Uuid;
    type Inner = Uuid;

    #[inline]
    fn as_stored(&self) -> &Uuid {
        &self.0
    }

    #[inline]
    fn to_stored(&self) -> Uuid {
        self.to_uuid()
    }

    #[inline]
    fn from_stored(stored: Uuid) -> Result<Self, Error> {
        Ok(stored.into())
    }
}

#[cfg(feature = "uuid")]
impl AsText for Ulid {
    const EXPECTED: &'static str = "a ULID, as a string";

    #[inline]
    fn with_text<R>(&self, read: impl FnOnce(&str) -> R) -> R {
        read(&self.to_text())
    }
}
