//! Tells serde's formats apart, and reads the maps in which some of them wrap a value.
//!
//! Serde says only whether a format is human-readable, which is not enough. So a format is recognised
//! by its error type, which is also visible through the buffers for `flatten` and for enums.

use alloc::string::String;
use core::any::type_name;
use core::fmt;

use serde::de::{self, DeserializeSeed, Expected, IgnoredAny, MapAccess, Visitor};
use serde::{Deserializer, Serializer};

/// The kinds of format in which an ID looks different.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Text,
    Bson,
    Binary,
}

impl Family {
    #[inline]
    pub(super) fn writing<S: Serializer>(serializer: &S) -> Self {
        Self::of::<S::Error>(serializer.is_human_readable())
    }

    #[inline]
    pub(super) fn reading<'de, D: Deserializer<'de>>(deserializer: &D) -> Self {
        Self::of::<D::Error>(deserializer.is_human_readable())
    }

    /// `bson` calls itself human-readable when it builds a `Document`, but not when it writes bytes.
    /// Going by that alone, an ID would be a string in a filter and a number in the stored document.
    #[inline]
    fn of<Error>(is_human_readable: bool) -> Self {
        if is_bson_by_type::<Error>() || is_bson_by_name::<Error>() {
            Self::Bson
        } else if is_human_readable {
            Self::Text
        } else {
            Self::Binary
        }
    }
}

#[inline]
fn is_bson_by_name<Error>() -> bool {
    type_name::<Error>().starts_with("bson::")
}

/// Rust does not promise a type's name. With a `bson` feature on, this compares the types themselves.
#[inline]
#[allow(clippy::extra_unused_type_parameters, reason = "only the `bson` features use it")]
fn is_bson_by_type<Error>() -> bool {
    let is_bson = false;
    #[cfg(feature = "bson-2")]
    let is_bson = is_bson || is::<Error, bson2::ser::Error>() || is::<Error, bson2::de::Error>();
    #[cfg(feature = "bson-3")]
    let is_bson = is_bson || is::<Error, bson3::error::Error>();
    is_bson
}

#[cfg(any(feature = "bson-2", feature = "bson-3"))]
#[inline]
fn is<A, B: 'static>() -> bool {
    typeid::of::<A>() == core::any::TypeId::of::<B>()
}

// The next two go by names alone. A miss there is an error on reading, and never a wrong ID.

/// Whether this is MessagePack or CBOR. Unlike other binary formats, they record each value's type,
/// and so can hold an ID as a string too.
#[inline]
pub(super) fn records_types<'de, D: Deserializer<'de>>() -> bool {
    let crates = ["rmp_serde::", "rmpv::", "ciborium::", "serde_cbor::"];
    crates.iter().any(|name| type_name::<D::Error>().starts_with(name))
}

/// Whether this is CSV, which guesses a value's type from its look.
#[inline]
pub(super) fn guesses_types<'de, D: Deserializer<'de>>() -> bool {
    type_name::<D::Error>().starts_with("csv::")
}

/// Whether a large integer in a text format may have been rounded by JavaScript.
///
/// A Snowflake is written as a string to every text format, so refusing one loses nothing that we
/// wrote, and a format that we do not know is refused. But serde's buffers for `flatten` and enums
/// call every format text, and may hold our own integer from a binary one. There, only JSON is.
pub(super) fn may_round<'de, D: Deserializer<'de>>() -> bool {
    const JSON: [&str; 3] = ["json", "sonic_rs::", "graphql"];
    /// Settings that a person typed, and values that never left Rust.
    const EXACT: [&str; 8] =
        ["toml", "yaml", "yml", "ron::", "config::", "figment::", "envy::", "::de::value::Error"];

    let is_one_of = |names: &[&str]| names.iter().any(|it| type_name::<D::Error>().contains(it));
    if guesses_types::<D>() || records_types::<D>() {
        return false;
    }
    let is_buffer = type_name::<D>().contains("::content::");
    is_one_of(&JSON) || !(is_buffer || is_one_of(&EXACT))
}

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

#[cfg(all(test, feature = "bson-2", feature = "bson-3"))]
mod tests {
    use super::*;

    type Writing<S> = <S as Serializer>::Error;
    type Reading<D> = <D as Deserializer<'static>>::Error;

    fn by_type_and_by_name<Error>() -> [bool; 2] {
        [is_bson_by_type::<Error>(), is_bson_by_name::<Error>()]
    }

    /// Without a `bson` feature, the name is all there is to go by.
    #[test]
    fn bson_is_recognised_both_by_its_type_and_by_its_name() {
        assert_eq!(by_type_and_by_name::<Writing<bson2::Serializer>>(), [true; 2]);
        assert_eq!(by_type_and_by_name::<Reading<bson2::Deserializer>>(), [true; 2]);
        assert_eq!(by_type_and_by_name::<Writing<bson3::Serializer>>(), [true; 2]);
        assert_eq!(by_type_and_by_name::<Reading<bson3::Deserializer>>(), [true; 2]);
        assert_eq!(by_type_and_by_name::<serde_json::Error>(), [false; 2]);
    }
}
