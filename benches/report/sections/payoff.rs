//! From how many IDs a new handle or a batch is faster than as many shared calls.

use std::hint::black_box;

use coreflake::{object_id, uuid_v7};
use coreflake_benches::ours::{self, wide};
use coreflake_benches::subject::Subject;

use super::Findings;
use crate::rounds::{cost_rounds, median};
use crate::table::{Table, on_threads};

const SIZES: [usize; 10] = [1, 2, 4, 8, 16, 32, 64, 128, 256, 1024];

/// Three ways to get `size` IDs: shared calls, `reserve`, and a new handle.
type Ways = fn(size: usize) -> [Subject; 3];

/// The generators have the same methods, but no trait in common.
macro_rules! ways {
    ($generator:expr) => {
        |size| {
            let start = || $generator.expect("a generator");
            [
                Subject::new("shared calls", move || {
                    let ids = start();
                    move || (0..size).for_each(|_| _ = black_box(ids.next_id().expect("an ID")))
                }),
                Subject::new("reserve", move || {
                    let ids = start();
                    move || ids.reserve(size).expect("a block").for_each(|id| _ = black_box(id))
                }),
                Subject::new("a new handle", move || {
                    let ids = start();
                    move || {
                        let mut local = ids.handle();
                        (0..size).for_each(|_| _ = black_box(local.next_id().expect("an ID")))
                    }
                }),
            ]
        }
    };
}

pub fn measure(findings: &mut Findings) {
    let kinds: [(&str, Ways); 3] = [
        ("UUID", ways!(uuid_v7::Generator::new())),
        ("Snowflake", ways!(wide().build())),
        ("ObjectId", ways!(object_id::Generator::new())),
    ];
    let mut table = Table::new(["IDs from which it pays off", "`reserve`", "A new handle"]);
    for (kind, ways) in kinds {
        for threads in [1, 2] {
            let [reserve, handle] = break_even(ways, threads);
            table.push([format!("{kind}, {}", on_threads(threads)), reserve, handle]);
        }
    }
    ours::assert_nothing_waited();
    findings.add(
        "Each way makes 1, 2, 4 and so on up to 256 IDs, and then 1,024, in a tight loop on the default \
         clock. A cell has the first of those sizes at which it is a tenth faster than shared calls.",
    );
    findings.add(table);
}

fn break_even(ways: Ways, threads: usize) -> [String; 2] {
    let costs_of =
        |size| Vec::from_iter(cost_rounds(&ways(size), threads, 3).into_iter().map(median));
    let costs = SIZES.map(costs_of);
    [1, 2].map(|way| {
        let pays_off = costs.iter().position(|costs| costs[way] * 1.1 < costs[0]);
        pays_off.map_or("None of them".into(), |index| SIZES[index].to_string())
    })
}
