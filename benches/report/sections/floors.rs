//! The calls that matter most, each beside its floor or its fastest peer in the same rounds.

use coreflake_benches::ours::{self, leased, wide};
use coreflake_benches::subject::Subject;
use coreflake_benches::{limits, object_ids, uuids};

use super::Findings;
use crate::rounds::cost_rounds;
use crate::table::{Table, number};
use crate::target::{Figure, Goal, Target};

/// Between cores, the cost of a word depends on where it lies in memory, by up to two thirds. So each
/// pair is made several times, with words of its own.
const COPIES: usize = 11;
const ROUNDS: usize = 9;

struct Row {
    call: &'static str,
    threads: usize,
    /// Ours, and then the other.
    pairs: Vec<[Subject; 2]>,
    /// The least speed to reach, as a multiple of the other's.
    target: f64,
}

pub fn measure(findings: &mut Findings) {
    let mut table = Table::new(["Call", "Its time", "Against", "That takes", "Our speed"]);
    for Row { call, threads, pairs, target } in rows() {
        let times = median_round(&pairs, threads);
        let [ours, other] =
            [0, 1].map(|side| Figure { name: pairs[0][side].name, value: times[side], unit: "ns" });
        let speed = format!("{}x", number(other.value / ours.value));
        table.push([call, &ours.to_string(), other.name, &other.to_string(), &speed]);
        findings.targets.push(Target::new(call, ours, other, Goal::Faster(target)));
    }
    ours::assert_nothing_waited();
    findings.add(
        "A floor is the bare instructions that a call cannot do without, so a speed of 1x is about the \
         most that it can reach. Each pair takes turns in short rounds, and a row shows the round with \
         the median ratio. `gen_id_u128` is not secure, and its IDs are in no order within a \
         millisecond.",
    );
    findings.add(table);
}

fn rows() -> Vec<Row> {
    let shared = || ours::shared("shared", wide());
    let cached = || ours::shared("shared", wide().cached_clock());
    // A fixed node has one word on its host, and a leased one has its own.
    let on_a_new_word = || ours::shared("shared", leased());
    let fast_uuid = || Some(uuids::fast_uuid());
    let by_handle = || Some(uuids::batch_by_handle());
    let cas = || Some(limits::bare_cas());
    let coarse_clock = || Some(limits::coarse_clock_and_add());
    let rows = [
        row("UUID handle, cached clock", 1, uuids::cached_handle, fast_uuid, 3.5),
        row("`uuid_v7::next_id`", 1, uuids::next_id, fast_uuid, 0.9),
        row("`uuid_v7::now`", 1, uuids::now, limits::counter_and_add, 0.9),
        row("`uuid_v7::now`, 2 threads", 2, uuids::now, limits::counter_and_add, 0.6),
        row("1,000 UUIDs from `reserve`", 1, uuids::batch, by_handle, 1.0),
        row("`ObjectId::new`", 1, object_ids::new, coarse_clock, 0.75),
        row("Shared Snowflake", 1, shared, limits::counter_and_cas, 0.9),
        row("Shared Snowflake, 2 threads", 2, on_a_new_word, limits::counter_and_cas, 0.85),
        row("Shared Snowflake, cached clock", 1, cached, cas, 0.85),
    ];
    rows.into_iter().flatten().collect()
}

/// `None` if this processor lacks the floor, as one does whose counter a program cannot read.
fn row(
    call: &'static str,
    threads: usize,
    ours: fn() -> Subject,
    other: fn() -> Option<Subject>,
    target: f64,
) -> Option<Row> {
    let pairs = (0..COPIES).map(|_| Some([ours(), other()?])).collect::<Option<_>>()?;
    Some(Row { call, threads, pairs, target })
}

/// The two times of the round with the median ratio. The host may move the cores at any moment, which
/// changes both times of a round alike.
fn median_round(pairs: &[[Subject; 2]], threads: usize) -> [f64; 2] {
    let mut rounds = Vec::new();
    for pair in pairs {
        let times = cost_rounds(pair, threads, ROUNDS);
        rounds.extend(times[0].iter().zip(&times[1]).map(|(ours, other)| [*ours, *other]));
    }
    rounds.sort_by(|a, b| (a[0] / a[1]).total_cmp(&(b[0] / b[1])));
    rounds[rounds.len() / 2]
}
