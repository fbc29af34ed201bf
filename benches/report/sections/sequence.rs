//! PostgreSQL's `nextval`, which is what most users would pick instead.

use std::sync::{Arc, Mutex};

use coreflake_benches::ours::{self, wide};
use coreflake_benches::subject::Subject;
use coreflake_server_tests::Postgres;
use postgres::{Client, NoTls, Statement};

use super::Findings;
use crate::rounds::costs;
use crate::table::{Table, number};

const BATCH: usize = 1000;
const SCHEMA: &str = "
    CREATE SEQUENCE ids;
    CREATE TABLE by_sequence (id bigint PRIMARY KEY DEFAULT nextval('ids'), amount int);
    CREATE TABLE by_coreflake (id bigint PRIMARY KEY, amount int)";

pub fn measure(findings: &mut Findings) {
    let server = Postgres::start_with(&["synchronous_commit=off"], None);
    server.sql(SCHEMA);
    findings.add(format_args!(
        "PostgreSQL {} on loopback, through one connection with prepared statements. Commits are \
         asynchronous, so that the disk does not hide the difference. Inserts by `nextval` return \
         their IDs, since a caller of coreflake has them too. Times are for one ID or row.",
        server.sql("SHOW server_version")
    ));
    let mut table = Table::new(["Work", "`nextval`", "coreflake", "Ratio"]);
    for (work, [their_size, our_size], pair) in cases(&server) {
        let costs = costs(&pair, 1);
        let (theirs, ours) = (costs[0] / their_size as f64, costs[1] / our_size as f64);
        let nanos = |time| format!("{} ns", number(time));
        table.push([
            work.into(),
            nanos(theirs),
            nanos(ours),
            format!("{}x", number(theirs / ours)),
        ]);
    }
    findings.add(table);
}

/// What is done, the IDs in a call of each subject, and the subjects: theirs and then ours.
fn cases(server: &Postgres) -> [(&'static str, [usize; 2], [Subject; 2]); 4] {
    let fetch = |sql: &str| {
        prepared(server, sql, |client, statement| {
            let rows = client.query(statement, &[]).expect("rows");
            rows.iter().map(|row| row.get(0)).collect::<Vec<i64>>()
        })
    };
    let ids = wide().build().expect("a generator");
    let next = move || ids.next_id().expect("an ID").to_i64();
    let insert_one = prepared(server, "INSERT INTO by_coreflake VALUES ($1, 1)", {
        let next = next.clone();
        move |client, statement| client.execute(statement, &[&next()]).expect("a row")
    });
    let sql = "INSERT INTO by_coreflake SELECT unnest($1::bigint[]), 1";
    let insert_many = prepared(server, sql, move |client, statement| {
        let batch: Vec<i64> = (0..BATCH).map(|_| next()).collect();
        client.execute(statement, &[&batch]).expect("rows")
    });
    let series = format!("FROM generate_series(1, {BATCH})");
    let insert = "INSERT INTO by_sequence (amount)";
    let alone = || ours::shared("", wide());
    [
        ("An ID alone", [1, 1], [fetch("SELECT nextval('ids')"), alone()]),
        (
            "IDs alone, 1,000 to a query",
            [BATCH, 1],
            [fetch(&format!("SELECT nextval('ids') {series}")), alone()],
        ),
        (
            "An insert of one row",
            [1, 1],
            [fetch(&format!("{insert} VALUES (1) RETURNING id")), insert_one],
        ),
        (
            "An insert of 1,000 rows",
            [BATCH, BATCH],
            [fetch(&format!("{insert} SELECT 1 {series} RETURNING id")), insert_many],
        ),
    ]
}

/// A statement on a connection that stays open between rounds.
fn prepared<Output: Ord + Send>(
    server: &Postgres,
    sql: &str,
    run: impl Fn(&mut Client, &Statement) -> Output + Send + Sync + 'static,
) -> Subject {
    let mut client = Client::connect(&server.url(), NoTls).expect("a connection");
    let statement = client.prepare(sql).expect("a valid statement");
    let client = Mutex::new(client);
    let call = Arc::new(move || run(&mut client.lock().expect("no panic"), &statement));
    Subject::new("", move || {
        let call = Arc::clone(&call);
        move || call()
    })
}
