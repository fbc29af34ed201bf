//! Column types for `postgres` and `tokio-postgres`. Those crates add arrays of them by themselves.

use bytes::BytesMut;
use postgres_types::{FromSql, IsNull, ToSql, Type, to_sql_checked};
#[cfg(feature = "uuid")]
use uuid::Uuid;

use super::mapping::{Bytes, Column, for_each_id};

type Result<T> = core::result::Result<T, Box<dyn core::error::Error + Send + Sync>>;

macro_rules! impl_traits {
    ([$($tag:ident: $bound:path)?] $id:ty as $stored:ident) => {
        impl<$($tag: $bound)?> ToSql for $id {
            fn to_sql(&self, column: &Type, out: &mut BytesMut) -> Result<IsNull> {
                self.to_stored().to_sql(column, out)
            }

            fn accepts(column: &Type) -> bool {
                <$stored as ToSql>::accepts(column)
            }

            to_sql_checked!();
        }

        impl<$($tag)?> FromSql<'_> for $id {
            fn from_sql(column: &Type, raw: &[u8]) -> Result<Self> {
                Ok(Self::from_stored($stored::from_sql(column, raw)?)?)
            }

            fn accepts(column: &Type) -> bool {
                <$stored as FromSql>::accepts(column)
            }
        }
    };
}

for_each_id!(impl_traits);
