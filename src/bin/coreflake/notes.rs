//! The notes and warnings that go to standard error, such as which lines were skipped.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};

use crate::echo::excerpt;

/// After this many notes, skipped lines are only counted.
const MAX_QUOTED: usize = 50;

/// Collects notes to print at the end. A failed run then prints only its error, and a note that
/// applies to many places, such as a header that every file has, is printed once.
#[derive(Default)]
pub(crate) struct Notes(HashMap<Note, Places>);

#[derive(PartialEq, Eq, Hash)]
enum Note {
    Plain(String),
    /// The answer may be wrong.
    Warning(String),
}

struct Places {
    rank: usize,
    first: String,
    count: u64,
}

impl Notes {
    pub(crate) fn add(&mut self, what: String, place: impl FnOnce() -> String) {
        self.count(Note::Plain(what), place);
    }

    pub(crate) fn warn(&mut self, what: String, place: impl FnOnce() -> String) {
        self.count(Note::Warning(what), place);
    }

    pub(crate) fn skipped_line(&mut self, text: &str, place: impl FnOnce() -> String) {
        let quoted = Note::Plain(format!("skipped {}", excerpt(text.trim())));
        match self.0.len() < MAX_QUOTED || self.0.contains_key(&quoted) {
            true => self.count(quoted, place),
            false => self.add("skipped more lines of that sort".into(), place),
        }
    }

    fn count(&mut self, note: Note, place: impl FnOnce() -> String) {
        let rank = self.0.len();
        self.0.entry(note).or_insert_with(|| Places { rank, first: place(), count: 0 }).count += 1;
    }

    /// Prints the notes in the order in which they came.
    pub(crate) fn print(self) {
        let mut notes = Vec::from_iter(self.0);
        notes.sort_unstable_by_key(|(_, places)| places.rank);
        let mut out = BufWriter::new(io::stderr().lock());
        for (note, Places { mut first, count, .. }) in notes {
            if count > 1 {
                first += &format!(" and {}", counted(count - 1, "other place"));
            }
            // Ignore write errors: the exit code gives the answer even if standard error is closed.
            let _ = match note {
                Note::Plain(what) => writeln!(out, "note: {what} at {first}"),
                Note::Warning(what) => writeln!(out, "warning: {first}: {what}"),
            };
        }
    }
}

/// A count with its noun in the right form: `1 file`, `2 files`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
