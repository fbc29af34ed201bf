use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use coreflake::ErrorKind::{InvalidId, InvalidSetting, TimeOutOfRange};
use coreflake::ObjectId;

use crate::support::*;

/// The four times of the test plan in MongoDB's specification.
#[test]
fn seconds_are_unsigned_and_big_endian() {
    let ids = [
        ("00000000", "1970-01-01T00:00:00.000Z"),
        ("7fffffff", "2038-01-19T03:14:07.000Z"),
        ("80000000", "2038-01-19T03:14:08.000Z"),
        ("ffffffff", "2106-02-07T06:28:15.000Z"),
    ]
    .map(|(seconds, time)| {
        let id: ObjectId = format!("{seconds}0123456789abcdef").parse().unwrap();
        assert_eq!(id.time().to_string(), time);
        id
    });
    assert_increasing(&ids);
}

#[test]
fn ids_compare_and_hash_by_every_byte() {
    let with_byte = |place: usize, byte| {
        ObjectId::from_bytes(std::array::from_fn(|index| if index == place { byte } else { 0 }))
    };
    let places = (0..12).rev();
    let ids = Vec::from_iter(places.flat_map(|it| [1, 0x80, 0xff].map(|byte| with_byte(it, byte))));
    assert_increasing(&ids);
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    assert_distinct(ids.iter().map(|id| hasher.hash_one(id)).collect::<Vec<_>>(), ids.len());
}

#[test]
fn text_and_bytes_agree() {
    const ID: ObjectId = ObjectId::from_hex("0123456789ABCDEFabcdef00").unwrap();
    let bytes = [0x01, 0x23, 0x45, 0x67, 0x89, 0xab, 0xcd, 0xef, 0xab, 0xcd, 0xef, 0];
    assert_eq!((ID.to_bytes(), <[u8; 12]>::from(ID), ID.as_ref()), (bytes, bytes, &bytes[..]));
    assert_eq!((ObjectId::from(bytes), ObjectId::try_from(&bytes[..])), (ID, Ok(ID)));
    assert_eq!(format!("{ID:?}"), "ObjectId(0123456789abcdefabcdef00)");
    assert_fails(ObjectId::try_from(&bytes[1..]), InvalidId, &["12 bytes", "11"]);
}

#[test]
fn parsing_takes_24_hex_digits_and_nothing_else() {
    let parse = str::parse::<ObjectId>;
    assert_fails(parse("order-000001"), InvalidId, &["'o' at position 1"]);
    assert_fails(parse("56e1fc72e0c917e9c47141é"), InvalidId, &["'é' at position 23"]);
    for length in [0, 12, 23, 25, 32] {
        assert_fails(parse(&"a".repeat(length)), InvalidId, &[&format!("length is {length}")]);
    }
}

#[test]
fn every_character_is_judged_rightly_in_every_place() {
    for character in (0..0x800).filter_map(char::from_u32) {
        for place in 0..=24 - character.len_utf8() {
            let text = format!(
                "{}{character}{}",
                "9".repeat(place),
                "f".repeat(24 - place - character.len_utf8())
            );
            let expected = character.is_ascii_hexdigit().then(|| text.to_lowercase());
            assert_eq!(ObjectId::from_hex(&text).map(|id| id.to_string()), expected);
            assert_eq!(text.parse::<ObjectId>().ok(), ObjectId::from_hex(&text));
        }
    }
}

#[test]
fn bounds_cover_whole_seconds() {
    let bounds = ObjectId::bounds(at(T + 999)..=at(T + 1000)).unwrap();
    assert_eq!(bounds.start().to_string(), "659200800000000000000000");
    assert_eq!(bounds.end().to_string(), "65920081ffffffffffffffff");
    assert_eq!(ObjectId::bounds(at(0)..=at(u64::MAX)), Ok(ObjectId::MIN..=ObjectId::MAX));
    assert_fails(ObjectId::bounds(at(T + 1)..=at(T)), InvalidSetting, &["backwards"]);
    assert_fails(
        ObjectId::bounds(at(1000 << 32)..=at(u64::MAX)),
        TimeOutOfRange,
        &["2106-02-07T06:28:15.999Z"],
    );
}

#[cfg(feature = "legacy")]
#[test]
fn the_old_layout_gives_its_host_and_process() {
    use coreflake::object_id::legacy::{Host, Parts};

    // The first bytes of the digests in RFC 1321's test suite.
    assert_eq!(Host::named("").to_bytes(), [0xd4, 0x1d, 0x8c]);
    assert_eq!(Host::named("a").to_string(), "0cc175");
    let old = Parts::of("54b7f1a1900150fffe010203".parse().unwrap());
    assert_eq!(
        (old.host(), old.process_id(), old.counter()),
        (Host::named("abc"), 65_534, 0x01_0203)
    );
}
