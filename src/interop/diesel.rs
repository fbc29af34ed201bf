//! Column types for Diesel. They defer to the stored types, and so work with all of its backends.
//!
//! `AsExpression` and `FromSqlRow` are derived on the ID types themselves, as Diesel requires.

use diesel::backend::Backend;
use diesel::deserialize::{self, FromSql};
use diesel::serialize::{self, Output, ToSql};
use diesel::sql_types::{BigInt, Binary, Unsigned};

use super::mapping::{Bytes, Column, for_each_id};

/// Maps an ID to one SQL type. Diesel writes the `$written` that `$borrow` gives, and reads a `$read`
/// that `$convert` makes into the ID's stored type.
macro_rules! column {
    ([$($tag:ident: $bound:path)?] $id:ty, $sql:ty,
        write $written:ty: $borrow:expr, read $read:ty: $convert:expr) => {
        impl<DB: Backend, $($tag: $bound)?> ToSql<$sql, DB> for $id
        where
            $written: ToSql<$sql, DB>,
        {
            fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, DB>) -> serialize::Result {
                <$written as ToSql<$sql, DB>>::to_sql($borrow(self.as_stored()), out)
            }
        }

        impl<DB: Backend, $($tag)?> FromSql<$sql, DB> for $id
        where
            $read: FromSql<$sql, DB>,
        {
            fn from_sql(value: DB::RawValue<'_>) -> deserialize::Result<Self> {
                Ok(Self::from_stored($convert(<$read>::from_sql(value)?)?)?)
            }
        }
    };
}

macro_rules! impl_traits {
    ($tag:tt $id:ty as i64) => {
        column!($tag $id, BigInt, write i64: bytemuck::cast_ref, read i64: i64::try_from);
        // Many MySQL schemas keep IDs unsigned.
        column!($tag $id, Unsigned<BigInt>, write u64: core::convert::identity, read u64: i64::try_from);
    };
    ($tag:tt $id:ty as Bytes) => {
        column!($tag $id, Binary, write [u8]: core::convert::identity, read Bytes: Bytes::try_from);
    };
    ($tag:tt $id:ty as Uuid) => {
        column!($tag $id, diesel::sql_types::Uuid,
            write uuid::Uuid: core::convert::identity, read uuid::Uuid: uuid::Uuid::try_from);
        // MySQL and SQLite have no type for UUIDs.
        column!($tag $id, Binary, write [u8]: uuid::Uuid::as_bytes, read Bytes: uuid::Uuid::try_from);
    };
}

for_each_id!(impl_traits);
