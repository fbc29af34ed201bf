//! Takes many IDs through every kind of call, and checks all of them for repeats in constant
//! memory. `COREFLAKE_SOAK` sets how many.

#![cfg(all(feature = "std", target_os = "linux"))]

mod support;

use std::collections::BTreeMap;
use std::sync::Mutex;

use coreflake::{Generator, Layout, ObjectId, object_id};
use support::on_threads;

const THREADS: usize = 4;
/// The first half of these rounds warms memory up, and the rest would show a leak.
const MIN_ROUNDS: usize = 20;
const PAGE: u64 = 1 << 12;

/// A bitmap of the numbers seen recently. Old pages are dropped to bound the memory. A number that
/// belongs to a dropped page fails the test, so that none goes unchecked.
#[derive(Default)]
struct Seen {
    pages: BTreeMap<u64, [u64; PAGE as usize / 64]>,
    forgotten_below: u64,
}

impl Seen {
    fn add_round(&mut self, threads: &[&[u64]]) {
        for run in threads.iter().flat_map(|numbers| numbers.chunk_by(|a, b| a / PAGE == b / PAGE))
        {
            assert!(run[0] / PAGE >= self.forgotten_below, "{} is too old to check", run[0]);
            let page = self.pages.entry(run[0] / PAGE).or_insert([0; PAGE as usize / 64]);
            for number in run {
                let (word, bit) = (&mut page[(number % PAGE / 64) as usize], 1 << (number % 64));
                assert_eq!(*word & bit, 0, "{number} was issued twice");
                *word |= bit;
            }
        }
        self.forgotten_below = threads.iter().copied().flatten().min().unwrap() / PAGE;
        self.pages = self.pages.split_off(&self.forgotten_below);
    }
}

fn resident_kib() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmRSS")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

#[test]
#[should_panic = "twice"]
fn control_the_check_finds_a_repeat_from_the_round_before() {
    let mut seen = Seen::default();
    seen.add_round(&[&[5000, 9000]]);
    seen.add_round(&[&[9001], &[9000]]);
}

#[test]
fn mixed_ids_from_threads_that_come_and_go_are_all_distinct() {
    let wanted: usize =
        std::env::var("COREFLAKE_SOAK").map_or(4_000_000, |count| count.parse().unwrap());
    // How many IDs of each kind a thread takes in a round.
    let each = (wanted / (2 * THREADS * MIN_ROUNDS)).clamp(1, 100_000);
    let builder = Generator::builder().layout(Layout::MASTODON).max_wait(std::time::Duration::MAX);
    let generators =
        [builder.clone(), builder.cached_clock()].map(|builder| builder.build().unwrap());
    coreflake::install(generators[1].clone()).unwrap();
    let objects = object_id::Generator::new().unwrap();

    // Map each ObjectId's last 8 bytes to a distinct number that grows from zero, as `Seen` needs.
    // The high bits count how often the 3-byte counter has come back to its first value, and the
    // low 24 bits count the IDs since then.
    let tail = |id: ObjectId| u64::from_be_bytes(id.to_bytes()[4..].try_into().unwrap());
    let first = tail(ObjectId::new());
    let number = |id| {
        tail(id).wrapping_sub(first & !0xff_ffff) & !0xff_ffff
            | tail(id).wrapping_sub(first) & 0xff_ffff
    };

    // Each round starts new threads, but reuses these handles and lists.
    let kit = |thread: usize| {
        Mutex::new((
            generators[thread % 2].handle(),
            objects.handle(),
            [vec![0; each], vec![0; each]],
        ))
    };
    let mut kits: Vec<_> = (0..THREADS).map(kit).collect();
    let (mut seen, mut resident) = ([Seen::default(), Seen::default()], Vec::new());
    let rounds = wanted.div_ceil(2 * THREADS * each);
    for round in 0..rounds {
        on_threads(THREADS, |thread| {
            let (local, local_objects, [flakes, oids]) = &mut *kits[thread].lock().unwrap();
            let ids = &generators[thread / 2];
            flakes.clear();
            oids.clear();
            while flakes.len() < each {
                let single =
                    [ids.next_id(), local.next_id(), coreflake::next_id()].map(Result::unwrap);
                flakes.extend(
                    ids.reserve(1 + (round + thread) % 8).unwrap().chain(single).map(u64::from),
                );
                let single = [objects.next_id(), local_objects.next_id(), object_id::next_id()]
                    .map(Result::unwrap);
                oids.extend(
                    objects.reserve(1 + (round + thread) % 8).unwrap().chain(single).map(number),
                );
            }
        });
        for (kind, seen) in seen.iter_mut().enumerate() {
            let lists: Vec<&[u64]> =
                kits.iter_mut().map(|kit| &kit.get_mut().unwrap().2[kind][..]).collect();
            seen.add_round(&lists);
        }
        resident.push(resident_kib());
    }
    let (warm, peak) = (resident[rounds.min(MIN_ROUNDS / 2) - 1], *resident.iter().max().unwrap());
    println!(
        "{} IDs or more; resident: {warm} KiB once warm, {peak} KiB at most",
        rounds * 2 * THREADS * each
    );
    assert!(peak < warm + 8192);
}
