//! Real processes whose calls must not fail while the store is healthy, and forked children that
//! must learn the truth about their parent's lease.

use std::time::{Duration, SystemTime};

use coreflake::Timestamp;

use crate::fleet::{Fleet, Terms, eventually};
use crate::scratch::Scratch;

fn wait_for_mark(scratch: &Scratch) {
    let now = || Timestamp::from(SystemTime::now());
    eventually("the mark has passed", || scratch.list().unwrap()[0].mark < now());
}

#[test]
fn the_first_call_after_a_freeze_waits_for_the_renewal() {
    let (fleet, scratch) = (Fleet::new(), Scratch::new());
    let holder = fleet.spawn();
    holder.build(&Terms::new(scratch.address()).lease_time(Duration::from_millis(200))).unwrap();
    for _ in 0..5 {
        holder.pause();
        wait_for_mark(&scratch);
        holder.send("issue 1");
        holder.resume();
        holder.reply().unwrap();
    }
    assert_eq!(holder.ids().len(), 5);
}

#[test]
fn a_child_sees_its_parents_outage_and_resumes_after_it() {
    let (fleet, scratch) = (Fleet::new(), Scratch::new());
    let holder = fleet.spawn();
    holder.build(&Terms::new(scratch.address())).unwrap();
    holder.order("fork").unwrap();

    let record = scratch.file("0.record");
    // A directory in the draft's place makes every write fail. A renewal may be using the draft.
    let draft = record.with_extension("draft");
    eventually("the draft is blocked", || std::fs::create_dir(&draft).is_ok());
    eventually("the child sees the cause", || {
        holder.order("health").is_err_and(|error| error.contains("0.record"))
    });
    wait_for_mark(&scratch);
    let error = holder.issue(1).unwrap_err();
    assert!(error.starts_with("LeaseExpired"), "{error}");

    std::fs::remove_dir(&draft).unwrap();
    eventually("the child's health is good", || holder.order("health").is_ok());
    holder.issue(100).unwrap();
}
