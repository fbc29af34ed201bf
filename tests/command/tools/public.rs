use std::process::Command;

use super::{ID, OBJECT_ID, Outcome, finish, pipe, run};

const KEY: &str = "1:000102030405060708090a0b0c0d0e0f";
const PUBLIC: &str = "ORDER_177jdxn896asc75fn5cgj9nja60";

fn with_keys(keys: &str, words: &str) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_coreflake"));
    command.args(words.split(' ')).env("COREFLAKE_KEYS", keys);
    finish(
        command
            .stdout(std::process::Stdio::piped())
            .stderr(std::process::Stdio::piped())
            .spawn()
            .unwrap(),
    )
}

#[test]
fn a_new_key_hides_and_reveals_each_kind_of_id() {
    let key = run("public key").success();
    assert!(key.starts_with("1:") && key != run("public key").success());
    assert!(with_keys(&key, "public key").success().starts_with("2:"));

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &key).unwrap();
    let ids = format!("{ID}\nUSER_{ID}\n{OBJECT_ID}\nblog_post_{OBJECT_ID}\n");
    let hidden =
        pipe(ids.as_str(), &format!("public hide --keys {}", file.path().display())).success();
    assert!(!hidden.contains(ID) && !hidden.contains(OBJECT_ID));
    let arguments = hidden.trim().replace('\n', " ");
    assert_eq!(with_keys(&key, &format!("public reveal {arguments}")).success(), ids);
}

#[test]
fn the_public_form_is_the_librarys_whatever_the_format() {
    for id in [format!("ORDER_{ID}"), "ORDER_1GAVH7G7W0W01 --format base32".into()] {
        assert_eq!(with_keys(KEY, &format!("public hide {id}")).success().trim(), PUBLIC);
    }
    let revealed = with_keys(KEY, &format!("public reveal --format hex {PUBLIC}")).success();
    assert_eq!(revealed, "ORDER_182b713c0fc07001\n");
}

#[test]
fn an_id_is_hidden_however_it_is_spelt() {
    let hide = |id: &str| with_keys(KEY, &format!("public hide {id}")).success();
    for form in ["\"@\",", "ObjectId('@')", "0x@", "\\x@"] {
        assert_eq!(hide(&form.replace('@', &OBJECT_ID.to_uppercase())), hide(OBJECT_ID));
    }
    assert_eq!(hide(&format!("NumberLong({ID})")), hide(ID));
}

#[test]
fn after_the_highest_number_a_key_needs_its_number() {
    let keys = format!("3{KEY}");
    with_keys(&keys, "public key").assert_refused("give --number");
    assert!(with_keys(&keys, "public key --number 0").success().starts_with("0:"));
}

#[test]
fn bad_input_is_refused_without_showing_a_key() {
    run(&format!("public hide {ID}")).assert_refused("COREFLAKE_KEYS is not set");
    for (keys, words, cause) in [
        (&KEY[1..], format!("public hide {ID}"), "COREFLAKE_KEYS is not valid"),
        (KEY, format!("public hide --keys {KEY} {ID}"), "cannot read the file of keys"),
        (KEY, format!("public hide {KEY}"), "ID 1: "),
        (KEY, format!("public hide {}", &KEY[2..]), "only a Snowflake or an ObjectId"),
        (KEY, "public hide 9223372036854775808".into(), "out of range"),
        (
            KEY,
            format!("public reveal {PUBLIC} {}", PUBLIC.replace("ORDER", "USER")),
            "ID 2: the public ID is not valid",
        ),
    ] {
        let outcome = with_keys(keys, &words);
        outcome.assert_refused(cause);
        assert!(!outcome.err.contains("0102"), "{outcome:?}");
    }
}
