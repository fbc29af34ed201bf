//! Times as RFC 3339 text.

use core::fmt;
use core::str::FromStr;

use super::Timestamp;
use crate::error::Error;

const DAYS_IN_400_YEARS: u64 = 146_097;

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (seconds, ms) = (self.0 / 1000, self.0 % 1000);
        let (year, month, day) = civil_date(seconds / 86_400);
        let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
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
        (month, days) = (month + 1, days - length);
    }
    (year, month, days + 1)
}

/// Reads a date, a time and an offset. Digits beyond the millisecond are dropped.
impl FromStr for Timestamp {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let unix_ms = parse(text).ok_or_else(|| {
            Error::setting("the time is not valid: write it as 2024-01-31T12:00:00Z, or with an offset such as +01:00")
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
        ("+", offset) => minutes(offset)?,
        ("-", offset) => -minutes(offset)?,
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
    let minute = days(date)? * 1440 + minutes(hour_and_minute)? - offset;
    Some((minute * 60 + second) * 1000 + ms)
}

/// The days from 1970-01-01 to a date. A year after 9999 has more digits, as `Display` writes it.
fn days(date: &str) -> Option<i128> {
    let (year, month_and_day) = date.split_once('-')?;
    let (month, day) = month_and_day.split_once('-')?;
    let is_year = (4..=9).contains(&year.len()) && !year.starts_with('+');
    let year: u64 = year.parse().ok().filter(|year| is_year && *year > 0)?;
    let (lengths, month) = (month_lengths(year), two_digits(month, 12)?.checked_sub(1)? as usize);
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

fn month_lengths(year: u64) -> [u64; 12] {
    [31, 28 + u64::from(is_leap(year)), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
}

fn is_leap(year: u64) -> bool {
    year.is_multiple_of(4) && !year.is_multiple_of(100) || year.is_multiple_of(400)
}
