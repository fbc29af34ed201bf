//! The plugin. Each function uses the library in one way, and a panic in it ends the test.

use std::time::Duration;
use std::{env, fs, process};

use coreflake::lease::{DirectoryStore, Lease, MemoryStore};
use coreflake::{Generator, Layout, ObjectId, object_id, uuid_v7};

/// Leaves the cached clock's thread awake.
#[unsafe(no_mangle)]
extern "C" fn cached_clock() {
    let ids = uuid_v7::Generator::builder().cached_clock().build().unwrap();
    for _ in 0..100_000 {
        ids.next_id().unwrap();
    }
}

/// Leaves a lease's thread renewing.
#[unsafe(no_mangle)]
extern "C" fn forgotten_lease() {
    std::mem::forget(leased());
}

#[unsafe(no_mangle)]
extern "C" fn released_lease() {
    leased().release().unwrap();
}

fn leased() -> Generator {
    let lease = Lease::new(MemoryStore::new()).time(Duration::from_secs(1));
    let ids = Generator::builder().lease(lease).build().unwrap();
    ids.next_id().unwrap();
    ids
}

/// Starts no thread, but sets up every fork handler and thread-local value.
#[unsafe(no_mangle)]
extern "C" fn no_thread() {
    assert!(uuid_v7::now() < uuid_v7::now());
    uuid_v7::next_id().unwrap();
    assert_ne!(ObjectId::new(), object_id::next_id().unwrap());

    // `tempfile` would leave a thread-local destructor of its own behind.
    let directory = env::temp_dir().join(format!("coreflake-unload-{}", process::id()));
    fs::create_dir(&directory).unwrap();
    let lease = Lease::new(DirectoryStore::new(&directory).unwrap()).renew_manually();
    let ids = Generator::builder().layout(Layout::INSTAGRAM).lease(lease).build().unwrap();
    coreflake::install(ids.clone()).unwrap();
    coreflake::next_id().unwrap();
    ids.renew().unwrap();
    ids.release().unwrap();
    fs::remove_dir_all(directory).unwrap();
}
