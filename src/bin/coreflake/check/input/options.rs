//! The options that say how to read every file of a run.

use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

use bytesize::ByteSize;
use coreflake::Format;

use super::cells::Separator;
use crate::any_id::AnyId;
use crate::echo::excerpt;
use crate::lines::{Encoding, MAX_LINE};
use crate::wrapping::unwrap;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Take the IDs from this column of each table, where the first is 1, and from the field of this name in documents
    #[arg(long, value_name = "NAME|N")]
    pub(super) column: Option<Column>,

    /// Take the IDs from this field of each document, and not from _id; for example tweet.id_str
    #[arg(long, value_name = "PATH", value_parser = field_path)]
    pub(super) field: Option<String>,

    /// What stands between the columns, if the first row leaves that in doubt
    #[arg(long, requires = "column")]
    pub(super) separator: Option<Separator>,

    /// How the cells are quoted, if the rows leave that in doubt
    #[arg(long, requires = "column")]
    pub(super) quotes: Option<Quotes>,

    /// How Snowflakes are written: decimal, hex, base32 or base62
    #[arg(long, default_value_t)]
    pub(crate) format: Format,

    /// Pass over the first N lines of each file, for a title that looks like a damaged ID
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) skip: u64,

    #[command(flatten)]
    pub(crate) encoding: Encoding,

    /// Accept these risks of a wrong answer, which are otherwise errors
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    allow: Vec<Risk>,

    /// The most memory to use. What does not fit goes to the temporary directory
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = size)]
    pub(crate) memory: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Risk {
    /// An export has no ID and no header, or a dump's data file is empty or missing
    Empty,
    /// IDs look rounded
    Rounded,
    /// A document lacks the field
    Missing,
    /// A column or a field holds keys that spell no ID, such as names
    Mixed,
    /// A dump's oplog is not empty
    Oplog,
    /// A dump's collection has a collation, and its IDs are strings
    Collation,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Quotes {
    /// A " opens a quoted cell, which may hold separators, line breaks and ""
    Csv,
    /// A backslash escapes a quote, a separator or a line break, as Spark and MySQL write them
    Backslash,
    /// A " is only text, as in the output of COPY, psql -A and sqlite3
    None,
}

impl Options {
    pub(crate) fn allows(&self, risk: Risk) -> bool {
        self.allow.contains(&risk)
    }

    /// The bytes of text that one document may have. MongoDB's largest always fits.
    pub(super) fn largest_document(&self) -> usize {
        MAX_LINE.max(self.memory / 4)
    }

    #[inline]
    pub(super) fn id_in<'a>(&self, cell: &'a str) -> Option<AnyId<'a>> {
        AnyId::recognize(unwrap(cell), self.format)
    }

    pub(super) fn is_long_id(&self, cell: &str) -> bool {
        self.id_in(cell).is_some_and(|id| id.bits.has_full_length())
    }
}

fn size(text: &str) -> Result<usize, &'static str> {
    let size = text.parse().ok().filter(|&ByteSize(bytes)| bytes >= 1000);
    let ByteSize(bytes) = size.ok_or("give a size with its unit, such as 512MiB or 4GB")?;
    Ok(bytes.try_into().unwrap_or(usize::MAX))
}

fn field_path(text: &str) -> Result<String, &'static str> {
    match text.split('.').any(str::is_empty) {
        true => Err("give a field's name, or several with dots between, as in tweet.id_str"),
        false => Ok(text.into()),
    }
}

#[derive(Clone, Debug)]
pub(super) enum Column {
    Number(NonZeroUsize),
    Name(String),
}

impl Column {
    pub(super) fn name(&self) -> Option<&str> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }

    /// Counted from 0.
    pub(super) fn index(&self) -> Option<usize> {
        if let Self::Number(number) = self { Some(number.get() - 1) } else { None }
    }

    /// The indexes of the header cells that have this column's name. Case is ignored only if there
    /// is no exact match.
    pub(super) fn matches<'a, I: Iterator<Item = &'a str>>(
        &self,
        header: impl Fn() -> I,
    ) -> Vec<usize> {
        let Self::Name(name) = self else { return Vec::new() };
        let find = |is_match: &dyn Fn(&str) -> bool| -> Vec<usize> {
            let cells = header().map(|cell| unwrap(cell).text).enumerate();
            cells.filter(|(_, cell)| is_match(cell)).map(|(index, _)| index).collect()
        };
        let exact = find(&|cell| cell == name);
        if exact.is_empty() {
            find(&|cell| cell.to_lowercase() == name.to_lowercase())
        } else {
            exact
        }
    }
}

impl FromStr for Column {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        if text.bytes().all(|byte| byte.is_ascii_digit()) {
            text.parse().map(Self::Number).map_err(|_| "give a name, or a number counted from 1")
        } else {
            Ok(Self::Name(text.into()))
        }
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Name(name) => f.write_str(&excerpt(name)),
        }
    }
}
