//! Measures a claim with 1,000 nodes held, and the load that 1,024 holders put on each store.
//!
//! `.ci/servers --measure` runs this, and needs a quiet Linux machine. Arguments pick stores by name.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs};

use coreflake::lease::{Lease, Store};
use coreflake::{Error, Generator, ManualClock, Timestamp};
use coreflake_server_tests::{Etcd, Kubernetes, MySql, PgBouncer, Postgres, Valkey, store_at};

const HELD: u32 = 1000;
const SAMPLES: usize = 21;
/// Long enough that no holder expires while this runs. A renewal is due after a sixth of it.
const LEASE_TIME: Duration = Duration::from_secs(3600);
/// The rate at which 1,024 holders renew, with the default lease time of 60 seconds.
const RENEWALS_PER_SECOND: f64 = 102.4;
const TARGET: Duration = Duration::from_millis(100);
const KUBERNETES_TARGET: Duration = Duration::from_millis(250);

fn main() -> Result<(), Error> {
    println!("Claims with {HELD} nodes held: median (worst) of {SAMPLES}.");
    println!(
        "Load: {RENEWALS_PER_SECOND} renewals a second. CPU is the client's and the server's.\n"
    );
    println!("| Store | Claim | Target | Renewal | Load, of a core |");
    println!("|---|---|---|---|---|");

    let directory = tempfile::tempdir().unwrap();
    measure("Directory", TARGET, || directory, |it| it.path().display().to_string())?;
    measure("PostgreSQL", TARGET, Postgres::start_for_measuring, Postgres::url)?;
    let pooled = || {
        let server = Postgres::start_for_measuring();
        (PgBouncer::start(&server), server)
    };
    measure("PgBouncer", TARGET, pooled, |it| it.0.url())?;
    measure("sqlx, PostgreSQL", TARGET, Postgres::start_for_measuring, |it| {
        format!("sqlx+{}", it.url())
    })?;
    measure("sqlx, MariaDB", TARGET, MySql::start, MySql::url)?;
    measure("Valkey", TARGET, Valkey::start, |it| Valkey::url_at(it.port()))?;
    measure("etcd", TARGET, Etcd::start, |it| format!("etcd://127.0.0.1:{}", it.port(0)))?;
    measure("Kubernetes", KUBERNETES_TARGET, Kubernetes::start, Kubernetes::url)
}

fn measure<S>(
    name: &str,
    target: Duration,
    start: impl FnOnce() -> S,
    url_of: impl FnOnce(&S) -> String,
) -> Result<(), Error> {
    if env::args().len() > 1 && !env::args().skip(1).any(|word| name.contains(&word)) {
        return Ok(());
    }
    let server = start();
    let store: Arc<dyn Store> = store_at(&url_of(&server))?.into();
    let clock = ManualClock::new(Timestamp::from_unix_ms(1_704_067_200_000));
    let claim = || {
        let lease = Lease::new(store.clone()).time(LEASE_TIME).renew_manually();
        Generator::builder().clock(clock.clone()).lease(lease).build()
    };
    let holders = (0..HELD).map(|_| claim()).collect::<Result<Vec<_>, _>>()?;

    let mut times = Vec::new();
    for _ in 0..SAMPLES {
        let started = Instant::now();
        let ids = claim()?;
        times.push(started.elapsed());
        ids.release()?;
    }
    times.sort();
    let (median, worst) = (times[SAMPLES / 2], times[SAMPLES - 1]);
    let verdict = if median < target { "met" } else { "missed" };

    let (cpu_before, started) = (busy_time(), Instant::now());
    clock.advance(LEASE_TIME / 6);
    holders.iter().try_for_each(Generator::renew)?;
    let (wall, cpu) = (started.elapsed() / HELD, (busy_time() - cpu_before) / HELD);
    let load = 100.0 * RENEWALS_PER_SECOND * cpu.as_secs_f64();
    println!(
        "| {name} | {median:.1?} ({worst:.1?}) | {target:?}, {verdict} | {wall:.1?} | {load:.0}% |"
    );
    Ok(())
}

/// The whole machine's user and system time.
fn busy_time() -> Duration {
    let stat = fs::read_to_string("/proc/stat").unwrap();
    let ticks = stat.split_whitespace().skip(1).take(3).map(|ticks| ticks.parse::<u64>().unwrap());
    Duration::from_millis(10 * ticks.sum::<u64>())
}
