//! What a user's tests do, in amounts that Miri gets through quickly. They also run without it.
//!
//! ```text
//! MIRIFLAGS=-Zmiri-disable-isolation cargo +nightly miri test -p coreflake --features public-id,uuid --test miri
//! ```

#![cfg(feature = "std")]

use std::collections::BTreeSet;
use std::thread;

use coreflake::lease::{Lease, MemoryStore};
use coreflake::{Format, Generator, Layout, ManualClock, ObjectId, Snowflake, Timestamp};

coreflake::typed_id!(UserId: UserTag = "USER");

/// Two threads make IDs, each with what `start` returns, and none repeats.
fn assert_distinct<Id: Ord + Send, Next: FnMut() -> Id>(start: impl Fn() -> Next + Sync) {
    let work = || Vec::from_iter(std::iter::repeat_with(start()).take(20));
    let ids = thread::scope(|scope| {
        let threads = [scope.spawn(work), scope.spawn(work)];
        BTreeSet::from_iter(threads.into_iter().flat_map(|thread| thread.join().unwrap()))
    });
    assert_eq!(ids.len(), 40);
}

#[test]
fn snowflakes_from_a_fixed_node() {
    // On a layout that no other test uses, since those of one host share a fixed node.
    let ids = Generator::builder().layout(Layout::DISCORD).node(1001).build().unwrap();
    assert_distinct(|| || ids.next_id().unwrap());
    assert_distinct(|| {
        let mut handle = ids.handle();
        move || handle.next_id().unwrap()
    });
    coreflake::install(ids).unwrap();
    assert_distinct(|| || coreflake::next_id().unwrap());
}

#[test]
fn snowflakes_from_a_lease() {
    let ids = Generator::builder().lease(Lease::new(MemoryStore::new())).build().unwrap();
    assert_distinct(|| || ids.next_id().unwrap());
    ids.release().unwrap();
}

#[test]
fn snowflakes_on_a_manual_clock() {
    let clock = ManualClock::new(Timestamp::from_unix_ms(1_704_067_200_000));
    let ids = Generator::builder().node(7).clock(clock).build().unwrap();
    assert_eq!(ids.next_id().unwrap().to_u64(), 1741610183685074944);
}

#[test]
fn object_ids() {
    assert_distinct(|| ObjectId::new);
    assert_distinct(|| || coreflake::object_id::next_id().unwrap());
}

#[cfg(feature = "uuid")]
#[test]
fn uuids() {
    assert_distinct(|| coreflake::uuid_v7::now);
    assert_distinct(|| || coreflake::uuid_v7::next_id().unwrap());
}

#[test]
fn texts() {
    for &format in Format::ALL {
        assert_eq!(Snowflake::parse(&Snowflake::MAX.encode(format), format), Ok(Snowflake::MAX));
    }
    assert_eq!(UserId::MAX.to_text().parse(), Ok(UserId::MAX));
    assert_eq!(ObjectId::MAX.to_hex().parse(), Ok(ObjectId::MAX));
}

#[cfg(feature = "public-id")]
#[test]
fn public_ids() {
    use coreflake::public_id::Keys;

    let keys: Keys = Keys::generate(1).unwrap().parse().unwrap();
    let public = keys.hide(UserId::MAX).to_text().parse().unwrap();
    assert_eq!(keys.reveal(public), Ok(UserId::MAX));
}
