//! How `--format` and `--prefix` choose the way that a UUID is written.

use coreflake::uuid_v7::Prefix;

use crate::any_uuid::Notation;
use crate::failure::Failure;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum UuidFormat {
    Uuid,
    Ulid,
}

impl UuidFormat {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Uuid => "uuid",
            Self::Ulid => "ulid",
        }
    }
}

pub(crate) fn notation(
    format: Option<UuidFormat>,
    prefix: Option<Prefix>,
) -> Result<Notation, Failure> {
    match (format, prefix) {
        (None | Some(UuidFormat::Uuid), None) => Ok(Notation::Uuid),
        (Some(UuidFormat::Ulid), None) => Ok(Notation::Ulid),
        (None, Some(prefix)) => Ok(Notation::TypeId(Box::new(prefix))),
        (Some(format), Some(_)) => Err(Failure::BadInput(format!(
            "--format {} cannot be used with --prefix: a prefix makes a TypeID, whose digits are always lower-case base32",
            format.name()
        ))),
    }
}
