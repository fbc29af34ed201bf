//! The first pass: reads every file, refuses what cannot be trusted, and keeps a key for each ID.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::file::File;
use super::input::{Content, Found, Id, Reader, Risk, Tally};
use super::job::{Job, Share};
use super::new_ids::SpareNode;
use super::pieces::{self, Outcome, WHOLE};
use super::records::{Key, Place, Row, RowOrder, hash_of};
use super::sorter::{Sorted, Sorter};
use crate::lines::BadLine;
use crate::notes::{Notes, counted};

/// How many files, or pieces of a file, are read before their tallies are added up. That is done in
/// their order, so neither notes nor errors depend on the threads.
const BATCH: usize = 256;

pub(super) struct Survey<'a> {
    pub(super) keys: Sorted<'a, Key>,
    /// The rows of the inputs that cannot be read twice.
    pub(super) piped: Sorted<'a, Row>,
    /// One for each file.
    pub(super) plans: Vec<Plan<'a>>,
    /// Above the number of every piece. A key whose piece is in no plan came from a wrong cut.
    pub(super) piece_count: u32,
    pub(super) id_count: u64,
}

/// How to read any piece of a file again.
#[derive(Default)]
pub(super) struct Plan<'a> {
    pub(super) pieces: Vec<Piece>,
    pub(super) resumed: Option<Reader<'a>>,
}

pub(super) struct Piece {
    pub(super) number: u32,
    pub(super) bytes: Range<u64>,
    pub(super) lines_before: u64,
    /// The sum of its IDs' hashes.
    pub(super) checksum: u64,
}

pub(super) fn run<'a>(
    job: &'a Job<'a>,
    spare: Option<SpareNode>,
    notes: &mut Notes,
) -> Result<Survey<'a>, String> {
    job.progress.start_reading("Reading", job.files.iter().map(File::size).sum());
    let pass = Pass {
        job,
        spare,
        keys: Sorter::shared(&job.scratch, (), job.memory(Share::Keys)),
        piped: Sorter::new(&job.scratch, RowOrder::Place, job.memory(Share::PipedRows)),
        next_piece: AtomicU32::new(0),
        first_failed: AtomicU32::new(u32::MAX),
    };
    let (mut plans, mut totals) = (Vec::with_capacity(job.files.len()), Totals::default());
    for batch in job.files.chunks(BATCH) {
        let read = batch.par_iter().with_max_len(1).map(|file| pass.read_unless_too_late(file));
        for (file, outcome) in batch.iter().zip(read.collect::<Vec<_>>()) {
            let (plan, tally) = outcome?;
            totals.add(job, file, tally, notes)?;
            plans.push(plan);
        }
    }
    job.scratch.check()?;
    totals.check(job)?;
    job.progress.start("Comparing", Some(totals.ids));
    let (keys, piped) = (pass.keys.finish(), pass.piped.finish());
    Ok(Survey {
        keys,
        piped,
        plans,
        piece_count: pass.next_piece.into_inner(),
        id_count: totals.ids,
    })
}

struct Pass<'a> {
    job: &'a Job<'a>,
    spare: Option<SpareNode>,
    keys: Sorter<'a, Key>,
    piped: Sorter<'a, Row>,
    /// Only its uniqueness matters, so it needs no ordering.
    next_piece: AtomicU32,
    /// A file's index. A stale value only costs time, so it needs no ordering.
    first_failed: AtomicU32,
}

impl<'a> Pass<'a> {
    /// Only the first error is reported, so the files after it need not be read.
    fn read_unless_too_late(&self, file: &File) -> Result<(Plan<'a>, Tally), String> {
        if file.index > self.first_failed.load(Relaxed) {
            return Ok(Default::default());
        }
        self.read_file(file).inspect_err(|_| _ = self.first_failed.fetch_min(file.index, Relaxed))
    }

    fn read_file(&self, file: &File) -> Result<(Plan<'a>, Tally), String> {
        let cuts = pieces::cut(file, self.job.piece_size, self.job.options);
        if let Some(read) = self.read_in_pieces(file, &cuts) {
            return Ok(read);
        }
        let (piece, outcome) = self.read_piece(file, &WHOLE, None)?;
        Ok((Plan { pieces: vec![piece], resumed: None }, outcome.tally))
    }

    /// Returns `None` after any error, since only a reading from the top can tell a bad line from a
    /// wrong cut.
    fn read_in_pieces(&self, file: &File, cuts: &[Range<u64>]) -> Option<(Plan<'a>, Tally)> {
        let [first, rest @ ..] = cuts else { return None };
        rest.first()?;
        let (piece, Outcome { reader, mut tally, mut lines }) =
            self.read_piece(file, first, None).ok()?;
        let (mut pieces, depth) = (vec![piece], reader.depth_between_rows()?);
        for batch in rest.chunks(BATCH) {
            let read = batch.par_iter().with_max_len(1).map(|bytes| {
                let (piece, outcome) = self.read_piece(file, bytes, Some(&reader)).ok()?;
                let ends_well =
                    bytes.end == WHOLE.end || outcome.reader.depth_between_rows() == Some(depth);
                ends_well.then_some((piece, outcome.tally, outcome.lines))
            });
            for (piece, its_tally, its_lines) in read.collect::<Option<Vec<_>>>()? {
                pieces.push(Piece { lines_before: lines, ..piece });
                tally.append(its_tally, lines);
                lines += its_lines;
            }
        }
        Some((Plan { pieces, resumed: Some(reader) }, tally))
    }

    fn read_piece(
        &self,
        file: &File,
        bytes: &Range<u64>,
        resumed: Option<&Reader<'a>>,
    ) -> Result<(Piece, Outcome<'a>), String> {
        let Job { options, progress, scratch, .. } = self.job;
        scratch.check_unless_full()?;
        let number = self.next_piece.fetch_add(1, Relaxed);
        let (mut checksum, mut rank, mut on_spare_node) = (0_u64, 0_u32, None);
        let mut add_key = self.keys.adder();
        // The lock is taken for each row, since one program may be writing to several pipes.
        let is_pipe = file.size().is_none();
        let outcome =
            pieces::read(file, bytes, resumed, options, progress, &mut |found: Found<'_>| {
                let hash = hash_of(found.id);
                checksum = checksum.wrapping_add(hash);
                add_key(Key { hash, piece: number });
                if is_pipe {
                    rank = rank.wrapping_add(1);
                    let place = Place { file: file.index, line: found.line, rank };
                    self.piped.adder()(Row::new(&found, file.target, place, Content::Unknown));
                }
                if let (Some(spare), Id::Known(id)) = (self.spare, found.id)
                    && spare.has_made(id.bits)
                {
                    on_spare_node.get_or_insert(found.line);
                }
            })?;
        if let Some(line) = on_spare_node {
            let cause = "the spare --node has made this ID: give a node that has made none";
            return Err(file.at(&BadLine::new(line, cause)));
        }
        Ok((Piece { number, bytes: bytes.clone(), lines_before: 0, checksum }, outcome))
    }
}

/// What only all the files together can show.
#[derive(Default)]
struct Totals {
    ids: u64,
    /// For each target, the first file with IDs, and the first field that has none.
    with_ids: HashMap<u32, u32>,
    without_ids: HashMap<u32, (u32, BadLine)>,
}

impl Totals {
    fn add(
        &mut self,
        job: &Job<'_>,
        file: &File,
        tally: Tally,
        notes: &mut Notes,
    ) -> Result<(), String> {
        match tally.fault(job.options, job.files.len()) {
            Some((Some(line), cause)) => return Err(file.at(&BadLine::new(line, cause))),
            Some((None, cause)) => return Err(format!("{}: {cause}", file.name())),
            None => {}
        }
        if tally.rows == 0 && !tally.has_header {
            if file.is_named && !job.options.allows(Risk::Empty) {
                let cause = "it has no ID and no header, as after a failed export: export it again, or give --allow empty";
                return Err(format!("{}: {cause}", file.name()));
            }
            notes.add("found an empty file".into(), || file.name().into());
        }
        self.ids += tally.rows;
        if tally.has_known_ids {
            self.with_ids.entry(file.target).or_insert(file.index);
        } else if let Some(other) = tally.other_in_field {
            self.without_ids.entry(file.target).or_insert((file.index, other));
        }
        notes.append(tally.notes, |line| format!("{}:{line}", file.name()));
        Ok(())
    }

    fn check(&self, job: &Job<'_>) -> Result<(), String> {
        if self.ids == 0 && !job.options.allows(Risk::Empty) {
            let files = counted(job.files.len() as u64, "file");
            return Err(format!("found no ID in {files}: if that is right, give --allow empty"));
        }
        let pairs = self
            .without_ids
            .iter()
            .filter_map(|(target, it)| Some((it, self.with_ids.get(target)?)));
        match pairs.min_by_key(|((index, _), _)| index).filter(|_| !job.options.allows(Risk::Mixed))
        {
            None => Ok(()),
            Some(((without, other), &with)) => Err(format!(
                "{}, while {} holds IDs: export both in the same spelling, or give --allow mixed",
                job.files[*without as usize].at(other),
                job.files[with as usize].name(),
            )),
        }
    }
}
