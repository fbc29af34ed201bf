//! Gathers sorted rows into duplicates, and tells a copy from a clash.

use std::mem::discriminant;

use super::input::{Content, Type};
use super::job::{Job, Share};
use super::records::{Row, RowOrder};
use super::sorter::{Sorted, Sorter};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Copy,
    Clash,
    Unknown,
}

/// An ID that more than one row has.
pub(super) struct Duplicate<'a> {
    /// The row that was read first.
    pub(super) first: Row,
    pub(super) rows: Sorted<'a, Row>,
    pub(super) class: Class,
    /// Two of the types in which documents hold the ID, if they differ. MongoDB would keep both.
    pub(super) types: Option<[Type; 2]>,
}

/// Each duplicate among `rows`, with its own rows in the given order.
pub(super) fn among<'a>(
    job: &'a Job<'_>,
    rows: &'a Sorted<'_, Row>,
    order: RowOrder,
) -> impl Iterator<Item = Duplicate<'a>> {
    let mut rows = job.progress.counting_items(rows.iter()).peekable();
    std::iter::from_fn(move || {
        let mut leader = rows.next()?;
        while !leader.has_id_of(rows.peek()?) {
            leader = rows.next()?;
        }
        // Every row of the input may have this ID, so even these go through a sorter.
        let sorter = Sorter::new(&job.scratch, order, job.memory(Share::Small));
        let (mut add, mut first, mut seen) = (sorter.adder(), leader.clone(), Seen::default());
        let others = std::iter::from_fn(|| rows.next_if(|row| leader.has_id_of(row)));
        for row in [leader.clone()].into_iter().chain(others) {
            seen.add(&row);
            if row.place < first.place {
                first = row.clone();
            }
            add(row);
        }
        drop(add);
        Some(Duplicate {
            first,
            rows: sorter.finish(),
            class: seen.class(),
            types: seen.two_types(),
        })
    })
}

/// What one ID's rows have shown.
#[derive(Default)]
struct Seen {
    /// The first content of each variant.
    contents: Vec<Content>,
    has_clash: bool,
    types: Vec<Type>,
}

impl Seen {
    fn add(&mut self, row: &Row) {
        match self.contents.iter().find(|it| discriminant(*it) == discriminant(&row.content)) {
            Some(comparable) => self.has_clash |= *comparable != row.content,
            None => self.contents.push(row.content),
        }
        if row.stored != Type::Unknown && !self.types.contains(&row.stored) {
            self.types.push(row.stored);
        }
    }

    fn class(&self) -> Class {
        match self.contents[..] {
            _ if self.has_clash => Class::Clash,
            [Content::Unknown] | [_, _, ..] => Class::Unknown,
            _ => Class::Copy,
        }
    }

    fn two_types(&self) -> Option<[Type; 2]> {
        self.types.first_chunk().copied()
    }
}
