//! New keys for a table whose keys are serial numbers: they go on from the greatest.

use std::ops::RangeInclusive;

use crate::any_id::{AnyId, Bits};

/// The greatest value of SQL's `integer`, which is the usual type of a serial key.
const GREATEST: i128 = i32::MAX as i128;

/// The integers that the files of one table use.
#[derive(Clone, Default)]
pub(super) struct Serials {
    greatest: i128,
    /// The span of the numbers in names such as `user_7`. They are no serial keys, but `check` would
    /// take a new key with the same number for a duplicate.
    in_names: Option<RangeInclusive<i128>>,
}

impl Serials {
    #[inline]
    pub(super) fn see(&mut self, id: AnyId<'_>) {
        match (id.bits, id.prefix) {
            (Bits::Integer(key), None) => self.greatest = self.greatest.max(key),
            (Bits::Integer(number @ ..=GREATEST), Some(_)) => self.see_in_name(number),
            _ => {}
        }
    }

    fn see_in_name(&mut self, number: i128) {
        let span = self.in_names.get_or_insert(number..=number);
        *span = number.min(*span.start())..=number.max(*span.end());
    }

    pub(super) fn append(&mut self, other: &Self) {
        self.greatest = self.greatest.max(other.greatest);
        for span in other.in_names.iter() {
            self.see_in_name(*span.start());
            self.see_in_name(*span.end());
        }
    }

    /// Whether the table's keys are serial numbers, and not longer integers.
    pub(super) fn are_short(&self) -> bool {
        self.greatest <= GREATEST
    }

    /// A key above all the others, if one fits.
    pub(super) fn take_next(&mut self) -> Option<Bits> {
        let next = match &self.in_names {
            Some(span) if span.contains(&(self.greatest + 1)) => span.end() + 1,
            _ => self.greatest + 1,
        };
        self.greatest = Some(next).filter(|&next| next <= GREATEST)?;
        Some(Bits::Integer(next))
    }
}
