//! Ways to make a version 7 UUID or a ULID, as subjects.

use std::hint::black_box;
use std::thread;

use coreflake::uuid_v7::{self, Generator};
use fast_uuid_v7::{RandomGenerator, SequentialGenerator};
use ferroid::generator::thread_local::Ulid as FerroidUlid;

use crate::batches::SIZE;
use crate::subject::Subject;

pub const NOW: &str = "uuid_v7::now";
pub const NEXT_ID: &str = "uuid_v7::next_id";
pub const UUID_CRATE: &str = "uuid, with fast-rng";
pub const FAST_UUID: &str = "fast-uuid-v7, gen_id_u128";

/// A subject, and what its IDs are like.
pub struct Row {
    pub subject: Subject,
    /// Among which IDs the order is strict.
    pub order: &'static str,
    /// The random bits that are new in each ID.
    pub fresh_bits: &'static str,
}

pub fn now() -> Subject {
    Subject::new(NOW, || uuid_v7::now)
}

pub fn next_id() -> Subject {
    Subject::new(NEXT_ID, || || uuid_v7::next_id().expect("an ID"))
}

fn cached() -> Generator {
    Generator::builder().cached_clock().build().expect("a generator")
}

pub fn cached_handle() -> Subject {
    Subject::new("handle, cached clock", || {
        let mut local = cached().handle();
        move || local.next_id().expect("an ID")
    })
}

/// One call takes a batch, and hands each of its IDs to the caller.
pub fn batch() -> Subject {
    Subject::new("reserve", || {
        let ids = Generator::new().expect("a generator");
        move || {
            let mut left = SIZE;
            while left > 0 {
                let block = ids.reserve(left).expect("a block");
                left -= block.len();
                block.for_each(|id| _ = black_box(id));
            }
        }
    })
}

pub fn batch_by_handle() -> Subject {
    Subject::new("as many from a handle, cached clock", || {
        let mut local = cached().handle();
        move || (0..SIZE).for_each(|_| _ = black_box(local.next_id().expect("an ID")))
    })
}

pub fn uuid_crate() -> Subject {
    Subject::new(UUID_CRATE, || uuid::Uuid::now_v7)
}

pub fn fast_uuid() -> Subject {
    Subject::new(FAST_UUID, || fast_uuid_v7::gen_id_u128)
}

/// Ours first. The last two start a thread that wakes each millisecond for the life of the process.
pub fn all() -> Vec<Row> {
    let cached_shared = Subject::new("generator, cached clock", || {
        let ids = cached();
        move || ids.next_id().expect("an ID")
    });
    let sequential = Subject::new("fast-uuid-v7, sequential", || {
        let mut ids = SequentialGenerator::new();
        move || ids.next_id()
    });
    let random = Subject::new("fast-uuid-v7, random", || {
        let mut ids = RandomGenerator::new();
        move || ids.next_id()
    });
    let in_order = || || FerroidUlid::new_ulid_mono(|_| thread::yield_now());

    let row = |subject, order, fresh_bits| Row { subject, order, fresh_bits };
    vec![
        row(now(), "The process and its forks", "32, secure"),
        row(cached_shared, "The process and its forks", "32, secure"),
        row(next_id(), "One thread", "32, secure"),
        row(cached_handle(), "One handle", "32, secure"),
        row(uuid_crate(), "The process, by a mutex", "32, secure"),
        row(Subject::new("uuid7", || uuid7::uuid7), "The process, by a mutex", "32, secure"),
        row(sequential, "One generator", "56, not secure"),
        row(random, "None", "74, not secure"),
        row(fast_uuid(), "None", "74, not secure"),
        row(Subject::new("ulid", || ulid::Ulid::generate), "None", "80, secure"),
        row(Subject::new("ferroid ULID", || FerroidUlid::new_ulid), "None", "80, secure"),
        row(Subject::new("ferroid ULID, in order", in_order), "One thread", "None"),
    ]
}
