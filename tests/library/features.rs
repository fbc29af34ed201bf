//! What each Cargo feature adds to a user's lock file.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn cargo(directory: &Path, words: &str) -> String {
    let mut command = Command::new(env!("CARGO"));
    let output = command.args(words.split(' ')).current_dir(directory).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The optional dependencies that `feature` turns on, by their keys in the manifest.
fn turned_on_by(feature: &str, package: &Value) -> BTreeSet<String> {
    let entries = package["features"][feature].as_array().unwrap();
    let follow = |entry: &str| match (entry.strip_prefix("dep:"), entry.split_once('/')) {
        (Some(key), _) => BTreeSet::from([key.into()]),
        (_, Some((key, _))) if key.ends_with('?') => BTreeSet::new(),
        (_, Some((key, _))) => BTreeSet::from([key.into()]),
        _ => turned_on_by(entry, package),
    };
    entries.iter().flat_map(|entry| follow(entry.as_str().unwrap())).collect()
}

/// The names of the crates that coreflake needs with only `feature`.
fn needed_by(feature: &str, package: &Value) -> BTreeSet<String> {
    let turned_on = turned_on_by(feature, package);
    let is_needed = |dependency: &&Value| {
        let key = dependency["rename"].as_str().or(dependency["name"].as_str()).unwrap();
        dependency["kind"] != "dev" && (dependency["optional"] == false || turned_on.contains(key))
    };
    let dependencies = package["dependencies"].as_array().unwrap().iter();
    dependencies.filter(is_needed).map(|it| it["name"].as_str().unwrap().into()).collect()
}

/// The names of coreflake's dependencies in the lock file of a program that uses only `feature`.
fn locked_by(feature: &str) -> BTreeSet<String> {
    let user = tempfile::tempdir().unwrap();
    let manifest = format!(
        "package = {{ name = 'user', edition = '2024' }}
        lib = {{ path = 'lib.rs' }}
        [dependencies]
        coreflake = {{ path = '{ROOT}', default-features = false, features = ['{feature}'] }}"
    );
    fs::write(user.path().join("Cargo.toml"), manifest).unwrap();
    // With our own versions to choose from, Cargo needs no network.
    let lock_file = user.path().join("Cargo.lock");
    fs::copy(Path::new(ROOT).join("Cargo.lock"), &lock_file).unwrap();
    cargo(user.path(), "update --workspace --offline");

    let text = fs::read_to_string(lock_file).unwrap();
    let entry = text.split("[[package]]").find(|it| it.contains("name = \"coreflake\"")).unwrap();
    let (_, list) = entry.split_once("dependencies = [").unwrap();
    let quoted = list.split('"').skip(1).step_by(2);
    quoted.map(|name_and_version| name_and_version.split(' ').next().unwrap().into()).collect()
}

#[test]
#[ignore = "takes 15 seconds: .ci/servers runs it with the other ignored tests"]
fn no_feature_locks_a_crate_that_it_does_not_use() {
    let metadata = cargo(Path::new(ROOT), "metadata --no-deps --offline --format-version 1");
    let metadata: Value = serde_json::from_str(&metadata).unwrap();
    let mut packages = metadata["packages"].as_array().unwrap().iter();
    let package = packages.find(|package| package["name"] == "coreflake").unwrap();
    let features = package["features"].as_object().unwrap();
    assert!(features.contains_key("serde"));
    for feature in features.keys() {
        assert_eq!(locked_by(feature), needed_by(feature, package), "{feature}");
    }
}
