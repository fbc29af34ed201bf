use std::collections::HashSet;

use coreflake::{Backfill, ErrorKind, Generator, Layout, ManualClock};
use proptest::collection::vec;
use proptest::prelude::*;

use super::{T, any_preset, at, id, message, seeded};

const LAYOUT: Layout = Layout::TWITTER;

#[test]
fn a_crowded_tick_fills_up_and_harms_nothing_else() {
    let live = Generator::builder().node(7).clock(ManualClock::new(at(T))).build().unwrap();
    let mut backfill = Backfill::new(LAYOUT, 1023).unwrap();
    let (mut crowded, mut others) = (HashSet::new(), HashSet::new());
    for row in 0..5000 {
        match backfill.next_id_at(at(T)) {
            Ok(id) => assert!(crowded.insert(id) && LAYOUT.decode(id).unix_ms() == T),
            Err(error) => assert!(row >= 4096 && error.kind() == ErrorKind::BackfillFull),
        }
        // Alternate between times before and after `T`, at scattered distances.
        let distance = 1 + row * 7919 % 1000;
        let time = at(if row % 2 == 0 { T - distance } else { T + distance });
        let other = backfill.next_id_at(time).unwrap();
        assert!(others.insert(other) && LAYOUT.decode(other).time() == time);
    }
    assert_eq!(crowded.len(), 4096);
    assert_eq!(live.next_id(), LAYOUT.compose(at(T), 7, 0));
}

#[test]
fn the_capacity_error_does_not_suggest_waiting() {
    let mut backfill = Backfill::new(LAYOUT, 9).unwrap();
    backfill.skip(LAYOUT.compose(at(T), 9, 4095).unwrap());
    let error = backfill.next_id_at(at(T)).unwrap_err();
    assert_eq!((error.kind(), error.retry_after()), (ErrorKind::BackfillFull, None));
    assert_eq!(
        error.to_string(),
        "node 9 has used all 4096 IDs of the tick at 2024-01-01T00:00:00.000Z: \
         give the row a nearby time, or set another node aside"
    );
}

#[test]
fn the_widest_sequence_does_not_wrap() {
    let layout: Layout = "time=31,seq=32,epoch=0".parse().unwrap();
    let mut backfill = Backfill::new(layout, 0).unwrap();
    backfill.skip(layout.compose(at(5), 0, u32::MAX - 1).unwrap());
    assert_eq!(backfill.next_id_at(at(5)), layout.compose(at(5), 0, u32::MAX));
    message(backfill.next_id_at(at(5)), ErrorKind::BackfillFull);
}

#[test]
fn a_node_or_a_time_out_of_range_is_refused() {
    assert!(message(Backfill::new(LAYOUT, 1024), ErrorKind::InvalidSetting).contains("node 1024"));
    let mut backfill = Backfill::new(LAYOUT, 1).unwrap();
    for time in [at(LAYOUT.epoch().unix_ms() - 1), at(u64::MAX)] {
        assert!(message(backfill.next_id_at(time), ErrorKind::TimeOutOfRange).contains("layout"));
    }
}

#[test]
fn zero_is_never_issued() {
    assert_eq!(Backfill::new(LAYOUT, 0).unwrap().next_id_at(LAYOUT.epoch()), Ok(id(1)));
}

#[test]
fn another_nodes_ids_are_not_skipped() {
    let mut backfill = Backfill::new(LAYOUT, 1).unwrap();
    backfill.skip(LAYOUT.compose(at(T), 2, 4095).unwrap());
    assert_eq!(backfill.next_id_at(at(T)), LAYOUT.compose(at(T), 1, 0));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_resumed_run_gives_the_ids_of_an_unbroken_one(
        layout in any_preset(),
        offsets in vec(0..30_u64, 1..60),
        cut in any::<prop::sample::Index>(),
    ) {
        let start = || Backfill::new(layout, layout.max_node()).unwrap();
        let run = |mut backfill: Backfill, offsets: &[u64]| -> Vec<_> {
            let times = offsets.iter().map(|offset| at(layout.epoch().unix_ms() + offset));
            times.map(|time| backfill.next_id_at(time).unwrap()).collect()
        };
        let whole = run(start(), &offsets);
        prop_assert_eq!(whole.iter().collect::<HashSet<_>>().len(), offsets.len());

        let (cut, mut resumed) = (cut.index(offsets.len()), start());
        whole[..cut].iter().rev().for_each(|&id| resumed.skip(id));
        prop_assert_eq!(run(resumed, &offsets[cut..]), &whole[cut..]);
    }
}
