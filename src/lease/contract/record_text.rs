//! The text of the records in a directory and in a compare-and-set store:
//! a heading with the version, named fields, and a checksum.

use std::fmt;
use std::str::FromStr;

use super::backend::NodeRecord;
use super::namespace::Namespace;
use crate::timestamp::Timestamp;

const VERSION: u64 = 1;
const NO_TOKEN: &str = "none";

/// Why a record cannot be read. `Display` gives the rest of a sentence whose subject is the record.
pub(crate) enum Unreadable {
    Newer { version: u64 },
    Damaged(&'static str),
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Newer { version } => {
                write!(f, "has format version {version}, and this release reads only {VERSION}")
            }
            Self::Damaged(symptom) => write!(f, "is damaged: {symptom}"),
        }
    }
}

pub(crate) fn encode_namespace(Namespace { layout, nodes }: &Namespace) -> String {
    let first = nodes.start();
    let last = nodes.end();
    encode("namespace", format_args!("layout={layout}\nfirst={first}\nlast={last}\n"))
}

pub(crate) fn decode_namespace(bytes: &[u8]) -> Result<Namespace, Unreadable> {
    let [layout, first, last] = decode(bytes, "namespace", ["layout", "first", "last"])?;
    let namespace = Namespace::new(parse(layout)?, parse(first)?..=parse(last)?);
    if namespace.nodes.is_empty() || *namespace.nodes.end() > namespace.layout.max_node() {
        return Err(BAD_VALUE);
    }
    Ok(namespace)
}

pub(crate) fn encode_fence(until: Timestamp) -> String {
    encode("fence", format_args!("until={}\n", until.unix_ms()))
}

pub(crate) fn decode_fence(bytes: &[u8]) -> Result<Timestamp, Unreadable> {
    let [until] = decode(bytes, "fence", ["until"])?;
    parse(until).map(Timestamp::from_unix_ms)
}

pub(crate) fn encode_token(token: Option<&str>) -> &str {
    token.unwrap_or(NO_TOKEN)
}

pub(crate) fn decode_node_fields(
    mark: &str,
    token: &str,
    holder: &str,
) -> Result<NodeRecord, Unreadable> {
    let is_token = token.len() == 32 && token.bytes().all(|byte| byte.is_ascii_hexdigit());
    if !is_token && token != NO_TOKEN || holder.contains(char::is_control) {
        return Err(BAD_VALUE);
    }
    let mark = Timestamp::from_unix_ms(parse(mark)?);
    Ok(NodeRecord { mark, token: is_token.then(|| token.into()), holder: holder.into() })
}

const BAD_VALUE: Unreadable = Unreadable::Damaged("a field has a value that is not allowed");

pub(crate) fn parse<T: FromStr>(value: &str) -> Result<T, Unreadable> {
    value.parse().map_err(|_| BAD_VALUE)
}

/// Builds a record's text: the heading, then `fields`, then a line with the checksum of both.
pub(crate) fn encode(kind: &str, fields: fmt::Arguments<'_>) -> String {
    let body = format!("coreflake {kind} {VERSION}\n{fields}");
    format!("{body}{}", checksum_line(&body))
}

/// Checks a record's heading and checksum, and returns the values of its fields. The record must have
/// exactly the fields in `names`, in that order.
pub(crate) fn decode<'a, const N: usize>(
    bytes: &'a [u8],
    kind: &str,
    names: [&str; N],
) -> Result<[&'a str; N], Unreadable> {
    // Check the version first, because a newer version may have another checksum or other fields.
    let heading =
        bytes.split(|byte| *byte == b'\n').next().and_then(|line| str::from_utf8(line).ok());
    let version = heading.and_then(|line| line.strip_prefix(&format!("coreflake {kind} ")));
    match version.and_then(|version| version.parse().ok()) {
        Some(VERSION) => {}
        Some(version) if version > VERSION => return Err(Unreadable::Newer { version }),
        _ => return Err(Unreadable::Damaged("its heading is missing")),
    }

    let body = str::from_utf8(bytes).ok().and_then(|text| {
        let (body, last_line) = text.split_at(text.strip_suffix('\n')?.rfind('\n')? + 1);
        (last_line == checksum_line(body)).then_some(body)
    });
    let body = body.ok_or(Unreadable::Damaged("its checksum is missing or wrong"))?;

    let mut lines = body.split_terminator('\n').skip(1);
    let mut values = [""; N];
    for (name, value) in names.into_iter().zip(&mut values) {
        let found = lines.next().and_then(|line| line.strip_prefix(name)?.strip_prefix('='));
        *value = found.ok_or(Unreadable::Damaged("a field is missing"))?;
    }
    lines.next().map_or(Ok(values), |_| Err(Unreadable::Damaged("it has an unknown field")))
}

/// The last line of a record: the CRC-32 of `body`, as zlib computes it. Records are too short for a
/// lookup table to pay off.
fn checksum_line(body: &str) -> String {
    let shift = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
    let crc = body.bytes().fold(!0, |crc, byte| (0..8).fold(crc ^ u32::from(byte), shift));
    format!("crc32={:08x}\n", !crc)
}
