//! Copies of a process that were restored from one snapshot.
//!
//! The copies' IDs could differ by their times alone, so these tests compare the random parts.

use std::collections::BTreeSet;
use std::thread;
use std::time::Duration;

use coreflake::ManualClock;
use coreflake::uuid_v7::{self, Generator, Uuid};

use super::{counter, fresh_bits, unix_ms};
use crate::support::fork::{Child, fork};
use crate::support::snapshot::{restore, set_wall_back};
use crate::support::*;

const HOUR: Duration = Duration::from_secs(3600);
const WAYS: usize = 7;
const COUNT: usize = 20;

/// For each way to get an ID: the last one before the snapshot, and those of two copies. Each copy
/// runs `first`, and then takes `COUNT` IDs with a pause of `gap` before each.
fn in_two_copies(wall_ahead: Duration, first: fn(), gap: Duration) -> Vec<(Uuid, [Vec<Uuid>; 2])> {
    let child = fork(|| {
        let exact = Generator::new().unwrap();
        let cached = Generator::builder().cached_clock().build().unwrap();
        let (mut exact_handle, mut cached_handle) = (exact.handle(), cached.handle());
        let ways: [&mut dyn FnMut() -> Uuid; WAYS] = [
            &mut uuid_v7::now,
            &mut || uuid_v7::next_id().unwrap(),
            &mut || cached.next_id().unwrap(),
            &mut || exact_handle.next_id().unwrap(),
            &mut || cached_handle.next_id().unwrap(),
            &mut || exact.reserve(3).unwrap().last().unwrap(),
            &mut || exact.next_id_at(at(T)).unwrap(),
        ];
        let in_copies = |next: &mut dyn FnMut() -> Uuid| {
            let before = vec![next().as_u128()];
            let copies = restore::<2>(wall_ahead, |_| {
                first();
                (0..COUNT).inspect(|_| thread::sleep(gap)).map(|_| next().as_u128()).collect()
            });
            [before, copies.map(Child::join).concat()].concat()
        };
        ways.map(in_copies).concat()
    });
    let all: Vec<Uuid> = child.join().into_iter().map(Uuid::from_u128).collect();
    let split = |ids: &[Uuid]| (ids[0], [ids[1..=COUNT].to_vec(), ids[COUNT + 1..].to_vec()]);
    all.chunks(1 + 2 * COUNT).map(split).collect()
}

/// How many of the second copy's IDs have a `part` that the first copy has too.
fn shared<Part: Ord>([first, second]: &[Vec<Uuid>; 2], part: fn(Uuid) -> Part) -> usize {
    let parts: BTreeSet<Part> = first.iter().map(|&id| part(id)).collect();
    second.iter().filter(|&&id| parts.contains(&part(id))).count()
}

#[test]
fn copies_share_no_random_bits_after_the_snapshots_millisecond() {
    for wall_ahead in [Duration::ZERO, HOUR] {
        for (way, (_, copies)) in in_two_copies(wall_ahead, || (), 3 * MS).iter().enumerate() {
            assert_eq!(shared(copies, fresh_bits), 0, "way {way}");
            // The IDs for a past time have the same counters, which keeps them in order.
            assert_eq!(
                shared(copies, counter),
                if way == WAYS - 1 { COUNT } else { 0 },
                "way {way}"
            );
        }
    }
}

#[test]
fn copies_whose_clock_went_back_stay_in_one_millisecond_and_still_differ() {
    for (before, copies) in in_two_copies(Duration::ZERO, || set_wall_back(HOUR), MS) {
        assert_eq!(shared(&copies, fresh_bits), 0);
        // Another test may have moved the process's time on before the snapshot.
        let time = unix_ms(copies[0][COUNT - 1]);
        assert!(time >= unix_ms(before) && time == unix_ms(copies[1][COUNT - 1]));
    }
}

#[test]
fn a_reseed_parts_the_copies_at_once_even_if_their_clock_went_back() {
    let first = || {
        set_wall_back(HOUR);
        thread::sleep(MS);
        uuid_v7::reseed().unwrap();
    };
    for (before, copies) in &in_two_copies(Duration::ZERO, first, Duration::ZERO)[..WAYS - 1] {
        assert_eq!([shared(copies, fresh_bits), shared(copies, counter)], [0, 0]);
        assert!(copies.iter().flatten().all(|&id| unix_ms(id) > unix_ms(*before)));
    }
}

/// The first case also shows that the copies are as alike as those of a real snapshot.
#[test]
fn copies_on_a_clock_of_their_own_agree_until_it_moves_or_they_reseed() {
    let agree_after = |event: fn(&ManualClock)| {
        let child = fork(|| {
            let clock = ManualClock::new(at(T));
            let mut local = Generator::builder().clock(clock.clone()).build().unwrap().handle();
            local.next_id().unwrap();
            let take = |_| {
                event(&clock);
                vec![local.next_id().unwrap().as_u128()]
            };
            restore::<2>(Duration::ZERO, take).map(Child::join).concat()
        });
        matches!(child.join()[..], [first, second] if first == second)
    };
    assert!(agree_after(|_| ()));
    assert!(!agree_after(|clock| clock.advance(MS)));
    assert!(!agree_after(|clock| clock.step_back(MS)));
    assert!(!agree_after(|_| uuid_v7::reseed().unwrap()));
}
