//! Sorts any number of records in a given amount of memory.
//!
//! Each thread fills a buffer of its own. A full one is sorted and goes to a temporary file, and in
//! the end all buffers and files are merged.

use std::cmp::Ordering;
use std::sync::{Mutex, MutexGuard, PoisonError};

use itertools::{Either, Itertools};
use rayon::prelude::*;

use super::scratch::{Run, Scratch, Stored};

/// This many files of one level are merged into one of the next, which bounds the open files.
const FAN_IN: usize = 64;

pub(super) trait Record: Stored + Clone + Send {
    /// A choice among the type's orders.
    type Order: Copy + Send + Sync;

    fn compare(&self, other: &Self, order: Self::Order) -> Ordering;

    /// The bytes of memory that it takes.
    fn weight(&self) -> usize {
        size_of::<Self>()
    }
}

/// The weight of a text that a record owns, with the allocator's own bytes.
pub(super) fn weight_of(text: &str) -> usize {
    if text.is_empty() { 0 } else { text.len() + 32 }
}

pub(super) struct Sorter<'a, T: Record> {
    scratch: &'a Scratch,
    order: T::Order,
    buffers: Vec<Mutex<Buffer<T>>>,
    /// The bytes of memory for each buffer.
    room: usize,
    /// The files, by how many merges they have been through.
    levels: Mutex<Vec<Vec<Run<'a>>>>,
}

struct Buffer<T> {
    records: Vec<T>,
    weight: usize,
}

impl<'a, T: Record> Sorter<'a, T> {
    /// For the threads of the current pool.
    pub(super) fn shared(scratch: &'a Scratch, order: T::Order, memory: usize) -> Self {
        Self::with_buffers(scratch, order, memory, rayon::current_num_threads())
    }

    /// For one thread at a time.
    pub(super) fn new(scratch: &'a Scratch, order: T::Order, memory: usize) -> Self {
        Self::with_buffers(scratch, order, memory, 1)
    }

    fn with_buffers(scratch: &'a Scratch, order: T::Order, memory: usize, count: usize) -> Self {
        let buffers = (0..count).map(|_| Mutex::new(Buffer { records: Vec::new(), weight: 0 }));
        Self {
            scratch,
            order,
            buffers: buffers.collect(),
            room: memory / count,
            levels: Mutex::default(),
        }
    }

    /// A function that adds records. The thread must start no parallel work while it holds it, since
    /// it might take up a task that waits for the same buffer.
    pub(super) fn adder(&self) -> impl FnMut(T) {
        let index = rayon::current_thread_index().unwrap_or(0) % self.buffers.len();
        let mut buffer = lock(&self.buffers[index]);
        move |record| {
            let Buffer { records, weight } = &mut *buffer;
            *weight += record.weight();
            records.push(record);
            if *weight > self.room {
                *weight = 0;
                sort(records, self.order);
                self.keep(self.scratch.write(records.drain(..)), 0);
                // The next records may be few and heavy, so the slots of these must not stay.
                records.shrink_to_fit();
            }
        }
    }

    fn keep(&self, run: Run<'a>, level: usize) {
        let mut levels = lock(&self.levels);
        if levels.len() == level {
            levels.push(Vec::new());
        }
        levels[level].push(run);
        if levels[level].len() == FAN_IN {
            let runs = std::mem::take(&mut levels[level]);
            drop(levels);
            let mut merged = self.scratch.write(merge(runs.iter().map(Run::read::<T>), self.order));
            merged.stand_for(&runs);
            drop(runs);
            self.keep(merged, level + 1);
        }
    }

    pub(super) fn finish(self) -> Sorted<'a, T> {
        let Self { order, buffers, levels, .. } = self;
        let mut buffers: Vec<_> =
            buffers.iter().map(|it| std::mem::take(&mut lock(it).records)).collect();
        buffers.par_iter_mut().for_each(|records| sort(records, order));
        Sorted { order, buffers, runs: lock(&levels).drain(..).flatten().collect() }
    }
}

pub(super) struct Sorted<'a, T: Record> {
    order: T::Order,
    buffers: Vec<Vec<T>>,
    runs: Vec<Run<'a>>,
}

impl<T: Record> Sorted<'_, T> {
    pub(super) fn len(&self) -> u64 {
        let in_memory: usize = self.buffers.iter().map(Vec::len).sum();
        in_memory as u64 + self.runs.iter().map(|run| run.count).sum::<u64>()
    }

    /// Only one such iterator may be in use at a time.
    pub(super) fn iter(&self) -> impl Iterator<Item = T> {
        let in_memory = self.buffers.iter().map(|records| Either::Left(records.iter().cloned()));
        merge(in_memory.chain(self.runs.iter().map(|run| Either::Right(run.read()))), self.order)
    }
}

fn sort<T: Record>(records: &mut [T], order: T::Order) {
    records.sort_unstable_by(|a, b| a.compare(b, order));
}

fn merge<T: Record>(
    sources: impl Iterator<Item = impl Iterator<Item = T>>,
    order: T::Order,
) -> impl Iterator<Item = T> {
    sources.kmerge_by(move |a, b| a.compare(b, order).is_lt())
}

/// A panic ends the command, so no poisoned value is ever used for an answer.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
