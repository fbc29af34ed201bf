use std::time::Duration;

use coreflake::ErrorKind::{InvalidSetting, TimeOutOfRange};
use coreflake::{Layout, Snowflake};
use proptest::prelude::*;

use crate::support::*;

#[test]
fn published_ids_decode_and_compose() {
    // The examples of Discord's API reference, Baidu's UidGenerator and TSID Creator.
    let baidu: Layout = "time=29,node=21,seq=13,epoch=1474300800000,tick=1000".parse().unwrap();
    for (layout, id, unix_ms, node, sequence) in [
        (Layout::DISCORD, 175928847299117063, 1462015105796, 32, 7),
        (baidu, 180363646902239241, 1484799346000, 4, 9),
        (Layout::TSID, 38352658567418872, 1586980786360, 421, 1016),
    ] {
        let id = Snowflake::from_u64(id).unwrap();
        let parts = layout.decode(id);
        assert_eq!((parts.unix_ms(), parts.node(), parts.sequence()), (unix_ms, node, sequence));
        assert_eq!(layout.compose(parts.time(), node, sequence), Ok(id));
    }
}

/// Changing any number here would change the meaning of IDs that users have stored.
#[test]
fn the_presets_never_change() {
    let describe = |&(name, layout): &(&str, Layout)| {
        assert_eq!(name.to_uppercase().parse(), Ok(layout));
        let id = layout.compose(
            layout.epoch().saturating_add(layout.tick() * 5),
            layout.max_node() / 3,
            2,
        );
        format!("{name} {layout} {} {}", id.unwrap(), &layout.last_time().to_string()[..10])
    };
    assert_eq!(
        Layout::PRESETS.iter().map(describe).collect::<Vec<_>>(),
        [
            "twitter time=41,datacenter=5,worker=5,seq=12,epoch=1288834974657,tick=1 22368258 2080-07-10",
            "discord time=41,datacenter=5,worker=5,seq=12,epoch=1420070400000,tick=1 22368258 2084-09-06",
            "instagram time=40,node=13,seq=10,epoch=1314220021721,tick=1 44738562 2046-06-27",
            "mastodon time=47,seq=16,epoch=0,tick=1 327682 6429-10-17",
            "sonyflake time=39,seq=8,node=16,epoch=1409529600000,tick=10 84038997 2188-11-16",
            "sonyflake-v2 time=39,seq=8,node=16,epoch=1735689600000,tick=10 84038997 2199-03-19",
            "tsid time=41,node=10,seq=12,epoch=1577836800000,tick=1 22368258 2089-09-06",
            "baidu time=28,node=22,seq=13,epoch=1463673600000,tick=1000 183251935234 2024-11-20",
            "js53 time=41,node=5,seq=7,epoch=1577836800000,tick=1 21762 2089-09-06",
        ]
    );
}

#[test]
fn javascript_holds_the_greatest_js53_id() {
    let greatest = Layout::JS53.compose(Layout::JS53.last_time(), 31, 127).unwrap();
    assert_eq!(greatest.to_u64(), (1 << 53) - 1);
    assert!(Layout::JS53.contains(greatest));
    assert!(!Layout::JS53.contains(Snowflake::from_u64(1 << 53).unwrap()));
}

#[test]
fn a_layout_reports_its_capacity_and_its_split() {
    let sony = Layout::SONYFLAKE;
    assert_eq!((sony.max_node(), sony.ids_per_tick(), sony.tick()), (65_535, 256, 10 * MS));
    assert_eq!(Layout::default().last_time(), at(3_487_858_230_208));

    let id = Layout::TWITTER.compose(at(T), Layout::TWITTER.node_of(3, 30).unwrap(), 0).unwrap();
    let parts = Layout::TWITTER.decode(id);
    assert_eq!((parts.node(), parts.datacenter(), parts.worker()), (126, Some(3), Some(30)));
    assert_eq!((sony.decode(id).datacenter(), sony.decode(id).worker()), (None, None));
}

#[test]
fn compose_masks_nothing() {
    let layout = Layout::TWITTER;
    assert_fails(layout.compose(at(T), 1024, 0), InvalidSetting, &["node 1024"]);
    assert_fails(layout.compose(at(T), 0, 4096), InvalidSetting, &["sequence 4096", "0 to 4095"]);
    assert_fails(
        layout.compose(at(1_288_834_974_656), 0, 0),
        TimeOutOfRange,
        &["epoch, 2010-11-04"],
    );
    assert_fails(layout.compose(at(u64::MAX), 0, 0), TimeOutOfRange, &["2080-07-10"]);
}

#[test]
fn a_bad_layout_names_its_fault() {
    for (text, cause) in [
        ("time=41,node=10,seq=12,epoch=1704067200", "probably in seconds"),
        ("time=41,node=10,seq=12,epoch=1", "probably in seconds"),
        ("time=41,node=10,seq=12,epoch=100000000000", "probably in seconds"),
        ("time=41,node=10,seq=13,epoch=0", "at most 63 bits"),
        ("node=10,time=41,seq=12,epoch=0", "time must come first"),
        ("time=41,node=10,epoch=0", "seq is missing"),
        ("time=41,node=10,seq=12", "epoch is missing"),
        ("time=41,seq=0,epoch=0", "\"seq=0\": seq takes 1 to 32"),
        ("time=20,node=33,seq=1,epoch=0", "\"node=33\": node takes 0 to 32"),
        ("time=20,datacenter=20,worker=13,seq=1,epoch=0", "at most 32 bits"),
        ("time=41,seq=12,epoch=0,tick=0", "tick takes 1 to 60000"),
        ("time=41,seq=12,epoch=-5", "\"epoch=-5\""),
        ("time=41,seq=12,seq=1,epoch=0", "only once"),
        ("time=41,shärd=5,seq=12,epoch=0", "\"shärd=5\": the keys are"),
        ("time=41,seq,epoch=0", "key=number"),
        ("time=41,worker=5,datacenter=5,seq=12,epoch=0", "directly followed"),
        ("time=41,worker=5,seq=12,epoch=0", "directly followed"),
        ("time=41,node=1,datacenter=4,worker=5,seq=12,epoch=0", "either node"),
        ("time=62,seq=1,epoch=0,tick=2", "fewer time bits"),
        ("twiter", "name one of twitter, discord"),
        ("", "unknown layout"),
    ] {
        assert_fails(text.parse::<Layout>(), InvalidSetting, &[cause]);
    }
    for text in ["time=41,seq=12,epoch=0", " Time = 41, seq=12, epoch=100000000001 "] {
        assert_eq!(text.parse::<Layout>().unwrap().ids_per_tick(), 4096);
    }
}

#[test]
fn times_print_as_the_calendar_has_them() {
    for (unix_ms, text) in [
        (0, "1970-01-01T00:00:00.000Z"),
        (951_868_799_999, "2000-02-29T23:59:59.999Z"),
        (1_735_689_599_001, "2024-12-31T23:59:59.001Z"),
        (4_107_542_400_000, "2100-03-01T00:00:00.000Z"),
        (253_402_300_799_999, "9999-12-31T23:59:59.999Z"),
    ] {
        assert_eq!(format!("{:?}", at(unix_ms)), text);
    }
}

prop_compose! {
    fn any_layout()(node in 0..=32_u32, seq in 1..=20_u32, spare in 0..8_u32, node_is_low: bool,
                    epoch in 100_000_000_001..T, tick in 1..=1000_u64) -> Layout {
        let time = (63 - node - seq - spare).min(45);
        let low = if node_is_low { format!("seq={seq},node={node}") } else { format!("node={node},seq={seq}") };
        format!("time={time},{low},epoch={epoch},tick={tick}").parse().unwrap()
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn any_layout_round_trips(layout in any_layout(), time: u64, node: u64, sequence: u64) {
        prop_assert_eq!(layout.to_string().parse(), Ok(layout));

        let span = layout.last_time().unix_ms() - layout.epoch().unix_ms() + 1;
        let time = at(layout.epoch().unix_ms() + time % span);
        let node = (node % (u64::from(layout.max_node()) + 1)) as u32;
        let sequence = (sequence % layout.ids_per_tick()) as u32;
        let id = layout.compose(time, node, sequence).unwrap();
        let parts = layout.decode(id);
        prop_assert_eq!((parts.node(), parts.sequence()), (node, sequence));
        prop_assert!(parts.time() <= time && time.saturating_duration_since(parts.time()) < layout.tick());

        let next_tick = layout.compose(time.saturating_add(layout.tick()), 0, 0);
        prop_assert!(next_tick.is_err() || next_tick.unwrap() > id);
        prop_assert!(layout.compose(layout.last_time().saturating_add(Duration::from_millis(1)), 0, 0).is_err());
    }

    #[test]
    fn any_id_decodes(layout in any_layout(), id in 0..=i64::MAX) {
        let id = Snowflake::from_i64(id).unwrap();
        let parts = layout.decode(id);
        let again = layout.compose(parts.time(), parts.node(), parts.sequence());
        prop_assert_eq!(again.ok(), layout.contains(id).then_some(id));
    }
}
