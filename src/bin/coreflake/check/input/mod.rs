//! Finding the IDs in one file.
//!
//! No line is ignored silently: each one that is not blank gives an ID, is reported as skipped, or
//! is an error. The fuzz targets compile this module too, so it must use no other module of the
//! command except `any_uuid`, `lines` and `wrapping`.

mod documents;
mod extended_json;
mod id;
mod number;
mod record;
mod table;
mod titles;

use std::io::Read;

use coreflake::Format;

use self::documents::{Documents, is_json};
pub(crate) use self::extended_json::binary_uuid_text;
pub(crate) use self::id::Id;
use self::record::Record;
pub(crate) use self::record::Separator;
pub(crate) use self::table::Column;
use self::table::Table;
pub(crate) use self::titles::{Titles, is_decoration};
use crate::lines::{BadLine, Line, Lines, excerpt};
use crate::wrapping::unwrap;

/// How to read every file of a run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub(crate) format: Format,
    pub(crate) column: Option<Column>,
    pub(crate) separator: Option<Separator>,
    /// How many lines to skip at the top of each file, whatever they contain.
    pub(crate) skip: u32,
}

/// What a line turned out to be.
pub(crate) enum Found<'a> {
    Id(Id),
    /// A title, a header or the like.
    Skipped(&'a str),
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

    /// Calls `report` for each ID and each skipped line, in order, with its line number.
    pub(crate) fn read(
        &mut self,
        input: impl Read,
        mut report: impl FnMut(u32, Found<'_>),
    ) -> Result<(), BadLine> {
        let options = &self.options;
        let mut lines = Lines::new(input).map_err(|error| BadLine::new(1, error))?;
        let mut titles = Titles::new(options.format);
        let mut documents = Documents::default();
        let mut table = options.column.as_ref().map(|column| Table::new(column, options));

        while let Some(line @ Line { number, text }) = lines.next_line()? {
            if documents.is_open() {
                documents.read(line, |number, id| report(number, Found::Id(id)))?;
                continue;
            }
            let bad = |cause: String| BadLine::new(number, cause);
            let bare = unwrap(text);
            if bare.text.is_empty() && !text.contains('(') {
                continue;
            }
            if number <= options.skip || is_decoration(text) {
                report(number, Found::Skipped(text));
            } else if is_json(text) && table.as_ref().is_none_or(Table::is_unknown) {
                if let Some(column) = options.column.as_ref().filter(|column| !column.may_be_id()) {
                    return Err(bad(format!(
                        "JSON is read by its _id, never by --column {column}"
                    )));
                }
                titles.end();
                documents.read(line, |number, id| report(number, Found::Id(id)))?;
            } else if let Some(table) = &mut table {
                if table.start(line, &mut self.record)? {
                    self.record.finish(&mut lines)?;
                    table.read(&self.record, &mut titles, |found| report(number, found))?;
                } else {
                    report(number, Found::Skipped(text));
                }
            } else {
                match Id::parse(bare, options.format) {
                    Ok(id) => {
                        titles.end();
                        report(number, Found::Id(id));
                    }
                    Err(_) if titles.may_skip(line, bare.text) => {
                        report(number, Found::Skipped(text));
                    }
                    Err(cause) => return Err(bad(explain(text, &cause, &titles))),
                }
            }
        }
        documents.finish()?;
        titles.finish()?;
        table.map_or(Ok(()), |table| table.finish(&titles))
    }
}

fn explain(text: &str, cause: &str, titles: &Titles) -> String {
    let advice = match Separator::all_in(text).next() {
        _ if text.contains('\0') => " (is this a text file?)",
        Some(_) => " (for a table, give --column)",
        None => titles.advice(),
    };
    format!("{} is not an ID: {cause}{advice}", excerpt(text.trim()))
}
