//! Lock-freedom: when a thread or process is stopped in the middle of a call, the others carry on.

use std::os::unix::thread::JoinHandleExt;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use coreflake::{Generator, ObjectId};

use crate::support::*;

/// Single-steps a forked child, and takes IDs in the parent while the child is stopped.
#[cfg(target_arch = "x86_64")]
#[test]
fn a_process_stopped_at_any_instruction_stops_no_other() {
    let (clock, builder) = manual();
    let ids = builder.layout(WIDE).build().unwrap();
    let take = |local: &mut coreflake::Handle| {
        let taken = ids
            .try_reserve(2)
            .unwrap()
            .chain([ids.try_next_id(), local.try_next_id()].map(Result::unwrap));
        taken.map(|id| u128::from(id.to_u64()))
    };
    let mut local = ids.handle();
    let mut child = fork::fork(|| {
        let mut taken = Vec::with_capacity(80);
        // SAFETY: these only hand this child to its parent's control.
        unsafe {
            assert_eq!(
                libc::ptrace(libc::PTRACE_TRACEME, 0, null_mut::<u8>(), null_mut::<u8>()),
                0
            );
            libc::raise(libc::SIGSTOP);
        }
        (0..20).for_each(|_| taken.extend(take(&mut local)));
        taken
    });

    let (mut all, mut steps, mut next_turn) = (Vec::new(), 0, 0);
    let mut status = child.wait();
    while libc::WIFSTOPPED(status) {
        // At first the parent takes IDs after every step, so that each of the child's
        // compare-and-swaps fails. Later it does so ever more rarely, so that the child finishes
        // however many instructions a try takes. The clock also advances once, which makes the
        // child's last reading a tick old.
        if steps == next_turn {
            all.extend(take(&mut local));
            next_turn += if steps < 2000 { 1 } else { steps / 4 };
        }
        if steps == 3000 {
            clock.advance(MS);
        }
        steps += 1;
        // SAFETY: the child is stopped, and traced by this thread.
        let stepped = unsafe {
            libc::ptrace(libc::PTRACE_SINGLESTEP, child.pid, null_mut::<u8>(), null_mut::<u8>())
        };
        assert_eq!(stepped, 0);
        status = child.wait();
    }
    assert!(status == 0 && steps > 4000, "status {status} after {steps} steps");
    let count = all.len() + 80;
    assert_distinct([all, child.read().unwrap()].concat(), count);
}

/// Odd while a thread is stopped in the signal handler.
static STOPS: AtomicU64 = AtomicU64::new(0);

extern "C" fn stand_still(_: libc::c_int) {
    let stop = STOPS.fetch_add(1, SeqCst) + 1;
    while STOPS.load(SeqCst) == stop {
        // SAFETY: it only sleeps, which a handler may do.
        unsafe { libc::usleep(20) };
    }
}

/// Starts a thread that runs `call` in a loop, and stops it at an arbitrary point up to 1,000
/// times. Returns whether `call` succeeded on this thread during every stop.
fn works_while_another_is_stopped(call: impl Fn() -> bool + Send + Sync + 'static) -> bool {
    let (call, done) = (Arc::new(call), Arc::new(AtomicBool::new(false)));
    let (their_call, their_done) = (call.clone(), done.clone());
    let busy = std::thread::spawn(move || {
        while !their_done.load(SeqCst) {
            their_call();
        }
    });
    let pause = || std::thread::sleep(std::time::Duration::from_micros(50));
    let worked = (0..1000).all(|_| {
        pause();
        // SAFETY: the thread is alive until it is joined below.
        assert_eq!(unsafe { libc::pthread_kill(busy.as_pthread_t(), libc::SIGUSR1) }, 0);
        while STOPS.load(SeqCst).is_multiple_of(2) {
            pause();
        }
        let worked = (0..10).all(|_| call());
        STOPS.fetch_add(1, SeqCst);
        pause();
        worked
    });
    done.store(true, SeqCst);
    busy.join().unwrap();
    worked
}

#[test]
fn a_stopped_thread_stops_no_other_as_it_would_with_a_lock() {
    // SAFETY: the handler touches only an atomic, and no other test uses this signal.
    unsafe { libc::signal(libc::SIGUSR1, stand_still as *const () as libc::sighandler_t) };

    let builder = Generator::builder().layout(WIDE).node(3);
    let (exact, cached) =
        (builder.clone().build().unwrap(), builder.cached_clock().build().unwrap());
    assert!(works_while_another_is_stopped(move || {
        let snowflakes = [exact.try_next_id(), cached.try_next_id(), exact.handle().try_next_id()];
        snowflakes.iter().all(Result::is_ok) && ObjectId::try_new().is_ok()
    }));

    let locked = Mutex::new(());
    assert!(!works_while_another_is_stopped(move || locked.try_lock().map(|_held| now()).is_ok()));
}
