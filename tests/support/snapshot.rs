//! Copies of a process, as the restore of a snapshot makes them: nothing in their memory shows that
//! they are copies, and they share none of it.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::time::Duration;
use std::{fs, mem, ptr};

use super::fork::{Child, fork_by};

/// Takes a snapshot of this process, and runs `work` in each of `N` copies, which it gives their
/// numbers. The copies' wall clocks are `wall_ahead` later than this process's, and their monotonic
/// clocks are not.
///
/// Call it inside [`fork`](super::fork::fork), so that no other test's thread holds a lock. Unlike a
/// real restore, it copies only the calling thread, and the copies share their open files.
pub(crate) fn restore<const N: usize>(
    wall_ahead: Duration,
    mut work: impl FnMut(usize) -> Vec<u128>,
) -> [Child; N] {
    let saved = save_special_pages();
    std::array::from_fn(|copy| {
        fork_by(raw_fork, || {
            saved.iter().for_each(Pages::put_back);
            set_wall_forward(wall_ahead);
            work(copy)
        })
    })
}

/// A fork that runs none of the C library's handlers.
pub(crate) fn raw_fork() -> libc::pid_t {
    // SAFETY: with these arguments `clone` is `fork`, which not every architecture has by that name.
    unsafe {
        libc::syscall(libc::SYS_clone, libc::SIGCHLD as usize, 0_usize, 0_usize, 0_usize) as _
    }
}

/// A mapping that `fork` does not simply copy, and what it held.
struct Pages {
    address: usize,
    bytes: Vec<u8>,
    is_shared: bool,
}

fn save_special_pages() -> Vec<Pages> {
    let (mut saved, mut mapping) = (Vec::new(), 0..0);
    for line in fs::read_to_string("/proc/self/smaps").unwrap().lines() {
        if let Some(addresses) = addresses_in(line) {
            mapping = addresses;
        } else if let Some(flags) = line.strip_prefix("VmFlags:") {
            let has = |flag| flags.split(' ').any(|found| found == flag);
            if has("rd") && has("wr") && (has("sh") || has("wf")) {
                // SAFETY: the range is mapped and readable.
                let bytes =
                    unsafe { &*ptr::slice_from_raw_parts(mapping.start as _, mapping.len()) };
                saved.push(Pages {
                    address: mapping.start,
                    bytes: bytes.to_vec(),
                    is_shared: has("sh"),
                });
            }
        }
    }
    saved
}

/// The range at the start of a line such as `7f00-8f00 rw-p …`.
fn addresses_in(line: &str) -> Option<Range<usize>> {
    let (start, end) = line.split(' ').next()?.split_once('-')?;
    Some(usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?)
}

impl Pages {
    fn put_back(&self) {
        let (place, len) = (self.address as *mut libc::c_void, self.bytes.len());
        // SAFETY: the range was writable and stays so, and the copy has no other thread.
        unsafe {
            if self.is_shared {
                // New pages, which the copy shares only with its own children.
                let flags = libc::MAP_SHARED | libc::MAP_ANON | libc::MAP_FIXED;
                let access = libc::PROT_READ | libc::PROT_WRITE;
                assert_eq!(libc::mmap(place, len, access, flags, -1, 0), place);
            }
            ptr::copy_nonoverlapping(self.bytes.as_ptr(), place.cast(), len);
        }
    }
}

/// What this process adds to the wall clock. It wraps, to go back.
static WALL_OFFSET_NS: AtomicU64 = AtomicU64::new(0);

/// What this process adds to the monotonic clock.
static MONOTONIC_OFFSET_NS: AtomicU64 = AtomicU64::new(0);

/// Moves both clocks of this whole process on, as some platforms do at a restore. Call it only in a child.
pub(crate) fn set_both_clocks_forward(step: Duration) {
    set_wall_forward(step);
    MONOTONIC_OFFSET_NS.fetch_add(step.as_nanos() as u64, Relaxed);
}

/// Steps the wall clock of this whole process, so call it only in a child.
pub(crate) fn set_wall_forward(step: Duration) {
    WALL_OFFSET_NS.fetch_add(step.as_nanos() as u64, Relaxed);
}

/// As [`set_wall_forward`].
pub(crate) fn set_wall_back(step: Duration) {
    WALL_OFFSET_NS.fetch_sub(step.as_nanos() as u64, Relaxed);
}

/// The linker prefers this to the C library's function, for all the code in the test binary.
#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: libc::clockid_t, time: *mut libc::timespec) -> i32 {
    type Function = unsafe extern "C" fn(libc::clockid_t, *mut libc::timespec) -> i32;
    static REAL: AtomicPtr<libc::c_void> = AtomicPtr::new(ptr::null_mut());
    // SAFETY: the symbol is the C library's function of this type, and the caller's pointer is valid.
    unsafe {
        if REAL.load(Relaxed).is_null() {
            REAL.store(libc::dlsym(libc::RTLD_NEXT, c"clock_gettime".as_ptr()), Relaxed);
        }
        let result = mem::transmute::<*mut libc::c_void, Function>(REAL.load(Relaxed))(clock, time);
        let offset = match clock {
            libc::CLOCK_REALTIME | libc::CLOCK_REALTIME_COARSE => WALL_OFFSET_NS.load(Relaxed),
            libc::CLOCK_MONOTONIC | libc::CLOCK_MONOTONIC_COARSE => {
                MONOTONIC_OFFSET_NS.load(Relaxed)
            }
            _ => 0,
        };
        if result == 0 && offset != 0 {
            let time = &mut *time;
            let real = Duration::new(time.tv_sec as u64, time.tv_nsec as u32);
            let shown = Duration::from_nanos((real.as_nanos() as u64).wrapping_add(offset));
            (time.tv_sec, time.tv_nsec) = (shown.as_secs() as _, shown.subsec_nanos() as _);
        }
        result
    }
}
