//! Tests that are specific to Kubernetes: a pod's settings, its token, the Role, names and pages.

use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use coreflake::ErrorKind::{StoreRefused, StoreUnavailable};
use coreflake::lease::{Claim, Name, Namespace};
use coreflake_server_tests::{Kubernetes, Proxy, command_path, run, store_at, wait_until};

use crate::server::{Frozen, Server, assert_fails, build, lease, list, on_node};
use crate::setup::{LAYOUT, MINUTE};
use crate::urls::impostor_at;

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_pod_needs_no_setting_and_follows_its_token() {
    let server = Kubernetes::start();
    // A pod has these variables. Only the account's directory is not where a pod has it.
    let url = format!("kubernetes://?service_account={}", server.account_directory().display());
    let mut command = Command::new(command_path());
    command
        .args(["next", "--node", "0", "--wait", "60", "--store", &url])
        .env("KUBERNETES_SERVICE_HOST", "127.0.0.1");
    run(command.env("KUBERNETES_SERVICE_PORT", server.port().to_string()));
    let names = "lease.coordination.k8s.io/coreflake-default.namespace\nlease.coordination.k8s.io/coreflake-default.node-0";
    assert_eq!(server.kubectl("get leases -o name"), names);
    assert!(!server.kubectl("get leases -o yaml").contains("ownerReferences"));

    let url = Server::url(&server);
    let holder = Frozen::build(lease(&url));
    fs::write(server.account_directory().join("token"), "expired-sesame").unwrap();
    assert_fails(holder.renew(), StoreRefused, "Unauthorized");
    server.rotate_token();
    holder.renew().unwrap();
    assert_fails(list(&url.replace("://", "://default")), StoreRefused, "the Role needs");
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn the_role_has_no_verb_to_spare() {
    let server = Kubernetes::start();
    let (url, all) = (Server::url(&server), ["get", "list", "create", "update"]);
    assert_eq!(
        server.kubectl("get role coreflake -o jsonpath={.rules[*].verbs[*]}"),
        all.join(" ")
    );
    for missing in all {
        let verbs = Vec::from_iter(all.iter().filter(|verb| **verb != missing));
        let patch = format!(r#"[{{"op":"replace","path":"/rules/0/verbs","value":{verbs:?}}}]"#);
        server.kubectl(&format!("patch role coreflake --type=json -p {}", patch.replace(' ', "")));
        wait_until(&format!("a lease fails without {missing}"), || {
            let lease = lease(&url).namespace(coreflake::ObjectId::new().to_string());
            let outcome = build(lease).and_then(|ids| ids.release());
            outcome.is_err_and(|error| error.to_string().contains(&format!("cannot {missing}")))
        });
    }
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn lists_are_paged_and_names_are_kept_apart() {
    let server = Kubernetes::start();
    let proxy = Proxy::to(server.plain_port());
    let store = store_at(&Kubernetes::url_at(proxy.port(), 60)).unwrap();
    let (name, alike): (Name, Name) = ("A_b.c-".parse().unwrap(), "a_b.c-".parse().unwrap());
    // Another program's Leases fill the first page.
    let lease =
        |n| format!("apiVersion: coordination.k8s.io/v1\nkind: Lease\nmetadata: {{name: a-{n}}}");
    let others = Vec::from_iter((0..500).map(lease)).join("\n---\n");
    fs::write(server.account_directory().join("others.yaml"), others).unwrap();
    server.kubectl("create --validate=false -f others.yaml");

    store.open(&name, &Namespace::new(LAYOUT, 0..=0)).unwrap();
    store.claim(&Claim::new(name.clone(), 0..=0, Frozen::START, MINUTE).unwrap()).unwrap();
    let pages = proxy.count("continue=");
    assert_eq!((store.list(&name).unwrap().len(), proxy.count("continue=") - pages), (1, 2));
    assert_eq!(store.list(&alike).unwrap(), []);
    server.kubectl("get lease coreflake--41-5fb-2ec-2d.node-0");
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn what_an_operator_does_to_a_lease_is_kept() {
    const LEASE: &str = "lease coreflake-default.node-0";
    let server = Kubernetes::start();
    let url = Server::url(&server);
    let only_node = on_node(0, &url);
    let holder = Frozen::build(only_node.clone());
    let theirs = r#"{"metadata":{"annotations":{"argocd.argoproj.io/sync-options":"Prune=false"},"labels":{"team":"shop","app.kubernetes.io/managed-by":"Helm"},"finalizers":["example.com/keep"]},"spec":{"holderIdentity":"ours"}}"#;
    server.kubectl(&format!("patch {LEASE} --type=merge -p {theirs}"));
    holder.renew().unwrap();
    drop(holder);
    build(only_node.clone()).unwrap();
    let kept = server.kubectl(&format!("get {LEASE} -o yaml"));
    for part in ["Prune=false", "team: shop", "by: Helm", "example.com/keep", "Identity: ours"] {
        assert!(kept.contains(part), "{part} is gone from {kept}");
    }

    // Without our label it is still a record, whose mark counts.
    server.kubectl(&format!("label {LEASE} app.kubernetes.io/managed-by-"));
    assert_eq!(server.records().len(), 1);
    wait_until("its mark has passed", || build(only_node.clone()).is_ok());
    assert!(server.kubectl(&format!("get {LEASE} -o yaml")).contains("managed-by: coreflake"));

    server.kubectl(&format!("delete {LEASE} --wait=false"));
    let before = server.kubectl(&format!("get {LEASE} -o yaml"));
    assert_fails(build(only_node), StoreUnavailable, "node-0 is being deleted");
    assert_eq!(server.kubectl(&format!("get {LEASE} -o yaml")), before);

    // A namespace that is being deleted forbids new objects, whatever the Role allows.
    server.kubectl("delete namespace shop --wait=false");
    wait_until("it is forbidden", || {
        let name = coreflake::ObjectId::new().to_string();
        let outcome = build(lease(&url).namespace(name));
        outcome.is_err_and(|error| {
            assert!(!error.to_string().contains("Role"), "{error}");
            error.to_string().contains("being terminated")
        })
    });
}

/// For a moment after it starts, the API server has not read its Roles, and forbids every request.
#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_server_that_is_starting_is_not_taken_for_a_missing_role() {
    let mut server = Kubernetes::start();
    // These take it long enough to read that the test is sure to ask in that moment.
    let users = Vec::from_iter((0..10_000).map(|user| format!("--user={user}"))).join(" ");
    for binding in 0..4 {
        server.kubectl(&format!("create rolebinding crowd-{binding} --role=coreflake {users}"));
    }
    let url = Server::url(&server);
    server.crash();
    thread::scope(|scope| {
        let starting = scope.spawn(|| server.restart());
        while !starting.is_finished() {
            if let Err(error) = list(&url) {
                assert_eq!(error.kind(), StoreUnavailable, "{error}");
            }
            thread::sleep(Duration::from_millis(2));
        }
    });
    list(&url).unwrap();
}

#[test]
fn a_reply_of_too_many_requests_is_followed_by_its_pause() {
    let port = impostor_at(
        b"HTTP/1.1 429 Too Many Requests\r\nRetry-After: 1\r\nContent-Length: 0\r\n\r\n",
    );
    let started = std::time::Instant::now();
    assert_fails(list(&Kubernetes::url_at(port, 60)), StoreUnavailable, "429");
    assert!(started.elapsed() >= Duration::from_secs(1));
}
