//! A step of the wall clock that reaches a whole fleet at once. It has a binary of its own, because
//! it steps the clock of the whole process.

#![cfg(target_os = "linux")]
#![allow(dead_code)] // It uses a part of the shared modules.

#[path = "../../support/fork.rs"]
mod fork;
#[path = "../../support/snapshot.rs"]
mod snapshot;

use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use coreflake::Generator;
use coreflake::lease::{Lease, PostgresStore};
use coreflake_server_tests::Postgres;

const HOLDERS: usize = 150;
/// This leaves room for the test's own lock on the table, and for a busy machine.
const MAX_WAIT: Duration = Duration::from_secs(15);

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn no_call_fails_when_more_holders_renew_at_once_than_postgres_has_connections() {
    // The server shares its cores with the holders, which then never reach the usual limit of 100.
    let server = Postgres::start_with(&["max_connections=20"], None);
    let build = |_| {
        let lease = Lease::new(PostgresStore::new(&server.url()).unwrap());
        Generator::builder().max_wait(MAX_WAIT).lease(lease).build().unwrap()
    };
    let holders: Vec<Generator> = (0..HOLDERS).map(build).collect();

    let stepped = Barrier::new(HOLDERS + 1);
    let waits = thread::scope(|scope| {
        let call_after_the_step = |ids: &Generator| {
            stepped.wait();
            let started = Instant::now();
            ids.next_id().map(|_| started.elapsed())
        };
        let calls =
            Vec::from_iter(holders.iter().map(|ids| scope.spawn(move || call_after_the_step(ids))));
        // Renewals that end quickly may never overlap enough, so the first ones are held up.
        scope.spawn(|| server.sql("BEGIN; LOCK coreflake_nodes; SELECT pg_sleep(2); COMMIT"));
        let sleepers = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
        assert!((0..500).any(|_| server.sql(sleepers) == "1"), "the table was never locked");
        snapshot::set_wall_forward(Duration::from_secs(2));
        stepped.wait();
        Vec::from_iter(calls.into_iter().map(|call| call.join().unwrap()))
    });

    let refused: u64 = holders.iter().map(|ids| ids.lease_status().unwrap().failures).sum();
    let failed = waits.iter().filter(|wait| wait.is_err()).count();
    println!(
        "{refused} renewals were refused, and the longest call took {:?}",
        waits.iter().flatten().max()
    );
    assert_eq!(failed, 0);
    assert!(refused > 0, "the server never ran out of connections");
}
