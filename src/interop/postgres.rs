//! Column types for `postgres` and `tokio-postgres`. Those crates add arrays of them by themselves.

use bytes::BytesMut;
use postgres_types::{FromSql, IsNull, ToSql, Type, to_sql_checked};
#[cfg(feature = "uuid")]
use uuid::Uuid;

use super::mapping::{Column, for_each_id};
use crate::object_id::ObjectId;

type Result<T> = core::result::Result<T, Box<dyn core::error::Error + Send + Sync>>;

/// Maps an ID to the columns of `$read`. The driver writes what `$write` gives, and `$convert` makes the
/// ID from what it reads.
macro_rules! column {
    ([$($tag:ident: $bound:path)?] $id:ty, write $write:expr, read $read:ty: $convert:expr) => {
        impl<$($tag: $bound)?> ToSql for $id {
            #[inline]
            fn to_sql(&self, column: &Type, out: &mut BytesMut) -> Result<IsNull> {
                $write(self).to_sql(column, out)
            }

            fn accepts(column: &Type) -> bool {
                <$read as ToSql>::accepts(column)
            }

            to_sql_checked!();
        }

        impl<$($tag)?> FromSql<'_> for $id {
            #[inline]
            fn from_sql(column: &Type, raw: &[u8]) -> Result<Self> {
                Ok($convert(<$read>::from_sql(column, raw)?)?.into())
            }

            fn accepts(column: &Type) -> bool {
                <$read as FromSql>::accepts(column)
            }
        }
    };
}

macro_rules! impl_traits {
    // The bytes are borrowed both ways, since a `Vec` would cost an allocation for each ID.
    ($tag:tt $id:ty as Bytes) => {
        column!($tag $id, write Self::as_stored, read &[u8]: ObjectId::try_from);
    };
    ($tag:tt $id:ty as $stored:ident) => {
        column!($tag $id, write Self::to_stored, read $stored: Self::from_stored);
    };
}

for_each_id!(impl_traits);
