//! Column types for `sqlx`. They defer to its `i64` and `Vec<u8>`, and so serve all its drivers.

use alloc::vec::Vec;

use crate::error::Error;
use crate::object_id::ObjectId;
use crate::snowflake::{Id, Snowflake};

/// The two versions differ only in the type of their buffer.
macro_rules! columns {
    ($sqlx:ident, $buffer:ty) => {
        use $sqlx::encode::IsNull;
        use $sqlx::error::BoxDynError;
        use $sqlx::postgres::{PgHasArrayType, PgTypeInfo};
        use $sqlx::{Database, Decode, Encode, Type, TypeInfo};

        impl_traits!(Snowflake as i64, $buffer);
        impl_traits!(Id<T> as i64, $buffer);
        impl_traits!(ObjectId as Vec<u8>, $buffer);
    };
}

macro_rules! impl_traits {
    ($id:ident $(<$tag:ident>)? as $stored:ty, $buffer:ty) => {
        impl<DB: Database, $($tag)?> Type<DB> for $id<$($tag)?>
        where
            $stored: Type<DB>,
        {
            fn type_info() -> DB::TypeInfo {
                <$stored>::type_info()
            }

            fn compatible(column: &DB::TypeInfo) -> bool {
                Self::fits(column.name(), <$stored>::compatible(column))
            }
        }

        impl<'q, DB: Database, $($tag)?> Encode<'q, DB> for $id<$($tag)?>
        where
            $stored: Encode<'q, DB>,
        {
            fn encode_by_ref(&self, buffer: &mut $buffer) -> Result<IsNull, BoxDynError> {
                self.store().encode(buffer)
            }
        }

        impl<'r, DB: Database, $($tag)?> Decode<'r, DB> for $id<$($tag)?>
        where
            $stored: Decode<'r, DB>,
        {
            fn decode(value: DB::ValueRef<'r>) -> Result<Self, BoxDynError> {
                Ok(Self::load(<$stored>::decode(value)?)?)
            }
        }

        impl<$($tag)?> PgHasArrayType for $id<$($tag)?> {
            fn array_type_info() -> PgTypeInfo {
                <$stored>::array_type_info()
            }
        }
    };
}

/// How an ID is kept in a column.
trait Column: Sized {
    type Stored;

    fn store(&self) -> Self::Stored;
    fn load(stored: Self::Stored) -> Result<Self, Error>;
    /// Whether to read a column of this SQL type, given whether `Stored` would.
    fn fits(sql_type: &str, stored_fits: bool) -> bool;
}

impl Column for Snowflake {
    type Stored = i64;

    fn store(&self) -> i64 {
        self.to_i64()
    }

    fn load(stored: i64) -> Result<Self, Error> {
        stored.try_into()
    }

    fn fits(sql_type: &str, stored_fits: bool) -> bool {
        // Many MySQL schemas keep IDs unsigned. One with the top bit set is refused as negative.
        stored_fits || sql_type == "BIGINT UNSIGNED"
    }
}

impl<T> Column for Id<T> {
    type Stored = i64;

    fn store(&self) -> i64 {
        self.to_snowflake().store()
    }

    fn load(stored: i64) -> Result<Self, Error> {
        Snowflake::load(stored).map(Self::from_snowflake)
    }

    fn fits(sql_type: &str, stored_fits: bool) -> bool {
        Snowflake::fits(sql_type, stored_fits)
    }
}

impl Column for ObjectId {
    type Stored = Vec<u8>;

    fn store(&self) -> Vec<u8> {
        self.to_bytes().into()
    }

    fn load(stored: Vec<u8>) -> Result<Self, Error> {
        stored.as_slice().try_into()
    }

    fn fits(sql_type: &str, stored_fits: bool) -> bool {
        // MySQL and SQLite hand text over as bytes, and any 12 letters would pass for an ID.
        stored_fits && !sql_type.ends_with("CHAR") && !sql_type.ends_with("TEXT")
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
