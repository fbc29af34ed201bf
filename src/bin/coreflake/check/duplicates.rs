//! Gathers sorted rows into duplicates, and tells a copy from a clash.

use itertools::Either;

use super::input::{Form, Type};
use super::job::{Job, Share};
use super::records::{Row, RowOrder};
use super::sorter::{Sorted, Sorter};

/// Up to this many rows of one ID stay in a plain list.
const FEW_ROWS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Copy,
    Clash,
    Unknown,
}

impl Class {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Copy => "copy",
            Self::Clash => "clash",
            Self::Unknown => "unknown",
        }
    }
}

/// An ID that more than one row has.
pub(super) struct Duplicate<'a> {
    /// The row that was read first.
    pub(super) first: Row,
    rows: Either<Vec<Row>, Sorted<'a, Row>>,
    pub(super) class: Class,
    /// Two of the types in which documents hold the ID, if they differ. MongoDB would keep both.
    pub(super) types: Option<[Type; 2]>,
}

impl Duplicate<'_> {
    /// All its rows, in the order of the input.
    pub(super) fn rows(&self) -> impl Iterator<Item = Row> {
        self.rows.as_ref().map_either(|few| few.iter().cloned(), Sorted::iter)
    }
}

/// Each duplicate among `rows`, which are in the order of their IDs.
pub(super) fn among<'a>(
    job: &'a Job<'_>,
    rows: &'a Sorted<'_, Row>,
) -> impl Iterator<Item = Duplicate<'a>> {
    let mut rows = job.progress.counting_items(rows.iter()).peekable();
    std::iter::from_fn(move || {
        let mut leader = rows.next()?;
        while !leader.has_id_of(rows.peek()?) {
            leader = rows.next()?;
        }
        let mut seen = Seen::default();
        let mut first = leader.clone();
        let others = std::iter::from_fn(|| rows.next_if(|row| leader.has_id_of(row)));
        let all = [leader.clone()].into_iter().chain(others).inspect(|row| {
            seen.add(row);
            if row.place < first.place {
                first = row.clone();
            }
        });
        let rows = in_order_of_input(job, all);
        Some(Duplicate { first, rows, class: seen.class(), types: seen.two_types() })
    })
}

fn in_order_of_input<'a>(
    job: &'a Job<'_>,
    mut rows: impl Iterator<Item = Row>,
) -> Either<Vec<Row>, Sorted<'a, Row>> {
    let mut few = Vec::from_iter(rows.by_ref().take(FEW_ROWS));
    if few.len() < FEW_ROWS {
        few.sort_unstable_by_key(|row| row.place);
        return Either::Left(few);
    }
    // Every row of the input may have this ID, so they may not fit in memory.
    let sorter = Sorter::new(&job.scratch, RowOrder::Place, job.memory(Share::Small));
    few.into_iter().chain(rows).for_each(sorter.adder());
    Either::Right(sorter.finish())
}

/// What one ID's rows have shown.
#[derive(Default)]
struct Seen {
    /// The first digest of each form.
    digests: [Option<u64>; Form::ALL.len()],
    has_clash: bool,
    has_doubt: bool,
    /// The first two that differ.
    types: [Option<Type>; 2],
}

impl Seen {
    fn add(&mut self, Row { content, stored, .. }: &Row) {
        let first = self.digests[content.form as usize].get_or_insert(content.digest);
        self.has_clash |= *first != content.digest;
        self.has_doubt |= content.is_partial || content.form == Form::Unknown;
        if *stored != Type::Unknown && self.types[0].get_or_insert(*stored) != stored {
            self.types[1].get_or_insert(*stored);
        }
    }

    fn class(&self) -> Class {
        if self.has_clash {
            Class::Clash
        } else if self.has_doubt || self.digests.iter().flatten().count() > 1 {
            Class::Unknown
        } else {
            Class::Copy
        }
    }

    fn two_types(&self) -> Option<[Type; 2]> {
        Some([self.types[0]?, self.types[1]?])
    }
}
