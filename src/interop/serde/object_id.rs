//! ObjectIds.

use alloc::string::String;
use core::fmt;

use serde::de::{self, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::field::{AsBson, AsString, Field, In};
use super::format::Family;
use crate::object_id::ObjectId;

/// The key of Extended JSON. `bson` turns a struct of this name into its own ObjectId.
const OID: &str = "$oid";

impl Serialize for ObjectId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match Family::writing(&serializer) {
            Family::Text => Field::<AsString>::write(self, serializer),
            Family::Bson => Field::<AsBson>::write(self, serializer),
            // An array, unlike a byte string, needs no length in front of it.
            Family::Binary => self.to_bytes().serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for ObjectId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Family::reading(&deserializer) {
            Family::Text | Family::Bson => Field::<AsBson>::read(deserializer),
            Family::Binary => deserializer.deserialize_tuple(12, Reader),
        }
    }
}

impl Field<AsBson> for ObjectId {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut extended = serializer.serialize_struct(OID, 1)?;
        extended.serialize_field(OID, self.to_hex().as_str())?;
        extended.end()
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Family::reading(&deserializer) {
            _ if deserializer.is_human_readable() => deserializer.deserialize_any(Reader),
            // Raw BSON then skips the detour through hex.
            Family::Bson => deserializer.deserialize_bytes(Reader),
            _ => deserializer.deserialize_struct(OID, &[OID], Extended),
        }
    }
}

/// Takes every form, since serde's buffers for `flatten` and enums hide which format they hold.
struct Reader;

impl<'de> Visitor<'de> for Reader {
    type Value = ObjectId;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"an ObjectId, as 24 hex digits, {"$oid": "…"} or 12 bytes"#)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<ObjectId, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<ObjectId, E> {
        bytes.try_into().map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<ObjectId, A::Error> {
        let mut bytes = [0; 12];
        for (len, byte) in bytes.iter_mut().enumerate() {
            *byte = items.next_element()?.ok_or_else(|| de::Error::invalid_length(len, &self))?;
        }
        match items.next_element::<IgnoredAny>()? {
            None => Ok(bytes.into()),
            Some(_) => Err(de::Error::custom("an ObjectId is 12 bytes, but there are more")),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<ObjectId, A::Error> {
        Extended.visit_map(entries)
    }
}

/// Takes `{"$oid": "…"}`.
struct Extended;

impl<'de> Visitor<'de> for Extended {
    type Value = ObjectId;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"an ObjectId, as {"$oid": "…"} with no other key"#)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<ObjectId, A::Error> {
        if entries.next_key::<String>()?.as_deref() == Some(OID) {
            let id: In<AsString, ObjectId> = entries.next_value()?;
            if entries.next_key::<IgnoredAny>()?.is_none() {
                return Ok(id.value);
            }
        }
        Err(de::Error::invalid_value(de::Unexpected::Map, &self))
    }

    /// How a format without field names gives the same struct.
    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<ObjectId, A::Error> {
        let id: Option<In<AsString, ObjectId>> = fields.next_element()?;
        id.map(|id| id.value).ok_or_else(|| de::Error::invalid_length(0, &self))
    }
}
