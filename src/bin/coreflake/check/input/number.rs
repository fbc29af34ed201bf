//! Normalizes JSON numbers. MongoDB compares its four numeric types by exact value, so `7`, `7.0`
//! and `0.7e1` must all give the same text.

/// Enough digits after the point to print any `f64` exactly in scientific notation.
const DOUBLE_DIGITS: usize = 767;
/// A number that would need more padding zeroes than this is written with an exponent.
const MAX_ZEROES: i64 = 20;

pub(super) fn double(value: f64) -> Option<String> {
    decimal(&format!("{value:.DOUBLE_DIGITS$e}"))
}

/// The double whose value is exactly that of `normal`, which is a text from [`decimal`].
pub(super) fn exact_double(normal: &str) -> Option<f64> {
    let value: f64 = normal.parse().ok()?;
    let is_exact = match normal.split_once('.').map(|(_, fraction)| fraction.len()) {
        // Each binary place takes one decimal place, which spares most the slow printing in full.
        Some(places @ ..64) => {
            (value * (1_u64 << places) as f64).fract() == 0.0
                && format!("{value:.places$}") == normal
        }
        _ => double(value)? == normal,
    };
    is_exact.then_some(value)
}

/// Reads a text such as `-1.50E+3`, `NaN` or `Infinity`.
pub(super) fn decimal(text: &str) -> Option<String> {
    let text = text.to_ascii_lowercase();
    let (sign, unsigned) = match text.strip_prefix('-') {
        Some(unsigned) => ("-", unsigned),
        None => ("", text.strip_prefix('+').unwrap_or(&text)),
    };
    match unsigned {
        "nan" => return Some("NaN".into()),
        "inf" | "infinity" => return Some(format!("{sign}Infinity")),
        _ => {}
    }
    let (mantissa, exponent) = unsigned.split_once('e').unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let padded = format!("{whole}{fraction}");
    if padded.is_empty() || !padded.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let trailing_zeroes = padded.len() - padded.trim_end_matches('0').len();
    let exponent =
        i64::from(exponent.parse::<i32>().ok()?) + trailing_zeroes as i64 - fraction.len() as i64;

    let digits = padded.trim_matches('0');
    let point = digits.len() as i64 + exponent;
    let zeroes = |count: i64| "0".repeat(count as usize);
    Some(match exponent {
        _ if digits.is_empty() => "0".into(),
        0..=MAX_ZEROES => format!("{sign}{digits}{}", zeroes(exponent)),
        ..0 if point > 0 => {
            let (whole, fraction) = digits.split_at(point as usize);
            format!("{sign}{whole}.{fraction}")
        }
        ..0 if -point <= MAX_ZEROES => format!("{sign}0.{}{digits}", zeroes(-point)),
        _ => format!("{sign}{digits}e{exponent}"),
    })
}
