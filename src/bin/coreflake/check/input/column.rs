//! The value of `--column`.

use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

use crate::echo::excerpt;
use crate::wrapping::unwrap;

#[derive(Clone, Debug)]
pub(crate) enum Column {
    Number(NonZeroUsize),
    Name(String),
}

impl Column {
    /// Whether this `--column` could refer to `_id`. If so, JSON files can be checked in the same
    /// run as the tables.
    pub(super) fn may_be_id(&self) -> bool {
        match self {
            Self::Number(_) => true,
            Self::Name(name) => name.trim_start_matches('_').eq_ignore_ascii_case("id"),
        }
    }

    pub(super) fn name(&self) -> Option<&str> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }

    /// Counted from 0.
    pub(crate) fn index(&self) -> Option<usize> {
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
