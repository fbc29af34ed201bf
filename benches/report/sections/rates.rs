//! Every kind of ID at the rates of a real service, on the default layout.

use std::time::Duration;

use coreflake::{Generator, Layout};
use coreflake_benches::object_ids::{self, BSON, NEW};
use coreflake_benches::paced::Pace;
use coreflake_benches::peers::{self, FERROID_UNSHARED};
use coreflake_benches::subject::Subject;
use coreflake_benches::uuids::{self, FAST_UUID, NEXT_ID, NOW, UUID_CRATE};
use coreflake_benches::{classic, ours};

use super::{CACHED_HANDLE, Findings, HANDLE, MUTEXES, SHARED};
use crate::chart::Panel;
use crate::rounds::paced_costs;
use crate::table::{Column, on_threads, side_by_side};
use crate::target::Goal::{AtMost, Faster};
use crate::target::{Figure, Target};

const ROUND: Duration = Duration::from_millis(20);
/// The calls a millisecond of each thread. At the last, one thread or two nearly reach a node's cap.
const RATES: [[u32; 5]; 2] = [[1, 10, 100, 1000, 4000], [1, 10, 100, 1000, 2000]];
/// At a lower rate, a run has too few calls to tell a p99.9.
const LEAST_RATE_FOR_A_TAIL: u32 = 100;

/// One kind's figures on one number of threads, with a column for each rate.
struct Costs {
    threads: usize,
    rates: [u32; 5],
    means: Vec<Column>,
    tails: Vec<Column>,
}

impl Costs {
    fn measure(subjects: &[Subject], threads: usize) -> Self {
        let rates = RATES[threads - 1];
        let columns_at = |rate: u32| {
            let costs = paced_costs(subjects, threads, Pace::even(rate.into()), ROUND);
            let names = || subjects.iter().map(|subject| subject.name);
            let means = names().zip(costs.iter().map(|cost| cost.mean_ns));
            let tails = names().zip(costs.iter().map(|cost| cost.tail_ns.unwrap_or(f64::NAN)));
            let means = Column::new(format!("Mean at {rate}"), "ns", means);
            (means, Column::new(format!("p99.9 at {rate}"), "ns", tails))
        };
        let (means, tails) = rates.into_iter().map(columns_at).unzip();
        Self { threads, rates, means, tails }
    }

    fn index_of(&self, rate: u32) -> usize {
        self.rates.iter().position(|&measured| measured == rate).expect("a rate that is measured")
    }

    fn mean_at(&self, rate: u32) -> &Column {
        &self.means[self.index_of(rate)]
    }

    fn case(&self, ours: &str, rate: u32) -> String {
        format!("{ours}, {} at {rate}", on_threads(self.threads))
    }

    fn mean_target(&self, ours: &str, rate: u32, others: &[&str], times: f64) -> Target {
        let means = self.mean_at(rate);
        Target::new(self.case(ours, rate), means.get(ours), means.least(others), Faster(times))
    }

    fn tail_target(&self, ours: &str, rate: u32, others: &[&str]) -> Target {
        let tails = &self.tails[self.index_of(rate)];
        let measure = format!("p99.9: {}", self.case(ours, rate));
        Target::new(measure, tails.get(ours), tails.least(others), AtMost(1.0))
    }
}

pub fn measure(findings: &mut Findings) {
    findings.add(
        "Each thread makes evenly spaced calls, and a column names how many it makes in a millisecond. \
         Snowflakes are on the default layout, where one node has 4,096 IDs in a millisecond. The \
         timer's own cost is taken off.",
    );
    let [one, two] = add_kind(findings, "Snowflakes", &snowflakes(), 4);
    let alone = Figure { name: "itself on 1 thread", ..one.mean_at(100).get(HANDLE) };
    findings.targets.extend([
        one.mean_target(SHARED, 100, &MUTEXES, 2.0),
        one.mean_target(SHARED, 10, &MUTEXES, 1.5),
        one.mean_target(SHARED, 1, &MUTEXES, 1.0),
        one.mean_target(HANDLE, 100, &MUTEXES, 2.3),
        Target::new(two.case(HANDLE, 100), two.mean_at(100).get(HANDLE), alone, Faster(0.85)),
        two.mean_target(CACHED_HANDLE, 100, &[FERROID_UNSHARED], 1.3),
    ]);
    for costs in [&one, &two] {
        for rate in [100, 1000] {
            let tail_of = |ours| costs.tail_target(ours, rate, &MUTEXES);
            findings.targets.extend([SHARED, HANDLE].map(tail_of));
        }
    }
    bursts(findings);

    let uuids = [
        uuids::now(),
        uuids::next_id(),
        uuids::cached_handle(),
        uuids::uuid_crate(),
        uuids::fast_uuid(),
    ];
    let [one, two] = add_kind(findings, "UUIDs", &uuids, 3);
    findings.targets.push(one.mean_target(NOW, 100, &[UUID_CRATE], 4.0));
    findings.targets.push(two.mean_target(NEXT_ID, 100, &[FAST_UUID], 0.8));

    let [one, _] = add_kind(findings, "ObjectIds", &object_ids::all(), 3);
    findings.targets.push(one.mean_target(NEW, 100, &[BSON], 2.0));
}

fn snowflakes() -> Vec<Subject> {
    let fixed = || Generator::builder().node(0);
    vec![
        ours::shared(SHARED, fixed()),
        ours::shared("shared, leased", ours::leased().layout(Layout::TWITTER)),
        ours::handle(HANDLE, fixed()),
        ours::handle(CACHED_HANDLE, fixed().cached_clock()),
        classic::std_mutex(Layout::TWITTER),
        classic::parking_lot_mutex(Layout::TWITTER),
        peers::ferroid_on_each_thread(),
    ]
}

/// Measures on one thread and on two, and adds the tables and the chart's panels. The first `our_count`
/// subjects are coreflake's.
fn add_kind(
    findings: &mut Findings,
    kind: &str,
    subjects: &[Subject],
    our_count: usize,
) -> [Costs; 2] {
    subjects.iter().for_each(|subject| subject.assert_distinct(2));
    findings.add(format_args!("### {kind}\n\nThe first {our_count} rows are coreflake's."));
    [1, 2].map(|threads| {
        let costs = Costs::measure(subjects, threads);
        let tails = &costs.tails[costs.index_of(LEAST_RATE_FOR_A_TAIL)..];
        findings.add(side_by_side(&on_threads(threads), costs.means.iter().chain(tails)));
        findings.chart.push(Panel {
            title: format!("{kind}, {}", on_threads(threads)),
            points: costs.rates.into_iter().zip(costs.means.clone()).collect(),
            our_count,
        });
        costs
    })
}

fn bursts(findings: &mut Findings) {
    let subjects = snowflakes();
    let costs = paced_costs(&subjects, 1, Pace { bursts_in_ms: 1.0, burst: 50 }, ROUND);
    let means = subjects.iter().zip(costs).map(|(subject, cost)| (subject.name, cost.mean_ns));
    let column = Column::new("Mean", "ns", means);
    findings.add(side_by_side("1 thread, a burst of 50 in each millisecond", [&column]));
    let measure = format!("{HANDLE}, a burst of 50");
    findings.targets.push(Target::new(
        measure,
        column.get(HANDLE),
        column.get(SHARED),
        Faster(0.9),
    ));
}
