//! The service as a real process, on a real PostgreSQL.

#![cfg(unix)]

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::{Child, Command};
use std::thread;

use coreflake_server_tests::{Postgres, free_port, wait_until};
use serde_json::{Value, json};

const PROGRAM: &str = env!("CARGO_BIN_EXE_orders");
const ORDER: &str = r#"{"user": "USER_1741610183685074945", "item": "tea"}"#;
const HELD_NODES: &str = "SELECT node FROM coreflake_nodes WHERE token IS NOT NULL ORDER BY node";

struct Service {
    child: Child,
    port: u16,
}

impl Service {
    fn start(database: &Postgres) -> Self {
        let port = free_port();
        let mut command = Command::new(PROGRAM);
        command.env("DATABASE_URL", database.url()).env("LISTEN", format!("127.0.0.1:{port}"));
        let mut service = Self { child: command.spawn().unwrap(), port };
        wait_until("the service listens", || {
            assert_eq!(service.child.try_wait().unwrap(), None);
            service.connect().is_ok()
        });
        service
    }

    fn connect(&self) -> io::Result<TcpStream> {
        TcpStream::connect((Ipv4Addr::LOCALHOST, self.port))
    }

    /// Sends all of a request but its body.
    fn begin(&self, request: &str, body_length: usize, more_headers: &str) -> TcpStream {
        let mut stream = self.connect().unwrap();
        let head = format!(
            "{request} HTTP/1.1\r\nHost: orders\r\nConnection: close\r\n{more_headers}\
             Content-Type: application/json\r\nContent-Length: {body_length}\r\n\r\n"
        );
        stream.write_all(head.as_bytes()).unwrap();
        stream
    }

    fn ask(&self, request: &str, body: &str) -> (u16, Value) {
        finish(self.begin(request, body.len(), ""), body)
    }

    fn node(&self) -> Value {
        let (status, health) = self.ask("GET /health", "");
        assert_eq!(status, 200, "{health}");
        health["node"].clone()
    }

    fn new_order_id(&self) -> String {
        let (status, order) = self.ask("POST /orders", ORDER);
        assert_eq!(status, 201, "{order}");
        order["id"].as_str().unwrap().to_owned()
    }

    fn terminate(&self) {
        // SAFETY: the child has not been waited for, so its process ID cannot have been reused.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, libc::SIGTERM) }, 0);
    }
}

/// Kills the process, as a crash would.
impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Sends the body, and gives the answer's status and its JSON or text.
fn finish(mut stream: TcpStream, body: &str) -> (u16, Value) {
    stream.write_all(body.as_bytes()).unwrap();
    let answer = io::read_to_string(stream).unwrap();
    let (head, body) = answer.split_once("\r\n\r\n").unwrap();
    let status = head.split(' ').nth(1).unwrap().parse().unwrap();
    (status, serde_json::from_str(body).unwrap_or_else(|_| body.into()))
}

#[test]
#[ignore = "needs PostgreSQL"]
fn it_takes_and_shows_orders() {
    let mut database = Postgres::start();
    let service = Service::start(&database);
    let id = service.new_order_id();
    let order = json!({"id": id, "user": "USER_1741610183685074945", "item": "tea"});
    assert_eq!(service.ask(&format!("GET /orders/{id}"), ""), (200, order));
    let stored = database.sql("SELECT 'ORDER_' || id, user_id FROM orders");
    assert_eq!(stored, format!("{id}|1741610183685074945"));

    for (request, body, status, cause) in [
        ("GET /orders/ORDER_1", "", 404, "no such order"),
        ("GET /orders/USER_1", "", 400, "ORDER"),
        ("POST /orders", r#"{"user": "ORDER_1", "item": "tea"}"#, 422, "USER"),
        ("POST /orders", r#"{"user": 1.74e18, "item": "tea"}"#, 422, "is a float"),
        ("POST /orders", r#"{"user": "USER_1", "item": "\u0000"}"#, 422, "control characters"),
    ] {
        let answer = service.ask(request, body);
        assert!(answer.0 == status && answer.1.to_string().contains(cause), "{answer:?}");
    }

    database.crash();
    assert_eq!(service.ask("GET /health", "").0, 503);
    database.restart();
    wait_until("it is healthy again", || service.ask("GET /health", "").0 == 200);
    assert_ne!(service.new_order_id(), id);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn copies_that_start_together_share_no_node_and_no_id() {
    let database = Postgres::start();
    let copy = || {
        let service = Service::start(&database);
        let ids: Vec<_> = (0..50).map(|_| service.new_order_id()).collect();
        (service, ids)
    };
    let copies =
        thread::scope(|scope| [(); 3].map(|()| scope.spawn(copy)).map(|copy| copy.join().unwrap()));

    assert_eq!(database.sql(HELD_NODES), "0\n1\n2");
    assert_eq!(copies.iter().flat_map(|(_, ids)| ids).collect::<BTreeSet<_>>().len(), 150);
    assert_eq!(database.sql("SELECT count(DISTINCT id >> 12 & 1023) FROM orders"), "3");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn sigterm_finishes_open_requests_and_then_releases_the_node() {
    let database = Postgres::start();
    let mut service = Service::start(&database);
    assert_eq!(service.node(), 0);

    // The `100 Continue` response shows that the server has started on the request.
    let mut open = service.begin("POST /orders", ORDER.len(), "Expect: 100-continue\r\n");
    let mut interim = [0; 25];
    open.read_exact(&mut interim).unwrap();
    assert_eq!(&interim, b"HTTP/1.1 100 Continue\r\n\r\n");

    service.terminate();
    wait_until("it stops listening", || service.connect().is_err());
    assert_eq!(database.sql(HELD_NODES), "0");
    assert_eq!(finish(open, ORDER).0, 201);
    assert!(service.child.wait().unwrap().success());
    assert_eq!(database.sql(HELD_NODES), "");

    // The released node can be claimed at once. After a crash, the node stays held.
    let crashing = Service::start(&database);
    assert_eq!(crashing.node(), 0);
    drop(crashing);
    assert_eq!(database.sql(HELD_NODES), "0");
}

#[test]
fn it_names_a_missing_setting() {
    let output = Command::new(PROGRAM).env_remove("DATABASE_URL").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().starts_with("orders: DATABASE_URL"));
}
