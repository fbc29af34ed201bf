//! Finding the IDs in one file.
//!
//! No line is ignored silently: each one that is not blank gives an ID, is reported as skipped, or
//! is an error. The fuzz targets compile this module too, so it must use no other module of the
//! command except `any_uuid`, `echo`, `lines` and `wrapping`.

mod bson;
mod column;
mod container;
mod documents;
mod extended_json;
mod field;
mod hints;
mod id;
mod json;
mod likely_field;
mod mongosh;
mod nesting;
mod number;
mod record;
mod separated;
mod spaced;
mod table;
mod text;
mod titles;
mod value;

use std::io::Read;

use coreflake::Format;

pub(crate) use self::column::Column;
use self::container::Content;
pub(crate) use self::extended_json::binary_uuid_text;
use self::field::Field;
pub(crate) use self::field::Path as FieldPath;
pub(crate) use self::id::Id;
use self::record::Record;
pub(crate) use self::record::Separator;
use self::text::TextFile;
pub(crate) use self::titles::{Titles, is_decoration};
use crate::lines::BadLine;

pub(crate) const ROUNDED: &str = "the large IDs look rounded through a float, so duplicates may be false or missed: export them again as text";

/// How to read every file of a run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub(crate) format: Format,
    pub(crate) column: Option<Column>,
    pub(crate) field: Option<FieldPath>,
    pub(crate) separator: Option<Separator>,
    /// How many lines to skip at the top of each file, whatever they contain.
    pub(crate) skip: u64,
}

/// What a line turned out to be.
pub(crate) enum Found<'a> {
    Id(Id),
    /// A title, a header or the like.
    Skipped(&'a str),
    Note(&'static str),
    /// A reason why the answer may be wrong.
    Warning(&'static str),
}

/// What a file turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// A table, which cannot say whether a value was a string.
    Table,
    Other,
}

/// Reads one file after another.
pub(crate) struct Reader {
    options: Options,
    /// The CSV parsers are slow to build, so they are reused for every file.
    record: Record,
}

impl Reader {
    pub(crate) fn new(options: Options) -> Self {
        Self { options, record: Record::new() }
    }

    /// Calls `report` for everything that it finds, with the line's number.
    pub(crate) fn read(
        &mut self,
        input: impl Read,
        mut report: impl FnMut(u64, Found<'_>),
    ) -> Result<Source, BadLine> {
        match container::open(input).map_err(|cause| BadLine::new(1, cause))? {
            Content::Text(text) => {
                TextFile::new(&self.options, report).read(text, &mut self.record)
            }
            Content::Bson(documents) => {
                let mut field = Field::new(&self.options);
                bson::read(documents, &mut field, &mut report)?;
                field.finish().map(|()| Source::Other)
            }
        }
    }
}
