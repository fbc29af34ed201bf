//! Telling serde's formats apart.
//!
//! Serde says only whether a format is human-readable, which is not enough. So a format is recognised
//! by its error type, which is also visible through the buffers for `flatten` and for enums.

use core::any::type_name;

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
