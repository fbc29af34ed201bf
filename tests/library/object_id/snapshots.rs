//! Copies of a process that were restored from one snapshot.

use std::collections::BTreeSet;
use std::time::Duration;

use coreflake::ObjectId;

use super::tail;
use crate::support::fork::{Child, fork};
use crate::support::snapshot::restore;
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
