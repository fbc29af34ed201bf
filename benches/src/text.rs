//! IDs to text and back. Each pair is ours and then the peer's, on the same inputs.

use std::fmt::{Display, Write};
use std::hint::black_box;
use std::sync::Arc;

use aes::Aes128;
use aes::cipher::{BlockCipherEncrypt, KeyInit};
use bson::oid::ObjectId as BsonId;
use coreflake::public_id::Keys;
use coreflake::{Format, ObjectId, Snowflake};
use ferroid::base32::Base32SnowExt;
use serde::Serialize;
use uuid::Uuid;

use crate::ours;
use crate::peers::WideId;
use crate::subject::Subject;

pub const OURS: &str = "coreflake";
const INPUTS: usize = 1024;
/// How many IDs one call of [`sort`] sorts.
pub const SORTED: usize = 100_000;

coreflake::typed_id!(OrderId: OrderTag = "ORDER");
coreflake::typed_object_id!(PostId: PostTag = "post");
coreflake::typed_uuid!(EventId: EventTag = "event");

pub fn to_decimal() -> [Subject; 2] {
    [
        over(OURS, snowflakes(), |id| _ = black_box(id.encode(Format::Decimal).as_str())),
        over("itoa", snowflakes(), |id| _ = black_box(itoa::Buffer::new().format(id.to_u64()))),
    ]
}

pub fn typed_to_json() -> [Subject; 2] {
    fn to_json(value: &impl Serialize, buffer: &mut Vec<u8>) {
        serde_json::to_writer(buffer, value).expect("JSON");
    }
    let texts = orders().map(|id| id.to_string());
    [
        into_buffer(OURS, in_turn(orders(), to_json)),
        into_buffer("a ready `String`", in_turn(texts, to_json)),
    ]
}

/// The third is the least that any type pays whose `to_string` goes through `Display`.
pub fn typed_to_string() -> [Subject; 3] {
    struct Ready(String);

    impl Display for Ready {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str(&self.0)
        }
    }

    let texts = || orders().map(|id| id.to_string());
    [
        over(OURS, orders(), to_string),
        over("cloning a `String`", texts(), |text| _ = black_box(text.clone().as_str())),
        over("`Display` of a ready text", texts().map(Ready), to_string),
    ]
}

pub fn type_id_to_string() -> [Subject; 2] {
    let uuids = || scattered().map(Uuid::from_u128);
    [over(OURS, uuids().map(EventId::from), to_string), over("a `Uuid`", uuids(), to_string)]
}

/// Sorts a copy of shuffled IDs, which four processes made within a minute.
pub fn sort() -> [Subject; 2] {
    fn sorting<T: Ord + Copy + Send + Sync + 'static>(name: &'static str, ids: Vec<T>) -> Subject {
        let ids = Arc::new(ids);
        Subject::new(name, move || {
            let ids = Arc::clone(&ids);
            move || {
                let mut copy = ids.to_vec();
                copy.sort_unstable();
                copy
            }
        })
    }

    let mut random = fastrand::Rng::with_seed(1);
    let fields = [(); 4].map(|()| random.u128(..1 << 40));
    let mut number = || {
        let second = 1_704_067_200 + random.u128(..60);
        second << 64 | fields[random.usize(..4)] << 24 | random.u128(..1 << 24)
    };
    let numbers: Vec<u128> = (0..SORTED).map(|_| number()).collect();
    let to_id = |number: &u128| ObjectId::try_from(&number.to_be_bytes()[4..]).expect("12 bytes");
    [sorting(OURS, numbers.iter().map(to_id).collect()), sorting("`u128`s", numbers)]
}

/// An ID is made on the default clock, and its text is appended to a buffer.
pub fn whole_way() -> [Subject; 5] {
    let ids = ours::wide().build().expect("a generator");
    [
        into_buffer("coreflake, a typed Snowflake", move |_, buffer| {
            let id = OrderId::from(ids.next_id().expect("an ID"));
            buffer.extend_from_slice(id.to_text().as_bytes());
        }),
        into_buffer("coreflake, a TypeID", |_, buffer| {
            buffer.extend_from_slice(EventId::now().to_text().as_bytes());
        }),
        into_buffer("coreflake, a typed ObjectId", |_, buffer| {
            buffer.extend_from_slice(PostId::new().to_text().as_bytes());
        }),
        into_buffer("uuid, `now_v7` and `encode_lower`", |_, buffer| {
            let text = &mut Uuid::encode_buffer();
            buffer.extend_from_slice(Uuid::now_v7().hyphenated().encode_lower(text).as_bytes());
        }),
        into_buffer("bson, `new` and `to_hex`", |_, buffer| {
            buffer.extend_from_slice(BsonId::new().to_hex().as_bytes());
        }),
    ]
}

pub fn to_base32() -> [Subject; 2] {
    let theirs = snowflakes().map(|id| WideId::from_raw(id.to_u64()));
    [
        over(OURS, snowflakes(), |id| _ = black_box(id.encode(Format::Base32).as_str())),
        over("ferroid", theirs, |id| _ = black_box(id.encode().as_str())),
    ]
}

pub fn from_base32() -> [Subject; 2] {
    let ours = |text: &String| Snowflake::parse(text, Format::Base32).expect("an ID");
    let theirs = |text: &String| WideId::decode(text).expect("an ID");
    let texts = || snowflakes().map(|id| id.encode(Format::Base32).to_string());
    assert!(texts().all(|text| ours(&text).to_u64() == theirs(&text).to_raw()));
    [over(OURS, texts(), ours), over("ferroid", texts(), theirs)]
}

/// `bson` has no way to do it without a `String`.
pub fn to_hex() -> [Subject; 2] {
    let theirs = object_ids().map(|id| BsonId::from_bytes(id.to_bytes()));
    [
        over(OURS, object_ids(), |id| _ = black_box(id.to_hex().as_str())),
        over("bson", theirs, |id| _ = black_box(id.to_hex().as_str())),
    ]
}

pub fn from_hex() -> [Subject; 2] {
    let ours = |text: &String| text.parse::<ObjectId>().expect("an ID");
    let theirs = |text: &String| BsonId::parse_str(text).expect("an ID");
    let texts = || object_ids().map(|id| id.to_string());
    assert!(texts().all(|text| ours(&text).to_bytes() == theirs(&text).bytes()));
    [over(OURS, texts(), ours), over("bson", texts(), theirs)]
}

/// Hiding an ID and writing its text, parsing that text and revealing it, and one bare AES block.
pub fn public_ids() -> [Subject; 3] {
    let keys: &Keys =
        Box::leak(Box::new(Keys::generate(1).and_then(|key| key.parse()).expect("a key")));
    let cipher: &Aes128 = Box::leak(Box::new(Aes128::new(&[7; 16].into())));
    [
        over("hide, and write the text", orders(), |id| {
            write!(Discard, "{}", keys.hide(*id)).is_ok()
        }),
        over("parse the text, and reveal", orders().map(|id| keys.hide(id).to_string()), |text| {
            text.parse().and_then(|public| keys.reveal::<OrderId>(public)).expect("an ID")
        }),
        over("one bare AES block", scattered(), |bits| {
            let mut block = bits.to_ne_bytes().into();
            cipher.encrypt_block(&mut block);
            u128::from_ne_bytes(block.into())
        }),
    ]
}

/// The `String` is not returned, because moving one that was just made can stall the CPU for as long as
/// making it took, which would hide the difference between the subjects.
fn to_string(value: &impl Display) {
    black_box(value.to_string().as_str());
}

/// Takes text that the compiler must still produce.
struct Discard;

impl Write for Discard {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        black_box(text);
        Ok(())
    }
}

/// Numbers whose digits all vary.
fn scattered() -> impl Iterator<Item = u128> {
    (1..=INPUTS as u128).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835))
}

fn snowflakes() -> impl Iterator<Item = Snowflake> {
    scattered().map(|bits| Snowflake::from_u64((bits >> 65) as u64).expect("63 bits"))
}

fn orders() -> impl Iterator<Item = OrderId> {
    snowflakes().map(OrderId::from)
}

fn object_ids() -> impl Iterator<Item = ObjectId> {
    scattered().map(|bits| ObjectId::try_from(&bits.to_be_bytes()[..12]).expect("12 bytes"))
}

fn all<Input>(inputs: impl Iterator<Item = Input>) -> Arc<[Input; INPUTS]> {
    inputs.collect::<Arc<[_]>>().try_into().ok().expect("every input")
}

/// Converts the inputs in turn.
fn over<Input: Send + Sync + 'static, Output: Ord + Send>(
    name: &'static str,
    inputs: impl Iterator<Item = Input>,
    convert: impl Fn(&Input) -> Output + Copy + Sync + 'static,
) -> Subject {
    let inputs = all(inputs);
    Subject::new(name, move || {
        let inputs = Arc::clone(&inputs);
        let mut turn = 0;
        move || {
            turn = (turn + 1) % INPUTS;
            convert(&inputs[turn])
        }
    })
}

/// Gives `write` the number of its call, and an empty buffer that has room.
fn into_buffer(
    name: &'static str,
    write: impl Fn(usize, &mut Vec<u8>) + Clone + Sync + 'static,
) -> Subject {
    Subject::new(name, move || {
        let write = write.clone();
        let mut buffer = Vec::with_capacity(128);
        let mut turn = 0;
        move || {
            turn += 1;
            buffer.clear();
            write(turn, &mut buffer);
            black_box(&buffer);
        }
    })
}

/// For [`into_buffer`]: writes the inputs in turn.
fn in_turn<Input: Send + Sync>(
    inputs: impl Iterator<Item = Input>,
    write: impl Fn(&Input, &mut Vec<u8>) + Clone + Sync,
) -> impl Fn(usize, &mut Vec<u8>) + Clone + Sync {
    let inputs = all(inputs);
    move |turn, buffer| write(&inputs[turn % INPUTS], buffer)
}
