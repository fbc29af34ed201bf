//! The parts that a generator is made of, bare: none can be faster than those that it needs.

use std::hint::black_box;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use crate::peers::sharing;
use crate::subject::Subject;

pub const BARE_CAS: &str = "bare CAS";
pub const COUNTER_AND_CAS: &str = "CPU counter + CAS";
pub const COARSE_CLOCK_AND_ADD: &str = "coarse clock + fetch_add";

pub fn all() -> Vec<Subject> {
    let word = || AtomicU64::new(0);
    let mut limits = vec![
        Subject::new("empty loop", || || 0_u64),
        sharing(BARE_CAS, word(), cas),
        sharing("bare fetch_add", word(), |word| word.fetch_add(1, Relaxed)),
        Subject::new("wall clock read", || SystemTime::now),
    ];
    if counter().is_some() {
        limits.extend([
            Subject::new("CPU counter read", || counter),
            sharing(COUNTER_AND_CAS, word(), |word| {
                black_box(counter());
                cas(word)
            }),
            sharing("CPU counter + fetch_add", word(), |word| {
                black_box(counter());
                word.fetch_add(1, Relaxed)
            }),
        ]);
    }
    limits
}

/// What `ObjectId::new` needs on Linux. Other systems have no coarse clock, so it reads the exact one.
pub fn coarse_clock_and_add() -> Subject {
    #[cfg(target_os = "linux")]
    const CLOCK: libc::clockid_t = libc::CLOCK_REALTIME_COARSE;
    #[cfg(not(target_os = "linux"))]
    const CLOCK: libc::clockid_t = libc::CLOCK_REALTIME;
    sharing(COARSE_CLOCK_AND_ADD, AtomicU64::new(0), |word| {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the pointer is valid for one `timespec`.
        unsafe { libc::clock_gettime(CLOCK, &mut time) };
        (time.tv_sec, word.fetch_add(1, Relaxed))
    })
}

/// This loop retries at once, so under contention a generator that backs off can be faster.
#[inline]
fn cas(word: &AtomicU64) -> u64 {
    word.update(Relaxed, Relaxed, |last| last + 1)
}

/// The counter that the default clock reads, on the processors where it reads one.
#[inline]
fn counter() -> Option<u64> {
    cfg_select! {
        target_arch = "x86_64" => {
            // SAFETY: every x86-64 CPU has the instruction, and it touches no memory.
            Some(unsafe { std::arch::x86_64::_rdtsc() })
        }
        all(target_arch = "aarch64", any(target_os = "linux", target_os = "macos")) => {
            let count: u64;
            // SAFETY: Linux and macOS let programs read the register, and it touches no memory.
            unsafe { std::arch::asm!("mrs {}, cntvct_el0", out(reg) count, options(nostack)) };
            Some(count)
        }
        _ => { None }
    }
}
