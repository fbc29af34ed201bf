//! A timer for single calls. On x86-64 it is the CPU's counter between fences, because `Instant` costs
//! more than most calls, and would keep the system clock's code and data warm for them.

use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

/// The timer's counts in a nanosecond.
pub static COUNTS_PER_NS: LazyLock<f64> = LazyLock::new(|| {
    let both = || {
        // A pause between the two readings would spoil them, so the quickest of several tries counts.
        let tries = [(); 9].map(|()| (read(), Instant::now(), read()));
        tries.into_iter().min_by_key(|(before, _, after)| after - before).expect("a try")
    };
    let (first_count, started, _) = both();
    thread::sleep(Duration::from_millis(20));
    let (last_count, ended, _) = both();
    (last_count - first_count) as f64 / (ended - started).as_nanos() as f64
});

/// The count, after all earlier instructions and before all later ones.
#[inline(always)]
pub fn read() -> u64 {
    cfg_select! {
        target_arch = "x86_64" => {
            use std::arch::x86_64::{_mm_lfence, _rdtsc};
            // SAFETY: every x86-64 CPU has these instructions, and they touch no memory.
            unsafe {
                _mm_lfence();
                let count = _rdtsc();
                _mm_lfence();
                count
            }
        }
        _ => {
            static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
            ORIGIN.elapsed().as_nanos() as u64
        }
    }
}
