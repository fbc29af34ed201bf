//! TypeIDs and ULIDs. These texts are a stored format, so the expected values never change.

use coreflake::ErrorKind::{InvalidId, InvalidSetting};
use coreflake::typed_uuid;
use coreflake::uuid_v7::{Prefix, Ulid, Uuid};
use proptest::prelude::*;

use crate::support::*;

typed_uuid!(UserId: UserTag = "user");
typed_uuid!(BareId: BareTag = "");

const ID: Uuid = uuid::uuid!("01890a5d-ac96-774b-bcce-b302099a8057");
const DIGITS: &str = "01h455vb4pex5vsknk084sn02q";

#[test]
fn a_type_id_is_its_prefix_and_26_digits() {
    let (text, id) = (format!("user_{DIGITS}"), UserId::from(ID));
    assert_eq!((id.to_string(), format!("{id:?}")), (text.clone(), text.clone()));
    assert_eq!(text.parse(), Ok(id));
    assert_eq!(format!("{id:>33}"), format!("  {text}"));
    assert_eq!(BareId::from(ID).to_string(), DIGITS);
    assert_eq!(DIGITS.parse::<BareId>().map(Uuid::from), Ok(ID));
    assert_eq!(BareId::from(Uuid::max()).to_string(), format!("7{}", "z".repeat(25)));
    assert_eq!((size_of::<UserId>(), id.time()), (16, Some(at(1_688_096_058_518))));
    assert!(UserId::now() < UserId::now());
}

#[test]
fn the_longest_and_the_shortest_text_are_whole() {
    const LONGEST: &str = "a_prefix_that_is_as_long_as_the_specification_allows_it_to_be_z";
    typed_uuid!(LongId: LongTag = LONGEST);
    assert_eq!(LONGEST.len(), 63);
    assert_eq!(LongId::MAX.to_text().as_str(), format!("{LONGEST}_7{}", "z".repeat(25)));
    assert_eq!(BareId::MIN.to_text().as_str(), "0".repeat(26));
    assert_eq!(Ulid::from(ID).to_text().as_str(), DIGITS.to_uppercase());
}

#[test]
fn a_bad_type_id_is_refused_with_its_cause() {
    let long = "a".repeat(64);
    for (text, cause) in [
        (format!("User_{DIGITS}"), "has 'U' at position 1"),
        (format!("user2_{DIGITS}"), "has '2' at position 5"),
        (format!("usér_{DIGITS}"), "has 'é' at position 3"),
        (format!("_user_{DIGITS}"), "starts with an underscore"),
        (format!("user__{DIGITS}"), "ends in an underscore"),
        (format!("_{DIGITS}"), "must not start with an underscore"),
        (format!("{long}_{DIGITS}"), "has 64 characters"),
        (format!("_{}_{DIGITS}", &long[2..]), "starts with an underscore"),
        (format!("user_{}", DIGITS.to_uppercase()), "'H' at position 8 is not in lower case"),
        (format!("user_{}", DIGITS.replace('1', "l")), "'l' at position 7 is not a base32 digit"),
        (format!("user_{}", DIGITS.replace('0', "o")), "'o' at position 6 is not a base32 digit"),
        (format!("user_{}", DIGITS.replace('v', "u")), "'u' at position 12"),
        (format!("user_{}é", &DIGITS[2..]), "'é' at position 30"),
        (format!("user_{DIGITS} "), "' ' at position 32"),
        (format!("user_{}", &DIGITS[1..]), "it has 25 digits"),
        (format!("user_8{}", &DIGITS[1..]), "its first digit is '8'"),
        (format!("user_{ID}"), "'-' at position 14"),
        ("user_".into(), "it has 0 digits"),
    ] {
        assert_fails(Prefix::split(&text), InvalidId, &[cause]);
        assert_fails(text.parse::<UserId>(), InvalidId, &[cause]);
    }
}

#[test]
fn the_wrong_prefix_is_named() {
    let order = format!("order_{DIGITS}");
    assert_fails(
        order.parse::<UserId>(),
        InvalidId,
        &["expected the prefix user_, but found order_"],
    );
    assert_fails(order.parse::<BareId>(), InvalidId, &["expected no prefix, but found order_"]);
    assert_fails(DIGITS.parse::<UserId>(), InvalidId, &["user_, but the ID has none"]);
    assert_fails("user_".parse::<Prefix>(), InvalidSetting, &["ends in an underscore"]);
}

#[test]
fn a_ulid_and_a_prefix_show_their_text() {
    let (ulid, longest) = (Ulid::from(ID), "a".repeat(63));
    assert_eq!((Uuid::from(ulid), format!("{ulid:?}")), (ID, format!("Ulid({ulid})")));
    let prefix: Prefix = longest.parse().unwrap();
    assert_eq!(prefix.display(ID).to_string(), format!("{longest}_{DIGITS}"));
    assert!(format!("{prefix:?}").contains(&longest));
}

#[test]
fn a_bad_ulid_is_refused_with_its_cause() {
    for (text, cause) in [
        ("", "it has 0 digits"),
        ("01H455VB4PEX5VSKNK084SN02QQ", "it has 27 digits"),
        ("O1H455VB4PEX5VSKNK084SN02Q", "'O' at position 1 is not a base32 digit"),
        ("81H455VB4PEX5VSKNK084SN02Q", "overflows 128 bits"),
        ("a1H455VB4PEX5VSKNK084SN02Q", "its first digit is 'a'"),
    ] {
        assert_fails(text.parse::<Ulid>(), InvalidId, &["a ULID is 26 base32 digits", cause]);
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn ulids_agree_with_the_ulid_crate(a: u128, b: u128) {
        let (ours, theirs) = (Ulid::from(Uuid::from_u128(a)), ulid::Ulid(a));
        prop_assert_eq!(ours.to_string(), format!("{theirs}"));
        prop_assert_eq!(ours.time().unix_ms(), theirs.timestamp_ms());
        prop_assert_eq!(format!("{theirs}").parse(), Ok(ours));
        prop_assert_eq!(format!("{theirs}").to_lowercase().parse(), Ok(ours));
        prop_assert_eq!(ours.to_string().cmp(&Ulid::from(Uuid::from_u128(b)).to_string()), a.cmp(&b));
    }

    /// The `ulid` crate drops the bits of a first digit above 7, where we refuse it.
    #[test]
    fn both_crates_accept_the_same_ulid_texts(text in "[0-7][0-9A-HJKMNP-TV-Za-hjkmnp-tv-z]{23,25}[ -~]") {
        let ours = text.parse::<Ulid>().ok().map(|id| id.to_uuid().as_u128());
        prop_assert_eq!(ours, ulid::Ulid::from_string(&text).ok().map(|id| id.0));
    }

    #[test]
    fn a_type_id_is_the_ulid_in_lower_case_behind_any_prefix(
        word in "[a-z]([a-z_]{0,61}[a-z])?", bits: u128,
    ) {
        let (prefix, id) = (word.parse::<Prefix>().unwrap(), Uuid::from_u128(bits));
        let text = prefix.display(id).to_string();
        prop_assert_eq!(&text, &format!("{word}_{}", ulid::Ulid(bits)).to_lowercase());
        prop_assert_eq!(Prefix::split(&text), Ok((prefix, id)));
        prop_assert_eq!(prefix.parse(&text), Ok(id));
    }
}
