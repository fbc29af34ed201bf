//! Measures a claim with 1,000 nodes held, and the load that 1,024 holders put on each store.
//!
//! `cargo run --release -p coreflake-server-tests --example claim_time`, on a quiet Linux machine.

use std::fs;
use std::sync::Arc;
use std::time::{Duration, Instant};

use coreflake::lease::{DirectoryStore, Lease, Store};
use coreflake::{Error, Generator, ManualClock, Timestamp};
use coreflake_server_tests::{Etcd, Postgres, store_at};

const HELD: u32 = 1000;
const SAMPLES: usize = 21;
const RENEWAL_ROUNDS: u32 = 3;
/// Long enough that no holder expires while this runs. A renewal is due after a sixth of it.
const LEASE_TIME: Duration = Duration::from_secs(600);
/// The rate at which 1,024 holders renew, with the default lease time of 60 seconds.
const RENEWALS_PER_SECOND: f64 = 102.4;

fn main() -> Result<(), Error> {
    println!("Claims with {HELD} nodes held: median (worst) of {SAMPLES}.");
    println!(
        "Load: {RENEWALS_PER_SECOND} renewals a second. CPU is the client's and the server's.\n"
    );
    println!(
        "| Store | Claim | Claim on a new connection | Renewal | Its CPU | Load, of a core | Log growth |"
    );
    println!("|---|---|---|---|---|---|---|");

    let directory = tempfile::tempdir().unwrap();
    measure("Directory", || Ok(Arc::new(DirectoryStore::new(directory.path())?)), || 0)?;

    let postgres = Postgres::start();
    let wal_bytes = || postgres.sql("SELECT pg_current_wal_lsn() - '0/0'").parse().unwrap();
    measure("PostgreSQL", || store_at(&postgres.url()), wal_bytes)?;
    drop(postgres);

    let etcd = Etcd::start();
    let url = format!("etcd://127.0.0.1:{}", etcd.port(0));
    measure("etcd", || store_at(&url), || etcd.status(0, "DBSize"))
}

fn measure(
    name: &str,
    connect: impl Fn() -> Result<Arc<dyn Store>, Error>,
    log_bytes: impl Fn() -> u64,
) -> Result<(), Error> {
    let clock = ManualClock::new(Timestamp::from_unix_ms(1_704_067_200_000));
    let claim = |store| {
        let lease = Lease::new(store).time(LEASE_TIME).renew_manually();
        Generator::builder().clock(clock.clone()).lease(lease).build()
    };
    let store = connect()?;
    let holders = (0..HELD).map(|_| claim(store.clone())).collect::<Result<Vec<_>, _>>()?;
    let warm = time_claims(|| claim(store.clone()))?;
    let cold = time_claims(|| claim(connect()?))?;

    let (bytes_before, cpu_before, started) = (log_bytes(), busy_time(), Instant::now());
    for _ in 0..RENEWAL_ROUNDS {
        clock.advance(LEASE_TIME / 6);
        holders.iter().try_for_each(Generator::renew)?;
    }
    let renewals = HELD * RENEWAL_ROUNDS;
    let (wall, cpu) = (started.elapsed() / renewals, (busy_time() - cpu_before) / renewals);
    let bytes = (log_bytes() - bytes_before) / u64::from(renewals);
    let load = 100.0 * RENEWALS_PER_SECOND * cpu.as_secs_f64();
    println!("| {name} | {warm} | {cold} | {wall:.1?} | {cpu:.1?} | {load:.0}% | {bytes} bytes |");
    Ok(())
}

fn time_claims(claim: impl Fn() -> Result<Generator, Error>) -> Result<String, Error> {
    let mut times = Vec::new();
    for _ in 0..SAMPLES {
        let started = Instant::now();
        let ids = claim()?;
        times.push(started.elapsed());
        assert_eq!(ids.node(), HELD);
    }
    times.sort();
    Ok(format!("{:.1?} ({:.1?})", times[SAMPLES / 2], times[SAMPLES - 1]))
}

/// The whole machine's user and system time.
fn busy_time() -> Duration {
    let stat = fs::read_to_string("/proc/stat").unwrap();
    let ticks = stat.split_whitespace().skip(1).take(3).map(|ticks| ticks.parse::<u64>().unwrap());
    Duration::from_millis(10 * ticks.sum::<u64>())
}
