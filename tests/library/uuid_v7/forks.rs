//! Real forks.

use std::collections::BTreeSet;
use std::io::{Read, Write};

use coreflake::uuid_v7::{self, Generator, Uuid};

use crate::support::fork::fork;
use crate::support::*;

const COUNT: usize = 20_000;

/// Fails if two lists have the same 64 bits from neighbouring IDs anywhere, as they would if they
/// drew from copies of one random generator.
#[track_caller]
fn assert_unrelated_fresh_bits(lists: &[Vec<u128>]) {
    let pairs = lists.iter().flat_map(|ids| ids.windows(2));
    let pairs: Vec<_> = pairs.map(|pair| (pair[0] as u32, pair[1] as u32)).collect();
    assert_eq!(BTreeSet::from_iter(&pairs).len(), pairs.len());
}

#[test]
fn children_and_grandchildren_repeat_neither_a_counter_nor_a_random_bit() {
    let exact = Generator::new().unwrap();
    let cached = Generator::builder().cached_clock().build().unwrap();
    let (mut exact_handle, mut cached_handle) = (exact.handle(), cached.handle());
    let ways: [&mut dyn FnMut() -> Uuid; 5] = [
        &mut uuid_v7::now,
        &mut || uuid_v7::next_id().unwrap(),
        &mut || exact_handle.next_id().unwrap(),
        &mut || cached_handle.next_id().unwrap(),
        &mut || exact.reserve(1).unwrap().next().unwrap(),
    ];
    for next in ways {
        let mut take = || (0..COUNT).map(|_| next().as_u128()).collect::<Vec<_>>();
        let before = take();
        let sibling = fork(&mut take);
        let child = fork(|| {
            let (own, grandchild) = (take(), fork(&mut take));
            [own, take(), grandchild.join()].concat()
        });
        let all = [before, take(), sibling.join(), child.join()].concat();
        assert_unrelated_fresh_bits(&all.chunks(COUNT).map(Vec::from).collect::<Vec<_>>());
        assert_distinct(all.iter().map(|id| id >> 32).collect(), 6 * COUNT);
    }
}

#[test]
fn a_parent_and_a_child_that_take_turns_get_increasing_ids() {
    uuid_v7::now();
    let (mut from_child, mut to_parent) = std::io::pipe().unwrap();
    let (mut from_parent, mut to_child) = std::io::pipe().unwrap();
    let child = fork(|| {
        for _ in 0..2000 {
            from_parent.read_exact(&mut [0]).unwrap();
            to_parent.write_all(uuid_v7::now().as_bytes()).unwrap();
        }
        vec![]
    });
    let mut ids = Vec::new();
    for _ in 0..2000 {
        let (own, mut theirs) = (uuid_v7::now(), [0; 16]);
        to_child.write_all(&[0]).unwrap();
        from_child.read_exact(&mut theirs).unwrap();
        ids.extend([own, Uuid::from_bytes(theirs)]);
    }
    child.join();
    assert_increasing(&ids);
}
