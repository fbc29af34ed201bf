//! `--remap`: a CSV file that gives a new ID to each row that repeats an earlier one's.
//!
//! It never says that a row can be dropped. Two equal rows may still refer to different parents,
//! and only the user knows which columns are references.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::HashMap;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use itertools::Itertools;

use super::duplicates::{self, Duplicate};
use super::first_pass::{Plan, Survey};
use super::input::{Id, respell};
use super::job::{Job, Share};
use super::new_ids::{NewId, NewIds, SpareNode, digest};
use super::records::{Key, Place, Row, hash_of};
use super::scratch::Stored;
use super::serials::Serials;
use super::sorter::{Record, Sorted, Sorter, weight_of};
use super::whole_file;
use crate::lines::BadLine;
use crate::notes::counted;

/// A new ID's hash can be in the input by chance, so there is more than one attempt.
const ATTEMPTS: u32 = 4;

/// Returns what to add to the summary.
pub(super) fn write(
    job: &Job<'_>,
    survey: &Survey<'_>,
    rows: &Sorted<'_, Row>,
    spare: Option<SpareNode>,
    path: &Path,
) -> Result<String, String> {
    // The seed stands for the whole input, so two different merges do not make the same new IDs.
    let sum_of =
        |plan: &Plan<'_>| plan.pieces.iter().map(|piece| piece.checksum).fold(0, u64::wrapping_add);
    let input = survey.plans.iter().fold(0, |before: u128, plan| digest((before, sum_of(plan))));
    let mut serials = HashMap::<u32, Serials>::new();
    for (file, plan) in job.files.iter().zip(&survey.plans) {
        let of_target = serials.entry(file.target).or_default();
        plan.pieces.iter().for_each(|piece| of_target.append(&piece.serials));
    }
    for attempt in 0..ATTEMPTS {
        let new_ids = NewIds::new(digest((input, attempt)), spare, serials.clone());
        let Draft { changes, new_keys, reviews } = draft(job, rows, new_ids)?;
        let are_new = are_new(job, &new_keys, survey);
        job.scratch.check()?;
        if are_new {
            job.progress.start("Writing the remap", Some(changes.len()));
            whole_file::write(path, |file| write_csv(job, &changes, file))
                .map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
            let replaced = counted(changes.len() - reviews, "row");
            return Ok(format!("; {replaced} to replace, {} to review", counted(reviews, "row")));
        }
    }
    Err("a new ID is in the input already: give another --node".into())
}

/// A remap whose new IDs have not been looked for in the input yet.
struct Draft<'a> {
    changes: Sorted<'a, Change>,
    new_keys: Sorted<'a, Key>,
    /// How many of the changes have no new ID.
    reviews: u64,
}

fn draft<'a>(
    job: &'a Job<'_>,
    rows: &Sorted<'_, Row>,
    mut new_ids: NewIds,
) -> Result<Draft<'a>, String> {
    job.progress.start("Making new IDs", Some(rows.len()));
    let changes = Sorter::new(&job.scratch, (), job.memory(Share::Small));
    let new_keys = Sorter::new(&job.scratch, (), job.memory(Share::Small));
    let mut reviews = 0;
    for duplicate in duplicates::among(job, rows) {
        for (row, is_alone_in_file) in later_rows(&duplicate) {
            let refuse = |cause| {
                let cause = format!("cannot remap {}: {cause}", row.id());
                job.files[row.place.file as usize].at(&BadLine::new(row.place.line, cause))
            };
            // Where a file has an ID twice, a reference to it could mean either row.
            let new = if is_alone_in_file {
                new_ids.for_row(&row).map_err(refuse)?
            } else {
                NewId::Review
            };
            if let NewId::Timed(bits) = new {
                new_keys.adder()(Key { hash: hash_of(Id::Known(bits.into())), piece: 0 });
            }
            let (action, new) = match (new, row.id()) {
                (NewId::Serial(bits) | NewId::Timed(bits), Id::Known(old)) => {
                    ("replace", respell(row.spelling(), old, bits))
                }
                _ => ("review", String::new()),
            };
            reviews += u64::from(new.is_empty());
            let cells = [action, &cell(row.spelling()), &cell(&new), duplicate.class.name()];
            changes.adder()(Change { place: row.place, cells: cells.join(",").into() });
        }
    }
    Ok(Draft { changes: changes.finish(), new_keys: new_keys.finish(), reviews })
}

/// Each row but the first, and whether it is the only one with the ID in its file.
fn later_rows(duplicate: &Duplicate<'_>) -> impl Iterator<Item = (Row, bool)> {
    let mut rows = duplicate.rows().skip(1).peekable();
    let mut previous_file = duplicate.first.place.file;
    std::iter::from_fn(move || {
        let row = rows.next()?;
        let file = row.place.file;
        let is_alone =
            file != previous_file && rows.peek().is_none_or(|next| next.place.file != file);
        previous_file = file;
        Some((row, is_alone))
    })
}

/// Whether no new key is in the input, or among the new ones twice.
fn are_new(job: &Job<'_>, new_keys: &Sorted<'_, Key>, survey: &Survey<'_>) -> bool {
    job.progress.start("Checking the new IDs", Some(survey.id_count));
    let old = job.progress.counting_items(survey.keys.iter()).map(|key| key.hash).dedup();
    new_keys.len() == 0
        || old.merge(new_keys.iter().map(|key| key.hash)).tuple_windows().all(|(a, b)| a != b)
}

fn write_csv(job: &Job<'_>, changes: &Sorted<'_, Change>, file: &mut dyn Write) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    writeln!(out, "file,line,action,old,new,class")?;
    for Change { place, cells } in job.progress.counting_items(changes.iter()) {
        let path = job.files[place.file as usize].path_text();
        // This keeps the path valid, which an apostrophe would not.
        let path = if could_run(&path) { format!("./{path}").into() } else { path };
        writeln!(out, "{},{},{cells}", cell(&path), place.line)?;
    }
    job.scratch.check().map_err(io::Error::other)?;
    out.flush()
}

/// Whether a spreadsheet could take `text` for a formula.
fn could_run(text: &str) -> bool {
    text.starts_with(|first: char| "=+-@＝＋－＠".contains(first) || first.is_whitespace())
}

/// It is quoted if it holds anything that a spreadsheet in some country splits cells at.
fn cell(text: &str) -> Cow<'_, str> {
    let text: Cow<'_, str> = if could_run(text) { format!("'{text}").into() } else { text.into() };
    match text.contains([',', ';', '"', '\t', '\r', '\n']) {
        true => format!("\"{}\"", text.replace('"', "\"\"")).into(),
        false => text,
    }
}

/// One line of the file.
#[derive(Clone)]
struct Change {
    place: Place,
    /// Its cells from the action on.
    cells: Box<str>,
}

impl Record for Change {
    type Order = ();

    fn compare(&self, other: &Self, (): ()) -> Ordering {
        self.place.cmp(&other.place)
    }

    fn weight(&self) -> usize {
        size_of::<Self>() + weight_of(&self.cells)
    }
}

impl Stored for Change {
    fn encode(&self, out: &mut Vec<u8>) {
        self.place.encode(out);
        self.cells.encode(out);
    }

    fn decode(input: &mut impl Read) -> io::Result<Self> {
        Ok(Self { place: Place::decode(input)?, cells: Stored::decode(input)? })
    }
}
