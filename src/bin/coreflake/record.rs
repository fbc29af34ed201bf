//! Named fields, printed for a person or as JSON.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

/// The width of the column of names, for a person.
const NAME_WIDTH: usize = 12;

/// Writes records as blocks with a blank line between them, or as one JSON object a line.
pub(crate) struct Records<W> {
    out: W,
    json: bool,
    /// The record so far. One write for all its fields is much faster than one for each piece.
    record: String,
    is_first: bool,
}

impl<W: Write> Records<W> {
    pub(crate) fn new(out: W, json: bool) -> Self {
        Self { out, json, record: String::new(), is_first: true }
    }

    /// `value` must need no escaping, which holds for IDs, prefixes, times and layouts.
    #[inline]
    pub(crate) fn text(&mut self, name: &str, value: impl Display) {
        // Writing to a `String` cannot fail.
        self.field(name, "\"", |record| _ = write!(record, "{value}"));
    }

    /// As `text`, without the cost of formatting.
    #[inline]
    pub(crate) fn word(&mut self, name: &str, value: &str) {
        self.field(name, "\"", |record| record.push_str(value));
    }

    #[inline]
    pub(crate) fn number(&mut self, name: &str, value: impl Into<u64>) {
        self.field(name, "", |record| record.push_str(itoa::Buffer::new().format(value.into())));
    }

    /// A field that is printed only when it is true.
    pub(crate) fn flag(&mut self, name: &str) {
        self.field(name, "", |record| record.push_str("true"));
    }

    pub(crate) fn end_record(&mut self) -> io::Result<()> {
        if self.json {
            self.record.push_str("}\n");
        }
        self.is_first = false;
        let written = self.out.write_all(self.record.as_bytes());
        self.record.clear();
        written
    }

    #[inline(always)]
    fn field(&mut self, name: &str, quote: &str, write_value: impl FnOnce(&mut String)) {
        let record = &mut self.record;
        if self.json {
            record.push(if record.is_empty() { '{' } else { ',' });
            record.push('"');
            record.push_str(name);
            record.push_str("\":");
            record.push_str(quote);
            write_value(record);
            record.push_str(quote);
        } else {
            record.extend((record.is_empty() && !self.is_first).then_some('\n'));
            record.push_str(name);
            record.extend(std::iter::repeat_n(' ', NAME_WIDTH.saturating_sub(name.len()).max(1)));
            write_value(record);
            record.push('\n');
        }
    }
}
