//! `coreflake check` with real databases and tools. The manual's samples run as they are printed.

mod exports;
mod recipe;

use std::path::Path;
use std::process::{Command, Output};
use std::{env, fs};

use coreflake_server_tests::{Postgres, command_path, program, run};
use serde_json::Value;

/// The manual's first sample in `language` below `heading`.
fn sample(heading: &str, language: &str) -> &'static str {
    let manual = include_str!("../../../../../docs/check.md");
    let (_, section) = manual.split_once(&format!("## {heading}\n")).unwrap();
    let (_, rest) = section.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0
}

/// A shell in `directory` that finds the command, and PostgreSQL's programs.
fn shell(directory: &Path, script: &str) -> Command {
    let tools = [command_path(), program("psql")];
    let path = env::var_os("PATH").unwrap();
    let path = tools.iter().map(|it| it.parent().unwrap().into()).chain(env::split_paths(&path));
    let mut shell = Command::new("sh");
    shell.env("PATH", env::join_paths(path).unwrap()).current_dir(directory).args(["-c", script]);
    shell
}

/// Points PostgreSQL's programs at `server`.
fn connected(mut command: Command, server: &Postgres) -> Command {
    command.env("PGHOST", "127.0.0.1").env("PGPORT", server.port().to_string());
    command.env("PGUSER", "postgres").env("PGPASSWORD", Postgres::PASSWORD);
    command
}

/// Runs a command that must end with `code`, and returns its standard error.
#[track_caller]
fn ends_with(code: i32, mut command: Command) -> String {
    let Output { status, stderr, .. } = command.output().unwrap();
    let messages = String::from_utf8(stderr).unwrap();
    assert_eq!(status.code(), Some(code), "{command:?}\n{messages}");
    messages
}

#[test]
#[ignore = "needs DuckDB"]
fn the_query_finds_what_the_command_does() {
    let directory = tempfile::tempdir().unwrap();
    let mut tables = String::new();
    for (source, step) in [("eu", 2), ("us", 3)] {
        let row = |n: u32| {
            let id = format!("65920080a1b2c3d4e5{:06x}", n % 250);
            let id = if source == "us" { id.to_uppercase() } else { id };
            let email = if n.is_multiple_of(5) { source } else { "" };
            format!("{id},user {},{email}\n", n % 500)
        };
        let rows: String = (0..300).step_by(step).map(row).collect();
        fs::write(directory.path().join(source), format!("id,name,email\n{rows}")).unwrap();
        tables += &format!(
            "CREATE SCHEMA {source}; CREATE TABLE {source}.users AS FROM read_csv('{source}');"
        );
    }
    let mut duckdb = Command::new(program("duckdb"));
    let queried = run(duckdb.current_dir(&directory).args([
        "-csv",
        "-noheader",
        "-c",
        &(tables + sample("Any size", "sql")),
    ]));

    let mut check = Command::new(command_path());
    let output = check
        .current_dir(&directory)
        .args(["check", "--json", "--column", "id", "eu", "us"])
        .output();
    let checked = String::from_utf8(output.unwrap().stdout).unwrap();
    let as_csv = |line: &str| {
        let found: Value = line.parse().unwrap();
        let places = found["places"].as_array().unwrap().len();
        format!("{},{},{places}", found["id"], found["class"]).replace('"', "")
    };
    assert_eq!(Vec::from_iter(queried.lines()), Vec::from_iter(checked.lines().map(as_csv)));
    assert!(queried.contains("copy") && queried.contains("clash"));
}
