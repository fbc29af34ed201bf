//! A point in time, to the millisecond.

mod input;

use core::fmt;
use core::time::Duration;

const DAYS_IN_400_YEARS: u64 = 146_097;

/// Milliseconds since 1970-01-01T00:00:00Z. It prints and parses in RFC 3339 form, and also
/// parses the text of PostgreSQL's `timestamptz`.
///
/// ```
/// let time = coreflake::Timestamp::from_unix_ms(1_704_067_200_000);
/// assert_eq!(time.to_string(), "2024-01-01T00:00:00.000Z");
/// assert_eq!("2024-01-01T01:00:00+01:00".parse(), Ok(time));
/// ```
///
/// # With `chrono`, `time` or `jiff`
///
/// Each of those crates converts to and from the standard library's `SystemTime`, and so does this
/// type. So the way between them needs no Cargo feature:
///
/// ```
/// # #[cfg(feature = "std")] {
/// use std::time::{Duration, SystemTime};
///
/// let made = coreflake::ObjectId::from_hex("56e1fc72e0c917e9c4714161").unwrap().time();
/// let system = SystemTime::from(made);
/// assert_eq!(system, SystemTime::UNIX_EPOCH + Duration::from_secs(1_457_650_802));
/// assert_eq!(coreflake::Timestamp::from(system), made);
/// # }
/// ```
///
/// | Crate | From that `SystemTime` | Back to a `Timestamp` |
/// |---|---|---|
/// | `chrono` | `DateTime::<Utc>::from(system)` | `Timestamp::from(SystemTime::from(value))` |
/// | `time` | `OffsetDateTime::from(system)` | The same |
/// | `jiff` | `jiff::Timestamp::try_from(system)?` | `Timestamp::from(SystemTime::try_from(value)?)` |
///
/// An ID from a client can carry any time. `time` and `jiff` end in the year 9999, and `chrono` with
/// 262142. Past that, `jiff` returns an error but the other two panic, so check such a time first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(u64);

impl Timestamp {
    /// 1970-01-01T00:00:00Z.
    pub const UNIX_EPOCH: Self = Self(0);

    /// The time on the system's clock.
    #[cfg(feature = "std")]
    pub fn now() -> Self {
        Self::from_wall(crate::os::wall())
    }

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

/// A time too late for the platform becomes an earlier one that it can hold. Only Windows has such a
/// limit, about 29,000 years from now.
#[cfg(feature = "std")]
impl From<Timestamp> for std::time::SystemTime {
    fn from(time: Timestamp) -> Self {
        let mut spans = core::iter::successors(Some(time.to_wall()), |span| Some(*span / 2));
        spans.find_map(|span| Self::UNIX_EPOCH.checked_add(span)).unwrap_or(Self::UNIX_EPOCH)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.0 / 1000;
        let ms = self.0 % 1000;
        let (year, month, day) = civil_date(seconds / 86_400);
        let hour = seconds / 3600 % 24;
        let minute = seconds / 60 % 60;
        let second = seconds % 60;
        if year > 9999 {
            write!(f, "{}", year / 10_000)?;
        }
        // Filling in the digits is several times faster than `write!` with widths.
        let mut text = *b"0000-00-00T00:00:00.000Z";
        let pairs = [
            (0, year / 100 % 100),
            (2, year % 100),
            (5, month),
            (8, day),
            (11, hour),
            (14, minute),
            (17, second),
            (20, ms / 10),
        ];
        for (at, pair) in pairs {
            text[at] += (pair / 10) as u8;
            text[at + 1] += (pair % 10) as u8;
        }
        text[22] += (ms % 10) as u8;
        f.write_str(str::from_utf8(&text).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The Gregorian year, month and day of a count of days since 1970-01-01.
fn civil_date(days: u64) -> (u64, u64, u64) {
    let leap_days_before = |year: u64| (year - 1) / 4 - (year - 1) / 100 + (year - 1) / 400;
    let start_of = |year| (year - 1970) * 365 + leap_days_before(year) - leap_days_before(1970);
    // Going by the mean length of a year is off by less than one, so this is never too early.
    let mut year = 1971 + days * 400 / DAYS_IN_400_YEARS;
    while start_of(year) > days {
        year -= 1;
    }
    let mut days = days - start_of(year);
    let mut month = 1;
    for length in month_lengths(year) {
        if days < length {
            break;
        }
        month += 1;
        days -= length;
    }
    (year, month, days + 1)
}

fn month_lengths(year: u64) -> [u64; 12] {
    [31, 28 + u64::from(is_leap(year)), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
}

fn is_leap(year: u64) -> bool {
    year.is_multiple_of(4) && !year.is_multiple_of(100) || year.is_multiple_of(400)
}
