//! Real processes that crash, stall, fork and disagree about the time.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime};

use coreflake::Timestamp;
use coreflake::lease::Record;

use crate::fleet::{Fleet, Holder, MINUTE_MS, Reply, Terms, eventually};
use crate::scratch::Scratch;

/// No lease of this length runs out during a test.
const LONG: Duration = Duration::from_secs(600);

fn set_up() -> (Fleet, Scratch) {
    (Fleet::new(), Scratch::new())
}

fn record(scratch: &Scratch, node: usize) -> Record {
    scratch.list().unwrap().swap_remove(node)
}

fn wait_for_mark(scratch: &Scratch, node: usize) {
    let now = || Timestamp::from(SystemTime::now());
    eventually("the mark has passed", || record(scratch, node).mark < now());
}

fn only_node_0(scratch: &Scratch) -> Terms {
    Terms::new(scratch.address()).nodes(0..=0)
}

fn at_once(terms: &Terms) -> Terms {
    terms.claim_wait(Duration::ZERO)
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(reply: Reply<T>, beginning: &str) {
    let error = reply.unwrap_err();
    assert!(error.starts_with(beginning), "{error}");
}

/// Shows that the check at the end of every other test can fail.
#[test]
#[should_panic = "the holders clash"]
fn the_fleet_catches_holders_that_share_no_store() {
    let ((fleet, here), there) = (set_up(), Scratch::new());
    let _holders = [&here, &there].map(|scratch| fleet.start(&only_node_0(scratch)));
    eventually("their IDs clash", || fleet.clash().is_some());
}

#[test]
fn a_killed_holder_is_dead_at_once_and_its_node_rests_until_its_mark() {
    let (fleet, scratch) = set_up();
    let terms = Terms::new(scratch.address()).lease_time(LONG);
    let mut killed = fleet.start(&terms);
    assert!(record(&scratch, 0).live);
    killed.kill();
    assert!(!record(&scratch, 0).live);

    assert_eq!(fleet.start(&terms).first().node(), 1);
    assert_fails(fleet.spawn().build(&at_once(&only_node_0(&scratch))), "NoFreeNode");
}

#[test]
fn holders_that_are_killed_in_turn_pass_their_nodes_on() {
    let (fleet, scratch) = set_up();
    // Renewals are so frequent that some holders are killed in the middle of a write.
    let lease_time = Duration::from_millis(100);
    // With a wider range, the holder of the last node could move down to one that has come free.
    let terms = |node| Terms::new(scratch.address()).nodes(node..=node).lease_time(lease_time);
    let mut holders: Vec<Holder> = (0..3).map(|node| fleet.start(&terms(node))).collect();
    for node in (0..3).cycle().take(12) {
        let turn = node as usize;
        holders[turn].kill();
        let mark = record(&scratch, turn).mark;
        assert!(holders[turn].last().time() <= mark);

        holders[turn] = fleet.start(&terms(node));
        assert_eq!(holders[turn].first().node(), node);
        assert!(holders[turn].first().time() > mark);
    }
}

#[test]
fn a_holder_paused_past_its_lease_keeps_its_node_and_resumes_unaided() {
    let (fleet, scratch) = set_up();
    let terms = Terms::new(scratch.address());
    let paused = fleet.start(&terms);
    paused.pause();
    wait_for_mark(&scratch, 0);
    let other = fleet.start(&terms);
    assert_eq!(other.first().node(), 1);

    paused.resume();
    assert_eq!(paused.wait_for_ids().node(), 0);
}

/// Returns a paused holder, and a second holder that has taken its node. A paused process keeps its
/// liveness lock, so the lock's file has to be deleted first.
fn overtake<'a>(fleet: &'a Fleet, scratch: &Scratch) -> (Holder<'a>, Holder<'a>) {
    let paused = fleet.start(&Terms::new(scratch.address()));
    // A holder that is paused during a write keeps the record locked, and nobody can take its node.
    eventually("it is paused between writes", || {
        paused.resume();
        paused.wait_for_ids();
        paused.pause();
        fs::File::open(scratch.file("0.lock")).unwrap().try_lock().is_ok()
    });
    fs::remove_file(scratch.file("0.live")).unwrap();
    (paused, fleet.start(&only_node_0(scratch)))
}

#[test]
fn a_paused_holder_that_lost_its_node_resumes_on_another() {
    let (fleet, scratch) = set_up();
    let (paused, successor) = overtake(&fleet, &scratch);
    paused.resume();
    assert_eq!((paused.wait_for_ids().node(), successor.wait_for_ids().node()), (1, 0));
}

#[test]
fn a_late_release_leaves_the_next_holder_alone() {
    let (fleet, scratch) = set_up();
    let (paused, successor) = overtake(&fleet, &scratch);
    let mark = record(&scratch, 0).mark;
    paused.send("release");
    paused.resume();
    paused.reply().unwrap();

    let after = record(&scratch, 0);
    assert!(after.live && after.mark >= mark, "{after:?}");
    assert_eq!(successor.wait_for_ids().node(), 0);
}

#[test]
fn a_holder_paused_past_its_lease_can_release() {
    let (fleet, scratch) = set_up();
    let paused = fleet.start(&only_node_0(&scratch));
    paused.pause();
    wait_for_mark(&scratch, 0);
    assert_fails(fleet.spawn().build(&at_once(&only_node_0(&scratch))), "NoFreeNode");

    paused.send("release");
    paused.resume();
    paused.reply().unwrap();
    assert_fails(paused.issue(1), "LeaseReleased");
    assert!(fleet.start(&only_node_0(&scratch)).first().time() > paused.last().time());
}

#[test]
fn a_restart_onto_an_earlier_clock_takes_another_node_or_waits_for_the_mark() {
    let (fleet, scratch) = set_up();
    let terms = Terms::new(scratch.address());
    drop(fleet.start(&terms.clock_offset_ms(1500)));
    let mark = record(&scratch, 0).mark;

    let far_behind = fleet.start(&terms.clock_offset_ms(-5 * MINUTE_MS));
    assert_eq!(far_behind.first().node(), 1);
    assert!(fleet.start(&only_node_0(&scratch)).first().time() > mark);
}

#[test]
fn clocks_minutes_apart_share_a_store() {
    let (fleet, scratch) = set_up();
    let start =
        |minutes| fleet.start(&Terms::new(scratch.address()).clock_offset_ms(minutes * MINUTE_MS));
    // By the fast clock, the slow holder's mark is long past. It keeps its node because it is live.
    let (mut slow, mut fast) = (start(-5), start(5));
    assert_eq!((slow.wait_for_ids().node(), fast.wait_for_ids().node()), (0, 1));
    slow.kill();
    fast.order("release").unwrap();
    fast.kill();

    // Only a holder whose clock has passed the fast holder's mark can take over node 1.
    let later = [0, 0, 6].map(start);
    assert_eq!(later.each_ref().map(|holder| holder.first().node()), [0, 2, 1]);
}

#[test]
fn with_every_node_taken_a_claim_fails_or_waits_for_a_release() {
    let (fleet, scratch) = set_up();
    let terms = Terms::new(scratch.address()).nodes(0..=2).lease_time(LONG);
    let (holders, late) = ([(); 3].map(|()| fleet.start(&terms)), fleet.spawn());
    let earliest = record(&scratch, 0).mark;
    let cause = "NoFreeNode: no node from 0 to 2 is free in namespace default";
    let refusal = format!("{cause}: the earliest may come free after {earliest}");
    assert_eq!(late.build(&at_once(&terms)), Err(refusal));

    holders[1].send("release");
    assert_eq!(late.build(&terms), Ok(1));
    late.issue(5000).unwrap();
}

/// Checks that IDs stop at the recorded mark while writes fail, and resume after `mend` has run.
fn assert_survives_failing_writes(
    scratch: &Scratch,
    holder: &Holder,
    kind: &str,
    mend: impl FnOnce(),
) {
    eventually("a renewal fails", || holder.order("health").is_err());
    assert_fails(
        holder.order("health"),
        &format!("{kind}: cannot write {:?}", scratch.file("0.record")),
    );
    wait_for_mark(scratch, 0);
    assert_fails(holder.issue(1), "LeaseExpired");
    assert!(holder.last().time() <= record(scratch, 0).mark);
    mend();
    assert_eq!(holder.wait_for_ids().node(), 0);
}

#[test]
fn a_full_disk_stops_ids_at_the_mark_and_damages_nothing() {
    let (fleet, scratch) = set_up();
    let (terms, holder) = (Terms::new(scratch.address()), fleet.spawn());
    holder.order("fill-disk").unwrap();
    assert_fails(holder.build(&at_once(&terms)), "StoreUnavailable: cannot write");
    holder.order("clear-disk").unwrap();
    assert_eq!(holder.build(&terms), Ok(0));
    holder.keep_issuing();
    holder.wait_for_ids();

    holder.order("fill-disk").unwrap();
    assert_survives_failing_writes(&scratch, &holder, "StoreUnavailable", || {
        drop(holder.order("clear-disk").unwrap())
    });

    // After a failed release, the node still comes free once its mark has passed.
    holder.order("fill-disk").unwrap();
    assert_fails(holder.order("release"), "StoreUnavailable");
    assert!(fleet.start(&only_node_0(&scratch)).first().time() > holder.last().time());
}

#[test]
fn a_read_only_disk_stops_ids_at_the_mark_and_refuses_claims() {
    let (fleet, scratch) = set_up();
    let (terms, holders) = (Terms::new(scratch.address()), [fleet.spawn(), fleet.spawn()]);
    fs::set_permissions(scratch.path(), Permissions::from_mode(0o777)).unwrap();
    let [holder, late] = holders.each_ref().map(|holder| {
        holder.order("drop-privileges").unwrap();
        holder
    });
    holder.build(&terms).unwrap();
    holder.keep_issuing();
    holder.wait_for_ids();

    let set_mode =
        |mode| fs::set_permissions(scratch.file(""), Permissions::from_mode(mode)).unwrap();
    set_mode(0o555);
    assert_fails(late.build(&terms), "StoreRefused: cannot lock");
    assert_survives_failing_writes(&scratch, holder, "StoreRefused", || set_mode(0o755));
    assert_eq!(late.build(&terms), Ok(1));
    late.issue(100).unwrap();
}

#[test]
fn a_forked_child_shares_the_lease_and_cannot_end_it() {
    let (fleet, scratch) = set_up();
    let (terms, holder) = (Terms::new(scratch.address()).lease_time(LONG), fleet.spawn());
    holder.build(&terms).unwrap();
    for _ in 0..2 {
        holder.order("fork").unwrap();
        holder.issue(5000).unwrap();
        assert_fails(holder.order("release"), "LeaseInherited");

        // The child leases a node of its own, through the store value that it inherited.
        assert_eq!(holder.build(&terms), Ok(1));
        holder.issue(5000).unwrap();
        holder.order("drop").unwrap();
        holder.order("exit").unwrap();
        assert_eq!([0, 1].map(|node| record(&scratch, node).live), [true, false]);
        holder.issue(5000).unwrap();
        wait_for_mark(&scratch, 1);
    }
}

#[test]
fn a_child_forked_amid_renewals_never_hangs() {
    let (fleet, scratch) = set_up();
    let terms = Terms::new(scratch.address()).lease_time(Duration::from_millis(100));
    let holder = fleet.start(&terms);
    for _ in 0..30 {
        holder.order("fork").unwrap();
        assert_ne!(holder.build(&terms).unwrap(), 0);
        holder.order("release").unwrap();
        holder.order("exit").unwrap();
    }
    assert_eq!(holder.wait_for_ids().node(), 0);
}

#[test]
fn an_orphan_stops_at_the_mark_and_can_lease_for_itself() {
    let (fleet, scratch) = set_up();
    let terms = Terms::new(scratch.address());
    let mut holder = fleet.start(&terms);
    holder.order("fork").unwrap();
    holder.kill_parent();
    wait_for_mark(&scratch, 0);
    assert_fails(holder.issue(1), "LeaseInherited");

    // The orphan has no share in its parent's liveness lock, so the node is free.
    assert_eq!(holder.build(&terms.nodes(0..=0).claim_wait(Duration::ZERO)), Ok(0));
    holder.issue(100).unwrap();
}
