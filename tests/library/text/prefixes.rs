use std::collections::{BTreeSet, HashSet};

use coreflake::{ErrorKind, Format, Prefix, Snowflake, typed_id};
use proptest::prelude::*;

use super::{any_format, any_id, id, message, seeded};

typed_id!(UserId: UserTag = "USER");
typed_id!(OrderId: OrderTag = "ORDER_");
typed_id! {
    /// Attributes and a visibility are passed on.
    pub(crate) LineItemId: LineItemTag = "LINE_ITEM"
}
typed_id!(InvoiceId: InvoiceTag = "inv", Base32);

fn prefix(text: &str) -> Prefix {
    text.parse().unwrap()
}

#[test]
fn typed_texts_never_change() {
    let value = id(6791951648483729408);
    assert_eq!(UserId::from(value).to_string(), "USER_6791951648483729408");
    assert_eq!(format!("{:?}", OrderId::from(value)), "ORDER_6791951648483729408");
    assert_eq!(InvoiceId::from(id(123)).to_string(), "inv_000000000003V");
    assert_eq!("inv_000000000003v".parse(), Ok(InvoiceId::from(id(123))));
}

#[test]
fn a_typed_id_is_made_from_a_number_in_a_constant() {
    const IDS: [Option<UserId>; 4] =
        [UserId::from_u64(7), UserId::from_i64(7), UserId::from_u64(1 << 63), UserId::from_i64(-1)];
    assert_eq!(IDS, [Some(id(7).into()), Some(id(7).into()), None, None]);
    assert_eq!([UserId::MIN.to_i64(), UserId::MAX.to_i64()], [0, i64::MAX]);
}

#[test]
fn a_typed_ids_text_compares_as_a_string() {
    let texts = [10, 9, 1, 10].map(|value| UserId::from(id(value)).to_text());
    let sorted = Vec::from_iter(BTreeSet::from(texts));
    assert_eq!(format!("{sorted:?}"), r#"["USER_1", "USER_10", "USER_9"]"#);
}

#[test]
fn a_typed_object_id_names_the_part_that_is_wrong() {
    coreflake::typed_object_id!(PostId: PostTag = "post");
    let digits = "f".repeat(24);
    assert_eq!(PostId::MAX.to_text().as_str(), format!("post_{digits}"));
    assert_eq!(PostId::MIN.to_string(), format!("post_{}", "0".repeat(24)));
    for (text, cause) in [
        (format!("post_draft_{digits}"), "expected the prefix post_, but found post_draft_"),
        (digits, "expected the prefix post_, but the ID has none"),
        ("post_ff".into(), "an ObjectId is 24 hex digits, but its length is 2"),
    ] {
        assert_eq!(message(text.parse::<PostId>(), ErrorKind::InvalidId), cause);
    }
}

#[test]
fn a_prefix_may_hold_underscores() {
    let item: LineItemId = "LINE_ITEM_123".parse().unwrap();
    assert_eq!((Snowflake::from(item), item.to_string().as_str()), (id(123), "LINE_ITEM_123"));
    assert_eq!(Prefix::split("LINE_ITEM_123", Format::Decimal), Ok((prefix("LINE_ITEM"), id(123))));
}

#[test]
fn the_last_underscore_is_optional() {
    assert_eq!(prefix("USER"), prefix("USER_"));
    assert_eq!(prefix("USER_").as_str(), "USER");
    assert_ne!(prefix("USER"), prefix("user"));
}

#[test]
fn a_wrong_prefix_names_both() {
    for (text, cause) in [
        ("USER_123", "expected the prefix ORDER_, but found USER_"),
        ("order_123", "expected the prefix ORDER_, but found order_"),
        ("ORDER_LINE_123", "expected the prefix ORDER_, but found ORDER_LINE_"),
        ("123", "expected the prefix ORDER_, but the ID has none"),
        ("ORDER123", "expected the prefix ORDER_, but the ID has none"),
        ("ORDER_", "the ID is empty: it has no digits"),
        ("ORDER_12x", "'x' at position 9 is not a decimal digit"),
    ] {
        assert_eq!(message(text.parse::<OrderId>(), ErrorKind::InvalidId), cause);
    }
}

#[test]
fn a_bad_prefix_is_refused_with_its_cause() {
    for (text, cause) in [
        ("", "is empty"),
        ("_", "is empty"),
        ("_A", "starts with '_'"),
        ("1A", "starts with '1'"),
        ("A__", "ends in two underscores"),
        ("A-B", "has '-' at position 2"),
        ("É", "has 'É' at position 1"),
        (&"A".repeat(33), "has 33 characters"),
    ] {
        assert_eq!(Prefix::new(text), None);
        let refusal = message(text.parse::<Prefix>(), ErrorKind::InvalidSetting);
        assert!(refusal.starts_with(&format!("the prefix {cause}:")), "{refusal}");
    }
}

#[test]
fn split_needs_a_whole_prefix() {
    for (text, cause) in [("123", "no prefix"), ("_123", "is empty"), ("A__1", "two underscores")] {
        let refusal = message(Prefix::split(text, Format::Decimal), ErrorKind::InvalidId);
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn the_longest_text_prints_whole_and_pads_as_one() {
    let word = "A".repeat(32);
    let text = prefix(&word).display(Snowflake::MAX, Format::Decimal).to_string();
    assert_eq!(text, format!("{word}_{}", i64::MAX));
    assert_eq!(format!("{:>8}", UserId::from(id(7))), "  USER_7");
}

#[test]
fn a_typed_id_is_a_plain_eight_byte_value() {
    fn is_plain<T: Copy + Send + Sync + Unpin + 'static>() {}
    is_plain::<UserId>();
    assert_eq!(size_of::<UserId>(), 8);

    let users = [10, 9, 10].map(|value| UserId::from(id(value)));
    assert_eq!(HashSet::from(users).len(), 2);
    assert_eq!(BTreeSet::from(users).into_iter().map(i64::from).collect::<Vec<_>>(), [9, 10]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_prefix_round_trips_in_any_format(
        word in "[a-zA-Z]([a-zA-Z0-9_]{0,30}[a-zA-Z0-9])?",
        id in any_id(),
        format in any_format(),
    ) {
        let prefix = prefix(&word);
        let text = prefix.display(id, format).to_string();
        prop_assert_eq!(&text, &format!("{word}_{}", id.encode(format)));
        prop_assert_eq!(prefix.parse(&text, format), Ok(id));
        prop_assert_eq!(Prefix::split(&text, format), Ok((prefix, id)));
    }

    #[test]
    fn only_the_printed_text_parses(text in "(USER|[_Aé1 ]{0,3})_{0,2}[01é_-]{0,3}") {
        if let Ok(user) = text.parse::<UserId>() {
            prop_assert_eq!(&user.to_string(), &text);
        }
        if let Ok((prefix, id)) = Prefix::split(&text, Format::Decimal) {
            prop_assert_eq!(&prefix.display(id, Format::Decimal).to_string(), &text);
        }
    }
}
