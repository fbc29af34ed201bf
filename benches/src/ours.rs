//! Coreflake's own generators, as subjects.

use std::sync::LazyLock;

use coreflake::lease::{Lease, MemoryStore};
use coreflake::{Builder, Generator, Layout};

use crate::classic::unix_ms;
use crate::subject::Subject;

const DAY_MS: u64 = 86_400_000;

/// 27 sequence bits, which no machine uses up in a millisecond, so only the call is timed. That
/// leaves the time a year, so the epoch is the start of yesterday. A day's runs then share one
/// layout, and so one file for its node on this host.
pub static WIDE: LazyLock<Layout> = LazyLock::new(|| {
    let epoch = (unix_ms() / DAY_MS - 1) * DAY_MS;
    format!("time=35,node=1,seq=27,epoch={epoch}").parse().expect("a valid layout")
});

/// Every subject on the wide layout uses node 0, so that `assert_nothing_waited` sees them all.
pub fn wide() -> Builder {
    Generator::builder().layout(*WIDE).node(0)
}

/// The same on a node that a store of its own has leased to it.
pub fn leased() -> Builder {
    Generator::builder().layout(*WIDE).lease(Lease::new(MemoryStore::new()))
}

pub fn assert_nothing_waited() {
    let stats = wide().build().expect("a generator").stats();
    assert_eq!((stats.exhaustions, stats.waits), (0, 0), "the sequence ran out");
}

pub fn shared(name: &'static str, builder: Builder) -> Subject {
    let ids = builder.build().expect("a generator");
    Subject::new(name, move || {
        let ids = ids.clone();
        move || ids.next_id().expect("an ID")
    })
}

pub fn handle(name: &'static str, builder: Builder) -> Subject {
    let ids = builder.build().expect("a generator");
    Subject::new(name, move || {
        let mut local = ids.handle();
        move || local.next_id().expect("an ID")
    })
}

/// It can be made only once in a process.
pub fn process_wide(name: &'static str, builder: Builder) -> Subject {
    coreflake::install(builder.build().expect("a generator")).expect("the first install");
    Subject::new(name, || || coreflake::next_id().expect("an ID"))
}
