//! Public IDs and their keys.

mod keys;
mod vectors;

use std::hint::black_box;
use std::io::Write;

use coreflake::public_id::{AnyId, Keys, Public};
use coreflake::{ErrorKind, ObjectId, Snowflake};
use proptest::prelude::*;

coreflake::typed_id!(OrderId: OrderTag = "ORDER");
coreflake::typed_id!(UserId: UserTag = "USER", Base62);
coreflake::typed_object_id!(OrderOid: OrderOidTag = "ORDER");

const OLD: &str = "1:000102030405060708090a0b0c0d0e0f";
const NEW: &str = "2:ffeeddccbbaa99887766554433221100";

fn keys(text: &str) -> Keys {
    text.parse().unwrap()
}

fn order() -> impl Strategy<Value = OrderId> {
    (0..=i64::MAX).prop_map(|id| id.try_into().unwrap())
}

fn reveal<I: coreflake::public_id::Hideable>(keys: &Keys, text: &str) -> Result<I, ErrorKind> {
    text.parse::<Public<I>>().and_then(|public| keys.reveal(public)).map_err(|error| error.kind())
}

proptest! {
    #[test]
    fn every_kind_of_id_comes_back(id in order(), bytes: [u8; 12]) {
        let (keys, oid) = (keys(OLD), ObjectId::from(bytes));
        prop_assert_eq!(reveal(&keys, &keys.hide(id).to_string()), Ok(id));
        prop_assert_eq!(reveal(&keys, &keys.hide(id.to_snowflake()).to_string()), Ok(id.to_snowflake()));
        prop_assert_eq!(reveal(&keys, &keys.hide(oid).to_string()), Ok(oid));
        let text = keys.hide(OrderOid::from(oid)).to_string();
        prop_assert_eq!(reveal(&keys, &text), Ok(OrderOid::from(oid)));
        prop_assert_eq!(&keys.hide_any("ORDER".parse().ok(), AnyId::ObjectId(oid)), &text);
    }

    #[test]
    fn an_id_of_another_type_is_refused_even_with_the_right_prefix(id in order()) {
        let (keys, refused) = (keys(OLD), Some(ErrorKind::InvalidId));
        let text = keys.hide(id).to_string();
        prop_assert_eq!(reveal::<UserId>(&keys, &text).err(), refused);
        prop_assert_eq!(reveal::<UserId>(&keys, &text.replace("ORDER", "USER")).err(), refused);
        prop_assert_eq!(reveal::<Snowflake>(&keys, &text.replace("ORDER_", "")).err(), refused);
        prop_assert_eq!(reveal::<OrderOid>(&keys, &text).err(), refused);
    }

    /// This covers a change of case, a look-alike digit and another key's number.
    #[test]
    fn no_other_spelling_is_taken(id in order(), place in 0..33_usize, other in "[ -~é]{0,2}") {
        let keys = keys(&format!("{OLD} {NEW}"));
        let text = keys.hide(id).to_string();
        let changed = format!("{}{other}{}", &text[..place], &text[place + 1..]);
        prop_assert_eq!(reveal::<OrderId>(&keys, &changed).is_ok(), changed == text);
    }
}

#[test]
fn old_ids_keep_working_after_a_rotation() {
    let id = OrderId::from(Snowflake::MAX);
    let (before, after) = (keys(OLD), keys(&format!("{NEW}\r\n{OLD}\r\n")));
    let (old, new) = (before.hide(id), after.hide(id));
    assert_eq!((old.key_number(), new.key_number()), (1, 2));
    assert_ne!(old, new);
    assert_eq!((after.reveal(old), after.reveal(new)), (Ok(id), Ok(id)));
    assert!(before.reveal(new).unwrap_err().to_string().contains("no key with its number"));
}

#[test]
fn hiding_and_revealing_allocate_nothing() {
    let (keys, other, mut text) = (keys(OLD), keys(NEW), Vec::with_capacity(64));
    let id = black_box(OrderId::from(Snowflake::MAX));
    let count = allocation_counter::measure(|| {
        write!(text, "{}", keys.hide(id)).unwrap();
        assert_eq!(reveal(&keys, str::from_utf8(&text).unwrap()), Ok(id));
        assert!(reveal::<OrderId>(&other, str::from_utf8(&text).unwrap()).is_err());
    });
    assert_eq!(count.count_total, 0);
}
