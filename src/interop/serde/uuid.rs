//! TypeIDs and ULIDs. A plain `Uuid` has the impls of its own crate.

use core::fmt;
use core::marker::PhantomData;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use uuid::Uuid;

use super::field::{AsString, Field};
use super::format::{Family, records_types};
use crate::interop::mapping::AsText;
use crate::uuid_v7::{Tag, TypeId, Ulid};

macro_rules! impl_traits {
    ([$($tag:ident)?] $id:ty) => {
        impl<$($tag: Tag)?> Serialize for $id {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match Family::writing(&serializer) {
                    Family::Text | Family::Bson => Field::<AsString>::write(self, serializer),
                    Family::Binary => serializer.serialize_bytes(self.to_uuid().as_bytes()),
                }
            }
        }

        impl<'de, $($tag: Tag)?> Deserialize<'de> for $id {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                match Family::reading(&deserializer) {
                    Family::Text | Family::Bson => deserializer.deserialize_str(Reader::new()),
                    Family::Binary if records_types::<D>() => deserializer.deserialize_any(Reader::new()),
                    Family::Binary => deserializer.deserialize_bytes(Reader::new()),
                }
            }
        }
    };
}

impl_traits!([T] TypeId<T>);
impl_traits!([] Ulid);

/// Takes both forms, since serde's buffers for `flatten` and enums hide which format they hold.
struct Reader<I>(PhantomData<I>);

impl<I> Reader<I> {
    fn new() -> Self {
        Self(PhantomData)
    }
}

impl<I: AsText + From<Uuid>> Visitor<'_> for Reader<I> {
    type Value = I;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(I::EXPECTED)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<I, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<I, E> {
        let id =
            Uuid::from_slice(bytes).map_err(|_| E::invalid_length(bytes.len(), &"16 bytes"))?;
        Ok(id.into())
    }
}
