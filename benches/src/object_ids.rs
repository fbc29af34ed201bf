//! Ways to make an ObjectId, as subjects.

use std::sync::Mutex;

use coreflake::{ObjectId, object_id};

use crate::classic::unix_ms;
use crate::peers::sharing;
use crate::subject::Subject;

pub const BSON: &str = "bson";
pub const NEW: &str = "ObjectId::new";

pub fn new() -> Subject {
    Subject::new(NEW, || ObjectId::new)
}

pub fn all() -> Vec<Subject> {
    let cached = object_id::Generator::builder().cached_clock().build().expect("a generator");
    vec![
        new(),
        Subject::new("object_id::next_id", || || object_id::next_id().expect("an ID")),
        Subject::new("handle, cached clock", move || {
            let mut local = cached.handle();
            move || local.next_id().expect("an ID")
        }),
        Subject::new(BSON, || bson::oid::ObjectId::new),
        sharing("counter in a Mutex", Mutex::new(0), from_locked_counter),
    ]
}

#[inline]
fn from_locked_counter(counter: &Mutex<u32>) -> [u8; 12] {
    let count = {
        let mut counter = counter.lock().expect("no panic");
        *counter = counter.wrapping_add(1);
        *counter
    };
    let mut id = [0; 12];
    id[..4].copy_from_slice(&((unix_ms() / 1000) as u32).to_be_bytes());
    id[9..].copy_from_slice(&count.to_be_bytes()[1..]);
    id
}
