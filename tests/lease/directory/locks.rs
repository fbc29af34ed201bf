//! Several leases in one process, and what happens when someone else holds one of the file locks.
//!
//! `N.lock` guards writes to the record of node N. `N.live` is its liveness lock, which the holder
//! keeps to show that it is still running.

use std::collections::HashSet;
use std::fs::{self, File};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use coreflake::lease::{DirectoryStore, Lease};
use coreflake::{Error, ErrorKind, Generator, ManualClock, Timestamp};

use crate::scratch::Scratch;
use crate::wrappers::InOrder;

/// An empty store, and a manual clock for the generators that lease from it.
struct Fixture {
    scratch: Scratch,
    clock: ManualClock,
}

impl Fixture {
    fn new() -> Self {
        let clock = ManualClock::new(Timestamp::from_unix_ms(1_704_067_200_000));
        Self { scratch: Scratch::new(), clock }
    }

    fn build(&self) -> Result<Generator, Error> {
        let lease = Lease::new(InOrder(self.scratch.store())).renew_manually();
        Generator::builder().clock(self.clock.clone()).lease(lease).build()
    }

    fn pass_the_marks(&self) {
        self.clock.advance(Duration::from_secs(61));
    }

    fn live(&self) -> Vec<bool> {
        self.scratch.list().unwrap().iter().map(|record| record.live).collect()
    }

    fn open(&self, name: &str) -> File {
        fs::create_dir_all(self.scratch.file("")).unwrap();
        File::create(self.scratch.file(name)).unwrap()
    }
}

#[test]
fn one_store_value_serves_several_leases() {
    let fixture = Fixture::new();
    let builder = Generator::builder().lease(Lease::new(InOrder(fixture.scratch.store())));
    let set = builder.build_per_core(3).unwrap();
    assert_eq!(set.generators().iter().map(Generator::node).collect::<Vec<_>>(), [0, 1, 2]);
    set.generators()[1].release().unwrap();
    assert_eq!(fixture.live(), [true, false, true]);
    drop(set);
    assert_eq!(fixture.live(), [false; 3]);
}

#[test]
fn nodes_come_back_to_threads_that_claim_and_release() {
    let scratch = Scratch::new();
    let lease = Lease::new(InOrder(scratch.store())).namespace_nodes(0..=2);
    let cycle = |_| Generator::builder().lease(lease.clone()).build().unwrap().next_id().unwrap();
    let ids: HashSet<_> = thread::scope(|scope| {
        let threads = [(); 3].map(|()| scope.spawn(|| (0..50).map(cycle).collect::<Vec<_>>()));
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(ids.len(), 150);
}

#[test]
fn listing_never_makes_a_claim_skip_or_fail() {
    let (fixture, done) = (Fixture::new(), AtomicBool::new(false));
    drop(fixture.build().unwrap());
    let nodes: Result<Vec<u32>, Error> = thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                assert_eq!(fixture.live().len(), 1);
            }
        });
        let cycle = |_| {
            let ids = fixture.build()?;
            fixture.pass_the_marks();
            ids.renew().and_then(|()| ids.release()).map(|()| ids.node())
        };
        let nodes = (0..50).map(cycle).collect();
        done.store(true, Ordering::Relaxed);
        nodes
    });
    assert_eq!(nodes.unwrap(), [0; 50]);
}

#[test]
fn a_listing_that_is_paused_stops_no_claim() {
    let fixture = Fixture::new();
    let lister = fixture.open("0.live");
    lister.lock_shared().unwrap();
    let ids = fixture.build().unwrap();
    assert_eq!((ids.node(), fixture.build().unwrap().node()), (0, 1));

    lister.unlock().unwrap();
    fixture.pass_the_marks();
    ids.renew().unwrap();
    assert_eq!(fixture.live(), [true, false]);
}

#[test]
fn a_writer_that_is_paused_costs_one_node_and_a_bounded_wait() {
    let fixture = Fixture::new();
    let writers = ["0.lock", "1.lock"].map(|name| fixture.open(name));
    writers[0].lock().unwrap();
    let ids = fixture.build().unwrap();
    assert_eq!(ids.node(), 1);

    writers[1].lock().unwrap();
    fixture.pass_the_marks();
    assert_eq!(ids.renew().unwrap_err().kind(), ErrorKind::StoreUnavailable);
    assert_eq!(fixture.live(), [true]);
    writers[1].unlock().unwrap();
    ids.renew().unwrap();
}

#[test]
fn a_first_start_that_is_paused_costs_a_bounded_wait() {
    let fixture = Fixture::new();
    let starter = fixture.open("namespace.lock");
    starter.lock().unwrap();
    let error = fixture.build().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::StoreUnavailable);
    assert!(
        error.to_string().ends_with("namespace.lock\": it is still in use after 2s"),
        "{error}"
    );
}

#[cfg(unix)]
#[test]
fn a_forked_copy_of_a_descriptor_does_not_prolong_its_lock() {
    let fixture = Fixture::new();
    let ids = fixture.build().unwrap();
    // SAFETY: the child only waits to be killed.
    let child = unsafe { libc::fork() };
    assert!(child >= 0);
    if child == 0 {
        // SAFETY: both functions are safe to call in a forked child.
        unsafe { libc::_exit(libc::sleep(60) as _) }
    }
    let (released, next) = (ids.release(), fixture.build());
    // SAFETY: it is our own child, and a null status is allowed.
    unsafe {
        libc::kill(child, libc::SIGKILL);
        libc::waitpid(child, std::ptr::null_mut(), 0);
    }
    assert_eq!((released, next.as_ref().map(Generator::node)), (Ok(()), Ok(0)));
    assert_eq!(fixture.live(), [true]);
}

#[test]
fn a_path_is_made_absolute_and_only_a_lease_creates_it() {
    let relative = DirectoryStore::new("./ids").unwrap();
    assert_eq!(relative.path(), std::env::current_dir().unwrap().join("ids"));
    for stray in ["", "ids", "undefined", "~/ids", "$(IDS_DIR)", "src"] {
        assert_eq!(DirectoryStore::new(stray).unwrap_err().kind(), ErrorKind::InvalidSetting);
    }

    let fixture = Fixture::new();
    assert_eq!(fixture.live(), [false; 0]);
    assert!(!fixture.scratch.file("").exists());
}
