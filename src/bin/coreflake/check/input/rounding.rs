//! Tells whether a file's integers have been through a float. Each of them is still a valid ID, so
//! only several together can show it.
//!
//! Exact IDs can end in zero bits too, because their node and their sequence are there. So the only
//! evidence is what a generator would not produce.

pub(super) const ROUNDED: &str = "the large IDs look rounded through a float, so duplicates may be false or missed: export them again as text, or give --allow rounded";

/// From here on, a float stands for more than one integer.
pub(super) const LEAST_ROUNDED: u64 = 1 << f64::MANTISSA_DIGITS;
/// A spreadsheet keeps this many digits of a float, and no program prints more than the second.
const FEWEST_DIGITS: u32 = 15;
const MOST_DIGITS: u32 = 17;
/// How many bits of coincidence it takes. Zero bits need more, since nodes may have round numbers.
const ENOUGH_IN_DECIMAL: u32 = 16;
const ENOUGH_IN_BINARY: u32 = 24;
/// This many clues are enough in a run of any number of files.
const MAX_CLUES: usize = 64;
/// A generator that makes one ID in a tick leaves at least this many bits of its sequence at zero.
const QUIET_BITS: u32 = 10;

#[derive(Default)]
pub(super) struct Rounding {
    /// That the IDs were printed from floats, and so end in zero digits.
    printed: Evidence,
    /// That they were floats, and were turned back into integers, and so end in zero bits.
    converted: Evidence,
    previous: Option<u64>,
}

#[derive(Default)]
struct Evidence {
    /// What each clue was seen in, since a repeat shows nothing new, and its weight in bits.
    clues: Vec<(u64, u32)>,
    is_refuted: bool,
}

impl Evidence {
    fn add(&mut self, source: u64, bits: u32) {
        if self.clues.len() < MAX_CLUES && self.clues.iter().all(|&(known, _)| known != source) {
            self.clues.push((source, bits));
        }
    }

    fn append(&mut self, next: &Self) {
        self.is_refuted |= next.is_refuted;
        next.clues.iter().for_each(|&(source, bits)| self.add(source, bits));
    }

    fn reaches(&self, enough: u32) -> bool {
        !self.is_refuted && self.clues.iter().map(|(_, bits)| bits).sum::<u32>() >= enough
    }
}

impl Rounding {
    #[inline]
    pub(super) fn see(&mut self, id: u64) {
        if id >= LEAST_ROUNDED && !(self.printed.is_refuted && self.converted.is_refuted) {
            self.see_digits(id);
            self.see_bits(id);
        }
    }

    fn see_digits(&mut self, id: u64) {
        let digits = id.ilog10() + 1;
        let may_be_lost = 1..=digits - FEWEST_DIGITS;
        let zeroes = may_be_lost.filter(|&it| id.is_multiple_of(10_u64.pow(it))).count() as u32;
        self.printed.is_refuted |= zeroes < digits.saturating_sub(MOST_DIGITS).max(1);
        // The ID may be even anyway, so each zero is a chance of one in five, or 7/3 bits.
        self.printed.add(id, zeroes * 7 / 3);
    }

    fn see_bits(&mut self, id: u64) {
        let lost = id.ilog2() + 1 - f64::MANTISSA_DIGITS;
        // Up to 17 digits, JavaScript prints a float exactly unless a last digit of 0 will do.
        let is_shortened = id < 10_u64.pow(MOST_DIGITS) && id.is_multiple_of(10);
        self.converted.is_refuted |= id.trailing_zeros() < lost && !is_shortened;

        // A sequence counts up by one bit, wherever the layout puts it.
        let previous = self.previous.replace(id);
        let is_surprise = previous.is_some_and(|it| !id.abs_diff(it).is_power_of_two());
        if is_surprise && id.trailing_zeros() < QUIET_BITS {
            // A node in the low bits gives all its IDs one ending, which counts once.
            self.converted.add(id % (1 << 16), lost);
        }
    }

    pub(super) fn append(&mut self, next: &Self) {
        self.printed.append(&next.printed);
        self.converted.append(&next.converted);
    }

    /// The more files a run has, the more evidence it takes, so that a false alarm stays rare.
    pub(super) fn is_likely(&self, file_count: usize) -> bool {
        let more = file_count.max(1).ilog2();
        self.printed.reaches(ENOUGH_IN_DECIMAL + more)
            || self.converted.reaches(ENOUGH_IN_BINARY + more)
    }
}
