//! Servers that lose their records, and clocks that are far ahead of the server's.

use std::process::Command;
use std::time::Duration;

use coreflake::ErrorKind::StoreRefused;
use coreflake::lease::Namespace;
use coreflake_server_tests::{command_path, run, store_at, wait_until};

use crate::fleet::Terms;
use crate::server::{Server, assert_fails, build, lease};
use crate::setup::{LAYOUT, MINUTE, make_mature, new_fleet, short_lease};

on_each_server!(
    holders_restore_a_lost_namespace,
    newcomers_after_a_wipe_keep_off_the_holders_nodes,
    a_holder_stops_when_it_finds_a_newcomer_on_its_node,
    a_handover_sets_no_fence,
    a_clock_a_year_ahead_is_refused,
);

/// Long enough for the holders to be paused while the records are deleted.
const LEASE_TIME: Duration = Duration::from_secs(12);

fn recorded(server: &impl Server) -> (Option<Namespace>, u64) {
    let survey = store_at(&server.url()).unwrap().survey(&"default".parse().unwrap());
    survey.map(Option::unwrap).map(|it| (it.namespace, it.fence.unix_ms())).unwrap()
}

fn holders_restore_a_lost_namespace(server: impl Server) {
    let (fleet, terms) = (new_fleet(), Terms::new(&server.url()).lease_time(LEASE_TIME).existing());
    let namespace = lease(&server.url()).namespace_nodes(256..=511).create_namespace(LAYOUT);
    let [unaware, aware] = [(); 2].map(|()| fleet.start(&terms));

    unaware.pause();
    aware.pause();
    let nodes = [&unaware, &aware].map(|holder| holder.last().node());
    server.lose_records();
    assert_fails(build(lease(&server.url()).existing()), StoreRefused, "does not exist");
    aware.resume();
    wait_until("the record is back", || server.records().len() == 1);
    assert_eq!((server.records()[0].node, recorded(&server).0), (nodes[1], namespace.ok()));

    // The newcomer could take the other holder's node at once, if it were not for the fence.
    let refusal = fleet.spawn().build(&terms.claim_wait(Duration::ZERO)).unwrap_err();
    assert!(refusal.contains("is fenced until"), "{refusal}");
    let newcomer = fleet.launch(&terms.claim_wait(2 * MINUTE));
    unaware.resume();
    assert_eq!([&unaware, &aware].map(|holder| holder.wait_for_ids().node()), nodes);
    assert!((256..=511).contains(&newcomer.wait_for_ids().node()));
    assert!(newcomer.first().unix_ms() > recorded(&server).1);
}

/// The holders are paused, so they cannot notice the wipe. With four nodes, chance would not do.
fn newcomers_after_a_wipe_keep_off_the_holders_nodes(server: impl Server) {
    let (fleet, terms) = (new_fleet(), short_lease(&server.url()).nodes(0..=3));
    let holders = [(); 2].map(|()| fleet.start(&terms));
    wait_until("they have moved down", || holders.iter().all(|it| it.last().node() < 2));
    holders.iter().for_each(|holder| holder.pause());
    server.lose_records();

    let newcomers = [(); 2].map(|()| fleet.start(&terms.lease_time(10 * MINUTE)));
    assert!(newcomers.iter().all(|newcomer| newcomer.first().node() >= 2));
    for holder in &holders {
        holder.resume();
        assert!(holder.wait_for_ids().node() < 2);
    }
}

fn a_holder_stops_when_it_finds_a_newcomer_on_its_node(server: impl Server) {
    let (fleet, terms) = (new_fleet(), short_lease(&server.url()).lease_time(LEASE_TIME));
    let holder = fleet.spawn();
    holder.build(&terms).unwrap();
    holder.pause();
    server.lose_records();
    assert_eq!(fleet.start(&terms.lease_time(10 * MINUTE)).last().node(), 0);

    holder.resume();
    wait_until("the holder notices", || holder.order("health").is_err());
    assert!(holder.issue(1).unwrap_err().starts_with("LeaseExpired"));
    assert_ne!(recorded(&server).1, 0);
}

fn a_handover_sets_no_fence(server: impl Server) {
    let (fleet, terms) = (new_fleet(), short_lease(&server.url()));
    make_mature(&server.url());
    let paused = fleet.start(&terms.nodes(0..=1));
    paused.pause();
    let _successor = fleet.start(&terms.lease_time(10 * MINUTE));
    paused.resume();
    assert_eq!((paused.wait_for_ids().node(), recorded(&server).1), (1, 0));
}

/// `faketime` changes the clock of the one process that it starts.
fn a_clock_a_year_ahead_is_refused(server: impl Server) {
    let url = server.url_for_the_command();
    let at = |offset: &str, words: &str| {
        let mut command = Command::new("faketime");
        command.args(["-f", offset]).arg(command_path()).args(words.split(' '));
        command.env("COREFLAKE_STORE", &url).env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
        command
    };
    for words in ["next", "fence"] {
        let output = at("+365d", words).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(
            error.contains("more than an hour ahead") && error.matches('Z').count() == 2,
            "{error}"
        );
        assert_eq!((output.status.code(), recorded(&server)), (Some(1), (None, 0)));
    }
    run(&mut at("+55m", "next --wait 60"));
    run(&mut at("+365d", "next --wait 60 --trust-clock"));
}
