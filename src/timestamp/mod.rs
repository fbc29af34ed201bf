//! A point in time, to the millisecond.

mod text;

use core::ops::RangeInclusive;
use core::time::Duration;

use crate::error::Error;

/// Milliseconds since 1970-01-01T00:00:00Z. It prints and parses in RFC 3339 form.
///
/// ```
/// let time = coreflake::Timestamp::from_unix_ms(1_704_067_200_000);
/// assert_eq!(time.to_string(), "2024-01-01T00:00:00.000Z");
/// assert_eq!("2024-01-01T01:00:00+01:00".parse(), Ok(time));
/// ```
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

/// A time too late for the platform becomes an earlier one that it can hold. Only Windows has such a
/// limit, about 29,000 years from now.
#[cfg(feature = "std")]
impl From<Timestamp> for std::time::SystemTime {
    fn from(time: Timestamp) -> Self {
        let mut spans = core::iter::successors(Some(time.to_wall()), |span| Some(*span / 2));
        spans.find_map(|span| Self::UNIX_EPOCH.checked_add(span)).unwrap_or(Self::UNIX_EPOCH)
    }
}
