//! What real tools export, and the cures of `check` that need those tools.

use std::fs;

use coreflake_server_tests::{MongoDb, MySql, Postgres};
use mongodb::Client;
use mongodb::bson::doc;
use tempfile::TempDir;

use super::{connected, ends_with, shell};

const FOUND: &str = "1 duplicate among 3 IDs";

#[track_caller]
fn assert_has(messages: &str, part: &str) {
    assert!(messages.contains(part), "no {part:?} in {messages}");
}

#[test]
#[ignore = "needs DuckDB, SQLite and the usual compressors"]
fn the_way_out_of_each_other_format_works() {
    // How the file is made, and what to do if the error quotes no command.
    for (make, by_hand) in [
        ("gzip <ids | gzip >f", None),
        ("zstd <ids >f", None),
        ("xz <ids >f", None),
        ("bzip2 <ids >f", None),
        ("sqlite3 f '.import --csv ids t'", None),
        (r#"duckdb -c "COPY (FROM read_csv('ids')) TO 'f' (FORMAT parquet)""#, None),
        ("tar cf f ids", Some("tar xf f -C d")),
        ("python3 -m zipfile -c f ids", Some("python3 -m zipfile -e f d")),
        (
            "sqlite3 :memory: '.import --csv ids t' .dump >f",
            Some("sqlite3 db <f && sqlite3 db 'SELECT id FROM t' >d/t"),
        ),
    ] {
        let directory = TempDir::new().unwrap();
        let shell = |script: &str| shell(directory.path(), script);
        fs::write(directory.path().join("ids"), "id\n7\n8\n7\n").unwrap();
        let error = ends_with(2, shell(&format!("mkdir d && {make} && coreflake check f")));
        let cure = match by_hand {
            Some(unpack) => format!("{unpack} && coreflake check d"),
            None => {
                let quoted = error.split('`').nth(1).expect(&error);
                format!("{} <f | coreflake check -", quoted.replace("FILE", "f").replace('…', "t"))
            }
        };
        assert_has(&ends_with(1, shell(&cure)), FOUND);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn what_postgresql_dumps_is_read_or_can_be_restored() {
    let server = Postgres::start();
    server.sql(
        r#"CREATE TABLE t (id int, n text); INSERT INTO t VALUES (7, NULL), (8, '"a'), (7, '')"#,
    );
    let directory = TempDir::new().unwrap();
    let shell = |script: &str| connected(shell(directory.path(), script), &server);
    for export in [
        "pg_dump -Fd -f d && coreflake check --column 1 d",
        "psql -c 'COPY t TO STDOUT CSV' >f && coreflake check --column 1 f",
    ] {
        assert_has(
            &ends_with(1, shell(export)),
            "1 duplicate among 3 IDs in 1 file: 0 copies, 1 clash",
        );
    }
    for (format, restore) in [("c", "pg_restore -d c f"), ("p", "psql -d p -f f")] {
        let error = ends_with(2, shell(&format!("pg_dump -F{format} >f && coreflake check f")));
        assert_has(&error, "export `SELECT id FROM …`");
        let export = format!("psql -d {format} -c 'SELECT id FROM t' | coreflake check -");
        assert_has(
            &ends_with(1, shell(&format!("createdb {format} && {restore} && {export}"))),
            FOUND,
        );
    }
}

#[test]
#[ignore = "needs MariaDB"]
fn what_mysql_writes_into_a_file_is_read_with_backslashes() {
    let server = MySql::start();
    let directory = server.socket().with_file_name("");
    let texts = r#"(7, 'a "b", c\\', 'e\n'), (8, '"\t', NULL), (7, '\n\n', '\\')"#;
    server.sql(&format!(
        "CREATE DATABASE shop; CREATE TABLE shop.t (id int, a text, b text); INSERT INTO shop.t VALUES {texts}"
    ));
    let formats = ["", "FIELDS TERMINATED BY ','", r#"FIELDS TERMINATED BY ',' ENCLOSED BY '"'"#];
    for (name, format) in formats.iter().enumerate() {
        let path = directory.join(name.to_string());
        server.sql(&format!("SELECT * FROM shop.t INTO OUTFILE '{}' {format}", path.display()));
        let check =
            |options| shell(&directory, &format!("coreflake check --column 1 {options} {name}"));
        assert_has(&ends_with(2, check("")), "give --quotes backslash");
        assert_has(&ends_with(1, check("--quotes backslash")), FOUND);
    }
}

#[tokio::test]
#[ignore = "needs MongoDB and its tools"]
async fn what_mongodump_writes_is_judged_as_mongodb_would() {
    let server = MongoDb::start();
    let client = Client::with_uri_str(server.url()).await.unwrap();
    for (source, ids) in [("eu", &[7, 8][..]), ("us", &[7])] {
        let database = client.database(source);
        for command in [
            doc! { "create": "empty" },
            doc! { "create": "recent", "viewOn": "orders", "pipeline": [] },
            doc! { "create": "load", "timeseries": { "timeField": "at" } },
        ] {
            database.run_command(command).await.unwrap();
        }
        let orders = ids.iter().map(|id| doc! { "_id": id });
        database.collection("orders").insert_many(orders).await.unwrap();
    }
    let directory = TempDir::new().unwrap();
    let dump_and = |options: &str, check: &str| {
        let dump = format!("rm -rf d && mongodump --quiet --uri '{}' {options}", server.url());
        shell(directory.path(), &format!("{dump} && coreflake check {check}"))
    };
    assert_has(&ends_with(2, dump_and("--archive=d", "d")), "dump with --out");
    assert_has(&ends_with(1, dump_and("--gzip --out d", "--per-name d")), FOUND);
    assert_has(&ends_with(2, dump_and("--out d", "--per-name d")), "--allow empty");
    assert_has(&ends_with(1, dump_and("--out d", "--per-name --allow empty d")), FOUND);
    let export = format!("mongoexport --quiet --uri '{}' -c orders --pretty", server.url());
    let script =
        format!("{export} -d eu >a && {export} -d us --jsonArray >b && coreflake check a b");
    assert_has(&ends_with(1, shell(directory.path(), &script)), FOUND);

    let database = client.database("eu");
    let create = doc! { "create": "users", "collation": { "locale": "en", "strength": 2 } };
    database.run_command(create).await.unwrap();
    database.collection("users").insert_one(doc! { "_id": "Ann" }).await.unwrap();
    assert_has(&ends_with(2, dump_and("--gzip --out d", "--per-name d")), "--allow collation");
}
