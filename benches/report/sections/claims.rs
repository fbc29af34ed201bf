//! The time to lease a node from a store that is nearly full.

use std::sync::Arc;
use std::time::{Duration, Instant};

use coreflake::Generator;
use coreflake::lease::{DirectoryStore, Lease, Store};
use coreflake_server_tests::{Etcd, Postgres, store_at};

use super::{Findings, is_installed};
use crate::rounds::median;
use crate::table::Table;
use crate::target::{Figure, Target};

const HELD: usize = 1000;

pub fn measure(findings: &mut Findings) {
    let directory = tempfile::tempdir().expect("a directory");
    let times = [
        (
            "directory",
            Some(claim_ms(Arc::new(DirectoryStore::new(directory.path()).expect("a store")))),
        ),
        (
            "PostgreSQL",
            is_installed("initdb")
                .then(Postgres::start)
                .map(|server| claim_ms(store_at(&server.url()).expect("a store"))),
        ),
        (
            "etcd",
            is_installed("etcd").then(Etcd::start).map(|server| {
                claim_ms(
                    store_at(&format!("etcd://127.0.0.1:{}", server.port(0))).expect("a store"),
                )
            }),
        ),
    ];
    let mut table = Table::new(["Store", "A claim with 1,000 nodes held"]);
    for (name, time) in times {
        let figure = time.map(|value| Figure { name, value, unit: "ms" });
        let cell = figure.map_or("not run: it is not installed".into(), |time| time.to_string());
        table.push([name, &cell]);
        let measure = format!("A claim with 1,000 nodes held: {name}");
        findings.targets.extend(figure.map(|time| Target::limit(measure, time, 100.0)));
    }
    findings.add(table);
}

/// The median of the claims that follow the first thousand.
fn claim_ms(store: Arc<dyn Store>) -> f64 {
    let mut holders = Vec::new();
    let mut claim = |_| {
        let lease = Lease::new(Arc::clone(&store)).time(Duration::from_secs(600)).renew_manually();
        let started = Instant::now();
        holders.push(Generator::builder().lease(lease).build().expect("a free node"));
        started.elapsed().as_secs_f64() * 1000.0
    };
    let times: Vec<f64> = (0..HELD + 21).map(&mut claim).collect();
    median(times.into_iter().skip(HELD))
}
