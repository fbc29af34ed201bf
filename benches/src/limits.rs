//! The parts that a generator is made of, bare: none can be faster than those that it needs.

use std::hint::black_box;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use crate::peers::sharing;
use crate::subject::Subject;

pub fn all() -> Vec<Subject> {
    let mut limits = vec![
        Subject::new("empty loop", || || 0_u64),
        bare_cas(),
        sharing("bare fetch_add", AtomicU64::new(0), |word| word.fetch_add(1, Relaxed)),
        Subject::new("wall clock read", || SystemTime::now),
    ];
    limits.extend(counter().map(|_| Subject::new("CPU counter read", || counter)));
    limits.extend([counter_and_cas(), counter_and_add()].into_iter().flatten());
    limits
}

pub fn bare_cas() -> Subject {
    sharing("bare CAS", AtomicU64::new(0), cas)
}

pub fn counter_and_cas() -> Option<Subject> {
    after_the_counter("CPU counter + CAS", cas)
}

pub fn counter_and_add() -> Option<Subject> {
    after_the_counter("CPU counter + fetch_add", |word| word.fetch_add(1, Relaxed))
}

/// `None` on a processor whose counter the default clock does not read.
fn after_the_counter(
    name: &'static str,
    step: impl Fn(&AtomicU64) -> u64 + Copy + Send + Sync + 'static,
) -> Option<Subject> {
    let call = move |word: &AtomicU64| {
        black_box(counter());
        step(word)
    };
    counter().map(|_| sharing(name, AtomicU64::new(0), call))
}

/// What `ObjectId::new` needs on Linux. Other systems have no coarse clock, so it reads the exact one.
pub fn coarse_clock_and_add() -> Subject {
    #[cfg(target_os = "linux")]
    const CLOCK: libc::clockid_t = libc::CLOCK_REALTIME_COARSE;
    #[cfg(not(target_os = "linux"))]
    const CLOCK: libc::clockid_t = libc::CLOCK_REALTIME;
    sharing("coarse clock + fetch_add", AtomicU64::new(0), |word| {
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
