//! Checks that calls cause no page faults and make no system calls. Each measurement runs in a
//! forked child, because a fork by another test would cause copy-on-write faults in this process.

use std::time::{Duration, Instant};

use coreflake::Generator;

use crate::every_call;
use crate::support::fork::{Child, fork};

fn page_faults() -> u128 {
    // SAFETY: all zeroes is a valid `rusage`, and the pointer is valid for one.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        assert_eq!(libc::getrusage(libc::RUSAGE_SELF, &mut usage), 0);
        usage
    };
    (usage.ru_minflt + usage.ru_majflt) as u128
}

/// Installs a seccomp filter that kills this process on any system call, except for reading the
/// clock and the calls that the test itself needs.
fn forbid_system_calls() {
    let op = |code: u32, jt, k| libc::sock_filter { code: code as u16, jt, jf: 0, k };
    let allowed =
        [libc::SYS_clock_gettime, libc::SYS_getrusage, libc::SYS_write, libc::SYS_exit_group];
    let mut filter = vec![op(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)];
    for (call, to_allow) in allowed.into_iter().zip((1..=4).rev()) {
        filter.push(op(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, to_allow, call as u32));
    }
    filter.push(op(libc::BPF_RET, 0, libc::SECCOMP_RET_KILL_PROCESS));
    filter.push(op(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW));
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.leak().as_mut_ptr() };
    // SAFETY: the filter program is valid, and applies only to this child process.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_DUMPABLE, 0_usize), 0);
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize), 0);
        assert_eq!(
            libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, &program),
            0
        );
    }
}

/// Forks a child that warms up `call`, forbids system calls, and reports the page faults during
/// 100,000 more calls. The best of three rounds counts, because the kernel may reclaim a page at
/// any time.
fn confined(call: &mut impl FnMut()) -> Child {
    fork(|| {
        // Run for over a second, because ObjectIds read a different clock near a second's end.
        let started = Instant::now();
        while started.elapsed() < Duration::from_millis(1100) {
            call();
        }
        let mut faults = vec![page_faults()];
        forbid_system_calls();
        let round = |_| {
            let before = page_faults();
            (0..100_000).for_each(|_| call());
            page_faults() - before
        };
        faults[0] = (0..3).map(round).min().unwrap();
        faults
    })
}

#[test]
fn a_warm_call_faults_no_page_and_makes_no_system_call() {
    assert_eq!(confined(&mut every_call(Generator::builder())).join(), [0]);
}

#[cfg(feature = "uuid")]
#[test]
fn uuids_ask_the_kernel_for_random_bits_only_if_the_processor_has_no_generator() {
    use coreflake::uuid_v7;

    let mut child = confined(&mut || drop((uuid_v7::now(), uuid_v7::next_id())));
    assert_eq!(child.read().ok(), is_x86_feature_detected!("rdrand").then(|| vec![0]));
    child.wait();
}

#[test]
fn control_a_call_that_sleeps_is_caught() {
    let ids = Generator::new(2).unwrap();
    let status = confined(&mut || drop(ids.reserve(4096))).wait();
    assert!(libc::WIFSIGNALED(status) && libc::WTERMSIG(status) == libc::SIGSYS);
}

/// The raw `fork` system call runs no `pthread_atfork` handlers, so the library can only notice it
/// through `MADV_WIPEONFORK`.
#[test]
fn a_fork_that_bypasses_libc_is_noticed() {
    let field =
        |id: coreflake::ObjectId| u64::from_be_bytes(id.to_bytes()[4..].try_into().unwrap()) >> 34;
    let parent = field(coreflake::ObjectId::new());
    let mut answer = vec![0];
    // SAFETY: the child only writes its answer and exits.
    let raw_fork = || unsafe { libc::syscall(libc::SYS_fork) as libc::pid_t };
    // Do the raw fork from an ordinary child. That child has only one thread, so no other thread
    // can be holding one of libc's locks.
    let child = fork(|| {
        let own = field(coreflake::ObjectId::new());
        let grandchild = crate::support::fork::fork_by(raw_fork, || {
            answer[0] = field(coreflake::ObjectId::new()).into();
            answer
        });
        [vec![own.into()], grandchild.join()].concat()
    });
    crate::support::assert_distinct([vec![parent.into()], child.join()].concat(), 3);
}
