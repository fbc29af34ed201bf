//! Telling serde's formats apart.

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
    /// So BSON is recognised by its error type. That type is the same in both cases, and is still
    /// visible through the buffers that serde uses for `flatten` and for enums.
    #[inline]
    fn of<Error>(is_human_readable: bool) -> Self {
        if core::any::type_name::<Error>().starts_with("bson::") {
            Self::Bson
        } else if is_human_readable {
            Self::Text
        } else {
            Self::Binary
        }
    }
}
