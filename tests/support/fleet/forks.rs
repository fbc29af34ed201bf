//! The orders that fork a holder process.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use coreflake::lease::Store;
use coreflake::{Builder, Error, ErrorKind, Generator};

use super::process::exit;
use super::reports::write_id;

/// How many children the order `fork-while-busy` creates, one after another.
pub(crate) const CHILDREN: usize = 8;
/// How many IDs each of those children issues from each of its two generators.
pub(crate) const IDS_PER_CHILD: usize = 100;

/// Returns at once in the child. In the parent, it returns when the child has ended.
pub(super) fn hand_over_to_child() {
    if let Some(child) = fork() {
        assert_eq!(wait_for(child), 0, "the child failed");
    }
}

/// Forks while another thread is calling `store`, and issues IDs at the same time as each child.
///
/// A child issues IDs from the generator that it inherited and from one that it builds. It also
/// uses and drops a second store, at `address`, which the parent has used.
pub(super) fn fork_while_busy(
    ids: &Generator,
    builder: &Builder,
    store: &dyn Store,
    address: &str,
) -> Result<(), Error> {
    while_calling(store, || {
        let (second_store, name) = (crate::open_store(address)?, "other".parse()?);
        second_store.list(&name)?;
        for _ in 0..CHILDREN {
            let Some(child) = fork() else {
                let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
                    assert_eq!(ids.release().unwrap_err().kind(), ErrorKind::LeaseInherited);
                    let own = builder.clone().build().unwrap();
                    for _ in 0..IDS_PER_CHILD {
                        write_id(ids.next_id());
                        write_id(own.next_id());
                    }
                    second_store.list(&name).unwrap();
                    drop(second_store);
                }));
                exit(outcome.is_err().into());
            };
            (0..IDS_PER_CHILD).for_each(|_| write_id(ids.next_id()));
            let status = wait_for(child);
            if status != 0 {
                return Err(Error::new(
                    ErrorKind::Os,
                    format!("a child ended with status {status}"),
                ));
            }
            second_store.list(&name)?;
        }
        Ok(())
    })
}

/// Runs `work` while another thread keeps calling the store.
fn while_calling(store: &dyn Store, work: impl FnOnce() -> Result<(), Error>) -> Result<(), Error> {
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        let caller = scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                store.list(&"other".parse()?)?;
            }
            Ok(())
        });
        let outcome = work();
        is_done.store(true, Ordering::Relaxed);
        outcome.and(caller.join().unwrap())
    })
}

/// Returns the child's process ID in the parent, and `None` in the child.
fn fork() -> Option<libc::pid_t> {
    // SAFETY: the child needs no lock that another thread may hold, apart from those of the code
    // under test and of the allocator, which survives a fork.
    let child = unsafe { libc::fork() };
    assert!(child >= 0);
    (child > 0).then_some(child)
}

/// Returns the child's exit status.
fn wait_for(child: libc::pid_t) -> libc::c_int {
    let mut status = 0;
    // SAFETY: `status` is valid for writing.
    assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
    status
}
