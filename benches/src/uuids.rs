//! Ways to make a version 7 UUID or a ULID, as subjects.

use std::thread;

use coreflake::uuid_v7::{self, Generator};
use fast_uuid_v7::{RandomGenerator, SequentialGenerator};
use ferroid::generator::thread_local::Ulid as FerroidUlid;

use crate::subject::Subject;

pub const NOW: &str = "uuid_v7::now";
pub const CACHED_HANDLE: &str = "handle, cached clock";
pub const UUID: &str = "uuid, with fast-rng";
pub const FAST_UUID: [&str; 2] = ["fast-uuid-v7, sequential", "fast-uuid-v7, random"];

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

pub fn uuid_crate() -> Subject {
    Subject::new(UUID, || uuid::Uuid::now_v7)
}

/// Ours first. The last two start a thread that wakes each millisecond for the life of the process.
pub fn all() -> Vec<Row> {
    let cached = Generator::builder().cached_clock().build().expect("a generator");
    let shared = cached.clone();
    let cached_shared = Subject::new("generator, cached clock", move || {
        let ids = shared.clone();
        move || ids.next_id().expect("an ID")
    });
    let cached_handle = Subject::new(CACHED_HANDLE, move || {
        let mut local = cached.handle();
        move || local.next_id().expect("an ID")
    });
    let own = Subject::new("uuid_v7::next_id", || || uuid_v7::next_id().expect("an ID"));
    let sequential = Subject::new(FAST_UUID[0], || {
        let mut ids = SequentialGenerator::new();
        move || ids.next_id()
    });
    let random = Subject::new(FAST_UUID[1], || {
        let mut ids = RandomGenerator::new();
        move || ids.next_id()
    });
    let in_order = || || FerroidUlid::new_ulid_mono(|_| thread::yield_now());

    let row = |subject, order, fresh_bits| Row { subject, order, fresh_bits };
    vec![
        row(now(), "The process and its forks", "32, secure"),
        row(cached_shared, "The process and its forks", "32, secure"),
        row(own, "One thread", "32, secure"),
        row(cached_handle, "One handle", "32, secure"),
        row(uuid_crate(), "The process, by a mutex", "32, secure"),
        row(Subject::new("uuid7", || uuid7::uuid7), "The process, by a mutex", "32, secure"),
        row(sequential, "One generator", "56, not secure"),
        row(random, "None", "74, not secure"),
        row(Subject::new("ulid", || ulid::Ulid::generate), "None", "80, secure"),
        row(Subject::new("ferroid ULID", || FerroidUlid::new_ulid), "None", "80, secure"),
        row(Subject::new("ferroid ULID, in order", in_order), "One thread", "None"),
    ]
}
