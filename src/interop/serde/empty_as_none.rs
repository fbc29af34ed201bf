//! An optional ID as its text, with `""` for `None`.
//!
//! HTML forms, query strings and protobuf's JSON have no other way to say "none". A null is read as
//! `None` too. As with any `with`, a field that may be missing also needs `default`.
//!
//! ```
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Page {
//!     #[serde(default, with = "coreflake::serde::empty_as_none")]
//!     after: Option<coreflake::Snowflake>,
//! }
//!
//! let page: Page = serde_json::from_str(r#"{"after": ""}"#)?;
//! assert_eq!(page.after, None);
//! # Ok::<(), serde_json::Error>(())
//! ```

use core::str::FromStr;

use serde::{Deserialize, Deserializer, Serializer};

use super::field::{AsString, Field, In};
use super::format::Family;
use crate::error::Error;
use crate::interop::mapping::AsText;

/// Writes the ID's text, or `""`.
pub fn serialize<I: AsText, S: Serializer>(
    id: &Option<I>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match id {
        Some(id) => Field::<AsString>::write(id, serializer),
        None => serializer.serialize_str(""),
    }
}

/// Reads what [`serialize`] wrote.
pub fn deserialize<'de, I: AsText, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<I>, D::Error> {
    // A binary format would expect the mark of an `Option`, which was not written.
    if Family::reading(&deserializer) == Family::Binary {
        return Field::<AsString>::read(deserializer).map(|MaybeEmpty(id)| id);
    }
    let text = Option::<In<AsString, MaybeEmpty<I>>>::deserialize(deserializer)?;
    Ok(text.and_then(|text| text.value.0))
}

struct MaybeEmpty<I>(Option<I>);

impl<I: AsText> FromStr for MaybeEmpty<I> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        (!text.is_empty()).then(|| text.parse()).transpose().map(Self)
    }
}

impl<I: AsText> AsText for MaybeEmpty<I> {
    const EXPECTED: &'static str = I::EXPECTED;
    const IS_DECIMAL: bool = I::IS_DECIMAL;

    fn with_text<R>(&self, read: impl FnOnce(&str) -> R) -> R {
        match &self.0 {
            Some(id) => id.with_text(read),
            None => read(""),
        }
    }
}
