//! What a program reads from its configuration: layouts, times, names and the addresses of stores.

use std::collections::HashMap;
use std::path::{Component, Path};

use coreflake::lease::{Name, node_from_pod_name, open_store};
use coreflake::{ErrorKind, Layout, Timestamp};

use crate::fuzz::{Choices, Result, damaged, number, text};

/// A layout that parses has the fields that its text gave, prints as text that parses again, and
/// can hold its greatest ID.
pub(crate) fn layout(choices: &mut Choices<'_>) -> Result<()> {
    const KEYS: [&str; 7] = ["time", "node", "datacenter", "worker", "seq", "epoch", "tick"];
    let preset = choices.choose(Layout::PRESETS)?.1.to_string();
    let mut parts: Vec<String> = preset.split(',').map(String::from).collect();
    let place = choices.choose_index(parts.len())?;
    let (key, _) = parts[place].split_once('=').unwrap();
    let key = if choices.arbitrary()? { key } else { choices.choose(&KEYS)? };
    let value =
        if choices.arbitrary()? { number(choices)? } else { choices.int_in_range(0..=24)? };
    parts[place] = format!("{key}={value}");
    let text = damaged(choices, &parts.join(","), &[",", "=", " ", ",node=1", ",tick=10"])?;
    match text.parse() {
        Ok(layout) => check_layout(layout, &text),
        Err(error) => assert_eq!(error.kind(), ErrorKind::InvalidSetting),
    }
    Ok(())
}

fn check_layout(layout: Layout, text: &str) {
    assert_eq!(layout.to_string().parse(), Ok(layout));

    let text = if text.contains('=') { text.to_lowercase() } else { layout.to_string() };
    let settings = text.split(',').map(|part| part.split_once('=').unwrap());
    let settings: HashMap<&str, u64> =
        settings.map(|(key, value)| (key.trim(), value.trim().parse().unwrap())).collect();
    let get = |key| settings.get(key).copied().unwrap_or((key == "tick").into());
    let node_bits = get("node") + get("datacenter") + get("worker");
    assert_eq!(u64::from(layout.max_node()), (1 << node_bits) - 1);
    assert_eq!(layout.ids_per_tick(), 1 << get("seq"));
    assert_eq!(layout.epoch().unix_ms(), get("epoch"));
    assert_eq!(layout.tick().as_millis(), get("tick").into());

    let (time, node, sequence) = (layout.last_time(), layout.max_node(), layout.ids_per_tick() - 1);
    let last = layout.compose(time, node, sequence as u32).unwrap();
    assert_eq!(last.to_u64(), (1 << (get("time") + node_bits + get("seq"))) - 1);
    let parts = layout.decode(layout.compose(layout.epoch(), node, 1).unwrap());
    assert_eq!((parts.time(), parts.node(), parts.sequence()), (layout.epoch(), node, 1));
}

/// A time reads back from its text, at any offset. Other text is refused, or keeps its digits.
pub(crate) fn timestamps(choices: &mut Choices<'_>) -> Result<()> {
    let time = Timestamp::from_unix_ms(number(choices)?);
    let sound = time.to_string();
    assert_eq!(sound.parse(), Ok(time));
    let shifted = sound.replace('Z', "+01:30").parse().map(Timestamp::unix_ms);
    assert_eq!(shifted.ok(), time.unix_ms().checked_sub(5_400_000));

    let text = damaged(choices, &sound, &["-", ":", ".", "T", "Z", "+", "-02-30", "24", "60"])?;
    if let Ok(time) = text.parse::<Timestamp>()
        && text.ends_with('Z')
    {
        let minute = |text: &str| {
            let fields = text.split(|found: char| !found.is_ascii_digit());
            let numbers = fields.filter(|it| !it.is_empty()).map(|it| it.parse::<u128>().unwrap());
            Vec::from_iter(numbers.take(5))
        };
        assert_eq!(minute(&time.to_string()), minute(&text), "{text:?}");
    }
    Ok(())
}

/// The names of pods and of namespaces.
pub(crate) fn names(choices: &mut Choices<'_>) -> Result<()> {
    let base = (number(choices)? >> 32) as u32;
    let text = &*damaged(choices, "web-17", &["-", ".", "..", "/", "999"])?;

    // The expected ordinal is the number that, printed after a `-`, gives the end of the name.
    let digits = text.len() - text.trim_end_matches(|found: char| found.is_ascii_digit()).len();
    let ordinal = text[text.len() - digits..].parse::<u32>().ok().filter(|ordinal| {
        let set = text.strip_suffix(&format!("-{ordinal}"));
        *ordinal <= 9999 && set.is_some_and(|set| !set.is_empty())
    });
    let expected = ordinal.and_then(|ordinal| ordinal.checked_add(base));
    assert_eq!(node_from_pod_name(text, base).ok(), expected, "{text:?}");

    // The stores put a name into paths, keys and SQL without escaping it.
    if let Ok(name) = text.parse::<Name>() {
        assert_eq!(name.to_string(), text);
        assert!(Path::new(text).components().eq([Component::Normal(text.as_ref())]));
        assert!(text.len() <= 64 && text.bytes().all(|byte| byte.is_ascii_graphic()));
        assert!(!text.contains(['/', '\\', '\'', '"', ':', '%']));
    }
    Ok(())
}

/// No error shows a password, even one that was pasted in without escaping. A store does not
/// connect until it is used, and these never are.
pub(crate) fn store_urls(choices: &mut Choices<'_>) -> Result<()> {
    const SECRET: &str = "hunter";
    const WORDS: &[&str] =
        &["@", ":", "/", "?", "&", "=", ",", "%", "%00", "%2F", "[::1]", "&port=", "&host=", "#"];
    let scheme = choices.choose(&["etcd", "postgres", "redis", "mysql", "kubernetes", "other"])?;
    let password = format!("{}{SECRET}{}", text(choices, WORDS)?, text(choices, WORDS)?);
    let place = damaged(choices, "127.0.0.1:1,[::1]?sslmode=disable&connect_timeout=5", WORDS)?;
    for url in [
        format!("{scheme}://app:{password}@127.0.0.1:1?sslmode=disable"),
        format!("{scheme}://app@127.0.0.1:1?sslmode=disable&password={password}"),
        format!("{scheme}://app:{SECRET}@{place}"),
    ] {
        if let Err(error) = open_store(&url) {
            assert_eq!(error.kind(), ErrorKind::InvalidSetting, "{url:?}: {error}");
            assert!(!format!("{error} {error:?}").contains(SECRET), "{url:?}: {error}");
        }
    }
    Ok(())
}
