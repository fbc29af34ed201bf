//! Prints the duplicates, for a person or as JSON, and counts them.

use std::io::{self, IsTerminal, Write};

use serde_json::json;

use super::duplicates::{self, Duplicate};
use super::input::Id;
use super::job::Job;
use super::records::{Place, Row};
use super::sorter::Sorted;
use crate::echo::{escaped, without_secrets};
use crate::notes::{Notes, counted};

pub(super) struct Answer {
    pub(super) has_duplicates: bool,
    pub(super) summary: String,
    /// The result of writing the duplicates to the output.
    pub(super) written: io::Result<()>,
}

pub(super) fn write(
    job: &Job<'_>,
    rows: &Sorted<'_, Row>,
    id_count: u64,
    is_json: bool,
    notes: &mut Notes,
    out: &mut impl Write,
) -> Result<Answer, String> {
    // On a terminal, the bar would be drawn among the duplicates.
    match io::stdout().is_terminal() {
        true => job.progress.clear(),
        false => job.progress.start("Reporting", Some(rows.len())),
    }
    let mut counts = [0; 3];
    let written = duplicates::among(job, rows).try_for_each(|duplicate| {
        counts[duplicate.class as usize] += 1;
        if let Some([one, other]) = duplicate.types {
            let Place { file, line, .. } = duplicate.first.place;
            let note = format!("the types differ ({one} and {other}), so MongoDB would keep both,");
            notes.add(note, || format!("{}:{line}", job.files[file as usize].name()));
        }
        if is_json { write_json(job, &duplicate, out) } else { write_line(job, &duplicate, out) }
    });
    job.progress.clear();
    job.scratch.check()?;

    let [copies, clashes, unknown] = counts;
    let total = copies + clashes + unknown;
    let ids = counted(id_count, "ID");
    let files = counted(job.files.len() as u64, "file");
    let mut summary = format!("{} among {ids} in {files}", counted(total, "duplicate"));
    if total > 0 {
        let copies = counted(copies, "copy");
        let clashes = counted(clashes, "clash");
        summary += &format!(": {copies}, {clashes}, {unknown} unknown");
    }
    Ok(Answer { has_duplicates: total > 0, summary, written: written.and_then(|()| out.flush()) })
}

/// A value that spells no ID may be anything, even a key.
fn printable(id: Id<'_>) -> String {
    match id {
        Id::Known(id) => id.to_string(),
        Id::Other(text) => escaped(&without_secrets(text)).into(),
    }
}

fn write_line(job: &Job<'_>, duplicate: &Duplicate<'_>, out: &mut impl Write) -> io::Result<()> {
    match duplicate.first.id() {
        Id::Known(id) => write!(out, "{id}")?,
        other => out.write_all(printable(other).as_bytes())?,
    }
    for Row { place, .. } in duplicate.rows() {
        let name = job.files[place.file as usize].name();
        // There may be millions, and `write!` would take several times as long.
        for part in ["\t", &name, ":", itoa::Buffer::new().format(place.line)] {
            out.write_all(part.as_bytes())?;
        }
    }
    out.write_all(b"\n")
}

/// The places are written one by one, since there may be more than fit in memory.
fn write_json(job: &Job<'_>, duplicate: &Duplicate<'_>, out: &mut impl Write) -> io::Result<()> {
    let id = printable(duplicate.first.id());
    // An ID is always a string, so that no parser rounds it.
    let id = if serde_json::from_str::<String>(&id).is_ok() { id } else { json!(id).to_string() };
    let class = duplicate.class.name();
    write!(out, r#"{{"id":{id},"class":"{class}","#)?;
    if duplicate.types.is_some() {
        write!(out, r#""types_differ":true,"#)?;
    }
    let mut before = r#""places":["#;
    for Row { place, .. } in duplicate.rows() {
        let file = json!(job.files[place.file as usize].path_text()).to_string();
        write!(out, r#"{before}{{"file":{},"line":{}}}"#, escaped(&file), place.line)?;
        before = ",";
    }
    writeln!(out, "]}}")
}
