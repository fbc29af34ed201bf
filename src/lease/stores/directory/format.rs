//! The text of the store's files: a heading with the version, named fields, and a checksum.

use alloc::format;
use alloc::string::{String, ToString};
use core::fmt;
use core::str::FromStr;

use crate::lease::contract::namespace::Namespace;
use crate::lease::contract::store::{Record, Token};
use crate::timestamp::Timestamp;

const VERSION: u64 = 1;
const NO_TOKEN: &str = "none";

/// Why a file cannot be read. `Display` gives the rest of a sentence whose subject is the file.
pub(super) enum Unreadable {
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

/// The contents of a node's `.record` file.
pub(super) struct Entry {
    pub(super) node: u32,
    pub(super) mark: Timestamp,
    /// `None` after a release.
    pub(super) token: Option<String>,
    pub(super) holder: String,
}

impl Entry {
    pub(super) fn has(&self, token: Token) -> bool {
        self.token == Some(token.to_string())
    }

    pub(super) fn into_record(self, live: bool) -> Record {
        Record::new(self.node, self.mark, self.holder, live)
    }

    pub(super) fn encode(&self) -> String {
        let Self { node, mark, token, holder } = self;
        let (mark, token) = (mark.unix_ms(), token.as_deref().unwrap_or(NO_TOKEN));
        encode_with_checksum(
            "node",
            format_args!("node={node}\nmark={mark}\ntoken={token}\nholder={holder}\n"),
        )
    }

    pub(super) fn decode(bytes: &[u8], node: u32) -> Result<Self, Unreadable> {
        let [found, mark, token, holder] =
            decode_with_checksum(bytes, "node", ["node", "mark", "token", "holder"])?;
        if parse::<u32>(found)? != node {
            return Err(Unreadable::Damaged("it is the record of another node"));
        }
        let is_token = token.len() == 32 && token.bytes().all(|byte| byte.is_ascii_hexdigit());
        if !is_token && token != NO_TOKEN || holder.contains(char::is_control) {
            return Err(BAD_VALUE);
        }
        let (mark, token) = (Timestamp::from_unix_ms(parse(mark)?), is_token.then(|| token.into()));
        Ok(Self { node, mark, token, holder: holder.into() })
    }
}

pub(super) fn encode_namespace(Namespace { layout, nodes }: &Namespace) -> String {
    let (first, last) = (nodes.start(), nodes.end());
    encode_with_checksum("namespace", format_args!("layout={layout}\nfirst={first}\nlast={last}\n"))
}

pub(super) fn decode_namespace(bytes: &[u8]) -> Result<Namespace, Unreadable> {
    let [layout, first, last] =
        decode_with_checksum(bytes, "namespace", ["layout", "first", "last"])?;
    let namespace = Namespace::new(parse(layout)?, parse(first)?..=parse(last)?);
    if namespace.nodes.is_empty() || *namespace.nodes.end() > namespace.layout.max_node() {
        return Err(BAD_VALUE);
    }
    Ok(namespace)
}

pub(super) fn encode_fence(until: Timestamp) -> String {
    encode_with_checksum("fence", format_args!("until={}\n", until.unix_ms()))
}

pub(super) fn decode_fence(bytes: &[u8]) -> Result<Timestamp, Unreadable> {
    let [until] = decode_with_checksum(bytes, "fence", ["until"])?;
    parse(until).map(Timestamp::from_unix_ms)
}

const BAD_VALUE: Unreadable = Unreadable::Damaged("a field has a value that is not allowed");

fn parse<T: FromStr>(value: &str) -> Result<T, Unreadable> {
    value.parse().map_err(|_| BAD_VALUE)
}

/// Builds a file's text: the heading, then `fields`, then a line with the checksum of both.
fn encode_with_checksum(kind: &str, fields: fmt::Arguments<'_>) -> String {
    let body = format!("coreflake {kind} {VERSION}\n{fields}");
    format!("{body}{}", checksum_line(&body))
}

/// Checks a file's heading and checksum, and returns the values of its fields. The file must have
/// exactly the fields in `names`, in that order.
fn decode_with_checksum<'a, const N: usize>(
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

    let (mut lines, mut values) = (body.split_terminator('\n').skip(1), [""; N]);
    for (name, value) in names.into_iter().zip(&mut values) {
        let found = lines.next().and_then(|line| line.strip_prefix(name)?.strip_prefix('='));
        *value = found.ok_or(Unreadable::Damaged("a field is missing"))?;
    }
    lines.next().map_or(Ok(values), |_| Err(Unreadable::Damaged("it has an unknown field")))
}

/// The last line of a file: the CRC-32 of `body`, as zlib computes it. Records are too short for a
/// lookup table to pay off.
fn checksum_line(body: &str) -> String {
    let shift = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
    let crc = body.bytes().fold(!0, |crc, byte| (0..8).fold(crc ^ u32::from(byte), shift));
    format!("crc32={:08x}\n", !crc)
}
