//! Faults that leave every ID valid, and that only a file as a whole can show.

use super::input::{Id, ROUNDED};

/// From here on, an ID has more than the 17 digits that a float is printed with.
const EIGHTEEN_DIGITS: u64 = 10u64.pow(17);
/// How many coincidences, in bits, it takes to warn. Exact IDs show this many once in 8,000 files.
const ENOUGH_BITS: u64 = 13;
/// A quiet generator leaves at least this many bits of the sequence at zero, with no rounding.
const QUIET_BITS: u32 = 10;

pub(super) struct Suspicions {
    /// The ID that the column's header would be, if pandas had numbered the columns.
    header_as_id: u64,
    starts_as_header: bool,
    small_ids: u64,
    other_ids: u64,
    /// The evidence that large IDs were printed from floats, or `None` once one cannot have been.
    printed_bits: Option<u64>,
    /// The same for floats that were turned back into integers.
    converted_bits: Option<u64>,
    is_quiet: bool,
}

impl Suspicions {
    pub(super) fn new(column_index: usize) -> Self {
        Self {
            header_as_id: column_index as u64,
            starts_as_header: false,
            small_ids: 0,
            other_ids: 0,
            printed_bits: Some(0),
            converted_bits: Some(0),
            is_quiet: true,
        }
    }

    #[inline]
    pub(super) fn see(&mut self, id: &Id, line: u32) {
        let Id::Snowflake(id) = id else { return self.other_ids += 1 };
        let id = id.to_u64();
        if id <= u32::MAX.into() {
            self.starts_as_header |= line == 1 && id == self.header_as_id;
            return self.small_ids += 1;
        }
        self.other_ids += 1;
        if id < EIGHTEEN_DIGITS {
            return;
        }
        if let Some(bits) = self.printed_bits {
            let (unit, evidence) = if id < 10 * EIGHTEEN_DIGITS { (10, 3) } else { (100, 7) };
            self.printed_bits = id.is_multiple_of(unit).then_some(bits + evidence);
        }
        if let Some(bits) = self.converted_bits {
            let lost = id.ilog2() + 1 - f64::MANTISSA_DIGITS;
            self.converted_bits = (id.trailing_zeros() >= lost).then_some(bits + u64::from(lost));
            self.is_quiet &= id.trailing_zeros() >= QUIET_BITS;
        }
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = &'static str> {
        let is_rounded = self.printed_bits >= Some(ENOUGH_BITS)
            || (self.converted_bits >= Some(ENOUGH_BITS) && !self.is_quiet);
        let has_header = self.starts_as_header && self.small_ids == 1 && self.other_ids > 0;
        let header = "line 1 was read as an ID, but it may be a column's number, as pandas writes: if so, give --skip 1";
        is_rounded.then_some(ROUNDED).into_iter().chain(has_header.then_some(header))
    }
}
