//! The values that are not IDs: times, layouts, statistics and a lease's status.

use core::fmt;

use serde::de::{self, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::field::parse;
use super::format::{Family, XML_TEXT, only_entry};
use crate::engine::Stats;
use crate::snowflake::Layout;
use crate::timestamp::{Timestamp, whole_ms};

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match Family::writing(&serializer) {
            Family::Text | Family::Bson => serializer.collect_str(self),
            Family::Binary => serializer.serialize_u64(self.unix_ms()),
        }
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Family::reading(&deserializer) {
            Family::Text | Family::Bson => deserializer.deserialize_any(TimeReader),
            Family::Binary => deserializer.deserialize_u64(TimeReader),
        }
    }
}

/// Takes both forms, since serde's buffers for `flatten` and enums hide which format they hold.
struct TimeReader;

impl<'de> Visitor<'de> for TimeReader {
    type Value = Timestamp;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a time in RFC 3339 form, or Unix milliseconds")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Timestamp, E> {
        // A query string has no numbers, so its milliseconds arrive as text.
        match text.parse() {
            Ok(unix_ms) => self.visit_u64(unix_ms),
            Err(_) => text.parse().map_err(E::custom),
        }
    }

    fn visit_u64<E: de::Error>(self, unix_ms: u64) -> Result<Timestamp, E> {
        Ok(Timestamp::from_unix_ms(unix_ms))
    }

    fn visit_i64<E: de::Error>(self, unix_ms: i64) -> Result<Timestamp, E> {
        let negative = |_| E::invalid_value(de::Unexpected::Signed(unix_ms), &self);
        unix_ms.try_into().map(Timestamp::from_unix_ms).map_err(negative)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, entries: A) -> Result<Timestamp, A::Error> {
        let (_, text) = only_entry(entries, &[XML_TEXT], &self)?;
        self.visit_str(&text)
    }
}

impl Serialize for Layout {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Layout {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parse(deserializer, "a layout's name or fields, as a string")
    }
}

impl Serialize for Stats {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Stats", 4)?;
        fields.serialize_field("exhaustions", &self.exhaustions)?;
        fields.serialize_field("waits", &self.waits)?;
        fields.serialize_field("steps_back", &self.steps_back)?;
        fields.serialize_field("largest_lead_ms", &whole_ms(self.largest_lead))?;
        fields.end()
    }
}

#[cfg(feature = "std")]
impl Serialize for crate::lease::Status {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Status", 8)?;
        fields.serialize_field("node", &self.node)?;
        fields.serialize_field("time_left_ms", &whole_ms(self.time_left))?;
        fields.serialize_field("last_error", &self.last_error.as_ref().map(ToString::to_string))?;
        fields.serialize_field("renewals", &self.renewals)?;
        fields.serialize_field("failures", &self.failures)?;
        fields.serialize_field("node_changes", &self.node_changes)?;
        fields.serialize_field("clashes", &self.clashes)?;
        fields.serialize_field("lead_ms", &whole_ms(self.lead))?;
        fields.end()
    }
}
