//! The first pass: reads every file, refuses what cannot be trusted, and keeps a key for each ID.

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
use super::serials::Serials;
use super::sorter::{Sorted, Sorter};
use super::totals::Totals;
use crate::lines::BadLine;
use crate::notes::Notes;

/// How many files, or pieces of a file, are read before their tallies are added up. That is done in
/// their order, so neither notes nor errors depend on the threads.
const BATCH: usize = 256;

const USED_NODE: &str = "the spare --node has made this ID: give a node that has made none";
const COLLATED: &str = "this ID is a string, and its collection has a collation (or damaged metadata), under which MongoDB takes strings such as Ann and ann for one ID: compare them in MongoDB, or, if the merged collection will have none, give --allow collation";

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
    pub(super) id_count: u64,
    /// The sum of its IDs' hashes.
    pub(super) checksum: u64,
    pub(super) serials: Serials,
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
    let mut plans = Vec::with_capacity(job.files.len());
    let mut totals = Totals::default();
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
    Ok(Survey {
        keys: pass.keys.finish(),
        piped: pass.piped.finish(),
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
        let depth = reader.depth_between_rows()?;
        let mut pieces = vec![piece];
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
        let job = self.job;
        job.scratch.check_unless_full()?;
        let number = self.next_piece.fetch_add(1, Relaxed);
        let mut piece = Piece {
            number,
            bytes: bytes.clone(),
            lines_before: 0,
            id_count: 0,
            checksum: 0,
            serials: Serials::default(),
        };
        let mut rank = 0_u32;
        let mut refusal = None;
        let mut add_key = self.keys.adder();
        let is_pipe = file.size().is_none();
        let refuses_strings = file.has_collation && !job.options.allows(Risk::Collation);
        let outcome = pieces::read(job, file, bytes, resumed, &mut |found: Found<'_>| {
            let hash = hash_of(found.id);
            piece.checksum = piece.checksum.wrapping_add(hash);
            piece.id_count += 1;
            add_key(Key { hash, piece: number });
            if is_pipe {
                rank = rank.wrapping_add(1);
                let place = Place { file: file.index, line: found.line, rank };
                // The lock is taken for each row, since one program may be writing to several pipes.
                self.piped.adder()(Row::new(job, &found, place, Content::default()));
            }
            if let Id::Known(id) = found.id {
                piece.serials.see(id);
                if self.spare.is_some_and(|spare| spare.has_made(id.bits)) {
                    refusal.get_or_insert((found.line, USED_NODE));
                }
            }
            if refuses_strings && found.holds_string() {
                refusal.get_or_insert((found.line, COLLATED));
            }
        })?;
        match refusal {
            Some((line, cause)) => Err(file.at(&BadLine::new(line, cause))),
            None => Ok((piece, outcome)),
        }
    }
}
