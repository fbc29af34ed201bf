//! The stored formats, and records that cannot be read.

use coreflake::ErrorKind::StoreRefused;
use coreflake::Timestamp;
use coreflake::lease::Record;
use coreflake_server_tests::{Etcd, Postgres, run};

use crate::server::{Frozen, Server, assert_fails, build, lease, list, on_node};

const LAYOUT: &str = "time=41,datacenter=5,worker=5,seq=12,epoch=1288834974657,tick=1";
const NODE_KEY: &str = "coreflake/default/nodes/0000000000";
const NAMESPACE_KEY: &str = "coreflake/default/namespace";

/// Leaves node 0 held and node 1 released. Returns the holder of node 0.
fn write_samples(url: &str) -> Frozen {
    let [held, released] =
        [0, 1].map(|node| Frozen::build(on_node(node, url).holder("it's \\ \"ü\"")));
    released.ids.next_id().unwrap();
    held
}

/// Checks that every call that reads node 0 fails with `words` in its error, and that the stored
/// record, which `dump` returns, does not change.
pub fn assert_node_is_refused(url: &str, holder: &Frozen, words: &str, dump: impl Fn() -> String) {
    let before = dump();
    assert_fails(list(url), StoreRefused, words);
    assert_fails(holder.renew(), StoreRefused, words);
    assert_fails(build(on_node(0, url)), StoreRefused, words);
    assert_eq!(build(lease(url).within(0..=1)).unwrap().node(), 1);
    assert_eq!(dump(), before);
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn postgres_rows_keep_their_format() {
    let server = Postgres::start();
    assert_eq!(server.records(), []);
    assert_eq!(server.sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"), "0");

    let _held = write_samples(&server.url());
    let columns = "SELECT string_agg(column_name || ' ' || udt_name, ', ' ORDER BY ordinal_position)
        FROM information_schema.columns WHERE table_schema = 'public' GROUP BY table_name ORDER BY 1";
    assert_eq!(
        server.sql(columns),
        "name text, format int4, layout text, first_node int8, last_node int8\n\
         namespace text, node int8, format int4, mark_ms int8, holder text, token text, live_until timestamptz"
    );
    assert_eq!(server.sql("TABLE coreflake_namespaces"), format!("default|1|{LAYOUT}|0|1023"));
    let nodes = "SELECT namespace, node, format, mark_ms, holder, token ~ '^[0-9a-f]{32}$'
        FROM coreflake_nodes ORDER BY node";
    assert_eq!(
        server.sql(nodes),
        "default|0|1|1704067260000|it's \\ \"ü\"|t\ndefault|1|1|1704067200000|it's \\ \"ü\"|"
    );
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn etcd_keys_keep_their_format() {
    let server = Etcd::start();
    assert_eq!(server.records(), []);
    assert_eq!(server.ctl("get --prefix coreflake/"), "");

    let _held = write_samples(&server.url());
    let dump = server.ctl("get --prefix coreflake/");
    let token = &dump.split_once(r#""token":""#).unwrap().1[..32];
    let golden = r#"coreflake/default/live/0000000000

coreflake/default/namespace
{"first_node":0,"format":1,"last_node":1023,"layout":"LAYOUT"}
coreflake/default/nodes/0000000000
{"format":1,"holder":"it's \\ \"ü\"","mark_ms":1704067260000,"token":"TOKEN"}
coreflake/default/nodes/0000000001
{"format":1,"holder":"it's \\ \"ü\"","mark_ms":1704067200000,"token":null}"#;
    assert_eq!(dump, golden.replace("LAYOUT", LAYOUT).replace("TOKEN", token));
    let mark = Timestamp::from_unix_ms(1_704_067_260_000);
    assert_eq!(server.records()[0], Record::new(0, mark, "it's \\ \"ü\"", true));
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn postgres_leaves_unreadable_rows_alone() {
    let server = Postgres::start();
    let (url, holder) = (server.url(), Frozen::build(on_node(0, &server.url())));
    let node = || server.sql("SELECT * FROM coreflake_nodes WHERE node = 0");
    let name = r#"node 0 of namespace default in "public".coreflake_nodes"#;
    for (change, problem) in [
        ("format = 2", "has format 2"),
        ("format = 0", "is damaged"),
        ("format = 1, mark_ms = -1", "is damaged"),
    ] {
        server.sql(&format!(
            "UPDATE coreflake_nodes SET {change}, live_until = now() WHERE node = 0"
        ));
        assert_node_is_refused(&url, &holder, &format!("{name} {problem}"), node);
    }
    let before = node();
    assert_fails(holder.ids.release(), StoreRefused, name);
    assert_eq!(node(), before);

    for (change, problem) in [
        ("format = 2", "has format 2"),
        ("format = 1, last_node = -1", "is damaged"),
        ("last_node = 9, layout = left(layout, 10)", "is damaged"),
    ] {
        let changed = server.sql(&format!("UPDATE coreflake_namespaces SET {change} RETURNING *"));
        assert_fails(build(lease(&url)), StoreRefused, &format!("coreflake_namespaces {problem}"));
        assert_eq!(server.sql("TABLE coreflake_namespaces"), changed);
    }

    // The marks went with the table. Creating it again would make used nodes look unused.
    server.sql("DROP TABLE coreflake_nodes");
    assert_fails(build(lease(&url).namespace("new")), StoreRefused, "coreflake_nodes");
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn etcd_leaves_unreadable_keys_alone() {
    let server = Etcd::start();
    let (url, holder) = (server.url(), Frozen::build(on_node(0, &server.url())));
    let get = |key| server.ctl(&format!("get --print-value-only {key}"));
    let put = |key, value: &str| run(server.command("put").args([key, value]));
    server.ctl("del --prefix coreflake/default/live/");

    let sound = get(NODE_KEY);
    for (value, problem) in [
        (&sound.replace(r#""format":1"#, r#""format":2"#)[..], "has format 2"),
        (&sound[..sound.len() / 2], "is damaged"),
        (&sound.replace("mark_ms", "mark"), "is damaged"),
        (&sound.replace(r#""mark_ms":"#, r#""mark_ms":-"#), "is damaged"),
        ("[]", "is damaged"),
        ("", "is damaged"),
    ] {
        put(NODE_KEY, value);
        assert_node_is_refused(&url, &holder, &format!("{NODE_KEY} {problem}"), || get(NODE_KEY));
    }
    assert_fails(holder.ids.release(), StoreRefused, NODE_KEY);
    assert_eq!(get(NODE_KEY), "");

    for (value, problem) in [(r#"{"format":2}"#, "has format 2"), (r#"{"format":1}"#, "is damaged")]
    {
        put(NAMESPACE_KEY, value);
        assert_fails(build(lease(&url)), StoreRefused, &format!("{NAMESPACE_KEY} {problem}"));
        assert_eq!(get(NAMESPACE_KEY), value);
    }
}
