use std::time::Duration;

use coreflake::ErrorKind::{InvalidId, InvalidSetting, TimeOutOfRange};
use coreflake::{Generator, Layout, ManualClock, PerCore, Snowflake};

use crate::support::*;

fn unset() -> coreflake::Builder {
    Generator::builder().clock(ManualClock::new(at(T)))
}

#[test]
fn a_node_is_never_guessed() {
    assert_fails(Generator::builder().build(), InvalidSetting, &["node is not set", "0 to 1023"]);
    assert_fails(unset().build_per_core(2), InvalidSetting, &["node is not set"]);
    assert_fails(unset().datacenter(1).build(), InvalidSetting, &["worker is not set"]);
    assert_fails(unset().worker(1).build(), InvalidSetting, &["datacenter is not set"]);
    assert_fails(unset().node(1).worker(1).build(), InvalidSetting, &["not both"]);
    assert_eq!(unset().layout(Layout::MASTODON).build().unwrap().node(), 0);
}

#[test]
fn a_node_never_spills_into_the_time() {
    let id = unset().node(1023).build().unwrap().next_id().unwrap();
    assert_eq!((Layout::TWITTER.decode(id).node(), slot(id)), (1023, (T, 0)));
    assert_fails(Generator::new(1024), InvalidSetting, &["node 1024", "0 to 1023"]);
}

#[test]
fn datacenter_and_worker_each_have_their_range() {
    assert_eq!(unset().datacenter(31).worker(30).build().unwrap().node(), 1022);
    assert_fails(
        unset().datacenter(32).worker(0).build(),
        InvalidSetting,
        &["datacenter 32", "0 to 31"],
    );
    assert_fails(
        unset().datacenter(0).worker(32).build(),
        InvalidSetting,
        &["worker 32", "0 to 31"],
    );
    let unsplit = unset().layout(Layout::TSID).datacenter(0).worker(0);
    assert_fails(unsplit.build(), InvalidSetting, &["no datacenter", "0 to 1023"]);
}

#[test]
fn an_epoch_that_is_over_or_still_to_come_is_refused_at_build() {
    let tomorrow = format!("time=41,node=10,seq=12,epoch={}", now() + 86_400_000);
    let on = |layout| Generator::builder().layout(layout).node(0).build();
    assert_fails(on(tomorrow.parse().unwrap()), TimeOutOfRange, &["before the layout's epoch"]);
    assert_fails(on(Layout::BAIDU), TimeOutOfRange, &["2024-11-20"]);
}

#[test]
fn a_lead_is_at_most_an_hour() {
    let hour = Duration::from_secs(3600);
    assert!(manual().1.max_lead(hour).build().is_ok());
    assert_fails(
        manual().1.max_lead(hour + MS).build(),
        InvalidSetting,
        &["max_lead 3600.001s", "3600s"],
    );
}

#[test]
fn after_goes_on_from_an_id_of_the_same_node() {
    let last = Layout::TWITTER.compose(at(T), 7, 100).unwrap();
    assert_eq!(slot(manual().1.after(last).build().unwrap().next_id().unwrap()), (T, 101));
}

#[test]
fn after_skips_the_whole_tick_of_another_nodes_id() {
    let last = Layout::TWITTER.compose(at(T + 500), 900, 3).unwrap();
    let id = manual().1.after(last).build().unwrap().next_id().unwrap();
    assert!(id > last);
    assert_eq!(slot(id), (T + 501, 0));
}

#[test]
fn after_an_old_id_changes_nothing_and_one_too_wide_is_refused() {
    let old = Layout::TWITTER.compose(at(T - 1), 7, 4095).unwrap();
    assert_eq!(slot(manual().1.after(old).build().unwrap().next_id().unwrap()), (T, 0));
    assert_fails(manual().1.layout(Layout::JS53).after(old).build(), InvalidSetting, &["too wide"]);
    let full = manual().1.after(Snowflake::MAX).build().unwrap();
    assert_fails(full.next_id(), TimeOutOfRange, &["2080-07-10"]);
}

#[test]
fn a_per_core_set_checks_its_members() {
    let on = |node| unset().node(node).build().unwrap();
    assert_eq!(unset().node(1022).build_per_core(2).unwrap().generators()[1].node(), 1023);
    assert_fails(unset().node(1022).build_per_core(3), InvalidSetting, &["3 nodes from node 1022"]);
    assert_fails(unset().node(0).build_per_core(0), InvalidSetting, &["0 nodes"]);
    assert_fails(PerCore::new([on(1), on(1)]), InvalidSetting, &["node 1 stands twice"]);
    let discord = unset().layout(Layout::DISCORD).node(2).build().unwrap();
    assert_fails(PerCore::new([on(1), discord]), InvalidSetting, &["one layout"]);
}

#[test]
fn an_id_fits_a_bigint() {
    let greatest = Snowflake::try_from(9_223_372_036_854_775_807_u64).unwrap();
    assert_eq!((i64::from(greatest), u64::from(greatest)), (i64::MAX, i64::MAX as u64));
    assert_eq!(Snowflake::try_from(i64::MAX), Ok(Snowflake::MAX));
    assert_fails(Snowflake::try_from(1_u64 << 63), InvalidId, &["9223372036854775808"]);
    assert_fails(Snowflake::try_from(-1_i64), InvalidId, &["-1", "0 to 9223372036854775807"]);
    assert_eq!(format!("{0:03}|{0:<3}|{0:?}", Snowflake::MIN), "000|0  |Snowflake(0)");
}
