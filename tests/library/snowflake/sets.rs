//! A set of nodes as one pool, and the calls that fill a `Vec`.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use coreflake::ErrorKind::{Exhausted, InvalidSetting, TimedOut};
use coreflake::{Error, Generator, Layout, PerCore, Snowflake, Stats};

use crate::support::host::OwnLayout;
use crate::support::*;

coreflake::typed_id!(UserId: UserTag = "USER");

const PER_TICK: usize = 4096;

type Source = Box<dyn FnMut() -> Result<Vec<Snowflake>, Error> + Send>;

/// The three ways to draw on a whole set, either waiting or not.
const WAYS: [fn(PerCore, bool) -> Source; 3] = [
    |set, waits| Box::new(move || Ok(vec![if waits { set.next_id() } else { set.try_next_id() }?])),
    |set, waits| {
        Box::new(move || {
            Ok(if waits { set.reserve(1000) } else { set.try_reserve(1000) }?.collect())
        })
    },
    |set, waits| {
        let mut local = set.roaming_handle();
        Box::new(move || Ok(vec![if waits { local.next_id() } else { local.try_next_id() }?]))
    },
];

fn until_it_fails(source: &mut Source) -> (Vec<Snowflake>, Error) {
    let mut ids = Vec::new();
    loop {
        match source() {
            Ok(more) => ids.extend(more),
            Err(error) => return (ids, error),
        }
    }
}

fn nodes_of(ids: &[Snowflake]) -> BTreeSet<u32> {
    ids.iter().map(|&id| Layout::TWITTER.decode(id).node()).collect()
}

#[test]
fn one_thread_gets_every_id_of_every_node_in_each_tick() {
    for way in WAYS {
        let (clock, builder) = manual();
        let mut source = way(builder.build_per_core(3).unwrap(), false);
        for tick in [T, T + 1, T + 2] {
            let (ids, error) = until_it_fails(&mut source);
            assert_eq!((error.kind(), error.retry_after()), (Exhausted, Some(MS)));
            assert_eq!(nodes_of(&ids), [7, 8, 9].into());
            assert!(ids.iter().all(|&id| slot(id).0 == tick));
            assert_distinct(ids, 3 * PER_TICK);
            clock.advance(MS);
        }
    }
}

#[test]
fn a_waiting_call_times_out_only_when_the_whole_set_is_used_up() {
    for way in WAYS {
        let set = manual().1.max_wait(3 * MS).build_per_core(2).unwrap();
        let (ids, error) = until_it_fails(&mut way(set, true));
        assert_eq!((ids.len(), error.kind()), (2 * PER_TICK, TimedOut));
    }
}

#[test]
fn a_sets_statistics_add_up_its_nodes() {
    let (clock, builder) = manual();
    let set = builder.max_wait(3 * MS).build_per_core(2).unwrap();
    assert_eq!(set.stats(), Stats::default());
    for (generator, behind) in set.generators().iter().zip([5 * MS, 2 * MS]) {
        clock.set_wall(at(T));
        while generator.try_reserve(PER_TICK).is_ok() {}
        assert_eq!(generator.next_id().unwrap_err().kind(), TimedOut);
        clock.set_wall(at(T + 1));
        generator.next_id().unwrap();
        clock.step_back(behind);
        generator.next_id().unwrap();
    }

    let [first, second] = [0, 1].map(|index| set.generators()[index].stats());
    let total = set.stats();
    assert!(first.exhaustions.min(second.exhaustions) > 0 && first.waits.min(second.waits) > 0);
    assert_eq!(total.exhaustions, first.exhaustions + second.exhaustions);
    assert_eq!(total.waits, first.waits + second.waits);
    assert_eq!((total.steps_back, total.largest_lead), (2, 5 * MS));
}

#[test]
fn a_node_that_fails_is_passed_over_and_the_error_is_the_one_that_waiting_cures() {
    for (way, broken_first) in WAYS.into_iter().flat_map(|way| [(way, true), (way, false)]) {
        let (clock, builder) = manual();
        let broken = builder.max_rollback(Duration::ZERO).build().unwrap();
        broken.next_id().unwrap();
        clock.step_back(5 * MS);
        let sound = manual().1.node(8).build().unwrap();
        let members = if broken_first { [broken, sound] } else { [sound, broken] };

        let (ids, error) = until_it_fails(&mut way(PerCore::new(members).unwrap(), false));
        assert_eq!((nodes_of(&ids), ids.len(), error.kind()), ([8].into(), PER_TICK, Exhausted));
    }
}

#[test]
fn a_used_up_set_reports_the_shortest_wait_of_its_nodes() {
    for ahead in [7, 8] {
        let members = [7, 8].map(|node| {
            let (clock, builder) = manual();
            clock.advance(if node == ahead { MS / 4 } else { Duration::ZERO });
            builder.node(node).build().unwrap()
        });
        let (_, error) = until_it_fails(&mut WAYS[1](PerCore::new(members).unwrap(), false));
        assert_eq!(error.retry_after(), Some(MS * 3 / 4));
    }
}

#[test]
fn the_set_stays_on_a_node_that_has_room() {
    let set = manual().1.build_per_core(2).unwrap();
    assert_eq!(set.reserve(PER_TICK).unwrap().len(), PER_TICK);
    let ids = [(); 10].map(|()| set.next_id().unwrap());
    assert_eq!(nodes_of(&ids), [8].into());
    assert_eq!(set.generators()[0].stats().exhaustions, 1, "the full node is asked only once");
    assert_fails(set.try_reserve(0), InvalidSetting, &["count 0"]);
}

#[test]
fn roaming_handles_start_on_different_nodes() {
    let set = manual().1.build_per_core(2).unwrap();
    let ids = [(); 2].map(|()| set.roaming_handle().next_id().unwrap());
    assert_eq!(nodes_of(&ids), [7, 8].into());
}

#[test]
fn threads_that_share_a_set_get_distinct_ids_in_the_order_of_their_ticks() {
    let own = OwnLayout::new("time=41,node=10,seq=12");
    let set = own.node(200).build_per_core(3).unwrap();
    let lists = on_threads(6, |thread| {
        let (mut source, mut ids) = (WAYS[thread % 3](set.clone(), true), Vec::new());
        while ids.len() < 60_000 {
            ids.extend(source().unwrap());
        }
        ids.truncate(60_000);
        assert!(ids.is_sorted_by_key(|&id| slot(id).0));
        ids
    });
    assert_distinct(lists.concat(), 360_000);
}

#[test]
fn append_ids_adds_exactly_that_many_of_any_type() {
    let ids = Generator::new(210).unwrap();
    let mut keys = vec![-1_i64];
    ids.append_ids(&mut keys, 3 * PER_TICK + 1).unwrap();
    ids.append_ids(&mut keys, 0).unwrap();
    assert_eq!((keys.len(), keys[0]), (3 * PER_TICK + 2, -1));
    assert_increasing(&keys);

    let mut users: Vec<UserId> = Vec::new();
    let set = Generator::builder().node(211).build_per_core(4).unwrap();
    set.append_ids(&mut users, 50_000).unwrap();
    assert_distinct(users, 50_000);
}

#[test]
fn append_ids_keeps_what_it_had_before_an_error() {
    let set = manual().1.max_wait(Duration::ZERO).build_per_core(2).unwrap();
    let mut ids: Vec<Snowflake> = Vec::new();
    assert_fails(set.append_ids(&mut ids, usize::MAX), InvalidSetting, &["is too large"]);
    assert_eq!(ids, []);
    assert_fails(set.append_ids(&mut ids, 3 * PER_TICK), TimedOut, &[]);
    assert_distinct(ids, 2 * PER_TICK);
}

/// Waiting for each node would take 31 whole ticks, so the bound is loose enough for any machine.
#[test]
fn building_a_set_waits_for_one_tick_in_all() {
    let own = OwnLayout::new("time=41,node=10,seq=12,tick=500");
    let (layout, started, before) = (own.0, Instant::now(), now());
    let set = own.node(0).build_per_core(32).unwrap();
    assert!(started.elapsed() < 20 * layout.tick());
    for ids in set.generators() {
        // A process that had this node may have used the tick in which the set was built.
        assert!(layout.decode(ids.try_next_id().unwrap()).unix_ms() > before);
    }
}
