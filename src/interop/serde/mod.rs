//! The forms that IDs take in serde, and modules for `#[serde(with = "…")]` that pick another.
//!
//! | | JSON and other text | BSON | Other binary formats |
//! |---|---|---|---|
//! | [`Snowflake`](crate::Snowflake) | `"1741610183685074945"` | Int64 | `u64` |
//! | [`Id`](crate::Id) | `"USER_1741610183685074945"` | Int64 | `u64` |
//! | [`ObjectId`](crate::ObjectId) | `"56e1fc72e0c917e9c4714161"` | ObjectId | `[u8; 12]` |
//! | A typed ObjectId | `"post_56e1fc72e0c917e9c4714161"` | ObjectId | `[u8; 12]` |
//! | A public ID | its text | its text | its text |
//! | [`Timestamp`](crate::Timestamp) | `"2024-01-01T00:00:00.000Z"` | its text | `u64` |
//! | A TypeID or a ULID | its text | its text | 16 bytes |
//! | [`Layout`](crate::Layout) | its text | its text | its text |
//!
//! A Snowflake is also read from an integer, but never from a float. **In JSON, an integer above
//! 2^53 - 1 is refused**, because JavaScript rounds it to another valid ID. For clients that keep
//! every digit, use [`number`]. BSON, CSV, TOML, YAML and binary formats take any integer.
//!
//! An ObjectId is also read from `{"$oid": "…"}`, and a TypeID or a ULID from BSON's UUID.
//!
//! **To keep a plain `Uuid` in MongoDB, mark the field with `bson_uuid`.** Otherwise the `uuid` crate
//! writes it as bytes of no particular kind, which a filter on a UUID does not find.
//!
//! [`number`], [`string`], [`base32`] and [`bson`] each apply to an ID, and to an `Option` or a `Vec` of them:
//!
//! ```
//! use coreflake::Snowflake;
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Post {
//!     id: Snowflake,
//!     #[serde(default, with = "coreflake::serde::number")]
//!     reply_to: Option<Snowflake>,
//! }
//!
//! let post: Post = serde_json::from_str(r#"{"id": 2, "reply_to": "1"}"#)?;
//! assert_eq!(serde_json::to_string(&post)?, r#"{"id":"2","reply_to":1}"#);
//! # Ok::<(), serde_json::Error>(())
//! ```

mod field;
mod format;
mod object_id;
mod snowflake;
#[cfg(feature = "uuid")]
mod uuid;
mod values;

macro_rules! with_module {
    ($(#[$doc:meta])* $module:ident: $form:ident) => {
        $(#[$doc])*
        pub mod $module {
            use serde::{Deserializer, Serializer};

            use super::field::{$form, Field};

            /// Writes an ID, or an `Option` or a `Vec` of them, in this form.
            pub fn serialize<T: Field<$form>, S: Serializer>(
                field: &T,
                serializer: S,
            ) -> Result<S::Ok, S::Error> {
                field.write(serializer)
            }

            /// Reads what [`serialize`] wrote.
            pub fn deserialize<'de, T: Field<$form>, D: Deserializer<'de>>(
                deserializer: D,
            ) -> Result<T, D::Error> {
                T::read(deserializer)
            }
        }
    };
}

with_module! {
    /// A Snowflake or a typed ID as an integer in every format. Any integer is read, and so is text.
    ///
    /// Use it only if every client keeps all 63 bits. JavaScript rounds an integer above 2^53 - 1,
    /// and a rounded ID cannot be told from a true one.
    number: AsNumber
}

with_module! {
    /// Any ID as its text in every format, BSON included. Only strings are read.
    string: AsString
}

with_module! {
    /// A Snowflake or a typed ID as 13 digits of base32 with no prefix, which is the text of a TSID.
    base32: AsBase32
}

with_module! {
    /// Any ID as BSON's own type, Int64 or ObjectId, whatever the format appears to be.
    ///
    /// The default form does the same where it recognises the `bson` crate, which it does by the
    /// serializer's error type. This module is for a serializer that wraps `bson` and
    /// has errors of its own. In JSON it writes an integer or `{"$oid": "…"}`.
    bson: AsBson
}

#[cfg(all(feature = "uuid", any(feature = "bson-2", feature = "bson-3")))]
with_module! {
    /// A `Uuid`, a TypeID or a ULID as MongoDB's own UUID, which is binary subtype 4. Formats other
    /// than BSON are not changed.
    ///
    /// It also reads the strings and the binary subtype 0 that a field without it was stored as. A
    /// filter does not find those until their documents are written again.
    ///
    /// ```
    /// # #[cfg(feature = "bson-3")] {
    /// # use bson3 as bson;
    /// use coreflake::uuid_v7::{self, Uuid};
    ///
    /// #[derive(serde::Serialize, serde::Deserialize)]
    /// struct Event {
    ///     #[serde(with = "coreflake::serde::bson_uuid")]
    ///     _id: Uuid,
    /// }
    ///
    /// let event = Event { _id: uuid_v7::now() };
    /// // With the feature `uuid-1` of `bson`, the filter can hold `event._id` itself.
    /// let filter = bson::doc! { "_id": bson::Uuid::from_bytes(event._id.into_bytes()) };
    /// assert_eq!(bson::serialize_to_document(&event).unwrap(), filter);
    /// # }
    /// ```
    bson_uuid: AsBsonUuid
}

/// A map whose keys are IDs, for BSON, where a key must be a string.
///
/// An ID cannot tell that it is a key, so without this module `bson` refuses the map. Other
/// formats need no help, and are not changed by it.
///
/// ```
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Poll {
///     #[serde(with = "coreflake::serde::bson_keys")]
///     votes: std::collections::HashMap<coreflake::ObjectId, u32>,
/// }
/// ```
pub mod bson_keys {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::field::{AsString, Field, In};
    use super::format::Family;

    /// Writes the map, in BSON with its keys as text.
    pub fn serialize<'a, Map, K, V, S>(map: &'a Map, serializer: S) -> Result<S::Ok, S::Error>
    where
        Map: Serialize,
        &'a Map: IntoIterator<Item = (&'a K, &'a V)>,
        K: Field<AsString> + 'a,
        V: Serialize + 'a,
        S: Serializer,
    {
        match Family::writing(&serializer) {
            Family::Bson => {
                serializer.collect_map(map.into_iter().map(|(key, value)| (In::new(key), value)))
            }
            Family::Text | Family::Binary => map.serialize(serializer),
        }
    }

    /// Reads what [`serialize`] wrote.
    pub fn deserialize<'de, Map: Deserialize<'de>, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Map, D::Error> {
        Map::deserialize(deserializer)
    }
}

/// An optional ID as its text, with `""` for `None`.
///
/// HTML forms, query strings and protobuf's JSON have no other way to say "none". A null is read as
/// `None` too. As with any `with`, a field that may be missing also needs `default`.
///
/// ```
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Page {
///     #[serde(default, with = "coreflake::serde::empty_as_none")]
///     after: Option<coreflake::Snowflake>,
/// }
///
/// let page: Page = serde_json::from_str(r#"{"after": ""}"#)?;
/// assert_eq!(page.after, None);
/// # Ok::<(), serde_json::Error>(())
/// ```
pub mod empty_as_none {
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
}
