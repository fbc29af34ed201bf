//! `coreflake next` and `coreflake oid`, as real processes.

use std::io::Read;
use std::process::{Command, Stdio};

use coreflake::{Layout, ObjectId, Snowflake};

use crate::support::host::OwnLayout;
use crate::support::*;

fn coreflake(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_coreflake"));
    command.args(args.split(' ')).env_remove("COREFLAKE_NODE").env_remove("COREFLAKE_STORE");
    command
}

fn lines<Id: std::str::FromStr<Err: std::fmt::Debug>>(args: &str) -> Vec<Id> {
    let output = coreflake(args).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn next_prints_as_many_increasing_ids_as_asked() {
    let (own, before) = (OwnLayout::new("time=41,datacenter=5,worker=5,seq=12"), now());
    let ids: Vec<Snowflake> =
        lines(&format!("next --datacenter 1 --worker 2 -n 10000 --layout {}", own.0));
    assert_eq!(ids.len(), 10_000);
    assert_increasing(&ids);
    let parts = own.0.decode(ids[0]);
    assert!(parts.node() == 34 && (before..=now()).contains(&parts.unix_ms()));

    let one: Vec<Snowflake> = lines("next --node 65535 --layout sonyflake");
    assert_eq!((one.len(), Layout::SONYFLAKE.decode(one[0]).node()), (1, 65_535));
    assert_eq!(lines::<Snowflake>("next --node 1 -n 0"), []);
}

/// Each node has two IDs in a tick of 200 ms, so that the run cannot keep to one node.
#[test]
fn next_uses_as_many_nodes_as_asked() {
    let layout = "time=41,node=10,seq=1,epoch=0,tick=200";
    let ids: Vec<Snowflake> =
        lines(&format!("next --node 5 --node-count 3 -n 18 --layout {layout}"));
    let node_of = |id: &Snowflake| layout.parse::<Layout>().unwrap().decode(*id).node();
    assert_eq!(
        ids.iter().map(node_of).collect::<std::collections::BTreeSet<_>>(),
        [5, 6, 7].into()
    );
    assert_distinct(ids, 18);
}

#[test]
fn a_restart_within_one_tick_repeats_nothing() {
    let args = "next --node 1 -n 3 --layout time=41,node=10,seq=12,epoch=0,tick=100";
    assert_increasing(&(0..6).flat_map(|_| lines::<Snowflake>(args)).collect::<Vec<_>>());
}

/// Ticks last so long that runs with words of their own would surely meet in one.
#[test]
#[cfg(target_os = "linux")]
fn parallel_runs_on_one_node_repeat_nothing() {
    let own = OwnLayout::new("time=37,node=10,seq=16,tick=200");
    let args = format!("next --node 1 -n 1000 --layout {}", own.0);
    let runs = on_threads(8, |_| (0..5).flat_map(|_| lines(&args)).collect::<Vec<Snowflake>>());
    assert_distinct(runs.concat(), 40_000);
}

#[test]
fn each_process_draws_its_own_object_id_field_and_counter() {
    let runs = [(); 3].map(|()| lines::<ObjectId>("oid -n 1000"));
    let parts = |range: std::ops::Range<usize>| {
        runs.iter().map(|ids| ids[0].to_bytes()[range.clone()].to_vec()).collect()
    };
    assert_distinct(parts(4..9), 3);
    assert_distinct(parts(9..12), 3);
    assert_distinct(runs.concat(), 3000);
}

#[test]
fn bad_input_is_one_line_and_exit_code_2() {
    for (args, cause) in [
        ("next", "node"),
        ("next --node 1024", "0 to 1023"),
        ("next --node-count 2", "node is not set"),
        ("next --node 1 --node-count 0", "--node-count"),
        ("next --node 1023 --node-count 2", "2 nodes from node 1023"),
        ("next --node -1", "-1"),
        ("next --node one", "one"),
        ("next --node 1 -n -5", "-5"),
        ("next --datacenter 1", "--worker"),
        ("next --datacenter 32 --worker 1", "datacenter 32"),
        ("next --node 1 --datacenter 1 --worker 1", "--node"),
        ("next --node 1 --layout twiter", "unknown layout"),
        ("next --node 1 --layout baidu", "2024-11-20"),
        ("next --node 1 --layout time=41,node=10,seq=12,epoch=1704067200", "seconds"),
        ("next postgres://ids:secret@db/ids", "'postgres://…' found"),
        ("oid -n many", "many"),
        ("nxet", "nxet"),
    ] {
        let output = coreflake(args).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{args}");
        assert!(message.lines().count() == 1 && message.contains(cause), "{args}: {message}");
    }
}

#[test]
fn an_endless_run_streams_and_ends_quietly_when_the_pipe_closes() {
    for args in ["next --node 1 -n 18446744073709551615", "oid -n 18446744073709551615"] {
        let mut child =
            coreflake(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_reported() {
    let full = std::fs::File::create("/dev/full").unwrap();
    let output = coreflake("next --node 1").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write the output"));
}
