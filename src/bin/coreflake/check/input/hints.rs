//! What to tell the user about text that is not an ID.

use coreflake::{Format, Snowflake};

const SQL_STARTS: [&str; 7] = [
    "-- PostgreSQL database",
    "-- MySQL dump",
    "-- MariaDB dump",
    "PRAGMA foreign_keys",
    "CREATE TABLE ",
    "INSERT INTO ",
    "SET statement_timeout",
];

/// How to get the IDs out, if `line` shows that its file is in a format that is not read.
pub(super) fn other_format(line: &str) -> Option<&'static str> {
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

/// A cause with its cure, where that is more use than the parser's own error.
pub(super) fn cause_and_cure(text: &str, format: Format) -> Option<String> {
    if text.contains("://") {
        // The parser's error may quote a part of the password.
        Some("it is a URL".into())
    } else if text.starts_with("Type \"it\" for more") || text.ends_with(" more items") {
        Some("mongosh printed only the first results: use mongoexport".into())
    } else if is_float(text) {
        Some("it was written as a float, which holds only about 16 digits: export the IDs as integers or as text".into())
    } else if has_thousands_separators(text) {
        Some("it has thousands separators: export the IDs as plain digits".into())
    } else {
        let digits = text.rsplit_once('_').map_or(text, |(_, digits)| digits);
        let other = Format::ALL.iter().find(|&&other| Snowflake::parse(digits, other).is_ok());
        // A decimal ID with one damaged digit can be valid in another format by chance.
        let is_plausible =
            format != Format::Decimal || digits.bytes().filter(u8::is_ascii_alphabetic).count() > 1;
        let other = other.filter(|&&other| other != format && is_plausible)?;
        Some(format!("it is in {other}, not in {format}: give --format {other}"))
    }
}

fn is_float(text: &str) -> bool {
    text.split_once('.').is_some_and(|(whole, fraction)| {
        is_number(whole) && is_number(fraction) && fraction.bytes().all(|digit| digit == b'0')
    })
}

pub(super) fn has_thousands_separators(text: &str) -> bool {
    let mut groups = text.split([',', '.', '\'', ' ', '\u{a0}', '\u{202f}']);
    groups.next().is_some_and(|first| is_number(first) && first.len() <= 3)
        && groups.clone().count() >= 3
        && groups.all(|group| is_number(group) && group.len() == 3)
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
