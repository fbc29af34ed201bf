//! Regular expressions for the digits of IDs, in the syntax that JSON Schema and most languages share.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::snowflake::Snowflake;
use crate::text::Format;

pub(super) const OBJECT_ID: &str = "[0-9a-fA-F]{24}";
#[cfg(any(feature = "public-id", feature = "uuid"))]
pub(super) const LOWER_BASE32: &str = "[0-9a-hjkmnp-tv-z]";

const DECIMAL: &[(char, char)] = &[('0', '9')];
const BASE62: &[(char, char)] = &[('0', '9'), ('A', 'Z'), ('a', 'z')];

pub(super) fn snowflake(format: Format) -> String {
    let max = Snowflake::MAX.encode(format);
    match format {
        Format::Decimal => format!("(?:0|[1-9][0-9]{{0,17}}|{})", up_to(&max, '1', DECIMAL)),
        Format::Hex => "[0-7][0-9a-fA-F]{15}".into(),
        Format::Base32 => "[0-7ILOilo][0-9A-TV-Za-tv-z]{12}".into(),
        Format::Base62 => up_to(&max, '0', BASE62),
    }
}

/// Matches the texts that are as long as `max` and not above it, and whose first digit is at least
/// `first`. `digits` has the ranges of the digits, in ASCII order.
fn up_to(max: &str, first: char, digits: &[(char, char)]) -> String {
    let mut rest = max.chars();
    let Some(top) = rest.next() else { return String::new() };
    let (rest, below_top) = (rest.as_str(), char::from(top as u8 - 1));
    let equal = format!("{top}{}", up_to(rest, '0', digits));
    match class(digits, first, below_top) {
        Some(lower) if rest.is_empty() => format!("(?:{lower}|{equal})"),
        Some(lower) => {
            let any = class(digits, '0', 'z').unwrap_or_default();
            format!("(?:{lower}{any}{{{}}}|{equal})", rest.len())
        }
        None => equal,
    }
}

/// The class of the digits from `low` to `high`, or `None` if there is none.
fn class(digits: &[(char, char)], low: char, high: char) -> Option<String> {
    let ranges = digits.iter().map(|&(start, end)| (start.max(low), end.min(high)));
    let ranges =
        ranges.filter(|(start, end)| start <= end).map(|(start, end)| format!("{start}-{end}"));
    Some(Vec::from_iter(ranges).concat()).filter(|it| !it.is_empty()).map(|it| format!("[{it}]"))
}
