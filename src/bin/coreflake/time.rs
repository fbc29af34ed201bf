//! Parses the times in `--from` and `--to`.

use std::ops::Range;

use coreflake::Timestamp;
use jiff::civil::Time;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

/// The numbers that are accepted as Unix milliseconds, which cover 1973 to 2286. Any other number
/// except 0 is more likely to be seconds, microseconds or a date such as 20240131.
const UNIX_MS: Range<u64> = 100_000_000_000..10_000_000_000_000;
const NOT_UNIX_MS: &str =
    "Unix milliseconds have 12 or 13 digits: add 000 to seconds, and write a date as 2024-01-31";

/// Parses a time. A date without a time means the first millisecond of that day.
pub(crate) fn first_ms(text: &str) -> Result<Timestamp, String> {
    parse(text, Time::MIN)
}

/// Parses a time. A date without a time means the last millisecond of that day.
pub(crate) fn last_ms(text: &str) -> Result<Timestamp, String> {
    parse(text, Time::MAX)
}

fn parse(text: &str, time_of_bare_date: Time) -> Result<Timestamp, String> {
    match text.parse() {
        Ok(unix_ms) if unix_ms == 0 || UNIX_MS.contains(&unix_ms) => {
            Ok(Timestamp::from_unix_ms(unix_ms))
        }
        Ok(_) => Err(NOT_UNIX_MS.into()),
        Err(_) => parse_civil(text, time_of_bare_date),
    }
}

fn parse_civil(text: &str, time_of_bare_date: Time) -> Result<Timestamp, String> {
    let pieces = Pieces::parse(text).map_err(|error| {
        format!("write 2024-01-31, 2024-01-31T12:00:00Z or Unix milliseconds ({error})")
    })?;
    let offset = match pieces.to_numeric_offset() {
        Some(offset) => offset,
        None if pieces.time_zone_annotation().is_none() => Offset::UTC,
        None => {
            return Err("a time zone's name is not enough: give its offset, such as +01:00".into());
        }
    };
    let civil = pieces.date().to_datetime(pieces.time().unwrap_or(time_of_bare_date));
    // Subtract civil times, because `jiff::Timestamp` cannot represent the end of 9999-12-31.
    let since_epoch = civil.duration_since(jiff::civil::date(1970, 1, 1).into())
        - offset.duration_since(Offset::UTC);
    let unix_ms = u64::try_from(since_epoch.as_nanos().div_euclid(1_000_000));
    unix_ms.map(Timestamp::from_unix_ms).map_err(|_| "no ID is older than 1970-01-01".into())
}
