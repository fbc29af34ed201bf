//! Column types for `postgres` and `tokio-postgres`. Arrays of them come with those crates.

use alloc::boxed::Box;

use bytes::BytesMut;
use postgres_types::{FromSql, IsNull, ToSql, Type, accepts, to_sql_checked};

use crate::object_id::ObjectId;
use crate::snowflake::{Id, Snowflake, Tag};

type Result<T> = core::result::Result<T, Box<dyn core::error::Error + Send + Sync>>;

impl ToSql for Snowflake {
    fn to_sql(&self, column: &Type, out: &mut BytesMut) -> Result<IsNull> {
        self.to_i64().to_sql(column, out)
    }

    accepts!(INT8);
    to_sql_checked!();
}

impl FromSql<'_> for Snowflake {
    fn from_sql(column: &Type, raw: &[u8]) -> Result<Self> {
        Ok(i64::from_sql(column, raw)?.try_into()?)
    }

    accepts!(INT8);
}

impl<T: Tag> ToSql for Id<T> {
    fn to_sql(&self, column: &Type, out: &mut BytesMut) -> Result<IsNull> {
        self.to_snowflake().to_sql(column, out)
    }

    accepts!(INT8);
    to_sql_checked!();
}

impl<T> FromSql<'_> for Id<T> {
    fn from_sql(column: &Type, raw: &[u8]) -> Result<Self> {
        Snowflake::from_sql(column, raw).map(Self::from_snowflake)
    }

    accepts!(INT8);
}

impl ToSql for ObjectId {
    fn to_sql(&self, column: &Type, out: &mut BytesMut) -> Result<IsNull> {
        self.as_ref().to_sql(column, out)
    }

    accepts!(BYTEA);
    to_sql_checked!();
}

impl FromSql<'_> for ObjectId {
    fn from_sql(_: &Type, raw: &[u8]) -> Result<Self> {
        Ok(raw.try_into()?)
    }

    accepts!(BYTEA);
}
