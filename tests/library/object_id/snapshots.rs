//! Copies of a process that were restored from one snapshot.

use std::collections::BTreeSet;
use std::time::Duration;

use coreflake::ObjectId;
use coreflake::object_id::{self, Generator};

use super::process::{handles, same_field, take};
use super::tail;
use crate::support::fork::{Child, fork};
use crate::support::snapshot::{restore, set_both_clocks_forward, set_wall_back};
use crate::support::*;

const HOUR: Duration = Duration::from_secs(3600);

/// This also shows that the copies are as alike as those of a real snapshot.
#[test]
fn copies_whose_clocks_show_nothing_have_the_same_field_and_counter() {
    let child = fork(|| {
        ObjectId::new();
        let take = |_| (0..200).map(|_| tail(ObjectId::new()).into()).collect();
        restore::<2>(Duration::ZERO, take).map(Child::join).concat()
    });
    assert_eq!(BTreeSet::from_iter(child.join()).len(), 200);
}

#[test]
fn a_copys_ids_carry_the_time_of_its_own_clock() {
    let before = now();
    let child = fork(|| {
        let [copy] = restore(HOUR, |_| vec![ObjectId::new().time().unix_ms().into()]);
        copy.join()
    });
    let time = child.join()[0] as u64 - 3_600_000;
    assert!((before - 1000..=now()).contains(&time));
}

#[test]
fn copies_whose_clocks_were_set_forward_share_no_id() {
    let second = Duration::from_secs(1);
    let none = Duration::ZERO;
    for (wall_ahead, both_ahead) in
        [(second, none), (HOUR, none), (none, 10 * second), (none, HOUR)]
    {
        let child = fork(|| {
            let (mut handles, ids) = (handles(), Generator::new().unwrap());
            let ways: [&mut dyn FnMut() -> ObjectId; 4] = [
                &mut ObjectId::new,
                &mut || object_id::next_id().unwrap(),
                &mut || ids.reserve(1).unwrap().next().unwrap(),
                &mut || ids.next_id_at(at(T)).unwrap(),
            ];
            let [exact, cached] = &mut handles;
            let through_handles: [&mut dyn FnMut() -> ObjectId; 2] =
                [&mut || exact.next_id().unwrap(), &mut || cached.next_id().unwrap()];
            // Each way has copies of its own, so that it is the first to make an ID in them.
            let in_copies = |next: &mut dyn FnMut() -> ObjectId| {
                next();
                let take = |_| {
                    set_both_clocks_forward(both_ahead);
                    (0..20).map(|_| tail(next()).into()).collect()
                };
                restore::<2>(wall_ahead, take).map(Child::join).concat()
            };
            [ways.map(in_copies).concat(), through_handles.map(in_copies).concat()].concat()
        });
        assert_distinct(child.join(), 6 * 2 * 20);
    }
}

#[test]
fn the_field_outlasts_a_change_of_second_but_not_a_step_of_the_clock() {
    let child = fork(|| {
        let mut handles = handles();
        let mut fields = || take(&mut handles, 5).into_iter().map(|id| tail(id).into()).collect();
        let before: Vec<u128> = fields();
        std::thread::sleep(Duration::from_millis(1100));
        let later = fields();
        set_wall_back(HOUR);
        std::thread::sleep(MS);
        [before, later, fields()].concat()
    });
    let tails = child.join();
    let is_first_field = tails.iter().map(|&own| same_field(tails[0] as u64, own as u64));
    assert_eq!(Vec::from_iter(is_first_field), [[true; 5], [true; 5], [false; 5]].concat());
}

#[test]
fn a_process_that_makes_an_id_every_few_seconds_keeps_its_field() {
    let child = fork(|| {
        let after_a_pause = |_| {
            set_both_clocks_forward(Duration::from_secs(2));
            tail(ObjectId::new()).into()
        };
        (0..20).map(after_a_pause).collect()
    });
    let tails = child.join();
    assert!(tails.iter().all(|&own| same_field(tails[0] as u64, own as u64)));
}

#[test]
fn a_reseed_parts_copies_whose_clocks_show_nothing() {
    let child = fork(|| {
        ObjectId::new();
        let take = |_| {
            object_id::reseed().unwrap();
            (0..200).map(|_| tail(ObjectId::new()).into()).collect()
        };
        restore::<2>(Duration::ZERO, take).map(Child::join).concat()
    });
    assert_distinct(child.join(), 400);
}
