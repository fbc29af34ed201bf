//! Tells whether a file's integers have been through a float. Each of them is still a valid ID, so
//! only many together can show it.

pub(super) const ROUNDED: &str = "the large IDs look rounded through a float, so duplicates may be false or missed: export them again as text, or give --allow rounded";

/// From here on, an ID has more than the 17 digits that a float is printed with.
const EIGHTEEN_DIGITS: u64 = 10u64.pow(17);
/// How many coincidences, in bits, it takes. Exact IDs show this many once in 8,000 files.
const ENOUGH_BITS: u64 = 13;
/// A quiet generator leaves at least this many bits of the sequence at zero, with no rounding.
const QUIET_BITS: u32 = 10;

#[derive(Default)]
pub(super) struct Rounding {
    /// That the IDs were printed from floats.
    printed: Evidence,
    /// That they were floats, and were turned back into integers.
    converted: Evidence,
    is_busy: bool,
}

#[derive(Default)]
struct Evidence {
    bits: u64,
    is_refuted: bool,
}

impl Evidence {
    fn add(&mut self, agrees: bool, bits: u64) {
        self.bits += bits;
        self.is_refuted |= !agrees;
    }
}

impl Rounding {
    #[inline]
    pub(super) fn see(&mut self, id: u64) {
        if id < EIGHTEEN_DIGITS {
            return;
        }
        let is_busy = id.trailing_zeros() < QUIET_BITS;
        // A quiet generator's ID is even anyway, so its last digit is 0 twice as often.
        match (id < 10 * EIGHTEEN_DIGITS, is_busy) {
            (true, true) => self.printed.add(id.is_multiple_of(10), 3),
            (true, false) => self.printed.add(id.is_multiple_of(10), 2),
            (false, true) => self.printed.add(id.is_multiple_of(100), 7),
            (false, false) => self.printed.add(id.is_multiple_of(100), 4),
        }
        let lost = id.ilog2() + 1 - f64::MANTISSA_DIGITS;
        self.converted.add(id.trailing_zeros() >= lost, lost.into());
        self.is_busy |= is_busy;
    }

    pub(super) fn append(&mut self, next: &Self) {
        self.printed.add(!next.printed.is_refuted, next.printed.bits);
        self.converted.add(!next.converted.is_refuted, next.converted.bits);
        self.is_busy |= next.is_busy;
    }

    /// The more files a run has, the more evidence it takes, so that a false alarm stays rare.
    pub(super) fn is_likely(&self, file_count: usize) -> bool {
        let enough = ENOUGH_BITS + u64::from(file_count.max(1).ilog2());
        let is_enough = |evidence: &Evidence| !evidence.is_refuted && evidence.bits >= enough;
        is_enough(&self.printed) || (is_enough(&self.converted) && self.is_busy)
    }
}
