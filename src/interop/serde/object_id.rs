//! ObjectIds, typed or not, which differ only in their text.

use core::fmt;
use core::marker::PhantomData;

use serde::de::{self, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::field::{AsBson, AsString, Field, In};
use super::format::{Family, OID, XML_TEXT, guesses_types, only_entry, records_types};
use crate::interop::mapping::AsText;
use crate::object_id::{ObjectId, Tag, TypedObjectId};

macro_rules! impl_traits {
    ([$($tag:ident)?] $id:ty) => {
        impl<$($tag: Tag)?> Serialize for $id {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match Family::writing(&serializer) {
                    Family::Text => Field::<AsString>::write(self, serializer),
                    Family::Bson => Field::<AsBson>::write(self, serializer),
                    // An array, unlike a byte string, needs no length in front of it.
                    Family::Binary => ObjectId::from(*self).to_bytes().serialize(serializer),
                }
            }
        }

        impl<'de, $($tag: Tag)?> Deserialize<'de> for $id {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let reader = Reader(PhantomData);
                match Family::reading(&deserializer) {
                    // Hex digits can look like a number.
                    Family::Text if guesses_types::<D>() => {
                        deserializer.deserialize_str(Cell(PhantomData))
                    }
                    Family::Text | Family::Bson => Field::<AsBson>::read(deserializer),
                    Family::Binary if records_types::<D>() => deserializer.deserialize_any(reader),
                    Family::Binary => deserializer.deserialize_tuple(12, reader),
                }
            }
        }

        impl<$($tag: Tag)?> Field<AsBson> for $id {
            fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let mut extended = serializer.serialize_struct(OID, 1)?;
                extended.serialize_field(OID, ObjectId::from(*self).to_hex().as_str())?;
                extended.end()
            }

            fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let reader = Reader(PhantomData);
                match Family::reading(&deserializer) {
                    _ if deserializer.is_human_readable() => deserializer.deserialize_any(reader),
                    // Raw BSON then skips the detour through hex.
                    Family::Bson => deserializer.deserialize_bytes(reader),
                    _ => deserializer.deserialize_struct(OID, &[OID], Extended).map(Self::from),
                }
            }
        }
    };
}

impl_traits!([] ObjectId);
impl_traits!([T] TypedObjectId<T>);

/// Takes every form, since serde's buffers for `flatten` and enums hide which format they hold.
struct Reader<I>(PhantomData<I>);

impl<'de, I: AsText + From<ObjectId>> Visitor<'de> for Reader<I> {
    type Value = I;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"an ObjectId, as 24 hex digits, {"$oid": "…"} or 12 bytes"#)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<I, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<I, E> {
        ObjectId::try_from(bytes).map(I::from).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<I, A::Error> {
        let mut bytes = [0; 12];
        for (len, byte) in bytes.iter_mut().enumerate() {
            *byte = items.next_element()?.ok_or_else(|| de::Error::invalid_length(len, &self))?;
        }
        match items.next_element::<IgnoredAny>()? {
            None => Ok(ObjectId::from(bytes).into()),
            Some(_) => Err(de::Error::custom("an ObjectId is 12 bytes, but there are more")),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<I, A::Error> {
        match only_entry(entries, &[OID, XML_TEXT], &Extended)? {
            (key, text) if key == XML_TEXT => text.parse(),
            (_, hex) => hex.parse::<ObjectId>().map(I::from),
        }
        .map_err(de::Error::custom)
    }
}

/// Takes a cell of CSV.
struct Cell<I>(PhantomData<I>);

impl<I: AsText> Visitor<'_> for Cell<I> {
    type Value = I;

    /// Only serde's buffers offer anything but text. By then, digits such as `12e3…` are lost.
    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text: in CSV, keep an ObjectId out of `flatten` and untagged enums")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<I, E> {
        text.parse().map_err(E::custom)
    }
}

/// Takes `{"$oid": "…"}`.
struct Extended;

impl<'de> Visitor<'de> for Extended {
    type Value = ObjectId;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"an ObjectId, as {"$oid": "…"} with no other key"#)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<ObjectId, A::Error> {
        only_entry(entries, &[OID], &self)?.1.parse().map_err(de::Error::custom)
    }

    /// How a format without field names gives the same struct.
    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<ObjectId, A::Error> {
        let id: Option<In<AsString, ObjectId>> = fields.next_element()?;
        id.map(|id| id.value).ok_or_else(|| de::Error::invalid_length(0, &self))
    }
}
