//! The `postgres` crate.

use coreflake::{ObjectId, Snowflake, Timestamp};
use coreflake_server_tests::Postgres;
use postgres::types::{FromSqlOwned, ToSql};
use postgres::{Client, NoTls};

use crate::samples::*;

fn select(client: &mut Client, clauses: &str, values: &[&(dyn ToSql + Sync)]) -> Vec<Row> {
    let rows = client.query(&format!("SELECT id, owner, oid FROM ids {clauses}"), values).unwrap();
    rows.iter().map(|row| Row { id: row.get(0), owner: row.get(1), oid: row.get(2) }).collect()
}

fn value<T: FromSqlOwned>(client: &mut Client, expression: &str) -> Result<T, postgres::Error> {
    client.query_one(&format!("SELECT {expression}"), &[]).unwrap().try_get(0)
}

#[test]
#[ignore = "needs PostgreSQL"]
fn columns_and_arrays() {
    let server = Postgres::start();
    let client = &mut Client::connect(&server.url(), NoTls).unwrap();
    client.batch_execute("CREATE TABLE ids (id BIGINT, owner BIGINT, oid BYTEA)").unwrap();
    for Row { id, owner, oid } in shuffled() {
        client.execute("INSERT INTO ids VALUES ($1, $2, $3)", &[&id, &owner, &oid]).unwrap();
    }
    let stored = server.sql("SELECT * FROM ids ORDER BY id DESC LIMIT 1");
    assert_eq!(stored, r"9223372036854775807|9223372036854775807|\xffffffffffffffffffffffff");

    for column in ["id", "owner", "oid"] {
        assert_eq!(select(client, &format!("ORDER BY {column}"), &[]), sorted());
    }
    let (from, to) = id_bounds();
    assert_eq!(select(client, "WHERE id BETWEEN $1 AND $2 ORDER BY 1", &[&from, &to]), in_window());
    let (from, to) = oid_bounds();
    assert_eq!(
        select(client, "WHERE oid BETWEEN $1 AND $2 ORDER BY 1", &[&from, &to]),
        in_window()
    );

    let (ids, owners, oids) = columns(&in_window());
    let all_match = "WHERE id = ANY($1) AND owner = ANY($2) AND oid = ANY($3) ORDER BY 1";
    assert_eq!(select(client, all_match, &[&ids, &owners, &oids]), in_window());
    let row = client.query_one(ARRAYS, &[]).unwrap();
    assert_eq!((row.get(0), row.get(1), row.get(2)), columns(&sorted()));

    assert_eq!(value::<Option<UserId>>(client, "NULL::bigint").unwrap(), None);
    assert_refused(value::<Snowflake>(client, "-1::bigint"), "ID -1 is out of range");
    assert_refused(value::<Vec<UserId>>(client, "'{1,-1}'::bigint[]"), "ID -1 is out of range");
    assert_refused(value::<Snowflake>(client, "1::float8"), "float8");
    assert_refused(value::<ObjectId>(client, r"'\x0102'::bytea"), "the length is 2");
    assert_refused(value::<ObjectId>(client, "'order-000001'::text"), "text");
    assert_refused(client.query("SELECT $1::int4", &[&Snowflake::MAX]), "int4");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_time_is_read_as_the_server_prints_it_in_every_zone() {
    let server = Postgres::start();
    let client = &mut Client::connect(&server.url(), NoTls).unwrap();
    let zones = client.query("SELECT name FROM pg_timezone_names", &[]).unwrap();
    assert!(zones.len() > 100);
    for zone in zones.iter().map(|row| row.get::<_, &str>(0)) {
        client.execute("SELECT set_config('timezone', $1, false)", &[&zone]).unwrap();
        for (seconds, unix_ms) in [("1706702400.123456", 1_706_702_400_123), ("0", 0)] {
            let text: String = value(client, &format!("to_timestamp({seconds})::text")).unwrap();
            assert_eq!(text.parse(), Ok(Timestamp::from_unix_ms(unix_ms)), "{text} in {zone}");
        }
    }
}
