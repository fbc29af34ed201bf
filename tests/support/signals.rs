//! Calls that a signal handler interrupts with calls of its own.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use super::fork::fork;

const INTERRUPTIONS: usize = 1000;

static NEXT: OnceLock<fn() -> u128> = OnceLock::new();
/// The child's one thread locks it only while the timer is off.
static FROM_HANDLER: Mutex<[u128; INTERRUPTIONS]> = Mutex::new([0; INTERRUPTIONS]);
static HANDLED: AtomicUsize = AtomicUsize::new(0);

/// Calls `next` in a loop in a forked child, and a thousand times from a timer's signal handler.
/// Returns the handler's values, and those of the calls that it interrupted.
pub(crate) fn interrupted_by_itself(next: fn() -> u128) -> Vec<u128> {
    let child = fork(|| {
        let mut values = vec![NEXT.get_or_init(|| next)()];
        set_timer(100);
        while let before @ ..INTERRUPTIONS = HANDLED.load(Relaxed) {
            let value = next();
            if HANDLED.load(Relaxed) != before {
                values.push(value);
            }
        }
        set_timer(0);
        [&values[..], &*FROM_HANDLER.lock().unwrap()].concat()
    });
    child.join()
}

extern "C" fn handle(_signal: libc::c_int) {
    if let index @ ..INTERRUPTIONS = HANDLED.fetch_add(1, Relaxed) {
        FROM_HANDLER.lock().unwrap()[index] = NEXT.get().unwrap()();
    }
}

fn set_timer(micros: libc::suseconds_t) {
    let period = libc::timeval { tv_sec: 0, tv_usec: micros };
    let timer = libc::itimerval { it_interval: period, it_value: period };
    // SAFETY: the handler has the right type and allocates nothing, and the pointer is valid.
    unsafe {
        libc::signal(libc::SIGALRM, handle as extern "C" fn(_) as libc::sighandler_t);
        assert_eq!(libc::setitimer(libc::ITIMER_REAL, &timer, std::ptr::null_mut()), 0);
    }
}
