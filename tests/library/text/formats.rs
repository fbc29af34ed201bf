use coreflake::{ErrorKind, Format, Snowflake};
use proptest::prelude::*;

use super::{any_format, any_id, id, message, seeded};

const FIXED_WIDTH: [Format; 3] = [Format::Hex, Format::Base32, Format::Base62];

#[track_caller]
fn refusal(text: &str, format: Format) -> String {
    message(Snowflake::parse(text, format), ErrorKind::InvalidId)
}

/// The slow and obvious parser, to check the fast ones against.
fn reference_parse(text: &str, format: Format) -> Option<Snowflake> {
    let (alphabet, text) = match format {
        Format::Decimal => ("0123456789", text.to_owned()),
        Format::Hex => ("0123456789abcdef", text.to_ascii_lowercase()),
        Format::Base32 => (
            "0123456789ABCDEFGHJKMNPQRSTVWXYZ",
            text.to_ascii_uppercase().replace('O', "0").replace(['I', 'L'], "1"),
        ),
        _ => ("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", text.to_owned()),
    };
    let value = text.chars().try_fold(0_u64, |value, digit| {
        value.checked_mul(alphabet.len() as u64)?.checked_add(alphabet.find(digit)? as u64)
    })?;
    let width = format.width().unwrap_or(value.to_string().len());
    Snowflake::from_u64(value).filter(|_| text.len() == width)
}

#[test]
fn texts_never_change() {
    for (value, texts) in [
        (0, ["0", "0000000000000000", "0000000000000", "00000000000"]),
        (123, ["123", "000000000000007b", "000000000003V", "0000000001z"]),
        (
            1741610183685074945,
            ["1741610183685074945", "182b713c0fc07001", "1GAVH7G7W0W01", "24ealwjA6j3"],
        ),
        (
            9223372036854775807,
            ["9223372036854775807", "7fffffffffffffff", "7ZZZZZZZZZZZZ", "AzL8n0Y58m7"],
        ),
    ] {
        for (format, text) in [Format::Decimal].into_iter().chain(FIXED_WIDTH).zip(texts) {
            assert_eq!(id(value).encode(format).as_str(), text);
            assert_eq!(Snowflake::parse(text, format), Ok(id(value)));
        }
    }
}

#[test]
fn a_spreadsheets_number_is_said_to_have_lost_digits() {
    for text in ["1.74161E+18", "1,74161E+18", "1.741610183685075e18", "2E+18"] {
        let cause = message(text.parse::<Snowflake>(), ErrorKind::InvalidId);
        assert!(cause.contains(text) && cause.contains("digits were lost"), "{cause}");
    }
    let hex = refusal("182360000000e001", Format::Decimal);
    assert_eq!(hex, "'e' at position 13 is not a decimal digit");
}

#[test]
fn decimal_covers_exactly_a_bigints_range() {
    let max: Snowflake = "9223372036854775807".parse().unwrap();
    assert_eq!((max.to_i64(), max.to_string().as_str()), (i64::MAX, "9223372036854775807"));
    for text in ["9223372036854775808", "-1", "18446744073709551616", "99999999999999999999999"] {
        assert_eq!(
            refusal(text, Format::Decimal),
            format!("{text} is out of range: a decimal Snowflake is 0 to 9223372036854775807")
        );
    }
}

/// The encoders work on groups of digits, so a mistake would show where one group carries into the next.
#[test]
fn every_digit_in_every_place_is_written_rightly() {
    for (format, base) in Format::ALL.iter().zip([10_u64, 16, 32, 62]) {
        let units = (0..).map_while(|place| base.checked_pow(place));
        let rounds = units.flat_map(|unit| (1..base).filter_map(move |it| it.checked_mul(unit)));
        for id in rounds.flat_map(|it| [it - 1, it, it + 1]).filter_map(Snowflake::from_u64) {
            assert_eq!(reference_parse(&id.encode(*format), *format), Some(id), "{format}");
        }
    }
    for three in 0..1000 {
        for value in [three, three * 1_001_001_001_001_001, three * 10_u64.pow(16) / 2] {
            assert_eq!(id(value).encode(Format::Decimal).as_str(), value.to_string());
        }
    }
}

#[test]
fn a_snowflake_takes_the_flags_of_a_number() {
    macro_rules! with_flags {
        ($value:expr) => {
            format!("{0} {0:7} {0:<7}| {0:+07} {0:.1} {0:x} {0:X} {0:#x} {0:016x}", $value)
        };
    }
    for value in [0, 0xabc, i64::MAX as u64] {
        assert_eq!(with_flags!(id(value)), with_flags!(value));
    }
}

#[test]
fn fixed_width_texts_sort_where_decimal_does_not() {
    let (less, more) = (id(999_999_999_999_999_999), id(1_000_000_000_000_000_000));
    assert!(less.to_string() > more.to_string());
    for format in FIXED_WIDTH {
        assert!(less.encode(format).as_str() < more.encode(format).as_str(), "{format}");
    }
}

#[test]
fn a_text_past_the_greatest_id_is_refused_and_never_wraps() {
    for (format, texts) in [
        (Format::Hex, ["8000000000000000", "f000000000000000", "ffffffffffffffff"]),
        (Format::Base32, ["8000000000000", "G000000000000", "ZZZZZZZZZZZZZ"]),
        // The second is 2^64.
        (Format::Base62, ["AzL8n0Y58m8", "LygHa16AHYG", "zzzzzzzzzzz"]),
    ] {
        let max = Snowflake::MAX.encode(format);
        for cause in texts.map(|text| refusal(text, format)) {
            assert!(cause.contains("out of range") && cause.ends_with(max.as_str()), "{cause}");
        }
    }
}

#[test]
fn errors_name_the_cause() {
    for (text, format, cause) in [
        ("", Format::Decimal, "the ID is empty: it has no digits"),
        ("+1", Format::Decimal, "'+' at position 1 is not a decimal digit"),
        ("-0", Format::Decimal, "'-' at position 1 is not a decimal digit"),
        ("12\n", Format::Decimal, "'\\n' at position 3 is not a decimal digit"),
        ("1٢", Format::Decimal, "'٢' at position 2 is not a decimal digit"),
        ("007", Format::Decimal, "007 has a leading zero, which a decimal Snowflake never has"),
        ("0x00000000000001", Format::Hex, "'x' at position 2 is not a hex digit"),
        ("ff", Format::Hex, "a hex Snowflake has 16 digits, but this has 2"),
        ("000000000000U", Format::Base32, "'U' at position 13 is not a base32 digit"),
        ("", Format::Base32, "a base32 Snowflake has 13 digits, but this has 0"),
        ("000000000é", Format::Base62, "'é' at position 10 is not a base62 digit"),
    ] {
        assert_eq!(refusal(text, format), cause);
    }
    assert!(refusal(&"9".repeat(1 << 20), Format::Decimal).len() < 100);
}

#[test]
fn every_character_at_every_place_is_read_as_the_reference_reads_it() {
    for &format in Format::ALL {
        let valid = id(1741610183685074945).encode(format).to_string();
        for place in 0..valid.len() {
            for stray in '\0'..='\u{17f}' {
                // A two-byte character replaces two digits, so that the length in bytes stays
                // valid.
                let rest = valid.get(place + stray.len_utf8()..).unwrap_or_default();
                let text = format!("{}{stray}{rest}", &valid[..place]);
                let parsed = Snowflake::parse(&text, format).ok();
                assert_eq!(parsed, reference_parse(&text, format), "{text:?} as {format}");
            }
        }
    }
}

#[test]
fn formats_parse_from_their_names() {
    let names = ["decimal", "hex", "base32", "base62"];
    assert_eq!(names.map(|name| name.parse::<Format>().unwrap()), Format::ALL);
    let cause = message("base64".parse::<Format>(), ErrorKind::InvalidSetting);
    assert!(cause.contains("base64") && names.iter().all(|name| cause.contains(name)), "{cause}");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn texts_round_trip(id in any_id(), format in any_format()) {
        let text = id.encode(format);
        prop_assert_eq!(reference_parse(&text, format), Some(id));
        prop_assert_eq!(Snowflake::parse(&text, format), Ok(id));
    }

    #[test]
    fn fixed_width_texts_sort_as_their_numbers(a in any_id(), b in any_id()) {
        for format in FIXED_WIDTH {
            let (a_text, b_text) = (a.encode(format), b.encode(format));
            prop_assert_eq!(a_text.as_str().cmp(&b_text), a.cmp(&b));
            prop_assert_eq!(a_text.cmp(&b_text), a.cmp(&b));
        }
    }

    #[test]
    fn bytes_round_trip_and_sort_as_their_numbers(a in any_id(), b in any_id()) {
        prop_assert_eq!(Snowflake::from_be_bytes(a.to_be_bytes()), Some(a));
        prop_assert_eq!(a.to_be_bytes().cmp(&b.to_be_bytes()), a.cmp(&b));
        prop_assert_eq!(Snowflake::from_be_bytes((a.to_u64() | 1 << 63).to_be_bytes()), None);
    }

    #[test]
    fn any_text_is_read_as_the_reference_reads_it(
        text in "[0-9]{0,21}|[0-9a-fA-F]{15,17}|[0-9][0-9a-zA-Z]{10,12}|[-+.,eE0-9]{0,9}|\\PC{0,16}",
        format in any_format(),
    ) {
        prop_assert_eq!(Snowflake::parse(&text, format).ok(), reference_parse(&text, format));
    }
}
