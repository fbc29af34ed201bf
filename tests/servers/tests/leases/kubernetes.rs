//! Tests that are specific to Kubernetes: a pod's settings, its token, the Role, names and pages.

use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use coreflake::ErrorKind::{StoreRefused, StoreUnavailable};
use coreflake::lease::{CompareAndSet, KubernetesStore, Name};
use coreflake_server_tests::{Kubernetes, Proxy, command_path, run, wait_until};

use crate::server::{Frozen, Server, assert_fails, build, lease, list};
use crate::urls::impostor_at;

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_pod_needs_no_setting_and_follows_its_token() {
    let server = Kubernetes::start();
    // A pod has these variables. Only the account's directory is not where a pod has it.
    let url = format!("kubernetes://?service_account={}", server.account_directory().display());
    let mut command = Command::new(command_path());
    command
        .args(["next", "--wait", "60", "--store", &url])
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
fn lists_are_paged_and_a_deleted_lease_is_not_updated() {
    let server = Kubernetes::start();
    let proxy = Proxy::to(server.plain_port());
    let store = KubernetesStore::new(&Kubernetes::url_at(proxy.port(), 60)).unwrap();
    let (name, alike): (Name, Name) = ("A_b.c-".parse().unwrap(), "a_b.c-".parse().unwrap());
    for key in 0..501 {
        assert_eq!(store.write(&name, &format!("key-{key}"), "old", None), Ok(true));
    }
    let entries = store.read_all(&name).unwrap().entries;
    assert_eq!((entries.len(), proxy.count("continue=")), (501, 2));
    assert_eq!(store.read_all(&alike).unwrap().entries, []);

    server.kubectl("delete lease coreflake--41-5fb-2ec-2d.key-0");
    assert_eq!(store.write(&name, "key-0", "new", Some(&entries[0])), Ok(false));
    assert_eq!(store.read(&name, "key-0").unwrap().entries, []);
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
