//! UUIDs in PostgreSQL 18, which can read the time out of a version 7 UUID and make its own.

use std::time::Duration;

use coreflake::uuid_v7::{self, Generator, Ulid, Uuid};
use coreflake::{ManualClock, Timestamp};
use coreflake_server_tests::Postgres;
use postgres::{Client, NoTls};

use crate::samples::{AccountId, assert_refused};

const START: Timestamp = Timestamp::from_unix_ms(1_704_067_200_000);
const TIME_MS: &str = "(extract(epoch FROM uuid_extract_timestamp(id)) * 1000)::bigint";

/// 100 IDs in each of 200 milliseconds, which are further and further apart.
fn increasing_ids() -> Vec<AccountId> {
    let clock = ManualClock::new(START);
    let (ids, mut list) = (Generator::builder().clock(clock.clone()).build().unwrap(), Vec::new());
    for step in 0..200_u64 {
        ids.append_ids(&mut list, 100).unwrap();
        clock.advance(Duration::from_millis(step.pow(4) + 1));
    }
    list
}

fn unix_ms(id: AccountId) -> i64 {
    uuid_v7::time_of(id.into()).unwrap().unix_ms() as i64
}

#[test]
#[ignore = "needs PostgreSQL 18"]
fn postgres_agrees_on_the_time_and_on_the_order_of_its_index() {
    let server = Postgres::start_version_18(None);
    let client = &mut Client::connect(&server.url(), NoTls).unwrap();
    client.batch_execute("CREATE TABLE t (id uuid PRIMARY KEY); SET enable_sort = off").unwrap();
    let ids = increasing_ids();
    client.execute("INSERT INTO t SELECT unnest($1::uuid[]) ORDER BY random()", &[&ids]).unwrap();

    let query = format!("SELECT id, {TIME_MS}, uuid_extract_version(id) FROM t ORDER BY id");
    let plan: String = client.query(&format!("EXPLAIN {query}"), &[]).unwrap()[0].get(0);
    assert!(plan.contains("Scan using t_pkey"), "{plan}");
    let rows = client.query(&query, &[]).unwrap();
    let found: Vec<(AccountId, i64, i16)> =
        rows.iter().map(|row| (row.get(0), row.get(1), row.get(2))).collect();
    assert!(found == ids.iter().map(|&id| (id, unix_ms(id), 7)).collect::<Vec<_>>());

    let time = |index: usize| uuid_v7::time_of(ids[index].into()).unwrap();
    let (first, last) = uuid_v7::bounds(time(100)..=time(300)).unwrap().into_inner();
    let rows =
        client.query("SELECT id FROM t WHERE id BETWEEN $1 AND $2 ORDER BY id", &[&first, &last]);
    assert_eq!(
        rows.unwrap().iter().map(|row| row.get(0)).collect::<Vec<AccountId>>(),
        ids[100..400]
    );

    // The other way round: we read the time of an ID that the server made.
    let row = client.query_one(&format!("SELECT id, {TIME_MS} FROM uuidv7() AS id"), &[]).unwrap();
    assert_eq!(unix_ms(row.get(0)), row.get::<_, i64>(1));
    assert_eq!(row.get::<_, Ulid>(0).to_uuid(), row.get::<_, Uuid>(0));

    let text = client.query_one("SELECT 'account_01h455vb4pex5vsknk084sn02q'", &[]).unwrap();
    assert_refused(text.try_get::<_, AccountId>(0), "text");
}
