use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use coreflake::lease::{Fault, MemoryStore};
use metrics::atomics::AtomicU64;
use metrics::{Counter, Gauge, Histogram, Key, KeyName, Metadata, Recorder, SharedString, Unit};

use crate::support::T;
use crate::{SECOND, manual_lease, process};

#[derive(Default)]
struct Values(Mutex<BTreeMap<String, Arc<AtomicU64>>>);

impl Values {
    fn cell(&self, key: &Key) -> Arc<AtomicU64> {
        let labels: Vec<&str> = key.labels().map(|label| label.value()).collect();
        let name = format!("{}{{{}}}", key.name(), labels.join(","));
        self.0.lock().unwrap().entry(name).or_default().clone()
    }

    fn reported_by(report: impl FnOnce()) -> Vec<String> {
        let values = Self::default();
        metrics::with_local_recorder(&values, report);
        let describe = |(name, cell): (String, Arc<AtomicU64>)| match cell.load(Relaxed) {
            count if name.contains("_total") => format!("{name} {count}"),
            bits => format!("{name} {}", f64::from_bits(bits)),
        };
        values.0.into_inner().unwrap().into_iter().map(describe).collect()
    }
}

impl Recorder for Values {
    fn register_counter(&self, key: &Key, _: &Metadata<'_>) -> Counter {
        Counter::from_arc(self.cell(key))
    }
    fn register_gauge(&self, key: &Key, _: &Metadata<'_>) -> Gauge {
        Gauge::from_arc(self.cell(key))
    }
    fn register_histogram(&self, _: &Key, _: &Metadata<'_>) -> Histogram {
        Histogram::noop()
    }
    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
}

#[test]
fn the_statistics_and_the_status_are_reported() {
    let store = MemoryStore::new();
    let (clock, builder) = process(T, manual_lease(&store));
    let ids = builder.node(3).build().unwrap();
    clock.advance(10 * SECOND);
    ids.renew().unwrap();
    store.set_fault(Some(Fault::Unreachable));
    clock.advance(15 * SECOND);
    assert!(ids.renew().is_err() && ids.renew().is_err());
    while ids.try_next_id().is_ok() {}
    assert_eq!(
        Values::reported_by(|| ids.report_metrics()),
        [
            "coreflake_exhaustions_total{3,default} 1",
            "coreflake_largest_lead_seconds{3,default} 0",
            "coreflake_lease_clashes_total{3,default} 0",
            "coreflake_lease_failing{3,default} 1",
            "coreflake_lease_failures_total{3,default} 2",
            "coreflake_lease_lead_seconds{3,default} 0",
            "coreflake_lease_node_changes_total{3,default} 0",
            "coreflake_lease_node{3,default} 3",
            "coreflake_lease_renewals_total{3,default} 1",
            "coreflake_lease_time_left_seconds{3,default} 45",
            "coreflake_steps_back_total{3,default} 0",
            "coreflake_waits_total{3,default} 0",
        ]
    );
}

#[test]
fn a_fixed_node_reports_only_its_statistics() {
    let set = crate::support::manual().1.node(4).build_per_core(2).unwrap();
    assert_eq!(Values::reported_by(|| set.report_metrics()).len(), 8);
    let reported = Values::reported_by(|| set.generators()[0].report_metrics());
    assert_eq!(reported.len(), 4);
    assert!(reported.iter().all(|line| line.contains("{4}") && !line.contains("lease")));
}
