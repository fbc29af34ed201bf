//! The layouts that have names, and a layout as text, such as
//! `time=41,node=10,seq=12,epoch=1288834974657,tick=1`.
//!
//! The parser is `const`, so that one set of checks serves both `layout!` and `parse`.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

use super::layout::Layout;
use crate::engine::{BitLayout, Field};
use crate::error::Error;
use crate::timestamp::Timestamp;

/// A [`Layout`] from its fields, checked at compile time.
///
/// ```
/// use coreflake::{Layout, layout};
/// const ORDERS: Layout = layout!("time=41,node=8,seq=14,epoch=1704067200000");
/// ```
///
/// With one bit more, it does not compile:
///
/// ```compile_fail
/// use coreflake::{Layout, layout};
/// const ORDERS: Layout = layout!("time=41,node=8,seq=15,epoch=1704067200000");
/// ```
#[macro_export]
macro_rules! layout {
    ($fields:expr) => {
        const { $crate::Layout::__at_compile_time($fields) }
    };
}

impl Layout {
    /// Twitter's, and the default: 1,024 nodes of 4,096 IDs a millisecond, until 2080.
    pub const TWITTER: Self = layout!("time=41,datacenter=5,worker=5,seq=12,epoch=1288834974657");
    /// Discord's. What it calls worker and process are datacenter and worker here.
    pub const DISCORD: Self = layout!("time=41,datacenter=5,worker=5,seq=12,epoch=1420070400000");
    /// Instagram's, whose node is a shard.
    pub const INSTAGRAM: Self = layout!("time=40,node=13,seq=10,epoch=1314220021721");
    /// Mastodon's. It has no node bits, so only one process can generate.
    pub const MASTODON: Self = layout!("time=47,seq=16,epoch=0");
    /// Sonyflake 1: 65,536 nodes of 256 IDs in 10 ms, with the node in the low bits.
    pub const SONYFLAKE: Self = layout!("time=39,seq=8,node=16,epoch=1409529600000,tick=10");
    /// Sonyflake 2, which moved the epoch to 2025.
    pub const SONYFLAKE_V2: Self = layout!("time=39,seq=8,node=16,epoch=1735689600000,tick=10");
    /// TSID's, at its default of 10 node bits.
    pub const TSID: Self = layout!("time=41,node=10,seq=12,epoch=1577836800000");
    /// The default of Baidu's UidGenerator. It ran out on 2024-11-20, and only decodes.
    pub const BAIDU: Self = layout!("time=28,node=22,seq=13,epoch=1463673600000,tick=1000");
    /// 53 bits, which a JavaScript number holds exactly: 32 nodes of 128 IDs a millisecond.
    pub const JS53: Self = layout!("time=41,node=5,seq=7,epoch=1577836800000");

    /// Every preset, with the name that parses to it.
    pub const PRESETS: &'static [(&'static str, Self)] = &[
        ("twitter", Self::TWITTER),
        ("discord", Self::DISCORD),
        ("instagram", Self::INSTAGRAM),
        ("mastodon", Self::MASTODON),
        ("sonyflake", Self::SONYFLAKE),
        ("sonyflake-v2", Self::SONYFLAKE_V2),
        ("tsid", Self::TSID),
        ("baidu", Self::BAIDU),
        ("js53", Self::JS53),
    ];
}

impl Default for Layout {
    fn default() -> Self {
        Self::TWITTER
    }
}

/// Why a text is not a layout: the part of it that is wrong, and the rule that this part breaks.
struct Fault<'a> {
    part: &'a [u8],
    rule: &'static str,
}

const TIME: usize = 0;
const NODE: usize = 1;
const DATACENTER: usize = 2;
const WORKER: usize = 3;
const SEQUENCE: usize = 4;
const EPOCH: usize = 5;
const TICK: usize = 6;

/// Each key, its least and greatest value, and the rule that says so.
const KEYS: [(&str, u64, u64, &str); 7] = [
    ("time", 1, 62, "time takes 1 to 62 bits"),
    ("node", 0, 32, "node takes 0 to 32 bits"),
    ("datacenter", 1, 31, "datacenter takes 1 to 31 bits"),
    ("worker", 1, 31, "worker takes 1 to 31 bits"),
    ("seq", 1, 32, "seq takes 1 to 32 bits"),
    ("epoch", 0, i64::MAX as u64, "epoch takes Unix milliseconds, 0 to 2^63 - 1"),
    ("tick", 1, 60_000, "tick takes 1 to 60000 milliseconds"),
];

/// The value of each key, and its place in the text, counted from 1. An absent key has place 0.
struct Settings {
    values: [u64; KEYS.len()],
    places: [usize; KEYS.len()],
}

const fn read_settings(text: &[u8]) -> Result<Settings, Fault<'_>> {
    let mut settings = Settings { values: [0; KEYS.len()], places: [0; KEYS.len()] };
    let mut rest = Some(text);
    let mut place = 1;
    while let Some(unread) = rest {
        let (part, after) = split(unread, b',');
        let (name, Some(digits)) = split(part, b'=') else {
            return Err(Fault { part, rule: "a setting is written as key=number" });
        };
        let mut key = 0;
        while key < KEYS.len() && !name.eq_ignore_ascii_case(KEYS[key].0.as_bytes()) {
            key += 1;
        }
        if key == KEYS.len() {
            let rule = "the keys are time, node, datacenter, worker, seq, epoch and tick";
            return Err(Fault { part, rule });
        }
        if settings.places[key] != 0 {
            return Err(Fault { part, rule: "each key may stand only once" });
        }
        let (_, min, max, rule) = KEYS[key];
        match u64::from_str_radix(as_text(digits), 10) {
            Ok(value) if min <= value && value <= max => settings.values[key] = value,
            _ => return Err(Fault { part, rule }),
        }
        if key == EPOCH && matches!(settings.values[key], 1..=100_000_000_000) {
            let rule = "an epoch of 1 to 10^11 is probably in seconds; give Unix milliseconds";
            return Err(Fault { part, rule });
        }
        settings.places[key] = place;
        (rest, place) = (after, place + 1);
    }
    Ok(settings)
}

const fn arrange(Settings { values, places }: &Settings) -> Result<Layout, &'static str> {
    let is_split = places[DATACENTER] != 0 || places[WORKER] != 0;
    let node_place = places[if is_split { DATACENTER } else { NODE }];
    let node_bits = (values[NODE] + values[DATACENTER] + values[WORKER]) as u8;
    let time_bits = values[TIME] as u8;
    let sequence_bits = values[SEQUENCE] as u8;
    let tick_ms = if places[TICK] == 0 { 1 } else { values[TICK] };

    if places[TIME] != 1 {
        return Err("time must come first");
    } else if places[SEQUENCE] == 0 {
        return Err("seq is missing");
    } else if places[EPOCH] == 0 {
        return Err("epoch is missing");
    } else if is_split && (places[NODE] != 0 || places[WORKER] != places[DATACENTER] + 1) {
        return Err("give either node, or datacenter directly followed by worker");
    } else if node_bits > 32 {
        return Err("datacenter and worker take at most 32 bits together");
    } else if time_bits + node_bits + sequence_bits > 63 {
        return Err("the fields take at most 63 bits together");
    }
    let span_ms = tick_ms.saturating_mul(1 << time_bits);
    if values[EPOCH].saturating_add(span_ms) > i64::MAX as u64 {
        return Err("the last tick must end within 2^63 - 1 milliseconds; take fewer time bits");
    }

    let node_is_high = node_bits != 0 && node_place < places[SEQUENCE];
    let bits = BitLayout {
        epoch: Timestamp::from_unix_ms(values[EPOCH]),
        span_ms,
        tick_ms: tick_ms as u32,
        time: Field::new(time_bits, node_bits + sequence_bits),
        node: Field::new(node_bits, if node_is_high { sequence_bits } else { 0 }),
        sequence: Field::new(sequence_bits, if node_is_high { 0 } else { node_bits }),
    };
    Ok(Layout { bits, worker_bits: values[WORKER] as u8 })
}

const fn parse(text: &str) -> Result<Layout, Fault<'_>> {
    match read_settings(text.as_bytes()) {
        Ok(settings) => match arrange(&settings) {
            Ok(layout) => Ok(layout),
            Err(rule) => Err(Fault { part: text.as_bytes(), rule }),
        },
        Err(fault) => Err(fault),
    }
}

/// What stands before the first `separator`, and after it if there is one, without spaces.
const fn split(text: &[u8], separator: u8) -> (&[u8], Option<&[u8]>) {
    let mut at = 0;
    while at < text.len() && text[at] != separator {
        at += 1;
    }
    match text.split_at(at) {
        (before, [_, after @ ..]) => (before.trim_ascii(), Some(after.trim_ascii())),
        (before, []) => (before.trim_ascii(), None),
    }
}

/// Pieces of a `str` that were cut at ASCII characters are always valid.
const fn as_text(piece: &[u8]) -> &str {
    match str::from_utf8(piece) {
        Ok(text) => text,
        Err(_) => "",
    }
}

impl Layout {
    #[doc(hidden)] // For `layout!`, which turns the panic into a compile error.
    pub const fn __at_compile_time(fields: &str) -> Self {
        match parse(fields) {
            Ok(layout) => layout,
            Err(fault) => panic!("{}", fault.rule),
        }
    }
}

impl FromStr for Layout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.contains('=') {
            return parse(text).map_err(|Fault { part, rule }| {
                Error::setting(format_args!("invalid layout at {:?}: {rule}", as_text(part)))
            });
        }
        let preset = Self::PRESETS.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
        preset.map(|&(_, layout)| layout).ok_or_else(|| {
            let names: String =
                Self::PRESETS.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(", ");
            Error::setting(format_args!(
                "unknown layout {text:?}: name one of {names}, or list fields as in {}",
                Self::TSID
            ))
        })
    }
}

/// The fields in full, never a preset's name. The text parses back to the same layout.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sequence_is_high = self.bits.sequence.shift != 0;
        write!(f, "time={}", self.bits.time.bits)?;
        if sequence_is_high {
            write!(f, ",seq={}", self.bits.sequence.bits)?;
        }
        match (self.bits.node.bits, self.worker_bits) {
            (0, _) => {}
            (node, 0) => write!(f, ",node={node}")?,
            (node, worker) => write!(f, ",datacenter={},worker={worker}", node - worker)?,
        }
        if !sequence_is_high {
            write!(f, ",seq={}", self.bits.sequence.bits)?;
        }
        write!(f, ",epoch={},tick={}", self.bits.epoch.unix_ms(), self.bits.tick_ms)
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Layout({self})")
    }
}
