//! Fixed nodes, which the user sets through an environment variable or a pod's name.
//!
//! A variable that is set needs a process of its own, so the command's tests cover that case.

use coreflake::lease::{node_from_env, node_from_pod_name};
use coreflake::{ErrorKind, Generator};

#[test]
fn an_unset_variable_is_an_error_that_names_it() {
    let error = node_from_env("COREFLAKE_TEST_UNSET").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidSetting);
    assert!(error.to_string().starts_with("COREFLAKE_TEST_UNSET is not set"), "{error}");
    for impossible in ["", "A=B", "A\0"] {
        assert!(node_from_env(impossible).is_err());
    }
}

#[test]
fn a_pods_node_is_its_ordinal_plus_the_base() {
    for (name, base, node) in [
        ("orders-7", 0, 7),
        ("orders-0", 0, 0),
        ("eu-2-orders-12", 100, 112),
        ("a-9999", 1, 10_000),
    ] {
        assert_eq!(node_from_pod_name(name, base), Ok(node));
    }
}

#[test]
fn other_pods_have_no_node() {
    let deployments = ["orders-759fdc47dd-bjgvd", "orders-759fdc47dd-24567", "orders-22222"];
    let malformed =
        ["", "7", "-7", "orders", "orders7", "orders-", "orders-07", "orders-+7", "orders-7\n"];
    for name in deployments.into_iter().chain(malformed) {
        let error = node_from_pod_name(name, 0).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidSetting);
        assert!(error.to_string().starts_with(&format!("pod name {name:?} ")), "{error}");
    }
}

#[test]
fn a_node_past_the_layout_is_an_error_and_never_wraps() {
    let build = |name, base| node_from_pod_name(name, base).and_then(Generator::new);
    assert_eq!(build("orders-1023", 0).unwrap().node(), 1023);
    for (name, base) in [("orders-1024", 0), ("orders-24", 1000), ("orders-1", u32::MAX)] {
        assert!(build(name, base).unwrap_err().to_string().contains("is out of range"));
    }
}
