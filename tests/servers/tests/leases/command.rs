//! The `coreflake` command against real servers.

use std::collections::HashSet;
use std::process::{Child, Command, Stdio};

use coreflake_server_tests::{Etcd, Postgres, Proxy, command_path};

fn start(url: &str, words: &str) -> Child {
    Command::new(command_path())
        .args(words.split(' '))
        .env("COREFLAKE_STORE", url)
        .env_remove("COREFLAKE_NODE")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("the command is built: run .ci/servers")
}

/// Waits for a run that must exit with `code`, and returns its standard output and error.
#[track_caller]
fn finish(child: Child, code: i32) -> [String; 2] {
    let output = child.wait_with_output().unwrap();
    let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(code), "{}", texts[1]);
    texts
}

/// Four runs compete for two nodes, also after a fence was set.
fn runs_take_turns(url: &str) {
    let words = "next -n 20000 --nodes 8-9 --wait 60";
    let mut printed = String::new();
    for _ in 0..3 {
        let runs = [(); 4].map(|()| start(url, words));
        // A run keeps its node until its output is read, so each needs a reader of its own.
        let readers = runs.map(|run| std::thread::spawn(|| finish(run, 0)));
        printed.extend(readers.map(|reader| reader.join().unwrap()[0].clone()));
        finish(start(url, "fence --lease-time 0"), 0);
    }
    assert_eq!(printed.lines().collect::<HashSet<_>>().len(), 240_000);

    let [table, _] = finish(start(url, "nodes"), 0);
    assert!(table.contains("\n9       free ") && !table.contains("held"), "{table}");
}

fn runs_share_the_store(url: &str, password: &str) {
    runs_take_turns(url);
    let [_, error] = finish(start(&url.replace(password, "hunter2"), "next"), 1);
    assert!(error.contains("authentication failed") && !error.contains("hunter2"), "{error}");
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn runs_share_postgres() {
    let server = Postgres::start();
    runs_share_the_store(&server.url(), Postgres::PASSWORD);
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn runs_share_etcd() {
    let mut server = Etcd::start();
    server.ask_for_passwords();
    let (password, port) = (Etcd::PASSWORD, server.port(0));
    runs_share_the_store(
        &format!("etcd://app:{password}@127.0.0.1:{port}?sslmode=disable"),
        password,
    );
}

/// Only `--wait` can end this run in time, because the store's own time-out is an hour.
#[test]
#[ignore = "needs a server: run .ci/servers"]
fn wait_limits_a_run_against_a_frozen_server() {
    let server = Postgres::start();
    let frozen = Proxy::to(server.port());
    frozen.set_hanging(true);
    let url = Postgres::url_at(frozen.port()) + "&connect_timeout=3600";
    assert!(finish(start(&url, "next --wait 1"), 1)[1].contains("no answer within --wait"));
}
