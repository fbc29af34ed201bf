//! A point in time, to the millisecond.

use core::fmt;
use core::ops::RangeInclusive;
use core::time::Duration;

use crate::error::Error;

/// Milliseconds since 1970-01-01T00:00:00Z. It prints in RFC 3339 form.
///
/// ```
/// let time = coreflake::Timestamp::from_unix_ms(1_704_067_200_000);
/// assert_eq!(time.to_string(), "2024-01-01T00:00:00.000Z");
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(u64);

impl Timestamp {
    /// 1970-01-01T00:00:00Z.
    pub const UNIX_EPOCH: Self = Self(0);

    /// The time this many milliseconds after the Unix epoch.
    #[inline]
    pub const fn from_unix_ms(unix_ms: u64) -> Self {
        Self(unix_ms)
    }

    /// Milliseconds since the Unix epoch.
    #[inline]
    pub const fn unix_ms(self) -> u64 {
        self.0
    }

    /// This time plus the whole milliseconds of `span`.
    #[must_use]
    pub const fn saturating_add(self, span: Duration) -> Self {
        Self(self.0.saturating_add(whole_ms(span)))
    }

    /// The time from `earlier` to this one, or zero if `earlier` is later.
    pub const fn saturating_duration_since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }

    /// The ends of a range of times, which must not run backwards.
    pub(crate) fn ends_of(times: RangeInclusive<Self>) -> Result<(Self, Self), Error> {
        match times.into_inner() {
            (from, to) if from <= to => Ok((from, to)),
            (from, to) => Err(Error::setting(format_args!(
                "the time range runs backwards, from {from} to {to}"
            ))),
        }
    }

    /// The millisecond that a reading of the wall clock lies in.
    #[inline]
    pub(crate) const fn from_wall(since_unix_epoch: Duration) -> Self {
        Self(whole_ms(since_unix_epoch))
    }

    /// The Unix second in 32 bits, which wrap round in 2106.
    #[inline]
    pub(crate) const fn wrapping_second(self) -> u32 {
        (self.0 / 1000) as u32
    }

    /// The reading of the wall clock at the start of this millisecond.
    pub(crate) const fn to_wall(self) -> Duration {
        Duration::from_millis(self.0)
    }
}

#[inline]
pub(crate) const fn whole_ms(span: Duration) -> u64 {
    span.as_secs().saturating_mul(1000).saturating_add(span.subsec_millis() as u64)
}

/// A time before 1970 becomes [`Timestamp::UNIX_EPOCH`].
#[cfg(feature = "std")]
impl From<std::time::SystemTime> for Timestamp {
    fn from(time: std::time::SystemTime) -> Self {
        Self::from_wall(time.duration_since(std::time::UNIX_EPOCH).unwrap_or_default())
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (seconds, ms) = (self.0 / 1000, self.0 % 1000);
        let (year, month, day) = civil_date(seconds / 86_400);
        let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
        write!(f, "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{ms:03}Z")
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The Gregorian year, month and day of a count of days since 1970-01-01.
fn civil_date(days: u64) -> (u64, u64, u64) {
    const DAYS_IN_400_YEARS: u64 = 146_097;
    let is_leap =
        |year: u64| year.is_multiple_of(4) && !year.is_multiple_of(100) || year.is_multiple_of(400);

    // The calendar repeats every 400 years, which bounds the walk below.
    let mut year = 1970 + days / DAYS_IN_400_YEARS * 400;
    let mut days = days % DAYS_IN_400_YEARS;
    while let Some(rest) = days.checked_sub(365 + u64::from(is_leap(year))) {
        (year, days) = (year + 1, rest);
    }
    let mut month = 1;
    for length in [31, 28 + u64::from(is_leap(year)), 31, 30, 31, 30, 31, 31, 30, 31, 30] {
        if days < length {
            break;
        }
        (month, days) = (month + 1, days - length);
    }
    (year, month, days + 1)
}
