//! Column types for `sqlx`. They defer to the stored types, and so work with all of its drivers.

#[cfg(feature = "uuid")]
use uuid::Uuid;

use super::mapping::{Bytes, Column, for_each_id};

/// The two versions differ only in the type of their buffer.
macro_rules! columns {
    ($sqlx:ident, $buffer:ty) => {
        use $sqlx::encode::IsNull;
        use $sqlx::error::BoxDynError;
        use $sqlx::postgres::{PgHasArrayType, PgTypeInfo};
        use $sqlx::{Database, Decode, Encode, Type, TypeInfo};

        for_each_id!(impl_traits, $buffer);
    };
}

macro_rules! impl_traits {
    ([$($tag:ident: $bound:path)?] $id:ty as $stored:ident, $buffer:ty) => {
        impl<DB: Database, $($tag)?> Type<DB> for $id
        where
            $stored: Type<DB>,
        {
            fn type_info() -> DB::TypeInfo {
                <$stored as Type<DB>>::type_info()
            }

            fn compatible(column: &DB::TypeInfo) -> bool {
                $stored::fits(column.name(), $stored::compatible(column))
            }
        }

        impl<'q, DB: Database, $($tag)?> Encode<'q, DB> for $id
        where
            $stored: Encode<'q, DB>,
        {
            fn encode_by_ref(&self, buffer: &mut $buffer) -> Result<IsNull, BoxDynError> {
                self.to_stored().encode(buffer)
            }
        }

        impl<'r, DB: Database, $($tag)?> Decode<'r, DB> for $id
        where
            $stored: Decode<'r, DB>,
        {
            fn decode(value: DB::ValueRef<'r>) -> Result<Self, BoxDynError> {
                Ok(Self::from_stored($stored::decode(value)?)?)
            }
        }

        impl<$($tag)?> PgHasArrayType for $id {
            fn array_type_info() -> PgTypeInfo {
                $stored::array_type_info()
            }
        }
    };
}

/// Where an ID accepts other column types than its stored type does.
trait Fits {
    /// Whether to read a column of this SQL type, given whether the stored type would.
    fn fits(sql_type: &str, stored_fits: bool) -> bool;
}

impl Fits for i64 {
    fn fits(sql_type: &str, stored_fits: bool) -> bool {
        // Many MySQL schemas keep IDs unsigned. One with the top bit set is refused as negative.
        stored_fits || sql_type == "BIGINT UNSIGNED"
    }
}

impl Fits for Bytes {
    fn fits(sql_type: &str, stored_fits: bool) -> bool {
        // MySQL and SQLite hand text over as bytes, and any 12 letters would pass for an ID.
        stored_fits && !sql_type.ends_with("CHAR") && !sql_type.ends_with("TEXT")
    }
}

#[cfg(feature = "uuid")]
impl Fits for Uuid {
    fn fits(sql_type: &str, stored_fits: bool) -> bool {
        Bytes::fits(sql_type, stored_fits)
    }
}

#[cfg(feature = "sqlx-0_8")]
const _: () = {
    columns!(sqlx08, DB::ArgumentBuffer<'q>);
};

#[cfg(feature = "sqlx-0_9")]
const _: () = {
    columns!(sqlx09, DB::ArgumentBuffer);
};
