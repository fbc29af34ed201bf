//! Tests of `check --hosts`.

use super::{TestDir, check};

#[test]
fn names_with_the_same_bytes_clash() {
    // `md5sum` gives both names a digest that starts with 2e9351.
    check(
        "\u{feff}Our hosts\r\ndb-3069\r\n\r\n# spare\r\nweb.example.com\r\n\"db-6111\"",
        &["--hosts"],
    )
    .finds("2e9351\tdb-3069 (f:2)\tdb-6111 (f:6)")
    .says("skipped \"Our hosts\" at f:1")
    .says("1 clash among 3 host names");
}

#[test]
fn two_machines_of_one_name_clash() {
    check("localhost\nlocalhost", &["--hosts"]).finds("421aa9\tlocalhost (f:1)\tlocalhost (f:2)");
}

#[test]
fn case_and_domain_count() {
    check("db-1\nDB-1\ndb-1.example.com", &["--hosts"]).is_clean().says("among 3 host names");
}

#[test]
fn anything_but_one_name_a_line_is_refused() {
    for line in ["127.0.0.1 localhost", "db-1 db-2", "db.example.com,primary", &"a".repeat(256)] {
        check(format!("{line}\ndb-3"), &["--hosts"]).fails("f:1:");
    }
    check("db-1\ntwo words", &["--hosts"]).fails("f:2:");
    check("\n", &["--hosts"]).fails("found no host name in f");
    TestDir::new().file("f", "7").check(&["--hosts", "f", "f"]).fails("").says("cannot be used");
}
