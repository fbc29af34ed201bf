//! The manual's steps for moving a live table from Sonyflake.

use std::time::Duration;

use coreflake::lease::{Lease, PostgresStore};
use coreflake::{Generator, Layout, Snowflake, Timestamp};
use coreflake_server_tests::Postgres;
use postgres::{Client, NoTls};

/// One row for each block of 256 nodes that the table uses, which is the third byte of an address.
const USED_BLOCKS: &str = "
SELECT (id & 65535) / 256 AS third_byte,
       min(id & 65535) AS first_node,
       max(id & 65535) AS last_node,
       to_timestamp(1409529600 + max(id >> 24) / 100.0) AS last_used
FROM orders GROUP BY 1 ORDER BY 1";

/// An ID as Sonyflake makes it, on a host whose address ends in these two bytes.
fn old_id(time: Timestamp, sequence: u8, address: [u8; 2]) -> i64 {
    let tick = (time.unix_ms() as i64 - 1_409_529_600_000) / 10;
    tick << 24 | i64::from(sequence) << 16 | i64::from(u16::from_be_bytes(address))
}

fn with_table(server: &Postgres) -> Client {
    server.sql("CREATE TABLE orders (id BIGINT PRIMARY KEY)");
    Client::connect(&server.url(), NoTls).unwrap()
}

fn insert(client: &mut Client, ids: &[i64]) -> Result<u64, postgres::Error> {
    client.execute("INSERT INTO orders SELECT unnest($1::bigint[])", &[&ids])
}

fn lease(server: &Postgres) -> Lease {
    Lease::new(PostgresStore::new(&server.url()).unwrap()).namespace("orders")
}

#[test]
#[ignore = "needs PostgreSQL"]
fn new_processes_run_beside_the_old_on_a_range_that_no_address_gives() {
    let server = Postgres::start();
    let client = &mut with_table(&server);
    let time = Timestamp::from_unix_ms(1_704_067_200_000);
    let hosts = [[0, 9], [1, 17], [1, 200], [15, 255]];
    insert(client, &hosts.map(|address| old_id(time, 255, address))).unwrap();
    assert_eq!(
        server.sql(&format!("SET timezone = UTC; {USED_BLOCKS}")).trim_start_matches("SET\n"),
        "0|9|9|2024-01-01 00:00:00+00\n\
         1|273|456|2024-01-01 00:00:00+00\n\
         15|4095|4095|2024-01-01 00:00:00+00"
    );
    let parts = Layout::SONYFLAKE.decode(old_id(time, 3, [1, 17]).try_into().unwrap());
    assert_eq!((parts.time(), parts.node(), parts.sequence()), (time, 273, 3));

    // The old hosts are in 10.0.0.0/20. Only the first new process needs to be told the range.
    let generators = [lease(&server).namespace_nodes(4096..=65535), lease(&server), lease(&server)]
        .map(|lease| Generator::builder().layout(Layout::SONYFLAKE).lease(lease).build().unwrap());
    for ids in &generators {
        // Every address of the subnet makes an ID in the same tick, with the same sequence.
        let new = ids.next_id().unwrap();
        let (tick_and_sequence, subnet) = (new.to_i64() & !0xffff, 0..4096);
        let old = Vec::from_iter(subnet.map(|node| tick_and_sequence | node));
        let fill = "INSERT INTO orders SELECT unnest($1::bigint[]) ON CONFLICT DO NOTHING";
        client.execute(fill, &[&old]).unwrap();
        insert(client, &[new.to_i64()]).unwrap();
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn after_a_full_stop_any_node_continues_above_the_table() {
    let server = Postgres::start();
    let client = &mut with_table(&server);
    // One old host's clock ran fast, and the new process gets its node.
    let fast = Timestamp::now().saturating_add(Duration::from_secs(30));
    insert(client, &[old_id(fast, 255, [0, 7])]).unwrap();

    let greatest: Snowflake = client.query_one("SELECT max(id) FROM orders", &[]).unwrap().get(0);
    let lease = lease(&server).namespace_nodes(7..=7);
    let builder = Generator::builder().layout(Layout::SONYFLAKE).lease(lease);
    let new = builder.after(greatest).build().unwrap().next_id().unwrap();
    assert!(new > greatest);
    insert(client, &[new.to_i64()]).unwrap();
}
