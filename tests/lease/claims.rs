use std::time::Duration;

use coreflake::ErrorKind::{InvalidSetting, NoFreeNode, StoreRefused, StoreUnavailable};
use coreflake::lease::{Claim, Claimed, Fault, Hold, Lease, MemoryStore, Store};
use coreflake::{Error, Generator, Layout, Timestamp};

use crate::support::*;
use crate::wrappers::pass_on;
use crate::{SECOND, crash, manual_lease, marks, process};

#[test]
fn holders_get_free_nodes_of_their_own_namespace() {
    let store = MemoryStore::new();
    let set = process(T, manual_lease(&store)).1.build_per_core(3).unwrap();
    assert_eq!(set.generators().iter().map(Generator::node).collect::<Vec<_>>(), [0, 1, 2]);
    assert_eq!(process(T, manual_lease(&store).namespace("other")).1.build().unwrap().node(), 0);
    assert_eq!(process(T, manual_lease(&store).within(2..=9)).1.build().unwrap().node(), 3);
    assert_eq!(
        process(T, manual_lease(&store)).1.datacenter(1).worker(2).build().unwrap().node(),
        34
    );
    assert_eq!(marks(&store)[..3], [(T + 60_000, true); 3]);
    set.release().unwrap();
    assert!(marks(&store).iter().all(|&(_, live)| !live));
}

#[test]
fn a_restart_onto_an_earlier_clock_takes_another_node_or_waits_for_the_mark() {
    let store = MemoryStore::new();
    let first = process(T + 5000, manual_lease(&store)).1.build().unwrap();
    let last = first.next_id().unwrap();
    drop(first);

    let elsewhere = process(T, manual_lease(&store)).1.build().unwrap();
    assert_eq!((elsewhere.node(), slot(elsewhere.next_id().unwrap())), (1, (T, 0)));
    let same_node = |time| {
        let (clock, builder) = process(time, manual_lease(&store));
        builder.node(0).build().map(|ids| (clock, ids))
    };
    assert_fails(same_node(T), NoFreeNode, &["0 to 0", "2024-01-01T00:00:05.000Z"]);
    assert_fails(same_node(T + 5000), NoFreeNode, &[]);

    let (clock, ids) = same_node(T + 5001).unwrap();
    clock.set_wall(at(T));
    assert_eq!(slot(ids.next_id().unwrap()), (T + 5001, 0), "the last was {last}");
}

#[test]
fn a_crashed_holders_node_is_out_of_use_until_its_mark() {
    let store = MemoryStore::new();
    let only_node = || manual_lease(&store).namespace_nodes(5..=6);
    crash(&store, process(T, only_node()).1.build().unwrap());
    crash(&store, process(T + 10, only_node()).1.build().unwrap());
    assert_fails(
        process(T + 60_000, only_node()).1.build(),
        NoFreeNode,
        &["5 to 6", "00:01:00.000Z"],
    );
    assert_eq!(process(T + 60_001, only_node()).1.build().unwrap().node(), 5);
}

#[test]
fn a_namespace_keeps_to_its_layout_and_its_nodes() {
    let store = MemoryStore::new();
    let build = |lease: Lease| process(T, lease).1;
    let _first = build(manual_lease(&store).namespace_nodes(100..=199)).build().unwrap();
    assert_eq!(build(manual_lease(&store)).build().unwrap().node(), 101);
    assert_eq!(build(manual_lease(&store).namespace_nodes(150..=160)).build().unwrap().node(), 150);
    for refused in [
        build(manual_lease(&store).namespace_nodes(0..=199)).node(150),
        build(manual_lease(&store).within(190..=200)),
        build(manual_lease(&store)).node(99),
    ] {
        assert_fails(refused.build(), InvalidSetting, &["namespace default allows 100 to 199"]);
    }
    let discord = build(manual_lease(&store)).layout(Layout::DISCORD);
    assert_fails(
        discord.build(),
        InvalidSetting,
        &[
            "layout discord (",
            "has layout twitter (",
            "init --replace --namespace default --layout discord`",
        ],
    );
}

#[test]
fn a_namespace_can_be_replaced_until_a_node_is_held_or_has_issued_an_id() {
    let store = MemoryStore::new();
    let replace = |layout| manual_lease(&store).replace_namespace(layout).map(|it| it.layout);
    let build = |layout| process(T, manual_lease(&store)).1.layout(layout).build().unwrap();
    let idle = build(Layout::TWITTER);
    assert_fails(replace(Layout::DISCORD), InvalidSetting, &["have been used"]);
    drop(idle);
    assert_eq!(replace(Layout::DISCORD), Ok(Layout::DISCORD));

    build(Layout::DISCORD).next_id().unwrap();
    assert_fails(replace(Layout::TWITTER), InvalidSetting, &["have been used"]);
    assert_eq!(replace(Layout::DISCORD), Ok(Layout::DISCORD));
}

#[test]
fn a_claim_fails_if_its_namespace_was_replaced_meanwhile() {
    struct Replacing(MemoryStore);
    impl Store for Replacing {
        pass_on!(0: open, extend, release, list, survey, fence, has_lost);

        fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
            manual_lease(&self.0).replace_namespace(Layout::DISCORD)?;
            self.0.claim(claim)
        }
    }
    let store = MemoryStore::new();
    assert_fails(process(T, Lease::new(Replacing(store.clone()))).1.build(), StoreUnavailable, &[]);
    assert_eq!(marks(&store), [(0, false)]);
}

#[test]
fn bad_settings_never_reach_the_store() {
    let store = MemoryStore::new();
    store.set_fault(Some(Fault::Unreachable));
    let lease = || manual_lease(&store);
    let backwards = std::ops::RangeInclusive::new(9, 3);
    for (lease, cause) in [
        (
            lease().namespace_nodes(0..=1024),
            "node range 0 to 1024 is out of range: the layout allows",
        ),
        (lease().within(backwards), "node range 9 to 3"),
        (
            lease().namespace_nodes(0..=5).within(6..=6),
            "node 6 is out of range: namespace_nodes allows",
        ),
        (lease().namespace(""), "namespace \"\""),
        (lease().namespace("../up"), "namespace \"../up\""),
        (lease().namespace("a/b"), "namespace \"a/b\""),
        (lease().namespace("a".repeat(65)), "1 to 64"),
        (lease().holder("two\nlines"), "control characters"),
        (lease().holder("a".repeat(256)), "255 bytes"),
        (lease().time(99 * MS), "lease time 99ms"),
        (lease().time(Duration::MAX), "100ms to 86400s"),
    ] {
        assert_fails(process(T, lease).1.build(), InvalidSetting, &[cause]);
    }
    assert_fails(process(T, lease()).1.max_lead(15 * SECOND).build(), InvalidSetting, &["60.004s"]);
    let at_the_limits = lease().namespace("a".repeat(64)).holder("a".repeat(255)).time(100 * MS);
    assert_fails(process(T, at_the_limits).1.build(), StoreUnavailable, &[]);
}

#[test]
fn a_record_carries_the_host_name_and_the_process_id_or_a_label() {
    let store = MemoryStore::new();
    let _held = [manual_lease(&store), manual_lease(&store).holder("orders-7")]
        .map(|lease| process(T, lease).1.build());
    let records = store.list(&"default".parse().unwrap()).unwrap();
    assert_eq!(records[1].holder, "orders-7");
    #[cfg(target_os = "linux")]
    assert_eq!(
        records[0].holder,
        format!(
            "{}[{}]",
            std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap().trim(),
            std::process::id()
        )
    );
}

#[test]
fn build_retries_until_the_store_is_back_and_a_node_is_free() {
    let store = MemoryStore::new();
    let builder = Generator::builder().lease(Lease::new(store.clone()).within(0..=0));
    let first = builder.clone().build().unwrap();
    store.set_fault(Some(Fault::Unreachable));
    let second = std::thread::spawn(move || builder.build());
    std::thread::sleep(20 * MS);
    store.set_fault(None);
    std::thread::sleep(50 * MS);
    let last = first.next_id().unwrap();
    drop(first);
    assert!(second.join().unwrap().unwrap().next_id().unwrap() > last);
}

#[test]
fn build_gives_up_at_its_deadline() {
    let store = MemoryStore::new();
    store.set_fault(Some(Fault::LostReply));
    let started = std::time::Instant::now();
    let result = Generator::builder().lease(Lease::new(store).claim_wait(50 * MS)).build();
    assert_fails(result, StoreUnavailable, &["lose its replies"]);
    assert!(started.elapsed() >= 50 * MS);
}

#[test]
fn after_puts_the_first_mark_above_an_id_from_the_future() {
    let store = MemoryStore::new();
    let last = Layout::TWITTER.compose(at(T + 600_000), 0, 5).unwrap();
    let ids = process(T, manual_lease(&store)).1.after(last).build().unwrap();
    assert_eq!(
        (slot(ids.next_id().unwrap()), marks(&store)),
        ((T + 600_001, 0), vec![(T + 660_000, true)])
    );
}

/// A store that gives the same answer to every claim.
struct FixedAnswer(Claimed, MemoryStore);

impl Store for FixedAnswer {
    pass_on!(1: open, extend, release, list, survey, fence, has_lost);

    fn claim(&self, _: &Claim) -> Result<Claimed, Error> {
        Ok(self.0)
    }
}

#[test]
fn a_grant_that_breaks_the_rules_is_not_used() {
    for (node, previous_mark) in [(1024, at(0)), (0, at(T + 60_000)), (0, at(u64::MAX))] {
        let lease =
            Lease::new(FixedAnswer(Claimed::Granted { node, previous_mark }, MemoryStore::new()))
                .claim_wait(Duration::MAX);
        assert_fails(process(T, lease).1.build(), StoreRefused, &["the store answered"]);
    }
}

/// The memory store, with a hook that runs after each claim and extension has taken effect.
struct Hooked<Hook>(MemoryStore, Hook);

impl<Hook: Fn(&str) -> Result<(), Error> + Send + Sync + 'static> Store for Hooked<Hook> {
    pass_on!(0: open, release, list, survey, fence, has_lost);

    fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        self.0.claim(claim).and_then(|answer| self.1("claim").map(|()| answer))
    }
    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        self.0.extend(hold, mark).and_then(|held| self.1("extend").map(|()| held))
    }
}

#[test]
fn a_fixed_node_is_not_lost_with_the_reply_to_its_claim() {
    let store = MemoryStore::new();
    let loses_claims = |call: &str| {
        if call == "claim" { Err(Error::new(StoreUnavailable, "lost")) } else { Ok(()) }
    };
    let lease =
        Lease::new(Hooked(store.clone(), loses_claims)).claim_wait(SECOND / 5).renew_manually();
    let (clock, builder) = process(T, lease);
    let ids = builder.clone().node(7).build().unwrap();

    // The lost reply held the node's previous mark. The generator only knows that it was before the
    // time of the claim, so its IDs must start after that time, even if the clock steps back.
    clock.step_back(SECOND);
    assert_eq!((ids.node(), slot(ids.next_id().unwrap())), (7, (T + 1, 0)));
    assert_fails(builder.node(7).build(), StoreUnavailable, &["lost"]);
}

#[test]
fn a_store_that_panics_is_an_error_and_is_tried_again() {
    let is_broken = std::sync::atomic::AtomicBool::new(true);
    let panics_once = move |call: &str| {
        assert!(
            call == "claim" || !is_broken.swap(false, std::sync::atomic::Ordering::Relaxed),
            "on purpose"
        );
        Ok(())
    };
    let (clock, builder) =
        process(T, Lease::new(Hooked(MemoryStore::new(), panics_once)).renew_manually());
    let ids = builder.build().unwrap();
    clock.advance(10 * SECOND);
    assert_fails(ids.renew(), StoreUnavailable, &["panicked"]);
    assert!(ids.lease_status().unwrap().last_error.is_some());
    assert_eq!(ids.renew(), Ok(()));
}

#[test]
fn an_unanswered_claim_that_leaves_no_time_is_not_adopted() {
    let loses_claims = |call: &str| {
        if call == "claim" { Err(Error::new(StoreUnavailable, "lost")) } else { Ok(()) }
    };
    let lease = Lease::new(Hooked(MemoryStore::new(), loses_claims)).claim_wait(50 * MS);
    let (_, builder) = process(Layout::TWITTER.last_time().unix_ms(), lease);
    assert_fails(builder.node(7).build(), StoreUnavailable, &["lost"]);
}
