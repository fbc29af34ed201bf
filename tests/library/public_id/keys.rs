//! The text of keys, which must never show.

use coreflake::ErrorKind::InvalidSetting;
use coreflake::Snowflake;
use coreflake::public_id::Keys;

use super::{NEW, OLD, keys};

#[test]
fn a_new_key_is_random_and_works() {
    let [first, second] = [(); 2].map(|()| Keys::generate(31).unwrap());
    assert_ne!(first, second);
    assert_eq!(keys(&first).hide(Snowflake::MAX).key_number(), 31);
    assert_eq!(Keys::generate(32).unwrap_err().kind(), InvalidSetting);
}

#[test]
fn neither_debug_nor_an_error_shows_a_key() {
    let debug = format!("{:?}", keys(&format!("{NEW},{OLD}")));
    assert_eq!(debug, "Keys { hiding: 2, revealing: [1, 2], .. }");
    for (text, words) in [
        (" \n".into(), "there is no key"),
        (format!("{OLD},{OLD}"), "two keys have the number 1"),
        (format!("{OLD} {}", &NEW[2..]), "position 2"),
        (format!("3{NEW}"), "position 1"),
        (format!("{OLD}0"), "position 1"),
        (OLD.replace('f', "g"), "position 1"),
    ] {
        let error = text.parse::<Keys>().unwrap_err();
        let message = error.to_string();
        assert!(error.kind() == InvalidSetting && message.contains(words), "{message}");
        assert!(!message.contains("0102") && !message.contains("ffee"), "{message}");
    }
    assert!(!Keys::from_file(OLD).unwrap_err().to_string().contains("0102"));
}
