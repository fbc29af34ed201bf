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
//! From text formats and BSON, a Snowflake is read as a string or an integer, but never as a
//! float. An ObjectId is also read as `{"$oid": "…"}`.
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

pub mod bson_keys;
pub mod empty_as_none;
mod field;
mod format;
mod object_id;
mod reports;
mod snowflake;
mod text;
#[cfg(feature = "uuid")]
mod uuid;
mod wrapped;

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
    /// A Snowflake or a typed ID as an integer in every format. Strings are still read.
    ///
    /// JavaScript rounds integers above 2^53, and a rounded ID cannot be told from a true one.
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
