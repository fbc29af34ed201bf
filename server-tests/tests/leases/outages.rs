//! Servers and networks that fail under running holders.

use coreflake::ErrorKind::StoreUnavailable;
use coreflake_server_tests::{Mishap, Proxy};

use crate::fleet::{Fleet, MINUTE_MS, Plan};
use crate::server::{Frozen, Server, assert_fails, build, lease, list};

on_each_server!(
    the_server_crashes_and_restarts,
    an_acknowledged_mark_survives_a_crash,
    the_server_cannot_write,
    connections_hang,
    replies_are_lost,
    a_claim_lands_late,
    an_extension_lands_late,
    a_release_lands_late,
);

fn through<S: Server>(proxy: &Proxy) -> Plan {
    Plan::new(S::url_at(proxy.port(), 2))
}

/// Its record stays as the claim wrote it, since no renewal comes due.
fn steady(server: &impl Server) -> Plan {
    Plan { lease_ms: 60 * MINUTE_MS, ..Plan::new(server.url()) }
}

fn the_server_crashes_and_restarts(mut server: impl Server) {
    let (fleet, plan) = (Fleet::new(), Plan { nodes: 0..=9, ..Plan::new(server.url()) });
    let patient = fleet.start_issuing("patient", &Plan { nodes: 9..=9, ..steady(&server) });
    let hasty = fleet.start_issuing("hasty", &plan);

    server.crash();
    let newcomer = fleet.start("newcomer", &Plan { clock_offset_ms: -3000, ..plan });
    hasty.wait_for_expiry();
    server.restart();

    [&hasty, &newcomer, &patient].iter().for_each(|holder| holder.wait_for_ids());
    assert_eq!(patient.errors(), [""; 0]);
}

fn an_acknowledged_mark_survives_a_crash(mut server: impl Server) {
    let holder = Frozen::build(lease(&server.url()));
    // An asynchronous commit may be written out by chance, but hardly the last of several.
    (0..5).for_each(|_| holder.renew().unwrap());
    server.crash();
    server.restart();
    assert_eq!(server.records()[0].mark.unix_ms(), Frozen::START.unix_ms() + 110_000);
    // The dead connection is noticed before it can cost a call.
    holder.renew().unwrap();
}

fn the_server_cannot_write(server: impl Server) {
    let (fleet, plan) = (Fleet::new(), Plan { nodes: 0..=9, ..Plan::new(server.url()) });
    let holder = fleet.start_issuing("holder", &plan);

    server.set_writable(false);
    holder.wait_for_expiry();
    let error = build(lease(&server.url()).namespace("new")).unwrap_err();
    let names_cause = ["read-only", "space exceeded"].iter().any(|w| error.to_string().contains(w));
    assert!(error.kind() == StoreUnavailable && names_cause, "{error:?}");
    let newcomer = fleet.start("newcomer", &plan);

    server.set_writable(true);
    holder.wait_for_ids();
    newcomer.wait_for_ids();
}

fn connections_hang<S: Server>(server: S) {
    let (fleet, proxy) = (Fleet::new(), Proxy::to(server.port()));
    let cut_off = fleet.start_issuing("cut off", &Plan { nodes: 0..=1, ..through::<S>(&proxy) });

    proxy.set_hanging(true);
    assert_fails(list(&S::url_at(proxy.port(), 1)), StoreUnavailable, "timed out");
    cut_off.wait_for_expiry();
    let successor = fleet.start_issuing("successor", &steady(&server));

    proxy.set_hanging(false);
    cut_off.wait_for_ids();
    assert_eq!((successor.node(), cut_off.node()), (0, 1));
}

fn replies_are_lost<S: Server>(server: S) {
    let (fleet, proxy) = (Fleet::new(), Proxy::to(server.port()));
    proxy.trap(S::CLAIM, Mishap::LoseReply);
    let holder = fleet.start("holder", &through::<S>(&proxy));
    proxy.wait_for_lost_reply();
    assert_eq!(server.records()[0].holder, "holder");
    holder.wait_for_ids();

    // The time-out is longer than the lease, and a mark that was not acknowledged does not count.
    proxy.trap(S::EXTEND, Mishap::LoseReply);
    holder.wait_for_expiry();
    proxy.wait_for_lost_reply();
    holder.wait_for_ids();

    proxy.trap(S::RELEASE, Mishap::LoseReply);
    holder.order("release");
    assert!(holder.answer("release").starts_with("release failed: StoreUnavailable"));
    let successor = Plan { clock_offset_ms: -1000, ..steady(&server) };
    assert!(fleet.start_issuing("successor", &successor).ids().first() > holder.ids().last());
}

fn a_claim_lands_late<S: Server>(server: S) {
    let (fleet, proxy) = (Fleet::new(), Proxy::to(server.port()));
    proxy.trap(S::CLAIM, Mishap::Delay);
    let plan = Plan { url: through::<S>(&proxy).url, ..steady(&server) };
    let holder = fleet.start_issuing("holder", &plan);

    // Not even a released node, with no token to guard it, goes back to the older claim.
    holder.order("release");
    assert_eq!(holder.answer("release"), "release done");
    let before = server.records();
    proxy.deliver();
    assert_eq!(server.records(), before);
}

fn an_extension_lands_late<S: Server>(server: S) {
    let (fleet, proxy) = (Fleet::new(), Proxy::to(server.port()));
    let holder = fleet.start_issuing("holder", &through::<S>(&proxy));

    // After newer ones.
    proxy.trap(S::EXTEND, Mishap::Delay);
    proxy.wait_for_delayed_request();
    holder.wait_for_ids();
    holder.signal(libc::SIGSTOP);
    let mark = server.records()[0].mark;
    proxy.deliver();
    assert!(server.records()[0].mark >= mark);
    holder.signal(libc::SIGCONT);

    // After the node has changed hands.
    proxy.trap(S::EXTEND, Mishap::Delay);
    proxy.wait_for_delayed_request();
    holder.kill();
    let _successor = fleet.start_issuing("successor", &steady(&server));
    let before = server.records();
    proxy.deliver();
    assert_eq!(server.records(), before);
}

fn a_release_lands_late<S: Server>(server: S) {
    let (fleet, proxy) = (Fleet::new(), Proxy::to(server.port()));
    let holder = fleet.start_issuing("holder", &through::<S>(&proxy));
    proxy.trap(S::RELEASE, Mishap::Delay);
    holder.order("release");
    assert!(holder.answer("release").starts_with("release failed: StoreUnavailable"));

    let successor = fleet.start_issuing("successor", &steady(&server));
    let before = server.records();
    proxy.deliver();
    successor.wait_for_ids();
    assert_eq!(server.records(), before);
}
