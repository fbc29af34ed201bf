//! The `coreflake` command against real servers.

#![cfg(unix)]

use std::collections::HashSet;
use std::env;
use std::process::{Child, Command, Stdio};

use coreflake_server_tests::{Etcd, Postgres};

/// Cargo does not tell a test where another package's binaries are. A build of the whole workspace
/// puts the command beside the `deps` directory that holds this test.
fn start(url: &str, words: &str) -> Child {
    let this_test = env::current_exe().unwrap();
    Command::new(this_test.parent().unwrap().with_file_name("coreflake"))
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

fn runs_share_the_store(url: &str, password: &str) {
    let runs = [(); 4].map(|()| start(url, "next -n 2000 --nodes 8-9 --wait 60"));
    let printed = runs.map(|run| finish(run, 0)[0].clone()).concat();
    assert_eq!(printed.lines().collect::<HashSet<_>>().len(), 8000);

    let [table, _] = finish(start(url, "nodes"), 0);
    assert!(table.contains("\n8       free ") && !table.contains("held"), "{table}");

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
