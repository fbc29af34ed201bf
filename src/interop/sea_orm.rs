//! Column types for SeaORM. They defer to the stored types, and so work with all of its backends.

use std::sync::Arc;

use sea_orm::sea_query::postgres_array::NotU8;
use sea_orm::sea_query::{ArrayType, ColumnType, Nullable, ValueType, ValueTypeErr};
use sea_orm::{
    ActiveValue, ColIdx, DbErr, IntoActiveValue, QueryResult, TryFromU64, TryGetError, TryGetable,
    TryGetableArray, Value,
};
#[cfg(feature = "uuid")]
use uuid::Uuid;

use super::mapping::{Bytes, Column, for_each_id};
use crate::error::Error;
use crate::snowflake::Snowflake;

macro_rules! column_type {
    // MySQL makes no key of a binary column whose length is open.
    (Bytes) => {
        ColumnType::Binary(12)
    };
    ($stored:ident) => {
        <$stored as ValueType>::column_type()
    };
}

macro_rules! get_stored {
    (i64) => {
        signed_or_unsigned
    };
    ($stored:ident) => {
        <$stored as TryGetable>::try_get_by
    };
}

macro_rules! impl_traits {
    ([$($tag:ident: $bound:path)?] $id:ty as $stored:ident) => {
        impl<$($tag)?> From<$id> for Value {
            fn from(id: $id) -> Self {
                id.to_stored().into()
            }
        }

        impl<$($tag)?> TryGetable for $id {
            fn try_get_by<I: ColIdx>(row: &QueryResult, index: I) -> Result<Self, TryGetError> {
                Ok(Self::from_stored(get_stored!($stored)(row, index)?).map_err(not_an_id::<Self>)?)
            }
        }

        /// With this, a `Vec` of IDs is an array in PostgreSQL, and `eq_any` takes IDs.
        impl<$($tag)?> NotU8 for $id {}

        impl<$($tag)?> TryGetableArray for $id {
            fn try_get_by<I: ColIdx>(row: &QueryResult, index: I) -> Result<Vec<Self>, TryGetError> {
                let ids = <Vec<$stored>>::try_get_by(row, index)?.into_iter().map(Self::from_stored);
                Ok(ids.collect::<Result<_, _>>().map_err(not_an_id::<Self>)?)
            }
        }

        impl<$($tag)?> ValueType for $id {
            fn try_from(value: Value) -> Result<Self, ValueTypeErr> {
                Self::from_stored(<$stored as ValueType>::try_from(value)?).map_err(|_| ValueTypeErr)
            }

            fn type_name() -> String {
                core::any::type_name::<Self>().to_string()
            }

            fn array_type() -> ArrayType {
                <$stored as ValueType>::array_type()
            }

            fn column_type() -> ColumnType {
                column_type!($stored)
            }
        }

        impl<$($tag)?> Nullable for $id {
            fn null() -> Value {
                $stored::null()
            }
        }

        impl<$($tag)?> IntoActiveValue<Self> for $id {
            fn into_active_value(self) -> ActiveValue<Self> {
                ActiveValue::Set(self)
            }
        }

        /// A primary key needs this, for the number that the database may have given a new row.
        impl<$($tag)?> TryFromU64 for $id {
            fn try_from_u64(number: u64) -> Result<Self, DbErr> {
                Self::from_stored($stored::try_from_u64(number)?).map_err(not_an_id::<Self>)
            }
        }
    };
}

/// Many MySQL schemas keep IDs unsigned. SeaORM does not show a column's type, so this tries both.
fn signed_or_unsigned<I: ColIdx>(row: &QueryResult, index: I) -> Result<i64, TryGetError> {
    match i64::try_get_by(row, index) {
        Err(not_signed @ TryGetError::DbErr(_)) => {
            let unsigned = u64::try_get_by(row, index).map_err(|_| not_signed)?;
            let id: Snowflake = unsigned.try_into().map_err(not_an_id::<Snowflake>)?;
            Ok(id.to_i64())
        }
        signed_or_null => signed_or_null,
    }
}

fn not_an_id<I>(cause: Error) -> DbErr {
    DbErr::TryIntoErr {
        from: "a column",
        into: core::any::type_name::<I>(),
        source: Arc::new(cause),
    }
}

for_each_id!(impl_traits);
