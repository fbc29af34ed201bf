//! What the steps of one check share: the files, the temporary directory and the memory.

use super::file::File;
use super::input::Options;
use super::progress::Progress;
use super::scratch::Scratch;

/// The smallest piece of a file that is worth a task.
const MIN_PIECE: u64 = 64 << 10;
/// Each piece costs a little memory, so a larger input gets larger pieces.
const MAX_PIECES: u64 = 1 << 14;
/// What the program takes for itself, for each thread, and for each file beside its path.
const FIXED_MEMORY: usize = 12 << 20;
const THREAD_MEMORY: usize = 2 << 20;
const FILE_MEMORY: usize = 400;
/// The buffers get this much even from a `--memory` that the program itself would use up.
const LEAST_FOR_BUFFERS: usize = 64 << 10;

pub(super) struct Job<'a> {
    pub(super) options: &'a Options,
    pub(super) files: Vec<File>,
    pub(super) progress: Progress,
    pub(super) scratch: Scratch,
    pub(super) piece_size: u64,
    pub(super) threads: usize,
    /// Rows keep the file's own text of their IDs, which only the remap needs.
    pub(super) keeps_spellings: bool,
    for_buffers: usize,
}

/// A buffer's share of the memory, in 64ths. All that can be full at once add up to less than 48,
/// which leaves a quarter for one large document.
#[derive(Clone, Copy)]
pub(super) enum Share {
    Keys = 24,
    Rows = 12,
    /// The rows of the inputs that cannot be read twice.
    PipedRows = 6,
    /// Which hashes are repeated.
    Filter = 3,
    /// One ID's rows, or what `--remap` works out.
    Small = 2,
}

impl<'a> Job<'a> {
    pub(super) fn new(
        options: &'a Options,
        files: Vec<File>,
        progress: Progress,
        cores: usize,
        keeps_spellings: bool,
    ) -> Self {
        let memory = options.memory;
        let size: u64 = files.iter().filter_map(File::size).sum();
        let piece_size = MIN_PIECE.max(size / MAX_PIECES);
        // A small input is done before a second thread would have started.
        let tasks = 1 + (size / (4 * MIN_PIECE)) as usize + files.len() / 16;
        let threads = cores.min(tasks).min((memory / 4 / THREAD_MEMORY).max(2));
        let for_files: usize = files.iter().map(|it| FILE_MEMORY + it.path.capacity()).sum();
        let for_buffers = memory
            .saturating_sub(FIXED_MEMORY + threads * THREAD_MEMORY + for_files)
            .max(LEAST_FOR_BUFFERS);
        let scratch = Scratch::default();
        Self {
            options,
            files,
            progress,
            scratch,
            piece_size,
            threads,
            keeps_spellings,
            for_buffers,
        }
    }

    pub(super) fn memory(&self, share: Share) -> usize {
        self.for_buffers / 64 * share as usize
    }
}
