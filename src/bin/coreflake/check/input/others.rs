//! Values that spell no ID, in a column or in a field other than `_id`.
//!
//! They may be keys of another kind, such as names, which can be compared as text. But they may also
//! be damaged IDs, or IDs in a spelling that is not known, and as text those would hide a duplicate.

use super::options::{Options, Risk};
use super::titles::is_missing_value;
use crate::any_id::is_damaged_number;
use crate::lines::{BadLine, is_garbled};

pub(super) const AS_TEXT: &str =
    " (to compare a column of other values as text, give --allow mixed)";
pub(super) const LIST_AS_TEXT: &str =
    " (to compare a list of other values as text, give --column 1 --allow mixed)";
/// The last words of the usual names of a key's column.
const KEY_WORDS: [&str; 8] = ["id", "uuid", "key", "code", "name", "sku", "slug", "email"];

/// What a file's first such value shows, and how many there are.
#[derive(Default)]
pub(crate) struct Others {
    pub(crate) first: Option<FirstOther>,
    count: u64,
}

pub(crate) struct FirstOther {
    pub(crate) fault: BadLine,
    pub(crate) is_in_column: bool,
    /// It is an ID of full length with other text around it, such as a link.
    pub(crate) holds_id: bool,
}

impl Others {
    pub(super) fn see_in_field(
        &mut self,
        text: &str,
        options: &Options,
        fault: impl FnOnce() -> BadLine,
    ) {
        self.count += 1;
        self.first.get_or_insert_with(|| FirstOther {
            fault: fault(),
            is_in_column: false,
            holds_id: holds_id(text, options),
        });
    }

    pub(super) fn see_in_column(
        &mut self,
        text: &str,
        options: &Options,
        fault: impl FnOnce() -> BadLine,
    ) {
        self.see_in_field(text, options, fault);
        self.first.iter_mut().for_each(|first| first.is_in_column = true);
    }

    /// Adds those of the piece that follows the file's first `lines` lines.
    pub(super) fn append(&mut self, mut next: Self, lines: u64) {
        next.first.iter_mut().for_each(|first| first.fault.number += lines);
        self.first = self.first.take().or(next.first);
        self.count += next.count;
    }

    /// Why a column with these values and `long_ids` IDs of full length cannot be trusted.
    ///
    /// Keys of another kind spell an ID now and then, such as one of hex digits that has no letter.
    /// So they count as damaged IDs only where they are outnumbered.
    pub(super) fn column_fault(&self, long_ids: u64, options: &Options) -> Option<BadLine> {
        let FirstOther { fault, holds_id, .. } =
            self.first.as_ref().filter(|it| it.is_in_column)?;
        let advice = if long_ids >= self.count || (*holds_id && long_ids > 0) {
            ""
        } else if options.allows(Risk::Mixed) {
            return None;
        } else if *holds_id {
            " (export the IDs alone, or, if every file has this text around them, give --allow mixed)"
        } else {
            AS_TEXT
        };
        Some(BadLine::new(fault.number, format!("{fault}{advice}")))
    }
}

/// Whether `cell` could be a key of another kind, and is not plainly a damaged ID or a missing one.
pub(super) fn may_be_key(cell: &str) -> bool {
    !(cell.is_empty()
        || cell.contains(['\0', char::REPLACEMENT_CHARACTER])
        || is_garbled(cell)
        || is_damaged_number(cell)
        || is_missing_value(&cell.to_lowercase()))
}

/// Whether `cell` is like `id`, `user_id` or `orderKey`.
pub(super) fn is_name_of_key_column(cell: &str) -> bool {
    let word = cell.rsplit(|found: char| !found.is_alphanumeric()).next().unwrap_or(cell);
    let last_hump = word.rfind(char::is_uppercase).map_or(word, |start| &word[start..]);
    let is_key_word = |word: &str| KEY_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word));
    is_key_word(word) || is_key_word(last_hump) || word.ends_with("ID")
}

fn holds_id(text: &str, options: &Options) -> bool {
    let mut numbers = text.split(|found: char| !found.is_ascii_digit());
    let mut words = text.split(|found: char| !found.is_ascii_alphanumeric() && found != '-');
    numbers.any(|number| number.len() >= 17 && options.is_long_id(number.trim_start_matches('0')))
        || words.any(|word| options.is_long_id(word))
}
