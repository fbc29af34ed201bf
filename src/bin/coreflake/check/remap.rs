//! `--remap`: a CSV file that says which rows to drop, and which new IDs to give to the others.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use itertools::Itertools;

use super::duplicates::{self, Duplicate};
use super::first_pass::{Plan, Survey};
use super::input::{Content, Id, digest};
use super::job::{Job, Share};
use super::new_ids::{NewIds, SpareNode};
use super::records::{Key, Place, Row, RowOrder, hash_of};
use super::report::printable;
use super::scratch::Stored;
use super::sorter::{Record, Sorted, Sorter, weight_of};
use super::whole_file;
use crate::any_id::AnyId;
use crate::lines::BadLine;

/// A new ID's hash can be in the input by chance, so there is more than one attempt.
const ATTEMPTS: u32 = 4;

pub(super) fn write(
    job: &Job<'_>,
    survey: &Survey<'_>,
    rows: &Sorted<'_, Row>,
    spare: Option<SpareNode>,
    path: &Path,
) -> Result<(), String> {
    // The seed stands for the whole input, so two different merges do not make the same new IDs.
    let sum_of =
        |plan: &Plan<'_>| plan.pieces.iter().map(|piece| piece.checksum).fold(0, u64::wrapping_add);
    let input = survey.plans.iter().fold(0, |before: u128, plan| digest((before, sum_of(plan))));
    for attempt in 0..ATTEMPTS {
        let (changes, new_keys) = plan(job, rows, NewIds::new(digest((input, attempt)), spare))?;
        let are_new = are_new(job, &new_keys, survey);
        job.scratch.check()?;
        if are_new {
            job.progress.start("Writing the remap", Some(changes.len()));
            return whole_file::write(path, |file| write_csv(job, &changes, file))
                .map_err(|cause| format!("cannot write {}: {cause}", path.display()));
        }
    }
    Err("a new ID is in the input already: give another --node".into())
}

fn plan<'a>(
    job: &'a Job<'_>,
    rows: &Sorted<'_, Row>,
    mut new_ids: NewIds,
) -> Result<(Sorted<'a, Change>, Sorted<'a, Key>), String> {
    job.progress.start("Making new IDs", Some(rows.len()));
    let changes = Sorter::new(&job.scratch, (), job.memory(Share::Small));
    let new_keys = Sorter::new(&job.scratch, (), job.memory(Share::Small));
    for Duplicate { first, rows, .. } in duplicates::among(job, rows, RowOrder::Content) {
        // The content of the last row, and the new ID that it got.
        let (mut content, mut new) = (Content::Unknown, None);
        for row in rows.iter() {
            let is_copy = row.content == content && content != Content::Unknown;
            content = row.content;
            if row.place == first.place {
                new = None;
                continue;
            }
            let refuse = |cause: &str| {
                let cause = format!("cannot remap {}: {cause}", printable(row.id()));
                job.files[row.place.file as usize].at(&BadLine::new(row.place.line, cause))
            };
            let old = match row.id() {
                Id::Known(old) => Some(old),
                Id::Other(_) => None,
            };
            if !is_copy {
                let old = old.ok_or_else(|| {
                    refuse("it is of no kind that has new IDs, so change it by hand")
                })?;
                let bits =
                    new_ids.in_place_of(old.bits, row.place).map_err(|cause| refuse(&cause))?;
                new_keys.adder()(Key { hash: hash_of(Id::Known(bits.into())), piece: 0 });
                new = Some(bits);
            }
            let spelled = old.zip(new).map(|(old, bits)| AnyId { bits, ..old }.to_string());
            let (action, old) = (if is_copy { "drop" } else { "replace" }, printable(row.id()));
            let cells = format!("{action},{},{}", cell(&old), spelled.unwrap_or_default()).into();
            changes.adder()(Change { place: row.place, cells });
        }
    }
    refuse_shared_lines(job, rows)?;
    Ok((changes.finish(), new_keys.finish()))
}

/// A file and a line must name one row of an ID, or the wrong row might be dropped.
fn refuse_shared_lines(job: &Job<'_>, rows: &Sorted<'_, Row>) -> Result<(), String> {
    let shares_line = |(row, next): &(Row, Row)| {
        (row.place.file, row.place.line) == (next.place.file, next.place.line)
            && row.has_id_of(next)
    };
    rows.iter().tuple_windows().find(shares_line).map_or(Ok(()), |(row, _)| {
        let id = printable(row.id());
        let cause =
            format!("cannot remap {id}: it is twice on this line, so export one row a line");
        Err(job.files[row.place.file as usize].at(&BadLine::new(row.place.line, cause)))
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
    writeln!(out, "file,line,action,old,new")?;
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
    /// The action, the old ID and the new one.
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
