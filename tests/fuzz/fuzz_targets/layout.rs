//! Fuzzes the layout parser. A layout that parses must have the fields that its text gave, survive
//! printing and parsing again, and be able to compose its largest ID.

#![no_main]

use std::collections::HashMap;

use coreflake::{ErrorKind, Layout};
use libfuzzer_sys::arbitrary::{self, Arbitrary};

const KEYS: [&str; 7] = ["time", "node", "datacenter", "worker", "seq", "epoch", "tick"];

#[derive(Arbitrary, Debug)]
enum Part<'a> {
    Small(u8, u8),
    Large(u8, u64),
    Text(&'a str),
}

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<(u8, bool, Part<'_>)>)| {
    let (preset, edits) = input;
    let key = |index: u8| KEYS[usize::from(index) % KEYS.len()];
    let spell = |part| match part {
        Part::Small(index, value) => format!("{}={}", key(index), value % 64),
        Part::Large(index, value) => format!("{}={value}", key(index)),
        Part::Text(text) => text.into(),
    };
    // Editing a preset produces valid layouts far more often than random text does.
    let preset = Layout::PRESETS[usize::from(preset) % Layout::PRESETS.len()].1.to_string();
    let mut parts: Vec<String> = preset.split(',').map(String::from).collect();
    for (place, replaces, part) in edits {
        let place = usize::from(place) % parts.len();
        parts.splice(place..place + usize::from(replaces), [spell(part)]);
    }
    let text = parts.join(",");
    match text.parse() {
        Ok(layout) => check(layout, &text),
        Err(error) => assert_eq!(error.kind(), ErrorKind::InvalidSetting),
    }
});

fn check(layout: Layout, text: &str) {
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
