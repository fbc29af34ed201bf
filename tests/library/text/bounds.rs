use coreflake::{ErrorKind, Layout, Snowflake};
use proptest::prelude::*;

use super::{T, any_preset, at, id, message, seeded};

#[test]
fn the_bounds_of_one_tick() {
    let bounds = Layout::TWITTER.bounds(at(T)..=at(T));
    assert_eq!(bounds, Ok(id(1741610183685046272)..=id(1741610183689240575)));
}

#[test]
fn a_range_is_cut_to_the_layouts_time() {
    let always = at(0)..=at(u64::MAX);
    assert_eq!(Layout::TWITTER.bounds(always.clone()), Ok(Snowflake::MIN..=Snowflake::MAX));
    assert_eq!(Layout::JS53.bounds(always), Ok(Snowflake::MIN..=id((1 << 53) - 1)));
}

#[test]
fn a_range_without_ids_is_an_error() {
    let layout = Layout::TWITTER;
    let (epoch, last) = (layout.epoch().unix_ms(), layout.last_time().unix_ms());
    for (times, kind, cause) in [
        (at(T)..=at(T - 1), ErrorKind::InvalidSetting, "runs backwards"),
        (at(0)..=at(epoch - 1), ErrorKind::TimeOutOfRange, "before the layout's epoch"),
        (at(last + 1)..=at(u64::MAX), ErrorKind::TimeOutOfRange, "past the layout's end"),
    ] {
        assert!(message(layout.bounds(times), kind).contains(cause));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn bounds_hold_every_id_of_their_ticks_and_no_other(
        layout in any_preset(),
        start in 1000..200_000_000_000_u64,
        length in 0..5000_u64,
    ) {
        let from = layout.epoch().unix_ms() + start;
        let (from, to) = (at(from), at(from + length));
        let (least, greatest) = layout.bounds(from..=to)?.into_inner();

        let last_sequence = layout.ids_per_tick() as u32 - 1;
        prop_assert_eq!(least, layout.compose(from, 0, 0)?);
        prop_assert_eq!(greatest, layout.compose(to, layout.max_node(), last_sequence)?);
        prop_assert!(layout.decode(id(least.to_u64() - 1)).time() < layout.decode(least).time());
        prop_assert!(layout.decode(id(greatest.to_u64() + 1)).time() > to);
    }
}
