//! Tells from a file's first bytes what it holds, and unpacks gzip.

use std::io::{self, Cursor, Read};

use flate2::read::MultiGzDecoder;

use super::bson::{has_id_first, is_bson};

/// Enough to reach the mark of a tar archive.
const START_LEN: u64 = 262;
const GZIP: &[u8] = b"\x1f\x8b";

const SPREADSHEET: &str =
    "a spreadsheet: save the sheet as CSV, with the IDs as text, and give --column";
/// Formats that are not read: where the mark is, the mark, and how to get the IDs out.
const OTHERS: [(usize, &[u8], &str); 12] = [
    (0, b"PK\x03\x04", "a zip archive: unzip it, and check the files in it"),
    (0, b"PK\x05\x06", "an empty zip archive"),
    (0, b"\xd0\xcf\x11\xe0", SPREADSHEET),
    (257, b"ustar", "a tar archive: unpack it, and check the files in it"),
    (0, GZIP, "gzip inside gzip: pipe it through `gunzip -c`"),
    (0, b"\x28\xb5\x2f\xfd", "compressed with Zstandard: pipe it through `zstd -dc`"),
    (0, b"\xfd7zXZ\0", "compressed with xz: pipe it through `xz -dc`"),
    (4, b"1AY&SY", "compressed with bzip2: pipe it through `bzip2 -dc`"),
    (0, b"SQLite format 3\0", "an SQLite database: pipe in `sqlite3 FILE 'SELECT id FROM …'`"),
    (0, b"PAR1", "Parquet: pipe in `duckdb -csv -c \"SELECT id FROM read_parquet('FILE')\"`"),
    (0, b"PGDMP\x01", "an SQL dump of PostgreSQL: restore it, and export `SELECT id FROM …`"),
    (0, b"\x6d\xe2\x99\x81", "an archive of mongodump: dump with --out, not --archive"),
];
/// A spreadsheet is a zip archive whose first entry has one of these in it.
const SPREADSHEET_PARTS: [&str; 5] =
    ["[Content_Types].xml", "_rels/", "docProps/", "xl/w", "opendocument.spreadsheet"];
const SQL_STARTS: [&str; 7] = [
    "-- PostgreSQL database",
    "-- MySQL dump",
    "-- MariaDB dump",
    "PRAGMA foreign_keys",
    "CREATE TABLE ",
    "INSERT INTO ",
    "SET statement_timeout",
];

pub(crate) struct Opened<'a> {
    pub(crate) bytes: Box<dyn Read + 'a>,
    pub(crate) is_bson: bool,
    /// It is neither gzip nor UTF-16, so reading can start at any row.
    pub(crate) is_plain: bool,
}

pub(crate) fn open<'a>(input: impl Read + 'a) -> io::Result<Opened<'a>> {
    let (mut start, mut bytes) = peek(input)?;
    // A BSON document begins with its length, which can look like any mark.
    let is_gzip = start.starts_with(GZIP) && !has_id_first(&start);
    if is_gzip {
        (start, bytes) = peek(Gunzip(MultiGzDecoder::new(bytes)))?;
    }
    let is_bson = is_bson(&start);
    if let Some(advice) = other_format(&start).filter(|_| !(is_bson && has_id_first(&start))) {
        return Err(io::Error::other(format!("this is {advice}")));
    }
    let is_utf16 = !is_bson && matches!(start[..], [0xfe | 0xff, ..]);
    Ok(Opened { bytes, is_bson, is_plain: !is_gzip && !is_utf16 })
}

/// Returns the first bytes, and a reader that still starts with them.
fn peek<'a>(mut input: impl Read + 'a) -> io::Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    let mut start = Vec::with_capacity(START_LEN as usize);
    input.by_ref().take(START_LEN).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(input))))
}

fn other_format(start: &[u8]) -> Option<&'static str> {
    let is_text = |mark: &[u8]| matches!(mark, b"ustar" | b"PAR1") && !start.contains(&0);
    let (.., advice) = OTHERS.into_iter().find(|&(offset, mark, _)| {
        start.get(offset..).is_some_and(|rest| rest.starts_with(mark)) && !is_text(mark)
    })?;
    let has = |part: &&str| memchr::memmem::find(start, part.as_bytes()).is_some();
    Some(if start.starts_with(b"PK") && SPREADSHEET_PARTS.iter().any(has) {
        SPREADSHEET
    } else {
        advice
    })
}

/// How to get the IDs out, if `line` shows that its text is in a format that is not read.
pub(super) fn other_text_format(line: &str) -> Option<&'static str> {
    let is_copy = line.starts_with("COPY ") && line.trim_end().ends_with("FROM stdin;");
    if is_copy || SQL_STARTS.iter().any(|start| line.starts_with(start)) {
        Some(
            "this is an SQL dump: load it into a database, and export `SELECT id FROM …` as text or CSV",
        )
    } else if ["<?xml", "<html", "<!DOCTYPE", "<table"].iter().any(|it| line.starts_with(it)) {
        Some("this is XML or HTML: if it is a spreadsheet, save it as CSV, and give --column")
    } else {
        None
    }
}

/// Says that an error came from gzip.
struct Gunzip<R>(MultiGzDecoder<R>);

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|cause| {
            io::Error::new(cause.kind(), format!("the gzip data is damaged or cut short: {cause}"))
        })
    }
}
