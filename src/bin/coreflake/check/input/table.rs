//! One column of a table. It works out whether separators, the lines of a box or spaces set the
//! columns apart, and hands each row to the reader for that.

use super::record::Record;
use super::separated::Separated;
use super::spaced::Spaced;
use super::{Column, Found, Options, Separator, Titles};
use crate::lines::{BadLine, Line};
use crate::wrapping::BOX_BORDERS;

pub(super) struct Table<'a> {
    column: &'a Column,
    options: &'a Options,
    separated: Separated<'a>,
    /// Once this is set, it reads every row.
    spaced: Option<Spaced>,
    /// The last title, with its indentation. It may be the header of a table set apart by spaces.
    last_title: Option<String>,
    is_boxed: bool,
}

impl<'a> Table<'a> {
    pub(super) fn new(column: &'a Column, options: &'a Options) -> Self {
        let separated = Separated::new(column, options);
        Self { column, options, separated, spaced: None, last_title: None, is_boxed: false }
    }

    /// Whether neither a header nor a data row has been seen yet.
    pub(super) fn is_unknown(&self) -> bool {
        self.separated.is_unknown() && self.spaced.is_none()
    }

    /// Returns `true` if `line` has begun a row in `record`, which must be finished and given to
    /// `read_row`. Otherwise the line has been dealt with.
    pub(super) fn start_row(
        &mut self,
        line: Line<'_>,
        record: &mut Record,
        titles: &mut Titles,
        report: &mut impl FnMut(u64, Found<'_>),
    ) -> Result<bool, BadLine> {
        if self.is_unknown() {
            self.is_boxed |= line.text.contains(BOX_BORDERS);
            if self.last_title.as_deref().is_some_and(Spaced::is_aligned) {
                self.spaced = self.spaced_with_id_in(line.text, titles).or_else(|| {
                    self.spaced_by_header().filter(|_| !Separator::is_any_in(line.text))
                });
            }
        }
        if let Some(spaced) = &self.spaced {
            return spaced.read(line, titles, report).map(|()| false);
        }
        // The CSV parser needs a separator of one byte.
        let unboxed =
            self.is_boxed.then(|| line.text.trim_matches(BOX_BORDERS).replace(BOX_BORDERS, "\t"));
        let text = unboxed.as_deref().unwrap_or(line.text);
        let has_started = self.separated.start(Line { text, ..line }, record)?;
        if !has_started {
            report(line.number, Found::Skipped(line.text));
        }
        Ok(has_started)
    }

    pub(super) fn read_row(
        &mut self,
        record: &Record,
        titles: &mut Titles,
        report: &mut impl FnMut(u64, Found<'_>),
    ) -> Result<(), BadLine> {
        let (line, is_unknown) = (record.line(), self.is_unknown());
        let outcome = self.separated.read(record, titles, |found| {
            if is_unknown && let Found::Skipped(text) = found {
                self.last_title = Some(text.into());
            }
            report(line.number, found);
        });
        // Single spaces are tried last, because any title has them too.
        if outcome.is_err() && is_unknown {
            self.spaced =
                self.spaced_with_id_in(line.text, titles).or_else(|| self.spaced_by_header());
        }
        self.spaced.as_ref().map_or(outcome, |spaced| spaced.read(line, titles, report))
    }

    /// Fails if the file had only titles and none of them names the column. Such a file must not
    /// pass as an empty table.
    pub(super) fn finish(&self, titles: &Titles) -> Result<(), BadLine> {
        if self.spaced_by_header().is_some() { Ok(()) } else { self.separated.finish(titles) }
    }

    fn may_be_spaced(&self) -> bool {
        !self.is_boxed && self.options.separator.is_none()
    }

    /// The way to split at spaces that finds an ID in `row`.
    fn spaced_with_id_in(&self, row: &str, titles: &Titles) -> Option<Spaced> {
        let header = self.last_title.as_deref().or((!Separator::is_any_in(row)).then_some(row));
        let header = header.filter(|_| self.may_be_spaced())?;
        // If a row was skipped as a title, its ID would be missed.
        Spaced::readings(header, self.column, self.options.format)
            .find(|it| it.id_in(row).is_ok() && !titles.all().any(|title| it.id_in(title).is_ok()))
    }

    /// The way to split an aligned header that names the column, whether or not an ID follows.
    fn spaced_by_header(&self) -> Option<Spaced> {
        let is_usable = self.may_be_spaced() && self.column.name().is_some();
        let header = self.last_title.as_deref().filter(|it| is_usable && Spaced::is_aligned(it))?;
        Spaced::readings(header, self.column, self.options.format).next()
    }
}
