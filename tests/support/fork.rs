//! Real forks.

use std::io::{PipeReader, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub(crate) struct Child {
    pub(crate) pid: libc::pid_t,
    output: PipeReader,
}

/// Runs `work` in a forked child. Its changes to borrowed values stay there.
pub(crate) fn fork(work: impl FnOnce() -> Vec<u128>) -> Child {
    // SAFETY: the child only runs `work` and exits.
    fork_by(|| unsafe { libc::fork() }, work)
}

pub(crate) fn fork_by(fork: fn() -> libc::pid_t, work: impl FnOnce() -> Vec<u128>) -> Child {
    let (output, mut input) = std::io::pipe().unwrap();
    let pid = fork();
    assert!(pid >= 0, "{}", std::io::Error::last_os_error());
    if pid == 0 {
        let sent = catch_unwind(AssertUnwindSafe(|| {
            let values = work();
            input.write_all(&values.len().to_ne_bytes()).unwrap();
            for chunk in values.chunks(256) {
                let mut bytes = [[0; 16]; 256];
                bytes.iter_mut().zip(chunk).for_each(|(bytes, value)| *bytes = value.to_ne_bytes());
                input.write_all(bytes[..chunk.len()].as_flattened()).unwrap();
            }
        }));
        // SAFETY: it ends the child without running the test harness's exit handlers.
        unsafe { libc::_exit(sent.is_err().into()) };
    }
    Child { pid, output }
}

impl Child {
    /// What `work` returned.
    #[track_caller]
    pub(crate) fn join(mut self) -> Vec<u128> {
        let values = self.read();
        assert_eq!(self.wait(), 0, "the child failed");
        values.unwrap()
    }

    /// The count comes first: other tests' children inherit the pipe, and may keep it open.
    pub(crate) fn read(&mut self) -> std::io::Result<Vec<u128>> {
        let mut count = [0; size_of::<usize>()];
        self.output.read_exact(&mut count)?;
        let mut bytes = vec![[0; 16]; usize::from_ne_bytes(count)];
        self.output.read_exact(bytes.as_flattened_mut())?;
        Ok(bytes.into_iter().map(u128::from_ne_bytes).collect())
    }

    /// The child's next status.
    pub(crate) fn wait(&self) -> libc::c_int {
        let mut status = 0;
        // SAFETY: the pointer is valid, and the process is our child.
        assert_eq!(unsafe { libc::waitpid(self.pid, &mut status, 0) }, self.pid);
        status
    }
}
