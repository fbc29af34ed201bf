//! Conversions to and from the `bson` crate's types. Both of its versions look alike here.

use crate::object_id::ObjectId;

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

        impl From<ObjectId> for $bson::Bson {
            fn from(id: ObjectId) -> Self {
                Self::ObjectId(id.into())
            }
        }
    };
}

#[cfg(feature = "bson-2")]
convert!(bson2);
#[cfg(feature = "bson-3")]
convert!(bson3);
