//! Recognizes 128 bits that are written as a UUID, a ULID or a TypeID, for `inspect` and `check`.
//!
//! The fuzz targets compile this module too, so it must use no other module of the command except
//! `wrapping`.

use std::fmt;

use coreflake::uuid_v7::{Prefix, Ulid, Uuid};

pub(crate) use crate::any_id::known_damage as explain_damage;
use crate::any_id::{inside_uuid_marks, is_like_uuid, is_overlong_object_id};
use crate::wrapping::Bare;

/// The length of a ULID, and of a TypeID's digits. No form of a UUID is shorter.
const BASE32_LEN: usize = 26;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct AnyUuid {
    pub(crate) bits: Uuid,
    pub(crate) notation: Notation,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    Uuid,
    Ulid,
    /// The prefix is large. Without the box, `check` would copy that much for IDs of every kind.
    TypeId(Box<Prefix>),
}

impl AnyUuid {
    /// Never accepts a Snowflake, a prefixed Snowflake or an ObjectId, and allocates nothing to
    /// refuse one. If the text is no other ID either, [`explain_damage`] may know the cause.
    #[inline]
    pub(crate) fn recognize(bare: Bare<'_>) -> Option<Self> {
        if bare.text.len() < BASE32_LEN || bare.is_object_id {
            return None;
        }
        Self::parse(bare.text)
    }

    fn parse(text: &str) -> Option<Self> {
        let (bits, notation) = match text.rfind('_') {
            Some(end) if text.len() - end - 1 == BASE32_LEN => {
                let (prefix, bits) = Prefix::split(text).ok()?;
                (bits, Notation::TypeId(Box::new(prefix)))
            }
            Some(_) => return None,
            None if text.len() == BASE32_LEN && !is_overlong_object_id(text) => {
                (text.parse::<Ulid>().ok()?.to_uuid(), Notation::Ulid)
            }
            None => {
                (Uuid::try_parse(inside_uuid_marks(text).unwrap_or(text)).ok()?, Notation::Uuid)
            }
        };
        Some(Self { bits, notation })
    }
}

impl Notation {
    pub(crate) fn display(&self, bits: Uuid) -> impl fmt::Display {
        Written(self, bits)
    }
}

struct Written<'a>(&'a Notation, Uuid);

impl fmt::Display for Written<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self(Notation::Uuid, bits) => bits.fmt(f),
            Self(Notation::Ulid, bits) => Ulid::from(bits).fmt(f),
            Self(Notation::TypeId(prefix), bits) => prefix.display(bits).fmt(f),
        }
    }
}

/// Whether a line that starts with `{` starts with a UUID, whole or damaged, and so is not JSON.
#[inline]
pub(crate) fn starts_with_braced_uuid(line: &str) -> bool {
    line.trim_start().strip_prefix('{').is_some_and(|rest| {
        let (inside, after) = rest.split_at(rest.find(['}', '"', ':']).unwrap_or(rest.len()));
        !after.starts_with(['"', ':']) && is_like_uuid(inside)
    })
}
