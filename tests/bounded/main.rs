//! What a `try_*` call never does: allocate, fault a page, call the kernel or wait for a thread.

#![cfg(all(feature = "std", target_os = "linux"))]

mod allocation;
#[cfg(target_arch = "x86_64")]
mod kernel;
mod stopped;
#[path = "../support/mod.rs"]
mod support;

use std::hint::black_box;

use coreflake::lease::{Lease, MemoryStore};
use coreflake::{Builder, Generator, ObjectId, object_id};

/// Returns a closure that makes every call that gets an ID without waiting. With Twitter's layout,
/// it also runs out of IDs within a tick, which covers the error path.
fn every_call(builder: Builder) -> impl FnMut() {
    static INSTALL: std::sync::Once = std::sync::Once::new();
    INSTALL.call_once(|| coreflake::install(Generator::new(1000).unwrap()).unwrap());
    let ids = builder.clone().node(1).build().unwrap();
    let leased = builder.lease(Lease::new(MemoryStore::new()).renew_manually()).build().unwrap();
    let (mut local, mut objects) = (ids.handle(), object_id::Generator::new().unwrap().handle());
    let set = coreflake::PerCore::new([ids.clone(), leased.clone()]).unwrap();
    let mut roaming = set.roaming_handle();
    move || {
        let _ = black_box((set.try_next_id(), set.try_reserve(500), roaming.try_next_id()));
        let _ = black_box((ids.try_next_id(), ids.try_reserve(500), local.try_next_id()));
        let _ = black_box((coreflake::try_next_id(), leased.try_next_id(), ids.try_reserve(0)));
        let _ =
            black_box((objects.next_id(), objects.generator().reserve(9), object_id::next_id()));
        black_box(ObjectId::new().to_hex());
    }
}
