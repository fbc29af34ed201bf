use coreflake::{Generator, Layout, PerCore};

use crate::support::*;

#[test]
fn a_generator_shows_its_layout_and_node_wherever_it_is_held() {
    let ids = manual().1.build().unwrap();
    let shown = format!("Generator {{ layout: {:?}, node: 7, .. }}", Layout::TWITTER);
    assert_eq!(format!("{ids:?}"), shown);
    assert_eq!(format!("{:?}", ids.handle()), format!("Handle({shown})"));
    let set = PerCore::from(ids);
    assert_eq!(format!("{set:?}"), format!("PerCore([{shown}])"));
    assert_eq!(format!("{:?}", set.roaming_handle()), format!("RoamingHandle({set:?})"));
}

#[test]
fn a_builder_shows_the_clock_that_was_chosen_last() {
    for (builder, clock) in [
        (Generator::builder(), "clock: exact"),
        (manual().1, "clock: the caller's"),
        (manual().1.cached_clock(), "clock: cached"),
    ] {
        assert!(format!("{builder:?}").contains(clock), "{builder:?}");
    }
}

#[test]
fn a_manual_clock_shows_both_its_times() {
    let (clock, _) = manual();
    clock.advance(5 * MS);
    let shown = format!("ManualClock {{ wall: {:?}, monotonic: 5ms }}", at(T + 5));
    assert_eq!(format!("{clock:?}"), shown);
}
