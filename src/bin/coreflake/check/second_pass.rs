//! The second pass: reads again only the pieces that hold a repeated key, and keeps those rows.

use itertools::Itertools;
use rayon::prelude::*;

use super::file::File;
use super::first_pass::{Piece, Plan, Survey};
use super::input::Found;
use super::job::{Job, Share};
use super::pieces;
use super::records::{Place, Row, RowOrder, hash_of};
use super::sorter::{Sorted, Sorter};

/// Every row of every duplicate, and a few others, in the order of their IDs.
pub(super) fn run<'a>(job: &'a Job<'a>, survey: &Survey<'a>) -> Result<Sorted<'a, Row>, String> {
    let (repeated, is_wanted) = find_repeated(job, survey);
    let wanted: Vec<_> = (job.files.iter().zip(&survey.plans))
        .flat_map(|(file, plan)| plan.pieces.iter().map(move |piece| (file, plan, piece)))
        .filter(|(file, _, piece)| is_wanted[piece.number as usize] && file.size().is_some())
        .collect();
    let size_of = |(file, _, Piece { bytes, .. }): &(&File, _, &Piece)| {
        Some(bytes.end.min(file.size()?).saturating_sub(bytes.start))
    };
    job.progress.start_reading("Reading duplicates", wanted.iter().map(size_of).sum());

    let rows = Sorter::shared(&job.scratch, RowOrder::Id, job.memory(Share::Rows));
    let reread = |&(file, plan, piece)| read_piece(job, file, plan, piece, &repeated, &rows).err();
    if let Some(failure) = wanted.par_iter().with_max_len(1).find_map_first(reread) {
        return Err(failure);
    }
    if is_wanted.contains(&true) {
        let piped = survey.piped.iter().filter(|row| repeated.may_contain(hash_of(row.id())));
        piped.for_each(rows.adder());
    }
    // Even a file that was read only once may have been read while it was being written.
    if let Some(changed) = job.files.par_iter().find_first(|file| file.has_changed()) {
        return Err(has_changed(changed));
    }
    job.scratch.check()?;
    Ok(rows.finish())
}

/// The hashes that stand more than once, and for each piece whether it has one of them.
fn find_repeated(job: &Job<'_>, survey: &Survey<'_>) -> (Filter, Vec<bool>) {
    let mut repeated = Filter::new(job.memory(Share::Filter).min(survey.id_count as usize));
    let mut is_planned = vec![false; survey.piece_count as usize];
    let mut is_wanted = is_planned.clone();
    for piece in survey.plans.iter().flat_map(|plan| &plan.pieces) {
        is_planned[piece.number as usize] = true;
    }
    let keys = survey.keys.iter().filter(|key| is_planned[key.piece as usize]);
    for (key, next) in job.progress.counting_items(keys).tuple_windows() {
        if key.hash == next.hash {
            repeated.insert(key.hash);
            is_wanted[key.piece as usize] = true;
            is_wanted[next.piece as usize] = true;
        }
    }
    (repeated, is_wanted)
}

fn read_piece<'a>(
    job: &Job<'a>,
    file: &File,
    plan: &Plan<'a>,
    piece: &Piece,
    repeated: &Filter,
    rows: &Sorter<'_, Row>,
) -> Result<(), String> {
    job.scratch.check_unless_full()?;
    let mut add = rows.adder();
    let mut checksum = 0_u64;
    let mut rank = 0_u32;
    let keep = &mut |found: Found<'_>| {
        let hash = hash_of(found.id);
        checksum = checksum.wrapping_add(hash);
        if repeated.may_contain(hash) {
            rank = rank.wrapping_add(1);
            let place = Place { file: file.index, line: piece.lines_before + found.line, rank };
            add(Row::new(job, &found, place, (found.content)()));
        }
    };
    match pieces::read(job, file, &piece.bytes, plan.resumed.as_ref(), keep) {
        Ok(_) if checksum == piece.checksum => Ok(()),
        Ok(_) => Err(has_changed(file)),
        Err(cause) => Err(format!("{} ({cause})", has_changed(file))),
    }
}

fn has_changed(file: &File) -> String {
    format!(
        "{} changed during the check: run it again when nothing writes to the file",
        file.name()
    )
}

/// A set of hashes with one bit for many, so it may seem to contain one that was never inserted.
struct Filter(Vec<u8>);

impl Filter {
    fn new(size: usize) -> Self {
        Self(vec![0; size + 1])
    }

    fn insert(&mut self, hash: u64) {
        let (byte, bit) = self.position(hash);
        self.0[byte] |= bit;
    }

    #[inline]
    fn may_contain(&self, hash: u64) -> bool {
        let (byte, bit) = self.position(hash);
        self.0[byte] & bit != 0
    }

    #[inline]
    fn position(&self, hash: u64) -> (usize, u8) {
        (((u128::from(hash) * self.0.len() as u128) >> 64) as usize, 1 << (hash % 8))
    }
}
