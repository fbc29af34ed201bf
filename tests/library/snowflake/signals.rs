//! Signal handlers that interrupt a call for an ID with one of their own.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use coreflake::Generator;

use crate::support::fork::fork;
use crate::support::*;

static FROM_HANDLER: [AtomicU64; 500] = [const { AtomicU64::new(0) }; 500];
static HANDLED: AtomicUsize = AtomicUsize::new(0);

extern "C" fn take_an_id(_: libc::c_int) {
    if let (Some(place), Ok(id)) =
        (FROM_HANDLER.get(HANDLED.load(Relaxed)), coreflake::try_next_id())
    {
        place.store(id.to_u64(), Relaxed);
        HANDLED.fetch_add(1, Relaxed);
    }
}

#[test]
fn a_handler_that_interrupts_next_id_gets_an_id_of_its_own() {
    let builder = Generator::builder().layout(WIDE).node(7);
    for builder in [builder.clone(), builder.cached_clock()] {
        // The child has no other thread that takes IDs, so most signals interrupt this one.
        let child = fork(|| {
            coreflake::reinstall(builder.build().unwrap());
            let every = libc::timeval { tv_sec: 0, tv_usec: 100 };
            let timer = libc::itimerval { it_interval: every, it_value: every };
            // SAFETY: the handler is safe in a signal, and the timer ends with the child.
            unsafe {
                libc::signal(libc::SIGALRM, take_an_id as *const () as libc::sighandler_t);
                libc::setitimer(libc::ITIMER_REAL, &timer, std::ptr::null_mut());
            }
            let mut ids = Vec::new();
            while HANDLED.load(Relaxed) < FROM_HANDLER.len() {
                ids.push(coreflake::next_id().unwrap().to_u64());
            }
            assert_increasing(&ids);
            let repeats = FROM_HANDLER.iter().map(|id| id.load(Relaxed));
            repeats.filter(|id| ids.binary_search(id).is_ok()).map(u128::from).collect()
        });
        assert_eq!(child.join(), []);
    }
}
