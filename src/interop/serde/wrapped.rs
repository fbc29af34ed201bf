//! An ID that arrives as a map with one entry.

use alloc::string::String;
use core::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, Expected, IgnoredAny, MapAccess, Visitor};

/// How `quick-xml` presents the text of an element.
pub(super) const XML_TEXT: &str = "$text";

/// The key of Extended JSON. `bson` turns a struct of this name into its own ObjectId.
pub(super) const OID: &str = "$oid";

/// Returns the key, which must be one of `keys`, and its value.
pub(super) fn only_entry<'de, A: MapAccess<'de>>(
    mut entries: A,
    keys: &[&str],
    expected: &dyn Expected,
) -> Result<(String, String), A::Error> {
    if let Some(key) = entries.next_key::<String>()?.filter(|key| keys.contains(&key.as_str())) {
        let value = entries.next_value_seed(ValueOf(&key))?;
        if entries.next_key::<IgnoredAny>()?.is_none() {
            return Ok((key, value));
        }
    }
    Err(de::Error::invalid_value(de::Unexpected::Map, expected))
}

/// Reads the string under a key.
struct ValueOf<'a>(&'a str);

impl<'de> DeserializeSeed<'de> for ValueOf<'_> {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<String, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for ValueOf<'_> {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0 == OID { "a string of 24 hex digits" } else { "a string" })
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<String, E> {
        Ok(text.into())
    }
}
