//! An ID of any kind.

use coreflake::uuid_v7::Uuid;
use coreflake::{Format, ObjectId, Prefix, Snowflake};

use super::hints::cause_and_cure;
use crate::any_uuid::{AnyUuid, explain_damage};
use crate::echo::excerpt;
use crate::wrapping::{Bare, unwrap};

/// No Snowflake is this long, so invalid text of at least this length gets an ObjectId's error.
const NEARLY_AN_OBJECT_ID: usize = 22;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Id {
    /// A Snowflake, or a JSON number of any type whose value is a valid Snowflake.
    Snowflake(Snowflake),
    Prefixed(Prefix, Snowflake),
    Object(ObjectId),
    /// A UUID, a ULID or a TypeID in a list or a table.
    Uuid(AnyUuid),
    /// An `_id` of MongoDB's UUID type.
    BinaryUuid(Uuid),
    /// Any other `_id`, as one line of normalized text. Two values are equal in MongoDB exactly
    /// when these texts are equal.
    Json(String),
}

impl Id {
    #[inline]
    pub(super) fn parse(bare: Bare<'_>, format: Format) -> Result<Self, String> {
        let Bare { text, is_object_id } = bare;
        if let Some(id) = ObjectId::from_hex(text) {
            return Ok(Self::Object(id));
        }
        if let Some(id) = AnyUuid::recognize(bare) {
            return Ok(Self::Uuid(id));
        }
        let has_prefix = text.as_bytes().contains(&b'_');
        if is_object_id || (!has_prefix && is_like_object_id(text)) {
            text.parse().map(Self::Object)
        } else if has_prefix {
            Prefix::split(text, format).map(|(prefix, id)| Self::Prefixed(prefix, id))
        } else {
            Snowflake::parse(text, format).map(Self::Snowflake)
        }
        .map_err(|error| {
            let known = cause_and_cure(text, format).or_else(|| explain_damage(bare));
            known.unwrap_or_else(|| error.to_string())
        })
    }

    /// The ID in `cell`, or an error that quotes the cell.
    #[inline]
    pub(super) fn parse_or_quote(cell: &str, format: Format) -> Result<Self, String> {
        Self::parse(unwrap(cell), format)
            .map_err(|cause| format!("{} is not an ID: {cause}", excerpt(cell.trim())))
    }

    /// The ID that a string spells, given the string as JSON.
    pub(crate) fn in_string(json: &str, format: Format) -> Option<Self> {
        let text = json.strip_prefix('"')?.strip_suffix('"')?;
        Self::parse(Bare { text, is_object_id: false }, format).ok()
    }
}

fn is_like_object_id(text: &str) -> bool {
    text.len() >= NEARLY_AN_OBJECT_ID
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && text.bytes().any(|byte| byte.is_ascii_alphabetic())
}
