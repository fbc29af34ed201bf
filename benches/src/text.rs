//! IDs to text and back. Each pair is ours and then the peer's, on the same inputs.

use std::fmt::Write;
use std::hint::black_box;
use std::sync::Arc;

use aes::Aes128;
use aes::cipher::{BlockCipherEncrypt, KeyInit};
use bson::oid::ObjectId as BsonId;
use coreflake::public_id::Keys;
use coreflake::{Format, ObjectId, Snowflake};
use ferroid::base32::Base32SnowExt;

use crate::peers::WideId;
use crate::subject::Subject;

pub const OURS: &str = "coreflake";
const INPUTS: usize = 1024;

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

coreflake::typed_id!(OrderId: OrderTag = "ORDER");

/// Hiding an ID and writing its text, parsing that text and revealing it, and one bare AES block.
pub fn public_ids() -> [Subject; 3] {
    let keys: &Keys =
        Box::leak(Box::new(Keys::generate(1).and_then(|key| key.parse()).expect("a key")));
    let cipher: &Aes128 = Box::leak(Box::new(Aes128::new(&[7; 16].into())));
    let orders = || snowflakes().map(OrderId::from);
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

fn object_ids() -> impl Iterator<Item = ObjectId> {
    scattered().map(|bits| ObjectId::try_from(&bits.to_be_bytes()[..12]).expect("12 bytes"))
}

/// Converts the inputs in turn.
fn over<Input: Send + Sync + 'static, Output: Ord + Send>(
    name: &'static str,
    inputs: impl Iterator<Item = Input>,
    convert: impl Fn(&Input) -> Output + Copy + Sync + 'static,
) -> Subject {
    let inputs: Arc<[Input; INPUTS]> =
        inputs.collect::<Arc<[_]>>().try_into().ok().expect("every input");
    Subject::new(name, move || {
        let (inputs, mut turn) = (Arc::clone(&inputs), 0);
        move || {
            turn = (turn + 1) % INPUTS;
            convert(&inputs[turn])
        }
    })
}
