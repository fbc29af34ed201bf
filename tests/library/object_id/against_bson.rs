use bson3::oid::ObjectId as Theirs;
use coreflake::ObjectId;
use proptest::prelude::*;

use crate::support::seeded;

proptest! {
    #![proptest_config(seeded(5000))]

    #[test]
    fn printing_order_and_time_agree(a: [u8; 12], mut b: [u8; 12], common in 0..=12_usize) {
        b[..common].copy_from_slice(&a[..common]);
        let (ours, theirs) = (ObjectId::from_bytes(a), Theirs::from_bytes(a));
        prop_assert_eq!(ours.to_string(), theirs.to_hex());
        prop_assert_eq!(ours.cmp(&ObjectId::from_bytes(b)), theirs.cmp(&Theirs::from_bytes(b)));
        prop_assert_eq!(ours.time().unix_ms() as i64, theirs.timestamp().timestamp_millis());
        prop_assert_eq!((Theirs::from(ours), ObjectId::from(theirs)), (theirs, ours));
        prop_assert_eq!(bson3::Bson::from(ours), bson3::Bson::ObjectId(theirs));
    }

    #[test]
    fn parsing_agrees(text in "[0-9a-fA-F]{23,25}|[0-9a-f]{0,23}\\PC[0-9A-F]{0,23}|[/-:@-G`-g]{24}") {
        prop_assert_eq!(text.parse::<ObjectId>().ok(), Theirs::parse_str(&text).ok().map(ObjectId::from));
    }
}

#[cfg(feature = "bson-2")]
#[test]
fn version_2_converts_too() {
    let theirs = bson2::oid::ObjectId::new();
    let ours = ObjectId::from(theirs);
    assert_eq!((ours.to_string(), bson2::oid::ObjectId::from(ours)), (theirs.to_hex(), theirs));
    assert_eq!(bson2::doc! { "_id": ours }.get_object_id("_id"), Ok(theirs));
}
