//! Where the fields of a version 7 UUID stand.
//!
//! From the high bits down, there are 48 bits of Unix milliseconds, a 42-bit counter and 32 random
//! bits. The version and the variant, which RFC 9562 fixes, split the counter into 12 bits and 30.

use core::ops::RangeInclusive;

use uuid::Uuid;

use crate::error::Error;
use crate::timestamp::Timestamp;

pub(super) const COUNTER_BITS: u32 = 42;

const LAST_TIME: Timestamp = Timestamp::from_unix_ms((1 << 48) - 1);
const BELOW_TIME: u32 = 80;
const LOW_COUNTER_BITS: u32 = 30;
const VERSION: u64 = 7 << 12;
const VARIANT: u64 = 0b10 << 62;

/// A UUID as two words, which the compiler keeps in registers. A `Uuid` is an array of bytes, so it
/// gets copied through memory wherever two paths meet, and the CPU stalls on that copy.
#[derive(Clone, Copy)]
pub(super) struct RawUuid {
    high: u64,
    low: u64,
}

impl RawUuid {
    #[inline(always)]
    pub(super) const fn to_uuid(self) -> Uuid {
        Uuid::from_u64_pair(self.high, self.low)
    }

    /// The UUID whose counter is `steps` higher, with `word` mixed into its random bits. The counter
    /// must not reach [`next_carry`].
    #[inline(always)]
    pub(super) const fn advanced(self, steps: u64, word: u32) -> Self {
        Self { high: self.high, low: self.low.wrapping_add(steps << 32) ^ word as u64 }
    }

    /// The value that must be [advanced](Self::advanced) by `steps` to give this one.
    #[inline(always)]
    pub(super) const fn rewound(self, steps: u64) -> Self {
        Self { high: self.high, low: self.low.wrapping_sub(steps << 32) }
    }
}

/// `unix_ms` and `counter` must fit their fields.
#[inline(always)]
pub(super) const fn compose(unix_ms: u64, counter: u64, fresh: u32) -> RawUuid {
    let high = unix_ms << 16 | VERSION | counter >> LOW_COUNTER_BITS;
    let low = VARIANT | (counter & ((1 << LOW_COUNTER_BITS) - 1)) << 32 | fresh as u64;
    RawUuid { high, low }
}

/// The first counter above this one that differs from it in the UUID's high word.
#[inline]
pub(super) const fn next_carry(counter: u64) -> u64 {
    (counter | ((1 << LOW_COUNTER_BITS) - 1)) + 1
}

/// The value of the time field for `time`.
pub(super) fn unix_ms_of(time: Timestamp) -> Result<u64, Error> {
    if time <= LAST_TIME { Ok(time.unix_ms()) } else { Err(Error::after_end(time, LAST_TIME)) }
}

/// The first 48 bits as a time, whatever the version.
pub(super) const fn leading_time(id: Uuid) -> Timestamp {
    Timestamp::from_unix_ms((id.as_u128() >> BELOW_TIME) as u64)
}

/// The millisecond in which a version 7 UUID was made, or `None` for any other kind of UUID.
///
/// ```
/// use coreflake::uuid_v7::{self, Uuid};
///
/// let id: Uuid = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f".parse().unwrap();
/// assert_eq!(uuid_v7::time_of(id).unwrap().to_string(), "2022-02-22T19:22:22.000Z");
/// assert_eq!(uuid_v7::time_of(Uuid::nil()), None);
/// ```
pub const fn time_of(id: Uuid) -> Option<Timestamp> {
    let is_v7 = id.get_version_num() == 7 && matches!(id.get_variant(), uuid::Variant::RFC4122);
    if is_v7 { Some(leading_time(id)) } else { None }
}

/// The least and the greatest value that a UUIDv7 or a ULID from this span of time can have, for
/// range queries. Both ends are included.
///
/// After their time, the two bounds are all zeroes and all ones, so they have no version themselves.
///
/// ```
/// use coreflake::{Timestamp, uuid_v7};
///
/// let time = Timestamp::from_unix_ms(1_645_557_742_000);
/// let (least, greatest) = uuid_v7::bounds(time..=time)?.into_inner();
/// assert_eq!(least.to_string(), "017f22e2-79b0-0000-0000-000000000000");
/// assert_eq!(greatest.to_string(), "017f22e2-79b0-ffff-ffff-ffffffffffff");
/// # Ok::<(), coreflake::Error>(())
/// ```
///
/// # Errors
/// If the range runs backwards, or starts after the year 10889, where the time field ends.
pub fn bounds(times: RangeInclusive<Timestamp>) -> Result<RangeInclusive<Uuid>, Error> {
    let (from, to) = Timestamp::ends_of(times)?;
    let place = |time| unix_ms_of(time).map(|unix_ms| u128::from(unix_ms) << BELOW_TIME);
    let (least, greatest) = (place(from)?, place(to.min(LAST_TIME))? | ((1 << BELOW_TIME) - 1));
    Ok(Uuid::from_u128(least)..=Uuid::from_u128(greatest))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Appendix A.6 of RFC 9562, which calls the counter's two parts and the rest `rand_a` and
    /// `rand_b`.
    #[test]
    fn the_example_of_the_rfc() {
        let (rand_a, rand_b) = (0xCC3_u64, 0x18C4_DC0C_0C07_398F_u64);
        let id = compose(1_645_557_742_000, rand_a << 30 | rand_b >> 32, rand_b as u32);
        assert_eq!(id.to_uuid(), uuid::uuid!("017f22e2-79b0-7cc3-98c4-dc0c0c07398f"));
    }
}
