//! The notes that go to standard error, such as which lines were skipped.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use crate::echo::excerpt;

/// After this many notes, skipped lines are only counted.
const MAX_QUOTED: usize = 50;
const SKIPPED_LINE: &str = "skipped \"";
const SKIPPED_MORE: &str = "skipped more lines of that sort";

/// Collects notes to print at the end. A failed run then prints only its error, and a note that
/// applies to many places, such as a header that every file has, is printed once.
pub(crate) struct Notes<Place = String>(Vec<Note<Place>>);

struct Note<Place> {
    what: String,
    first: Place,
    count: u64,
}

impl<Place> Default for Notes<Place> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<Place> Notes<Place> {
    pub(crate) fn add(&mut self, what: String, place: impl FnOnce() -> Place) {
        self.count(what, 1, place);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn skipped_line(&mut self, text: &str, place: impl FnOnce() -> Place) {
        self.add(format!("skipped {}", excerpt(text.trim())), place);
    }

    pub(crate) fn append<Other>(&mut self, later: Notes<Other>, place: impl Fn(Other) -> Place) {
        for Note { what, first, count } in later.0 {
            self.count(what, count, || place(first));
        }
    }

    fn count(&mut self, what: String, count: u64, place: impl FnOnce() -> Place) {
        match self.0.iter().position(|note| note.what == what) {
            Some(known) => self.0[known].count += count,
            None if self.0.len() >= MAX_QUOTED && what.starts_with(SKIPPED_LINE) => {
                self.count(SKIPPED_MORE.into(), count, place);
            }
            None => self.0.push(Note { what, first: place(), count }),
        }
    }
}

impl<Place: Display> Notes<Place> {
    /// Prints the notes in the order in which they came.
    pub(crate) fn print(self) {
        let mut out = BufWriter::new(io::stderr().lock());
        for Note { what, first, count } in self.0 {
            let others = match count {
                1 => String::new(),
                _ => format!(" and {}", counted(count - 1, "other place")),
            };
            // Ignore write errors: the exit code gives the answer even if standard error is closed.
            let _ = writeln!(out, "note: {what} at {first}{others}");
        }
    }
}

/// A count with its noun in the right form: `1 file`, `2 files`, `2 copies`, `2 clashes`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{count} {stem}ies"),
        None if noun.ends_with("sh") => format!("{count} {noun}es"),
        None => format!("{count} {noun}s"),
    }
}
