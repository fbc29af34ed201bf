use std::time::{Duration, Instant};

use coreflake::ErrorKind::InvalidSetting;
use coreflake::{Generator, Layout};

use crate::support::host::OwnLayout;
use crate::support::*;

#[test]
fn a_generator_per_request_repeats_nothing_and_does_not_wait() {
    // Ticks last a second here. If `build` waited for a new tick, the test would run for over a
    // quarter of an hour.
    let layout: Layout = "time=32,node=10,seq=21,epoch=1704067200000,tick=1000".parse().unwrap();
    let request =
        || Generator::builder().layout(layout).node(1).build().unwrap().try_next_id().unwrap();
    let mut all = vec![request()];
    all.extend(on_threads(8, |_| (0..1000).map(|_| request()).collect::<Vec<_>>()).concat());
    let ticks: std::collections::BTreeSet<_> =
        all.iter().map(|&id| layout.decode(id).time()).collect();
    assert!(ticks.len() < 100);
    assert_distinct(all, 8001);
}

#[test]
fn layouts_that_issue_the_same_ids_share_their_state() {
    let specs = [
        "twitter",
        "time=41,node=10,seq=12,epoch=1288834974657",
        "time=40,node=10,seq=12,epoch=1288834974657",
    ];
    let twins = specs.map(|spec| Generator::builder().layout(spec.parse().unwrap()).node(2));
    let twins = twins.map(|builder| builder.build().unwrap());
    assert_increasing(
        &(0..3000).map(|turn| twins[turn % 3].next_id().unwrap()).collect::<Vec<_>>(),
    );
}

#[test]
fn the_first_build_leaves_its_tick_and_its_lead_to_a_process_that_just_exited() {
    for (node, lead) in [(3, 0), (4, 60_000)] {
        let own = OwnLayout::new("time=39,seq=8,node=16,tick=10");
        let (layout, before) = (own.0, now());
        let ids = own.node(node).max_lead(Duration::from_millis(lead)).build().unwrap();
        let time = layout.decode(ids.try_next_id().unwrap()).unix_ms();
        assert!(before + lead < time && time <= now() + lead, "{before} {time}");
    }
}

#[test]
fn one_node_has_one_lead() {
    let with = |lead| Generator::builder().node(5).max_lead(lead).build();
    assert!(with(3 * MS).is_ok() && with(3 * MS).is_ok());
    assert_fails(with(MS), InvalidSetting, &["max_lead 1ms", "node 5", "3ms"]);
}

/// Covers calls in quick succession, which take the time from the CPU's counter, and calls after a
/// pause, which read the system clock.
#[test]
fn an_id_carries_the_millisecond_of_its_call() {
    let ids = Generator::builder().layout(WIDE).node(1).build().unwrap();
    let mut local = ids.handle();
    for call in 0..200_000 {
        if call % 20_000 == 0 {
            std::thread::sleep(2 * MS);
        }
        let earliest =
            coreflake::Timestamp::from(std::time::SystemTime::now() - Duration::from_micros(50));
        let id = if call % 2 == 0 { ids.next_id() } else { local.next_id() };
        let time = WIDE.decode(id.unwrap()).time();
        assert!(earliest <= time && time.unix_ms() <= now(), "{earliest} {time}");
    }
}

#[test]
fn the_cached_clock_moves_under_load_and_is_exact_once_idle() {
    let ids = Generator::builder().layout(WIDE).node(2).cached_clock().build().unwrap();
    let mut local = ids.handle();
    for _ in 0..2 {
        let (started, before) = (Instant::now(), now());
        let mut last = local.next_id().unwrap();
        while WIDE.decode(last).unix_ms() < before + 30 {
            assert!(started.elapsed() < Duration::from_secs(30), "the clock stands still");
            let id = local.next_id().unwrap();
            assert!(id > last && WIDE.decode(id).unix_ms() <= now());
            last = id;
        }
        // The cached clock's thread stops when it is idle. If it left a stale time in the cache,
        // the check below would never pass.
        std::thread::sleep(200 * MS);
        eventually(|| {
            let before = now();
            let times =
                [ids.next_id(), local.next_id()].map(|id| WIDE.decode(id.unwrap()).unix_ms());
            times.iter().all(|&time| time >= before).then_some(())
        });
    }
}
