//! The manual's ways to run a forking server whose workers use Tokio.
//!
//! The parent must not have used Tokio, so each test runs again in a process of its own.

use std::collections::BTreeSet;
use std::env;
use std::io::{self, BufRead, BufReader, PipeWriter, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;

use coreflake::Generator;
use coreflake::lease::Lease;
use coreflake_server_tests::{Postgres, run, store_at};
use tokio::signal::unix::{SignalKind, signal};

use crate::server::{Server, list};

const STORE_VARIABLE: &str = "COREFLAKE_TEST_FORKING_SERVER";
const WORKERS: usize = 8;
const IDS_EACH: usize = 1000;

fn run_in_a_new_process(test: &str, store: &str) {
    let mut command = Command::new(env::current_exe().unwrap());
    let output =
        run(command.args(["--include-ignored", "--exact", test]).env(STORE_VARIABLE, store));
    assert!(output.contains(" 1 passed"), "{output}");
}

fn builder(store: &str) -> coreflake::Builder {
    Generator::builder().lease(Lease::new(store_at(store).unwrap()))
}

/// Reports its IDs, and then waits for `SIGTERM`.
fn work(generator: impl AsyncFnOnce() -> Generator, mut report: &PipeWriter) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let mut terminate = signal(SignalKind::terminate()).unwrap();
        let ids = generator().await;
        for _ in 0..IDS_EACH {
            let line = format!("{}\n", ids.next_id_async().await.unwrap());
            report.write_all(line.as_bytes()).unwrap();
        }
        terminate.recv().await;
    });
}

/// Forks the workers, checks their IDs, and stops them one at a time.
fn serve(generator: impl AsyncFn() -> Generator) {
    let (reports, report) = io::pipe().unwrap();
    // SAFETY: the only other thread is the test runner's, which waits and holds no lock. The child
    // leaves by `_exit`, and its alarm ends it if the test fails first.
    let workers = [(); WORKERS].map(|()| unsafe {
        let worker = libc::fork();
        assert!(worker >= 0);
        if worker == 0 {
            libc::alarm(60);
            let outcome = catch_unwind(AssertUnwindSafe(|| work(&generator, &report)));
            libc::_exit(outcome.is_err().into());
        }
        worker
    });
    drop(report);
    let lines = BufReader::new(reports).lines().take(WORKERS * IDS_EACH);
    assert_eq!(BTreeSet::from_iter(lines.map(Result::unwrap)).len(), WORKERS * IDS_EACH);

    for worker in workers {
        let mut status = -1;
        // SAFETY: the worker is our child, and has not been waited for, so the ID is still its own.
        unsafe {
            libc::kill(worker, libc::SIGTERM);
            libc::waitpid(worker, &mut status, 0);
        }
        assert_eq!(status, 0, "a worker missed SIGTERM, or failed");
    }
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn workers_that_each_lease_from_a_server_stop_at_sigterm() {
    if let Ok(store) = env::var(STORE_VARIABLE) {
        return serve(async || builder(&store).build_async().await.unwrap());
    }
    let server = Postgres::start();
    let url = Server::url(&server);
    run_in_a_new_process("forks::workers_that_each_lease_from_a_server_stop_at_sigterm", &url);
    assert_eq!(list(&url).unwrap().len(), WORKERS);
    assert!(server.records().iter().all(|record| !record.live));
}

#[test]
fn workers_that_share_a_lease_from_a_directory_stop_at_sigterm() {
    if let Ok(store) = env::var(STORE_VARIABLE) {
        let ids = builder(&store).build().unwrap();
        return serve(async || ids.clone());
    }
    let directory = tempfile::tempdir().unwrap();
    let store = directory.path().to_str().unwrap();
    run_in_a_new_process(
        "forks::workers_that_share_a_lease_from_a_directory_stop_at_sigterm",
        store,
    );
    assert_eq!(list(store).unwrap().len(), 1);
}
