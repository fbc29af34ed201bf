//! The manual's recipe for a merge, and its SQL query, run as they are printed.

use std::collections::BTreeSet;
use std::process::Command;
use std::{env, fs};

use coreflake_server_tests::{MongoDb, command_path, program, run};
use mongodb::bson::oid::ObjectId;
use mongodb::bson::{Bson, Document, doc};
use mongodb::{Client, Database};
use serde_json::Value;

fn sample(language: &str) -> &'static str {
    let manual = include_str!("../../../../docs/check.md");
    let (_, rest) = manual.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0
}

fn id(number: u32) -> ObjectId {
    format!("65920080a1b2c3d4e5{number:06x}").parse().unwrap()
}

async fn documents(database: &Database, name: &str) -> Vec<Document> {
    let mut cursor = database.collection::<Document>(name).find(doc! {}).await.unwrap();
    let mut found = Vec::new();
    while cursor.advance().await.unwrap() {
        found.push(cursor.deserialize_current().unwrap());
    }
    found
}

#[tokio::test]
#[ignore = "needs MongoDB and its tools"]
async fn the_recipe_leaves_each_reference_on_the_row_that_it_meant() {
    let server = MongoDb::start();
    let client = Client::with_uri_str(server.url()).await.unwrap();
    let as_string = |number| Bson::from(id(number).to_hex());
    // Jo is a copy, Al and Bo clash, and Di's `_id` is the string of Cy's.
    let eu =
        [(id(1).into(), "Jo"), (id(2).into(), "Al"), (id(3).into(), "Cy"), (as_string(4), "Ed")];
    let us =
        [(id(1).into(), "Jo"), (id(2).into(), "Bo"), (as_string(3), "Di"), (id(5).into(), "Fe")];
    for (name, users) in [("eu", eu), ("us", us)] {
        let database = client.database(name);
        let rows = users.iter().map(|(id, name)| doc! { "_id": id, "name": name });
        database.collection("users").insert_many(rows).await.unwrap();
        // The two orders 102 look like copies until their references are rewritten.
        let plain = (101..).zip(&users).map(|(n, (user, _))| doc! { "_id": id(n), "user": user });
        let named = (201..)
            .zip(&users)
            .map(|(n, (user, name))| doc! { "_id": id(n), "user": user, "for": name });
        database.collection("orders").insert_many(plain.chain(named)).await.unwrap();
        // Applications often keep a reference as a string.
        let loose = doc! { "_id": id(300), "user": as_string(2), "for": users[1].1 };
        database.collection("orders").insert_one(loose).await.unwrap();
    }

    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("apply.py"), sample("python")).unwrap();
    let tools = [command_path(), program("mongoexport"), program("python3")];
    let path = env::var_os("PATH").unwrap();
    let path =
        tools.iter().map(|tool| tool.parent().unwrap().into()).chain(env::split_paths(&path));
    let path = env::join_paths(path).unwrap();
    let shell = |script: &str| {
        let mut shell = Command::new("sh");
        shell.env("PATH", &path).env("URL", server.url());
        shell.current_dir(&directory).args(["-c", script]);
        shell
    };
    for (right, typo, cause) in
        [("orders.user", "orders.usr", "the field usr"), ("eu us;", "eu uss;", "--allow empty")]
    {
        let output = shell(&sample("sh").replace(right, typo)).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && error.contains(cause), "{error}");
        fs::remove_dir_all(directory.path().join("export")).unwrap();
    }
    run(&mut shell(sample("sh")));

    let merged = client.database("merged");
    let (users, orders) = (documents(&merged, "users").await, documents(&merged, "orders").await);
    let digits =
        |id: &Bson| id.as_object_id().map_or_else(|| id.as_str().unwrap().into(), ObjectId::to_hex);
    let distinct = |rows: &[Document]| {
        BTreeSet::from_iter(rows.iter().map(|row| digits(row.get("_id").unwrap()))).len()
    };
    assert_eq!([users.len(), distinct(&users), orders.len(), distinct(&orders)], [7, 7, 16, 16]);

    let mut owners = Vec::new();
    for order in &orders {
        let owner = digits(order.get("user").unwrap());
        let user = users.iter().find(|user| digits(user.get("_id").unwrap()) == owner).unwrap();
        match order.get("for") {
            Some(meant) => assert_eq!(user.get("name"), Some(meant)),
            None => owners.push(user.get_str("name").unwrap()),
        }
    }
    owners.sort_unstable();
    assert_eq!(owners, ["Al", "Bo", "Cy", "Di", "Ed", "Fe", "Jo"]);
}

#[test]
#[ignore = "needs DuckDB"]
fn the_query_finds_what_the_command_does() {
    let (directory, mut tables) = (tempfile::tempdir().unwrap(), String::new());
    for (source, step) in [("eu", 2), ("us", 3)] {
        let row = |n: u32| {
            let id = id(n % 250).to_hex();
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
        &(tables + sample("sql")),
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
