//! The service as a real process, on a real PostgreSQL.

#![cfg(unix)]

mod http;

use std::collections::BTreeSet;
use std::io::Read;
use std::process::{Child, Command};
use std::thread;

use coreflake_server_tests::{Kubernetes, Postgres, free_port, run, wait_until};
use http::{Client, KEYS, ORDER, finish};
use serde_json::{Value, json};

const PROGRAM: &str = env!("CARGO_BIN_EXE_orders");
const HELD_NODES: &str = "SELECT node FROM coreflake_nodes WHERE token IS NOT NULL ORDER BY node";

struct Service {
    child: Child,
    client: Client,
}

fn initialised_database() -> Postgres {
    let database = Postgres::start();
    run(Command::new(PROGRAM).arg("init").env("DATABASE_URL", database.url()));
    database
}

impl Service {
    fn start(database: &Postgres) -> Self {
        let port = free_port();
        let mut command = Command::new(PROGRAM);
        command.env("DATABASE_URL", database.url()).env("LISTEN", format!("127.0.0.1:{port}"));
        let mut service = Self {
            child: command.env("COREFLAKE_KEYS", KEYS).spawn().unwrap(),
            client: Client { port },
        };
        wait_until("the service listens", || {
            assert_eq!(service.child.try_wait().unwrap(), None);
            service.client.connect().is_ok()
        });
        service
    }

    fn node(&self) -> Value {
        let (status, health) = self.client.ask("GET /readyz", "");
        assert_eq!(status, 200, "{health}");
        health["node"].clone()
    }

    fn new_order_id(&self) -> String {
        let (status, order) = self.client.ask("POST /orders", ORDER);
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

#[test]
#[ignore = "needs PostgreSQL"]
fn it_takes_and_shows_orders() {
    let mut database = initialised_database();
    let service = Service::start(&database);
    let id = service.new_order_id();
    let order = json!({"id": id, "user": "USER_102dayrshzy9en3mxb5qbgg54ks", "item": "tea"});
    assert_eq!(service.client.ask(&format!("GET /orders/{id}"), ""), (200, order));
    let stored = database.sql("SELECT 'ORDER_' || id FROM orders");
    let forged_user = ORDER.replace("USER_10", "USER_11");

    for (request, body, status, cause) in [
        ("GET /orders/ORDER_17r3njzccy6a0v8qejjpgv5ffdj", "", 404, "no such order"),
        ("GET /orders/ORDER_100000000000000000000000000", "", 404, "no such order"),
        (&format!("GET /orders/{stored}"), "", 400, "not a public ID"),
        ("GET /orders/USER_102dayrshzy9en3mxb5qbgg54ks", "", 400, "ORDER"),
        ("POST /orders", &forged_user, 422, "no such user"),
        ("POST /orders", r#"{"user": 42, "item": "tea"}"#, 422, "a public ID"),
        ("POST /orders", &ORDER.replace("tea", r"\u0000"), 422, "control characters"),
    ] {
        let answer = service.client.ask(request, body);
        assert!(answer.0 == status && answer.1.to_string().contains(cause), "{answer:?}");
    }

    database.crash();
    assert_eq!(service.client.ask("GET /readyz", "").0, 503);
    assert_eq!(service.client.ask("GET /livez", "").0, 200);
    database.restart();
    wait_until("it is healthy again", || service.client.ask("GET /readyz", "").0 == 200);
    assert_ne!(service.new_order_id(), id);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn copies_that_start_together_share_no_node_and_no_id() {
    let database = initialised_database();
    let copy = || {
        let service = Service::start(&database);
        let ids: Vec<_> = (0..50).map(|_| service.new_order_id()).collect();
        (service, ids)
    };
    let copies =
        thread::scope(|scope| [(); 3].map(|()| scope.spawn(copy)).map(|copy| copy.join().unwrap()));

    assert_eq!(database.sql(HELD_NODES).lines().count(), 3);
    assert_eq!(copies.iter().flat_map(|(_, ids)| ids).collect::<BTreeSet<_>>().len(), 150);
    assert_eq!(database.sql("SELECT count(DISTINCT id >> 12 & 1023) FROM orders"), "3");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn sigterm_finishes_open_requests_and_then_releases_the_node() {
    let database = initialised_database();
    let mut service = Service::start(&database);
    let node = service.node().to_string();

    // The `100 Continue` response shows that the server has started on the request.
    let mut open = service.client.begin("POST /orders", ORDER.len(), "Expect: 100-continue\r\n");
    let mut interim = [0; 25];
    open.read_exact(&mut interim).unwrap();
    assert_eq!(&interim, b"HTTP/1.1 100 Continue\r\n\r\n");

    service.terminate();
    wait_until("it stops listening", || service.client.connect().is_err());
    assert_eq!(database.sql(HELD_NODES), node);
    assert_eq!(finish(open, ORDER).0, 201);
    assert!(service.child.wait().unwrap().success());
    assert_eq!(database.sql(HELD_NODES), "");

    // After a crash, the node stays held.
    let crashing = Service::start(&database);
    let node = crashing.node().to_string();
    drop(crashing);
    assert_eq!(database.sql(HELD_NODES), node);
}

#[test]
fn it_names_a_missing_setting() {
    let output = Command::new(PROGRAM).env_remove("DATABASE_URL").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().starts_with("orders: DATABASE_URL"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn it_describes_its_ids_and_reports_its_lease() {
    let database = initialised_database();
    let service = Service::start(&database);
    let (_, api) = service.client.ask("GET /openapi.json", "");
    let pattern = &api["components"]["schemas"]["PublicOrderId"]["pattern"];
    assert!(pattern.as_str().unwrap().starts_with("^ORDER_"), "{api}");
    let parameter = &api["paths"]["/orders/{id}"]["get"]["parameters"][0];
    assert_eq!(parameter["schema"]["$ref"], "#/components/schemas/PublicOrderId");
    wait_until("the metrics are there", || {
        service
            .client
            .ask("GET /metrics", "")
            .1
            .to_string()
            .contains("coreflake_lease_time_left_seconds")
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn it_does_not_start_on_a_database_that_has_lost_its_leases() {
    let database = initialised_database();
    database.sql("DROP TABLE coreflake_namespaces, coreflake_nodes");
    let mut command = Command::new(PROGRAM);
    let output =
        command.env("DATABASE_URL", database.url()).env("COREFLAKE_KEYS", KEYS).output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("namespace default does not exist"));
}

#[test]
#[ignore = "needs Kubernetes"]
fn the_api_server_accepts_the_deployment_under_its_strictest_policy() {
    let cluster = Kubernetes::start();
    let namespace = Kubernetes::NAMESPACE;
    cluster.kubectl(&format!(
        "label namespace {namespace} pod-security.kubernetes.io/warn=restricted"
    ));
    let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/deployment.yaml");
    std::fs::copy(manifest, cluster.account_directory().join("deployment.yaml")).unwrap();
    let created =
        cluster.kubectl("create --validate=strict --warnings-as-errors -f deployment.yaml");
    assert_eq!(created, "deployment.apps/orders created");
}
