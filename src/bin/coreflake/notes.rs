//! The notes that `check` prints on standard error, such as which lines it skipped.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};

use crate::lines::excerpt;

/// Collects notes to print at the end. A failed run then prints only its error, and a note that
/// applies to many places, such as a header that every file has, is printed once.
#[derive(Default)]
pub(super) struct Notes(HashMap<String, Places>);

struct Places {
    rank: usize,
    first: String,
    count: u64,
}

impl Notes {
    pub(super) fn add(&mut self, what: String, place: impl FnOnce() -> String) {
        let rank = self.0.len();
        self.0.entry(what).or_insert_with(|| Places { rank, first: place(), count: 0 }).count += 1;
    }

    pub(super) fn skipped_line(&mut self, text: &str, file: &str, line: u32) {
        self.add(format!("skipped {}", excerpt(text.trim())), || format!("{file}:{line}"));
    }

    /// Prints the notes in the order in which they came, and then `summary`.
    pub(super) fn print(self, summary: &str) {
        let mut notes = Vec::from_iter(self.0);
        notes.sort_unstable_by_key(|(_, places)| places.rank);
        let mut out = BufWriter::new(io::stderr().lock());
        // Ignore write errors: the exit code gives the answer even if standard error is closed.
        for (what, Places { first, count, .. }) in notes {
            let _ = match count - 1 {
                0 => writeln!(out, "note: {what} at {first}"),
                more => {
                    writeln!(out, "note: {what} at {first} and {}", counted(more, "other place"))
                }
            };
        }
        let _ = writeln!(out, "{summary}");
    }
}

/// A count with its noun in the right form: `1 file`, `2 files`.
pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
