//! Measured in a forked child, where no other test's fork can disturb the page tables.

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

/// From here on, the kernel kills this process for any call but a clock read and the test's own.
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
    // SAFETY: the program is valid, and binds only this child.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_DUMPABLE, 0_usize), 0);
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize), 0);
        assert_eq!(
            libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, &program),
            0
        );
    }
}

/// A child that warms `call` up, and reports the page faults of 100,000 more. It takes the best
/// of three rounds, since the kernel may reclaim a page at any time.
fn confined(call: &mut impl FnMut()) -> Child {
    fork(|| {
        // Long enough to pass the end of a second, where ObjectIds read another clock.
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

#[test]
fn control_a_call_that_sleeps_is_caught() {
    let ids = Generator::new(2).unwrap();
    let status = confined(&mut || drop(ids.reserve(4096))).wait();
    assert!(libc::WIFSIGNALED(status) && libc::WTERMSIG(status) == libc::SIGSYS);
}

/// A raw `fork` runs no handlers, which leaves only `MADV_WIPEONFORK`.
#[test]
fn a_fork_that_bypasses_libc_is_noticed() {
    let field =
        |id: coreflake::ObjectId| u64::from_be_bytes(id.to_bytes()[4..].try_into().unwrap()) >> 34;
    let parent = field(coreflake::ObjectId::new());
    let mut answer = vec![0];
    // SAFETY: the child only writes its answer and exits.
    let raw_fork = || unsafe { libc::syscall(libc::SYS_fork) as libc::pid_t };
    // Through an ordinary child first: it has one thread, so no lock of libc's is held.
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
