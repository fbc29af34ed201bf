//! Parses the values of the flags that set up a lease.

use std::ops::RangeInclusive;
use std::time::Duration;

const LONGEST_SPAN: Duration = Duration::from_secs(86_400);

pub(super) fn node_range(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    let ends = text.split_once('-');
    let range = ends.and_then(|(first, last)| Some(first.parse().ok()?..=last.parse().ok()?));
    range
        .filter(|range| !range.is_empty())
        .ok_or("give the first node and the last, as in 512-1023")
}

pub(super) fn seconds(text: &str) -> Result<Duration, String> {
    let span = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    span.filter(|span| *span <= LONGEST_SPAN)
        .ok_or_else(|| format!("give 0 to {} seconds", LONGEST_SPAN.as_secs()))
}
