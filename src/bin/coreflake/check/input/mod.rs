//! The one source of rows: it finds the IDs in a file of any format.
//!
//! No line is ignored silently: each one that is not blank gives an ID, is reported as skipped, or
//! is an error.

mod bson;
mod cells;
mod container;
mod content;
mod decoration;
mod documents;
mod extended_json;
mod field;
mod field_hint;
mod findings;
mod json;
mod mongosh;
mod nesting;
mod number;
mod options;
mod others;
mod rounding;
mod scanner;
mod shape;
mod spaced;
mod spelling;
mod table;
mod text;
mod titles;
mod value;

use std::io::Read;

pub(super) use self::container::open;
pub(super) use self::content::{Content, Form};
pub(crate) use self::decoration::is_decoration;
use self::field::Field;
pub(super) use self::findings::{Findings, Found, Id, Tally};
pub(super) use self::options::{Options, Risk};
pub(super) use self::others::FirstOther;
pub(super) use self::spelling::respell;
use self::text::TextFile;
pub(crate) use self::titles::Titles;
pub(super) use self::value::Type;
use crate::lines::BadLine;

/// Reads one file, whole or in pieces. A clone that is made between two rows can read any later
/// piece, and counts that piece's lines from 1.
#[derive(Clone)]
pub(super) enum Reader<'a> {
    Text(Box<TextFile<'a>>),
    Bson(Field<'a>),
}

impl<'a> Reader<'a> {
    pub(super) fn new(options: &'a Options, is_bson: bool) -> Self {
        match is_bson {
            true => Self::Bson(Field::new(options)),
            false => Self::Text(Box::new(TextFile::new(options))),
        }
    }

    /// Returns the count of lines in `piece`.
    pub(super) fn read(
        &mut self,
        piece: impl Read,
        is_last: bool,
        findings: &mut Findings<'_>,
    ) -> Result<u64, BadLine> {
        match self {
            Self::Text(file) => file.read(piece, is_last, findings),
            Self::Bson(field) => bson::read(piece, *field, findings),
        }
    }

    /// How many JSON arrays are open, or `None` if the reader is not between two rows.
    pub(super) fn depth_between_rows(&self) -> Option<usize> {
        match self {
            Self::Text(file) => file.depth_between_rows(),
            Self::Bson(_) => Some(0),
        }
    }
}
