//! Real processes whose directory is deleted, or replaced by an older copy.

use std::fs;
use std::time::Duration;

use coreflake::Layout;
use coreflake::lease::Lease;

use crate::fleet::{Fleet, Terms, eventually};
use crate::scratch::Scratch;

const LEASE_TIME: Duration = Duration::from_secs(3);

/// Renaming is atomic, where deleting the files one by one would race with a renewal.
fn lose_records(scratch: &Scratch) {
    fs::rename(scratch.path().join("default"), scratch.path().join("lost")).unwrap();
}

#[test]
fn holders_restore_a_deleted_directory_and_keep_their_nodes() {
    let (fleet, scratch) = (Fleet::new(), Scratch::new());
    let lease = Lease::new(scratch.store()).namespace_nodes(256..=511);
    lease.create_namespace(Layout::TWITTER).unwrap();
    let terms = Terms::new(scratch.address()).lease_time(LEASE_TIME).existing();
    let [unaware, aware] = [(); 2].map(|()| fleet.start(&terms));

    unaware.pause();
    aware.pause();
    lose_records(&scratch);
    assert!(fleet.spawn().build(&terms).unwrap_err().contains("does not exist"));
    aware.resume();
    eventually("the record is back", || scratch.list().unwrap().len() == 1);
    assert_eq!(scratch.list().unwrap()[0].node, 257);

    // The newcomer would take node 256 at once, if it were not for the fence.
    let newcomer = fleet.launch(&terms);
    unaware.resume();
    let nodes = [&newcomer, &unaware, &aware].map(|holder| holder.wait_for_ids().node());
    assert_eq!(nodes, [258, 256, 257]);
    assert_eq!([unaware.errors(), aware.errors()].concat(), [""; 0]);
}

#[test]
fn a_holder_that_finds_a_newcomer_on_its_node_stops_before_its_mark() {
    let (fleet, scratch) = (Fleet::new(), Scratch::new());
    let terms = Terms::new(scratch.address()).lease_time(LEASE_TIME);
    let [holder, newcomer] = [(); 2].map(|()| fleet.spawn());
    holder.build(&terms).unwrap();
    holder.pause();
    lose_records(&scratch);
    assert_eq!(newcomer.build(&terms), Ok(0));
    newcomer.keep_issuing();

    holder.resume();
    eventually("the holder notices", || holder.order("health").is_err());
    assert!(holder.issue(1).unwrap_err().starts_with("LeaseExpired"));
    holder.keep_issuing();
    assert_eq!(holder.wait_for_ids().node(), 1);
}

#[test]
fn a_fence_keeps_a_slow_clock_off_the_time_that_a_backup_lacks() {
    let (fleet, scratch) = (Fleet::new(), Scratch::new());
    let terms = Terms::new(scratch.address()).nodes(0..=0);
    let first = fleet.start(&terms);
    first.order("release").unwrap();
    let backup = fs::read(scratch.file("0.record")).unwrap();
    let mut second = fleet.start(&terms);
    second.kill();

    fs::write(scratch.file("0.record"), backup).unwrap();
    let fence = Lease::new(scratch.store()).time(Duration::from_secs(1)).fence().unwrap();
    assert!(fleet.start(&terms.clock_offset_ms(-500)).first().time() > fence);
}

#[test]
fn a_holder_that_wakes_to_its_own_token_in_a_backup_does_not_resume_on_it() {
    let (fleet, scratch) = (Fleet::new(), Scratch::new());
    let holder = fleet.start(&Terms::new(scratch.address()));
    let backup = fs::read(scratch.file("0.record")).unwrap();
    eventually("it renews", || fs::read(scratch.file("0.record")).unwrap() != backup);
    // The holder has taken that renewal in once it makes the next.
    let renewed = fs::read(scratch.file("0.record")).unwrap();
    eventually("it renews again", || fs::read(scratch.file("0.record")).unwrap() != renewed);
    holder.pause();
    std::thread::sleep(Duration::from_millis(1100));

    fs::write(scratch.file("0.record"), backup).unwrap();
    holder.resume();
    eventually("it sets a fence", || scratch.file("fence.record").exists());
}
