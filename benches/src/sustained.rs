//! Twitter's layout at full load, where the layout and not the call sets the rate.

use std::hint::black_box;
use std::time::{Duration, Instant};

use coreflake::{Generator, Handle, Layout};

use crate::classic;
use crate::ours;
use crate::subject::Subject;

/// The IDs a second that Twitter's layout allows one node.
pub const CAP: f64 = 4_096_000.0;

/// A subject, and the threads to run it on.
pub struct Case {
    pub subject: Subject,
    pub threads: usize,
}

pub struct Rate {
    pub share_of_cap: f64,
    /// CPU time over wall time.
    pub cores: f64,
}

impl Case {
    /// Runs for about `span`, if the subject reaches the cap.
    pub fn rate(&self, span: Duration) -> Rate {
        let ids = CAP * span.as_secs_f64() * self.threads as f64;
        let (cpu, started) = (cpu_time(), Instant::now());
        let wall = self.subject.time(self.threads, ids as u64);
        let cores = (cpu_time() - cpu).div_duration_f64(started.elapsed());
        Rate { share_of_cap: ids / wall.as_secs_f64() / CAP, cores }
    }
}

fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid for one `timespec`.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) }, 0);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

pub fn cases() -> Vec<Case> {
    let alone = [
        ours::shared("shared", Generator::builder().node(0)),
        classic::std_mutex(Layout::TWITTER),
        classic::parking_lot_mutex(Layout::TWITTER),
        in_turn("2 handles in turn", 2),
        in_turn("8 handles in turn", 8),
        in_turn("32 handles in turn", 32),
        in_turn("128 handles in turn", 128),
        beside_idle_handles(),
    ];
    let set = Generator::builder().node(0).build_per_core(2).expect("a set");
    let per_core = Subject::new("per-core set of 2", move || {
        let mut local = set.handle();
        move || local.next_id().expect("an ID")
    });
    let alone = alone.into_iter().map(|subject| Case { subject, threads: 1 });
    alone.chain([Case { subject: per_core, threads: 2 }]).collect()
}

fn handles(count: usize) -> Vec<Handle> {
    let ids = Generator::new(0).expect("a generator");
    (0..count).map(|_| ids.handle()).collect()
}

pub fn in_turn(name: &'static str, count: usize) -> Subject {
    Subject::new(name, move || {
        let (mut handles, mut turn) = (handles(count), 0);
        move || {
            turn = if turn + 1 == count { 0 } else { turn + 1 };
            handles[turn].next_id().expect("an ID")
        }
    })
}

fn beside_idle_handles() -> Subject {
    let mut idle = handles(1000);
    for handle in &mut idle {
        for _ in 0..2000 {
            black_box(handle.next_id().expect("an ID"));
        }
    }
    Subject::new("1 handle beside 1,000 that were busy", move || {
        let mut local = idle[0].generator().handle();
        move || local.next_id().expect("an ID")
    })
}
