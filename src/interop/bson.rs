//! Conversions to and from the `bson` crate's types. Both of its versions look alike here.

use crate::object_id::ObjectId;
use crate::snowflake::{Id, Snowflake};

macro_rules! convert {
    ($bson:ident) => {
        impl From<ObjectId> for $bson::oid::ObjectId {
            fn from(id: ObjectId) -> Self {
                Self::from_bytes(id.to_bytes())
            }
        }

        impl From<$bson::oid::ObjectId> for ObjectId {
            fn from(id: $bson::oid::ObjectId) -> Self {
                Self::from_bytes(id.bytes())
            }
        }

        into_value!($bson::Bson);
        into_value!($bson::RawBson);
    };
}

/// What `doc!` and `rawdoc!` call. A filter must hold the very type that serde stored.
macro_rules! into_value {
    ($value:ty) => {
        impl From<ObjectId> for $value {
            fn from(id: ObjectId) -> Self {
                Self::ObjectId(id.into())
            }
        }

        impl From<Snowflake> for $value {
            fn from(id: Snowflake) -> Self {
                Self::Int64(id.into())
            }
        }

        impl<T> From<Id<T>> for $value {
            fn from(id: Id<T>) -> Self {
                Self::Int64(id.into())
            }
        }
    };
}

#[cfg(feature = "bson-2")]
convert!(bson2);
#[cfg(feature = "bson-3")]
convert!(bson3);
