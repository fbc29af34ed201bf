//! Checks the times that callers give us, as text or as a range.
//!
//! An [`Error`] can hold a [`Timestamp`], so the calls that fail stand apart from the type.

use core::ops::RangeInclusive;
use core::str::FromStr;

use super::{Timestamp, month_lengths};
use crate::error::Error;

impl Timestamp {
    /// The ends of a range of times, which must not run backwards.
    pub(crate) fn ends_of(times: RangeInclusive<Self>) -> Result<(Self, Self), Error> {
        match times.into_inner() {
            (from, to) if from <= to => Ok((from, to)),
            (from, to) => Err(Error::setting(format_args!(
                "the time range runs backwards, from {from} to {to}"
            ))),
        }
    }
}

/// Reads a date, a time and an offset, in RFC 3339 form or as PostgreSQL prints a `timestamptz`:
/// `2024-01-31 12:00:00.123456+00`. Digits beyond the millisecond are dropped.
impl FromStr for Timestamp {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let unix_ms = parse(text).ok_or_else(|| {
            Error::setting("the time is not valid: write it as 2024-01-31T12:00:00Z, or with an offset such as +01:00 in place of the Z")
        })?;
        let out_of_range =
            |_| Error::setting("the time is out of range: the earliest is 1970-01-01T00:00:00Z");
        unix_ms.try_into().map(Self).map_err(out_of_range)
    }
}

fn parse(text: &str) -> Option<i128> {
    let (date, rest) = text.split_once(['T', 't', ' '])?;
    let (clock, zone) = rest.split_at(rest.find(['Z', 'z', '+', '-'])?);
    let (clock, fraction) = clock.split_once('.').unwrap_or((clock, "0"));
    let offset = match zone.split_at(1) {
        ("Z" | "z", "") => 0,
        ("+", offset) => offset_seconds(offset)?,
        ("-", offset) => -offset_seconds(offset)?,
        _ => return None,
    };
    let (hour_and_minute, second) = clock.rsplit_once(':')?;
    // Unix time has no leap second, so the 60th is taken for the one before it.
    let second = i128::from(two_digits(second, 60)?.min(59));
    if fraction.is_empty() || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let ms = fraction
        .bytes()
        .chain(*b"00")
        .take(3)
        .fold(0, |ms, digit| ms * 10 + i128::from(digit - b'0'));
    let minute = days(date)? * 1440 + minutes(hour_and_minute)?;
    Some((minute * 60 + second - offset) * 1000 + ms)
}

/// Reads `05:30`, or `0530` as `%z` writes it. PostgreSQL writes a whole hour as `05`, and adds the
/// seconds for a zone that had them, as Liberia's did until 1972.
fn offset_seconds(offset: &str) -> Option<i128> {
    let (hour, rest) = offset.split_at_checked(2)?;
    let (minute, second) = match rest.strip_prefix(':') {
        Some(rest) => rest.split_once(':').unwrap_or((rest, "00")),
        None if rest.is_empty() => ("00", "00"),
        None => (rest, "00"),
    };
    let minutes = two_digits(hour, 23)? * 60 + two_digits(minute, 59)?;
    Some((minutes * 60 + two_digits(second, 59)?).into())
}

/// The days from 1970-01-01 to a date. A year after 9999 has more digits, as `Display` writes it.
fn days(date: &str) -> Option<i128> {
    let (year, month_and_day) = date.split_once('-')?;
    let (month, day) = month_and_day.split_once('-')?;
    let is_year = (4..=9).contains(&year.len()) && !year.starts_with('+');
    let year: u64 = year.parse().ok().filter(|year| is_year && *year > 0)?;
    let lengths = month_lengths(year);
    let month = two_digits(month, 12)?.checked_sub(1)? as usize;
    let day = two_digits(day, lengths[month])?.checked_sub(1)?;
    let days_before = |year: u64| i128::from(year * 365 + year / 4 - year / 100 + year / 400);
    let in_year = lengths[..month].iter().sum::<u64>() + day;
    Some(days_before(year - 1) - days_before(1969) + i128::from(in_year))
}

fn minutes(hour_and_minute: &str) -> Option<i128> {
    let (hour, minute) = hour_and_minute.split_once(':')?;
    Some((two_digits(hour, 23)? * 60 + two_digits(minute, 59)?).into())
}

fn two_digits(text: &str, max: u64) -> Option<u64> {
    text.parse().ok().filter(|value| *value <= max && text.len() == 2 && !text.starts_with('+'))
}
