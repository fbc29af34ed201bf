//! A store in memory, a manual clock and a fixed key give the same IDs in every run.

#![cfg(unix)]

mod http;

use coreflake::lease::{Lease, MemoryStore};
use coreflake::{Generator, ManualClock};
use coreflake_server_tests::Postgres;
use orders::{App, api};
use serde_json::json;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn an_order_has_a_known_id() {
    let database = Postgres::start();
    let clock = ManualClock::new("2024-01-01T00:00:00Z".parse().unwrap());
    let app = App {
        ids: Generator::builder()
            .lease(Lease::new(MemoryStore::new()))
            .clock(clock)
            .build()
            .unwrap(),
        keys: http::KEYS.parse().unwrap(),
        db: sqlx::PgPool::connect(&database.url()).await.unwrap(),
    };
    orders::orders::create_table(&app.db).await.unwrap();
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let client = http::Client { port: listener.local_addr().unwrap().port() };
    tokio::spawn(axum::serve(listener, api::router(app)).into_future());

    client.ask("POST /orders", http::ORDER);
    let second = json!({"id": "ORDER_160c5jz6t31sd4syjjd4pxqtvdy", "user": "USER_102dayrshzy9en3mxb5qbgg54ks", "item": "tea"});
    assert_eq!(client.ask("POST /orders", http::ORDER), (201, second));
    let stored = database.sql("SELECT id, user_id FROM orders ORDER BY id");
    assert_eq!(stored, "1741610183687143424|42\n1741610183687143425|42");
}
