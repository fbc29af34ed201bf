//! `check --hosts FILE`: finds host names that hash to the same 3 bytes in a legacy ObjectId.

use std::io::{self, Write};
use std::path::Path;

use coreflake::Format;
use coreflake::object_id::legacy::Host;

use super::file::File;
use super::input::{Options, Titles, is_decoration};
use super::report::Answer;
use crate::echo::excerpt;
use crate::lines::{BadLine, Line, Lines};
use crate::notes::{Notes, counted};
use crate::wrapping::unwrap;

/// The longest host name that POSIX allows, in bytes.
const MAX_NAME: usize = 255;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    host: Host,
    line: u64,
    name: String,
}

pub(super) fn check(
    path: &Path,
    options: &Options,
    notes: &mut Notes,
    out: &mut impl Write,
) -> Result<Answer, String> {
    let input = File::new(path.into(), true);
    let file = input.name();
    let mut lines = Lines::new(input.open_at(0)?, options.encoding);
    let skipped =
        |line: Line<'_>| notes.skipped_line(line.text, || format!("{file}:{}", line.number));
    let mut entries = read(&mut lines, options.skip, skipped)
        .map_err(|bad| input.at(&bad) + lines.encoding_advice())?;
    if entries.is_empty() {
        return Err(format!("found no host name in {file}"));
    }
    entries.sort_unstable();

    // A repeated name counts as a clash too: the most common one is two machines called
    // `localhost`.
    let groups = entries.chunk_by(|a, b| a.host == b.host).filter(|group| group.len() > 1);
    let groups: Vec<_> = groups.collect();
    let clashes = groups.len() as u64;
    let total = counted(entries.len() as u64, "host name");
    let summary = format!("{} among {total}", counted(clashes, "clash"));
    Ok(Answer { has_duplicates: clashes > 0, summary, written: write_clashes(&groups, &file, out) })
}

fn read(
    lines: &mut Lines<'_>,
    skip: u64,
    mut skipped: impl FnMut(Line<'_>),
) -> Result<Vec<Entry>, BadLine> {
    let mut titles = Titles::new(Format::Decimal);
    let mut entries = Vec::new();
    while let Some(line) = lines.next_line()? {
        let name = unwrap(line.text).text;
        if name.is_empty() {
            continue;
        }
        if line.number > skip && is_host_name(name) {
            titles.end();
            entries.push(Entry { host: Host::named(name), line: line.number, name: name.into() });
        } else if line.number <= skip
            || name.starts_with('#')
            || is_decoration(line.text)
            || (!name.split([' ', '\t', ',', ';']).any(is_surely_a_host)
                && titles.may_skip(line, name))
        {
            skipped(line);
        } else {
            let text = excerpt(line.text);
            let advice = titles.advice(line.number, name);
            let cause = format!("{text} is not a host name: give one name a line{advice}");
            return Err(BadLine::new(line.number, cause));
        }
    }
    Ok(entries)
}

/// Whether `text` could be a host name. This also accepts a header such as `hostname`, which is
/// harmless, whereas skipping a real name could hide a clash.
fn is_host_name(text: &str) -> bool {
    text.len() <= MAX_NAME
        && text.starts_with(char::is_alphanumeric)
        && text.chars().all(|found| found.is_alphanumeric() || "-._".contains(found))
}

/// Whether `word` looks like `db-1` or `db.example.com`, and not like a word or a date in a title.
fn is_surely_a_host(word: &str) -> bool {
    let word = word.trim_matches(|found: char| !found.is_alphanumeric());
    word.starts_with(char::is_alphabetic)
        && word.contains(|found: char| found.is_numeric() || found == '.')
}

fn write_clashes(groups: &[&[Entry]], file: &str, out: &mut impl Write) -> io::Result<()> {
    for group in groups {
        write!(out, "{}", group[0].host)?;
        for Entry { name, line, .. } in *group {
            write!(out, "\t{name} ({file}:{line})")?;
        }
        writeln!(out)?;
    }
    out.flush()
}
