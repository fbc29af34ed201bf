//! Named fields, printed for a person or as JSON.

use std::fmt::Display;
use std::io::{self, Write};

/// Writes records as blocks with a blank line between them, or as one JSON object a line.
pub(crate) struct Records<W> {
    out: W,
    json: bool,
    /// The fields written so far in this record.
    fields: usize,
    is_first: bool,
}

impl<W: Write> Records<W> {
    pub(crate) fn new(out: W, json: bool) -> Self {
        Self { out, json, fields: 0, is_first: true }
    }

    /// `value` must need no escaping, which holds for IDs, prefixes and times.
    pub(crate) fn text(&mut self, name: &str, value: impl Display) -> io::Result<()> {
        self.field(name, value, "\"")
    }

    pub(crate) fn number(&mut self, name: &str, value: impl Into<u64>) -> io::Result<()> {
        self.field(name, value.into(), "")
    }

    pub(crate) fn end_record(&mut self) -> io::Result<()> {
        (self.fields, self.is_first) = (0, false);
        if self.json { writeln!(self.out, "}}") } else { Ok(()) }
    }

    fn field(&mut self, name: &str, value: impl Display, quote: &str) -> io::Result<()> {
        self.fields += 1;
        if self.json {
            let lead = if self.fields == 1 { '{' } else { ',' };
            write!(self.out, "{lead}\"{name}\":{quote}{value}{quote}")
        } else {
            let gap = if self.fields == 1 && !self.is_first { "\n" } else { "" };
            writeln!(self.out, "{gap}{name:<12}{value}")
        }
    }
}
