//! TypeIDs and ULIDs, and BSON's UUID. A plain `Uuid` has the impls of its own crate.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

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
                    Family::Text => deserializer.deserialize_str(Reader::new()),
                    Family::Bson => deserializer.deserialize_any(Reader::new()),
                    Family::Binary if records_types::<D>() => deserializer.deserialize_any(Reader::new()),
                    Family::Binary => deserializer.deserialize_bytes(Reader::new()),
                }
            }
        }
    };
}

impl_traits!([T] TypeId<T>);
impl_traits!([] Ulid);

/// Takes every form, since serde's buffers for `flatten` and enums hide which format they hold.
struct Reader<I> {
    expected: &'static str,
    id: PhantomData<I>,
}

impl<I: AsText> Reader<I> {
    fn new() -> Self {
        Self { expected: I::EXPECTED, id: PhantomData }
    }
}

impl<'de, I: FromStr<Err: fmt::Display> + From<Uuid>> Visitor<'de> for Reader<I> {
    type Value = I;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.expected)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<I, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<I, E> {
        let id =
            Uuid::from_slice(bytes).map_err(|_| E::invalid_length(bytes.len(), &"16 bytes"))?;
        Ok(id.into())
    }

    #[cfg(any(feature = "bson-2", feature = "bson-3"))]
    fn visit_map<A: de::MapAccess<'de>>(self, entries: A) -> Result<I, A::Error> {
        binary::read(entries, &self).map(I::from)
    }
}

/// Binary subtype 4, which each version of `bson` reads and writes for both.
#[cfg(any(feature = "bson-2", feature = "bson-3"))]
mod binary {
    #[cfg(feature = "bson-2")]
    use bson2 as bson;
    #[cfg(not(feature = "bson-2"))]
    use bson3 as bson;
    use serde::de::value::MapAccessDeserializer;

    use self::bson::Bson;
    use self::bson::spec::BinarySubtype;
    use super::*;
    use crate::interop::serde::field::AsBsonUuid;

    pub(super) fn read<'de, A: de::MapAccess<'de>>(
        entries: A,
        expected: &dyn de::Expected,
    ) -> Result<Uuid, A::Error> {
        match Bson::deserialize(MapAccessDeserializer::new(entries))? {
            Bson::Binary(binary) if binary.subtype == BinarySubtype::Uuid => {
                Uuid::from_slice(&binary.bytes).map_err(de::Error::custom)
            }
            Bson::Binary(binary) if binary.subtype == BinarySubtype::UuidOld => {
                Err(de::Error::custom(
                    "the UUID is binary subtype 3, whose byte order depends on the driver that wrote it: have that driver store it again as subtype 4",
                ))
            }
            _ => Err(de::Error::invalid_type(de::Unexpected::Map, expected)),
        }
    }

    macro_rules! impl_field {
        ([$($tag:ident)?] $id:ty) => {
            impl<$($tag: Tag)?> Field<AsBsonUuid> for $id {
                fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    match Family::writing(&serializer) {
                        Family::Bson => {
                            bson::Uuid::from_bytes(Uuid::from(*self).into_bytes()).serialize(serializer)
                        }
                        Family::Text | Family::Binary => self.serialize(serializer),
                    }
                }

                fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    match Family::reading(&deserializer) {
                        Family::Bson => {
                            deserializer.deserialize_any(Reader { expected: "a UUID", id: PhantomData })
                        }
                        Family::Text | Family::Binary => Self::deserialize(deserializer),
                    }
                }
            }
        };
    }

    impl_field!([] Uuid);
    impl_field!([T] TypeId<T>);
    impl_field!([] Ulid);
}
