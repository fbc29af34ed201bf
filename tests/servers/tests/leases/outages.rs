//! Servers and networks that fail under running holders.

use coreflake::ErrorKind::StoreUnavailable;
use coreflake_server_tests::{Mishap, Proxy};

use crate::fleet::Terms;
use crate::server::{Frozen, Server, assert_fails, build, lease, list};
use crate::setup::{MINUTE, make_mature, new_fleet, short_lease};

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
// The restart makes MySQL forget the passwords that it has seen, so the next login needs RSA.
on_each_server!(mysql, MySql9: an_acknowledged_mark_survives_a_crash, the_server_cannot_write);

fn through<S: Server>(proxy: &Proxy) -> Terms {
    short_lease(&S::url_at(proxy.port(), 2))
}

/// A lease so long that no renewal comes due, so its record stays as the claim wrote it.
fn steady(server: &impl Server) -> Terms {
    short_lease(&server.url()).lease_time(60 * MINUTE)
}

fn the_server_crashes_and_restarts(mut server: impl Server) {
    let (fleet, terms) = (new_fleet(), short_lease(&server.url()).nodes(0..=9));
    let patient = fleet.start(&steady(&server).nodes(9..=9).label("patient"));
    let hasty = fleet.start(&terms.label("hasty"));

    server.crash();
    let newcomer = fleet.launch(&terms.clock_offset_ms(-3000).label("newcomer"));
    hasty.wait_for_expiry();
    server.restart();

    for holder in [&hasty, &newcomer, &patient] {
        holder.wait_for_ids();
    }
    assert_eq!(patient.errors(), [""; 0]);
}

fn an_acknowledged_mark_survives_a_crash(mut server: impl Server) {
    let holder = Frozen::build(lease(&server.url()));
    // One asynchronous commit might reach the disk by chance. The last of five is unlikely to.
    (0..5).for_each(|_| holder.renew().unwrap());
    server.crash();
    server.restart();
    assert_eq!(server.records()[0].mark.unix_ms(), Frozen::START.unix_ms() + 110_000);
    holder.renew().unwrap();
}

fn the_server_cannot_write(server: impl Server) {
    let (fleet, terms) = (new_fleet(), short_lease(&server.url()).nodes(0..=9));
    let holder = fleet.start(&terms.label("holder"));

    server.set_writable(false);
    holder.wait_for_expiry();
    let error = build(lease(&server.url()).namespace("new")).unwrap_err();
    let names_cause =
        ["read-only", "space exceeded", "NOREPLICAS"].iter().any(|w| error.to_string().contains(w));
    assert!(error.kind() == StoreUnavailable && names_cause, "{error:?}");
    let newcomer = fleet.launch(&terms.label("newcomer"));

    server.set_writable(true);
    holder.wait_for_ids();
    newcomer.wait_for_ids();
}

fn connections_hang<S: Server>(server: S) {
    let (fleet, proxy) = (new_fleet(), Proxy::to(server.port()));
    make_mature(&server.url());
    let cut_off = fleet.start(&through::<S>(&proxy).nodes(0..=1).label("cut off"));

    proxy.set_hanging(true);
    assert_fails(list(&S::url_at(proxy.port(), 1)), StoreUnavailable, "timed out");
    cut_off.wait_for_expiry();
    let successor = fleet.start(&steady(&server).label("successor"));

    proxy.set_hanging(false);
    cut_off.wait_for_ids();
    assert_eq!((successor.last().node(), cut_off.last().node()), (0, 1));
}

fn replies_are_lost<S: Server>(server: S) {
    let (fleet, proxy) = (new_fleet(), Proxy::to(server.port()));
    proxy.trap(S::CLAIM, Mishap::LoseReply);
    let holder = fleet.launch(&through::<S>(&proxy).label("holder"));
    proxy.wait_for_lost_reply();
    assert_eq!(server.records()[0].holder, "holder");
    holder.wait_for_ids();

    // The holder must not rely on a mark that the server has not confirmed. Its lease thus expires
    // while it waits for the reply, because the time-out is longer than the lease.
    proxy.trap(S::EXTEND, Mishap::LoseReply);
    holder.wait_for_expiry();
    proxy.wait_for_lost_reply();
    holder.wait_for_ids();

    proxy.trap(S::RELEASE, Mishap::LoseReply);
    assert!(holder.order("release").unwrap_err().starts_with("StoreUnavailable"));
    let successor = steady(&server).clock_offset_ms(-1000);
    assert!(fleet.start(&successor.label("successor")).ids().first() > holder.ids().last());
}

fn a_claim_lands_late<S: Server>(server: S) {
    let (fleet, proxy) = (new_fleet(), Proxy::to(server.port()));
    proxy.trap(S::CLAIM, Mishap::Delay);
    let terms = through::<S>(&proxy).lease_time(60 * MINUTE);
    let holder = fleet.start(&terms.label("holder"));

    // A released node has no holder's token in its record. The late claim must still not take it.
    holder.order("release").unwrap();
    let before = server.records();
    proxy.deliver();
    assert_eq!(server.records(), before);
}

fn an_extension_lands_late<S: Server>(server: S) {
    let (fleet, proxy) = (new_fleet(), Proxy::to(server.port()));
    let mut holder = fleet.start(&through::<S>(&proxy).label("holder"));

    // A late extension must not lower the mark that newer extensions have set.
    proxy.trap(S::EXTEND, Mishap::Delay);
    proxy.wait_for_delayed_request();
    holder.wait_for_ids();
    holder.pause();
    let mark = server.records()[0].mark;
    proxy.deliver();
    assert!(server.records()[0].mark >= mark);
    holder.resume();

    // A late extension must change nothing once another holder has the node.
    proxy.trap(S::EXTEND, Mishap::Delay);
    proxy.wait_for_delayed_request();
    holder.kill();
    let _successor = fleet.start(&steady(&server).label("successor"));
    let before = server.records();
    proxy.deliver();
    assert_eq!(server.records(), before);
}

fn a_release_lands_late<S: Server>(server: S) {
    let (fleet, proxy) = (new_fleet(), Proxy::to(server.port()));
    let holder = fleet.start(&through::<S>(&proxy).label("holder"));
    proxy.trap(S::RELEASE, Mishap::Delay);
    assert!(holder.order("release").unwrap_err().starts_with("StoreUnavailable"));

    let successor = fleet.start(&steady(&server).label("successor"));
    let before = server.records();
    proxy.deliver();
    successor.wait_for_ids();
    assert_eq!(server.records(), before);
}
