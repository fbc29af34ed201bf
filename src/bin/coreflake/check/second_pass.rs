//! The second pass: reads again only the pieces that hold a repeated key, and keeps those rows.

use itertools::Itertools;
use rayon::prelude::*;

use super::file::File;
use super::filter::Filter;
use super::first_pass::{Piece, Plan, Survey};
use super::input::Found;
use super::job::{Job, Share};
use super::pieces;
use super::records::{Place, Row, RowOrder, hash_of};
use super::sorter::{Sorted, Sorter};

/// Every row of every duplicate, and a few others, in the order of their IDs.
pub(super) fn run<'a>(job: &'a Job<'a>, survey: &Survey<'a>) -> Result<Sorted<'a, Row>, String> {
    let filters = find_repeated(job, survey);
    let filter_of = |piece: &Piece| filters[piece.number as usize].as_ref();
    let wanted: Vec<_> = (job.files.iter().zip(&survey.plans))
        .filter(|(file, _)| file.size().is_some())
        .flat_map(|(file, plan)| plan.pieces.iter().map(move |piece| (file, plan, piece)))
        .filter_map(|(file, plan, piece)| Some((file, plan, piece, filter_of(piece)?)))
        .collect();
    let size_of = |(file, _, Piece { bytes, .. }, _): &(&File, _, &Piece, _)| {
        Some(bytes.end.min(file.size()?).saturating_sub(bytes.start))
    };
    job.progress.start_reading("Reading duplicates", wanted.iter().map(size_of).sum());

    let rows = Sorter::shared(&job.scratch, RowOrder::Id, job.memory(Share::Rows));
    let reread =
        |&(file, plan, piece, repeated)| read_piece(job, file, plan, piece, repeated, &rows).err();
    if let Some(failure) = wanted.par_iter().with_max_len(1).find_map_first(reread) {
        return Err(failure);
    }
    if filters.iter().any(Option::is_some) {
        let is_repeated = |row: &Row| {
            // A pipe is read in one piece.
            let repeated = survey.plans[row.place.file as usize].pieces.first().and_then(filter_of);
            repeated.is_some_and(|it| it.may_contain(hash_of(row.id())))
        };
        survey.piped.iter().filter(is_repeated).for_each(rows.adder());
    }
    // Even a file that was read only once may have been read while it was being written.
    if let Some(changed) = job.files.par_iter().find_first(|file| file.has_changed()) {
        return Err(has_changed(changed));
    }
    job.scratch.check()?;
    Ok(rows.finish())
}

/// For each piece by its number, those of its hashes that occur more than once, if it has any. A
/// piece's own filter is small enough to stay in the processor's cache while the piece is read.
fn find_repeated(job: &Job<'_>, survey: &Survey<'_>) -> Vec<Option<Filter>> {
    let bytes_for_each = (job.memory(Share::Filter) as f64 / survey.id_count as f64).min(2.0);
    // A piece that came from a wrong cut has no size.
    let mut sizes = vec![None; survey.piece_count as usize];
    for piece in survey.plans.iter().flat_map(|plan| &plan.pieces) {
        sizes[piece.number as usize] = Some((piece.id_count as f64 * bytes_for_each) as usize);
    }
    let mut filters = vec![None; sizes.len()];
    let keys = survey.keys.iter().filter_map(|key| Some((key, sizes[key.piece as usize]?)));
    for (one, next) in job.progress.counting_items(keys).tuple_windows() {
        if one.0.hash == next.0.hash {
            for (key, size) in [one, next] {
                filters[key.piece as usize]
                    .get_or_insert_with(|| Filter::new(size))
                    .insert(key.hash);
            }
        }
    }
    filters.iter_mut().flatten().for_each(Filter::shrink);
    filters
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
