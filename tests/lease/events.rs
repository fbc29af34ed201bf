use std::sync::{Arc, Mutex};

use coreflake::lease::{Fault, MemoryStore};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::support::T;
use crate::{SECOND, manual_lease, process};

struct Log(Arc<Mutex<Vec<String>>>);

impl Subscriber for Log {
    fn event(&self, event: &Event<'_>) {
        let mut line = event.metadata().level().to_string();
        event.record(&mut |_: &tracing::field::Field, value: &dyn std::fmt::Debug| {
            line += &format!(" {value:?}")
        });
        self.0.lock().unwrap().push(line);
    }
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "coreflake::lease"
            && std::thread::current().name().is_some_and(|name| name.starts_with("events"))
    }
    fn register_callsite(&self, _: &'static Metadata<'static>) -> tracing::subscriber::Interest {
        tracing::subscriber::Interest::sometimes()
    }
    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }
    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn each_turn_of_a_lease_is_logged_once() {
    let lines = Arc::default();
    tracing::subscriber::set_global_default(Log(Arc::clone(&lines))).unwrap();
    let life = || {
        let store = MemoryStore::new();
        let (clock, builder) = process(T, manual_lease(&store));
        let ids = builder.build().unwrap();
        let second = process(T, manual_lease(&store).within(0..=0).claim_wait(SECOND / 10));
        assert!(second.1.build().is_err());
        clock.advance(10 * SECOND);
        store.set_fault(Some(Fault::Unreachable));
        assert!((0..3).all(|_| ids.renew().is_err()));
        store.set_fault(None);
        ids.renew().unwrap();

        // Another process takes the node after the lease has run out.
        clock.advance(100 * SECOND);
        let thief = || process(T + 110_000, manual_lease(&store)).1.build().unwrap();
        let _thief = std::mem::ManuallyDrop::new(std::thread::scope(|s| s.spawn(thief).join()));
        ids.renew().unwrap();
    };
    std::thread::Builder::new().name("events".into()).spawn(life).unwrap().join().unwrap();
    assert_eq!(
        *lines.lock().unwrap(),
        [
            "INFO claimed a node 0 default 2024-01-01T00:01:00.000Z",
            "WARN cannot claim a node yet no node from 0 to 0 is free in namespace default: the earliest may come free after 2024-01-01T00:01:00.000Z",
            "WARN cannot renew the lease the memory store is set to be unreachable",
            "DEBUG extended the lease 0",
            "ERROR IDs have stopped, because the lease ran out 0 2024-01-01T00:01:10.000Z",
            "WARN lost the node to another holder 0",
            "INFO claimed a node 1 default 2024-01-01T00:02:50.000Z",
            "WARN changed the node 0 1",
            "INFO IDs have resumed 1",
            "INFO released the node 1 2024-01-01T00:01:50.000Z",
        ]
    );
}
