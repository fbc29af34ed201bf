//! Conversions to and from the `bson` crate's types, which look alike in both of its versions.

use super::mapping::{Column, for_each_id};
use crate::object_id::{ObjectId, TypedObjectId};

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

        impl<T> From<TypedObjectId<T>> for $bson::oid::ObjectId {
            fn from(id: TypedObjectId<T>) -> Self {
                id.to_object_id().into()
            }
        }

        impl<T> From<$bson::oid::ObjectId> for TypedObjectId<T> {
            fn from(id: $bson::oid::ObjectId) -> Self {
                Self::from_object_id(id.into())
            }
        }

        for_each_id!(into_value, $bson::Bson);
        for_each_id!(into_value, $bson::RawBson);
    };
}

/// The conversions that `doc!` and `rawdoc!` call. They give the BSON type that serde stores,
/// because a filter with any other type would match nothing.
macro_rules! into_value {
    ([$($tag:ident: $bound:path)?] $id:ty as i64, $value:ty) => {
        impl<$($tag)?> From<$id> for $value {
            fn from(id: $id) -> Self {
                Self::Int64(id.to_stored())
            }
        }
    };
    ([$($tag:ident: $bound:path)?] $id:ty as Bytes, $value:ty) => {
        impl<$($tag)?> From<$id> for $value {
            fn from(id: $id) -> Self {
                Self::ObjectId(id.into())
            }
        }
    };
    ([$($tag:ident: $bound:path)?] $id:ty as Uuid, $value:ty) => {
        impl<$($tag: $bound)?> From<$id> for $value {
            fn from(id: $id) -> Self {
                Self::String(super::mapping::AsText::with_text(&id, |text| text.into()))
            }
        }
    };
}

#[cfg(feature = "bson-2")]
convert!(bson2);
#[cfg(feature = "bson-3")]
convert!(bson3);
