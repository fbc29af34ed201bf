//! Every store reads what version 0.1.1 wrote. Never edit the dumps in `released/`: when a format
//! changes, add new ones beside them.
//!
//! Each has the namespace `orders` on nodes 7 to 900, in which a holder has vanished from node 7,
//! another has released node 8, and a fence is set.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use coreflake::{ErrorKind, Generator, Layout, ManualClock, Timestamp};
use coreflake_server_tests::{Etcd, Kubernetes, MySql, Postgres, Valkey, program, run, store_at};

use crate::server::{Server, assert_fails, lease};

const RELEASED_AT: Timestamp = Timestamp::from_unix_ms(1_704_067_200_000);
const FENCE: Timestamp = Timestamp::from_unix_ms(1_704_067_230_000);
const HELD_UNTIL: Timestamp = Timestamp::from_unix_ms(1_704_067_260_000);
const HOLDER: &str = r#"it's \ "wéb""#;

fn dump(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("released").join(name)
}

fn read(name: &str) -> String {
    fs::read_to_string(dump(name)).unwrap()
}

/// The name and the content of each file in a folder.
fn files(folder: &str) -> impl Iterator<Item = (String, String)> {
    fs::read_dir(dump(folder)).unwrap().map(Result::unwrap).map(|file| {
        (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap())
    })
}

fn assert_is_read_whole(address: &str) {
    let records = || {
        let records = store_at(address).unwrap().list(&"orders".parse().unwrap()).unwrap();
        Vec::from_iter(records.into_iter().map(|it| (it.node, it.mark, it.holder)))
    };
    assert_eq!(records(), [(7, HELD_UNTIL, HOLDER.into()), (8, RELEASED_AT, HOLDER.into())]);

    let at = |time| {
        let lease = lease(address).namespace("orders").holder("new");
        Generator::builder().clock(ManualClock::new(time)).lease(lease)
    };
    let later = FENCE.saturating_add(Duration::from_millis(1));
    assert_fails(at(later).layout(Layout::DISCORD).build(), ErrorKind::InvalidSetting, "layout");
    assert_fails(at(later).node(901).build(), ErrorKind::InvalidSetting, "900");
    assert_eq!(at(FENCE).node(8).build().unwrap_err().kind(), ErrorKind::NoFreeNode);
    assert_eq!(at(later).node(7).build().unwrap_err().kind(), ErrorKind::NoFreeNode);

    let ids = at(later).node(8).build().unwrap();
    assert_eq!(Layout::TWITTER.decode(ids.next_id().unwrap()).time(), later);
    ids.release().unwrap();
    assert_eq!(records(), [(7, HELD_UNTIL, HOLDER.into()), (8, later, "new".into())]);
}

#[test]
fn directory() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("orders");
    fs::create_dir(&folder).unwrap();
    for (name, content) in files("directory") {
        fs::write(folder.join(name), content).unwrap();
    }
    assert_is_read_whole(root.path().to_str().unwrap());
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn postgres() {
    let server = Postgres::start();
    server.sql(&read("postgres.sql"));
    assert_is_read_whole(&Server::url(&server));
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn mysql() {
    let server = MySql::start();
    server.sql(&read("mysql.sql"));
    assert_is_read_whole(&Server::url(&server));
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn valkey() {
    let server = Valkey::start();
    let port = server.port().to_string();
    for (field, value) in files("redis") {
        let mut cli = Command::new(program("valkey-cli"));
        cli.args(["-e", "-h", "127.0.0.1", "-p", &port, "-a", Valkey::PASSWORD]);
        run(cli.args(["HSET", "coreflake:orders", &field, &value]));
    }
    assert_is_read_whole(&server.url());
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn etcd() {
    let (server, dump) = (Etcd::start(), read("etcd.txt"));
    for key_and_value in Vec::from_iter(dump.lines()).chunks(2) {
        run(server.command("put").args(key_and_value));
    }
    assert_is_read_whole(&server.url());
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn kubernetes() {
    let server = Kubernetes::start();
    fs::copy(dump("kubernetes.json"), server.account_directory().join("dump.json")).unwrap();
    server.kubectl("create --validate=false -f dump.json");
    assert_is_read_whole(&(server.url() + "&connect_timeout=60"));
}
