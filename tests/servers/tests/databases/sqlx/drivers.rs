//! The tests for one version of `sqlx`.

use coreflake::uuid_v7::Uuid;
use coreflake::{ObjectId, Snowflake};
use coreflake_server_tests::{MySql, Postgres};

use super::sqlx::{
    Connection, Executor, MySqlConnection, PgConnection, Row as _, SqliteConnection, query,
    query_as, query_scalar,
};
use crate::samples::*;

macro_rules! select {
    ($db:expr, $clauses:expr $(, $value:expr)*) => {{
        let query = query_as(concat!("SELECT id, owner, oid FROM ids ", $clauses))$(.bind($value))*;
        let rows: Vec<(Snowflake, UserId, ObjectId)> = query.fetch_all(&mut $db).await.unwrap();
        rows.into_iter().map(Row::from).collect::<Vec<_>>()
    }};
}

macro_rules! value {
    ($db:expr, $type:ty, $sql:expr) => {
        query_scalar::<_, $type>($sql).fetch_one(&mut $db).await
    };
}

/// The checks that every driver must pass. A generic function would need too many trait bounds.
macro_rules! check_columns {
    ($db:expr, bytes: $bytes:literal, uuid: $uuid:literal, placeholders: $a:literal $b:literal $c:literal) => {
        let create = concat!("CREATE TABLE ids (id BIGINT, owner BIGINT, oid ", $bytes, ")");
        $db.execute(create).await.unwrap();
        let insert = concat!("INSERT INTO ids VALUES (", $a, ", ", $b, ", ", $c, ")");
        for Row { id, owner, oid } in shuffled() {
            query(insert).bind(id).bind(owner).bind(oid).execute(&mut $db).await.unwrap();
        }
        assert_eq!(value!($db, i64, "SELECT max(owner) FROM ids").unwrap(), i64::MAX);
        let greatest = value!($db, Vec<u8>, "SELECT oid FROM ids ORDER BY id DESC");
        assert_eq!(greatest.unwrap(), [0xff; 12]);

        assert_eq!(select!($db, "ORDER BY id"), sorted());
        assert_eq!(select!($db, "ORDER BY owner"), sorted());
        assert_eq!(select!($db, "ORDER BY oid"), sorted());
        let (from, to) = id_bounds();
        let found =
            select!($db, concat!("WHERE id BETWEEN ", $a, " AND ", $b, " ORDER BY 1"), from, to);
        assert_eq!(found, in_window());
        let (from, to) = oid_bounds();
        let found =
            select!($db, concat!("WHERE oid BETWEEN ", $a, " AND ", $b, " ORDER BY 1"), from, to);
        assert_eq!(found, in_window());

        // Without a prepared statement, servers send their values as text.
        let row = $db.fetch_one("SELECT id, owner, oid FROM ids ORDER BY id DESC").await.unwrap();
        assert_eq!(Row { id: row.get(0), owner: row.get(1), oid: row.get(2) }, sorted()[6]);

        let null = value!($db, Option<UserId>, "SELECT max(owner) FROM ids WHERE id < 0");
        assert_eq!(null.unwrap(), None);
        let negative = "SELECT min(id) - 1 FROM ids";
        assert_refused(value!($db, Snowflake, negative), "ID -1 is out of range");
        assert_refused(value!($db, UserId, negative), "ID -1 is out of range");
        let short = value!($db, ObjectId, "SELECT substr(oid, 2) FROM ids");
        assert_refused(short, "the length is 11");
        assert_refused(value!($db, ObjectId, "SELECT 'order-000001'"), "mismatched types");
        assert_refused(value!($db, Snowflake, "SELECT 1.5e18"), "mismatched types");

        $db.execute(concat!("CREATE TABLE accounts (id ", $uuid, ")")).await.unwrap();
        let accounts = [(); 3].map(|()| AccountId::now());
        for index in [1, 2, 0] {
            let insert = query(concat!("INSERT INTO accounts VALUES (", $a, ")"));
            insert.bind(accounts[index]).execute(&mut $db).await.unwrap();
        }
        let in_order = "SELECT id FROM accounts ORDER BY id";
        assert_eq!(
            query_scalar::<_, AccountId>(in_order).fetch_all(&mut $db).await.unwrap(),
            accounts
        );
        assert_eq!(value!($db, Uuid, in_order).unwrap(), accounts[0].to_uuid());
        assert_refused(value!($db, AccountId, "SELECT 'account-00000001'"), "mismatched types");
    };
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn postgres() {
    let server = Postgres::start();
    let mut db = PgConnection::connect(&server.url()).await.unwrap();
    check_columns!(db, bytes: "BYTEA", uuid: "UUID", placeholders: "$1" "$2" "$3");

    let (ids, owners, oids) = columns(&in_window());
    let found = select!(
        db,
        "WHERE id = ANY($1) AND owner = ANY($2) AND oid = ANY($3) ORDER BY 1",
        ids,
        &owners[..],
        &oids
    );
    assert_eq!(found, in_window());
    assert_eq!(columns(&sorted()), query_as(ARRAYS).fetch_one(&mut db).await.unwrap());
    let negative = value!(db, Vec<UserId>, "SELECT '{1,-1}'::bigint[]");
    assert_refused(negative, "ID -1 is out of range");
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn mysql() {
    let server = MySql::start();
    let mut db = MySqlConnection::connect(&server.url()).await.unwrap();
    check_columns!(db, bytes: "BINARY(12)", uuid: "BINARY(16)", placeholders: "?" "?" "?");

    db.execute("ALTER TABLE ids MODIFY id BIGINT UNSIGNED").await.unwrap();
    assert_eq!(select!(db, "ORDER BY id"), sorted());
    db.execute("UPDATE ids SET id = 9223372036854775808").await.unwrap();
    assert_refused(value!(db, Snowflake, "SELECT id FROM ids"), "out of range");
}

#[tokio::test]
async fn sqlite() {
    // This uses a file, because both versions of sqlx give their first in-memory database one name.
    let directory = tempfile::tempdir().unwrap();
    let url = format!("sqlite://{}?mode=rwc", directory.path().join("ids").display());
    let mut db = SqliteConnection::connect(&url).await.unwrap();
    check_columns!(db, bytes: "BLOB", uuid: "BLOB", placeholders: "?" "?" "?");
}
