//! Temporary files. They have no name, so the system removes them however the process ends.

use std::env;
use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek, Write};
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bytesize::ByteSize;

/// How many bytes of a file are read or written at once.
const BLOCK: usize = 8 << 10;

/// A value that can go to a temporary file.
pub(super) trait Stored: Sized {
    fn encode(&self, out: &mut Vec<u8>);
    fn decode(input: &mut impl Read) -> io::Result<Self>;
}

pub(super) fn take<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

impl Stored for Box<str> {
    fn encode(&self, out: &mut Vec<u8>) {
        out.extend((self.len() as u32).to_le_bytes());
        out.extend(self.bytes());
    }

    fn decode(input: &mut impl Read) -> io::Result<Self> {
        let mut bytes = vec![0; u32::from_le_bytes(take(input)?) as usize];
        input.read_exact(&mut bytes)?;
        String::from_utf8(bytes).map(Self::from).map_err(io::Error::other)
    }
}

/// The temporary directory. It remembers its first failure, and loses what is written after that,
/// so no result counts until [`check`](Self::check) has passed.
#[derive(Default)]
pub(super) struct Scratch {
    failure: OnceLock<io::Error>,
    /// These count the lost bytes too, so that a full disk's error can say how much room is needed.
    /// They are read only after the threads have been joined, so they need no ordering.
    in_use: AtomicU64,
    most_in_use: AtomicU64,
}

impl Scratch {
    pub(super) fn write<T: Stored>(&self, values: impl Iterator<Item = T>) -> Run<'_> {
        let file = self.failure.get().is_none().then(|| self.or_fail(private_file())).flatten();
        let mut run = Run { scratch: self, file, count: 0, size: 0 };
        let mut block = Vec::new();
        for value in values {
            value.encode(&mut block);
            run.count += 1;
            if block.len() >= BLOCK {
                run.append(&mut block);
            }
        }
        run.append(&mut block);
        run
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let Some(failure) = self.failure.get() else { return Ok(()) };
        let directory = env::temp_dir();
        let cause = match is_full(failure) {
            // A file system rounds each file up, and keeps some room for itself.
            true => format!(
                "it is full, and this step needs {} there (comparing the rows of duplicates takes about 70 bytes for each)",
                ByteSize(self.most_in_use.load(Relaxed) / 8 * 9)
            ),
            false => failure.to_string(),
        };
        Err(format!(
            "cannot use the temporary directory {}: {cause}: name another in TMPDIR, or raise --memory",
            directory.display()
        ))
    }

    /// As `check`, but work goes on after the disk is full, to learn how much room it needs.
    pub(super) fn check_unless_full(&self) -> Result<(), String> {
        if self.failure.get().is_some_and(is_full) { Ok(()) } else { self.check() }
    }

    fn or_fail<T>(&self, outcome: io::Result<T>) -> Option<T> {
        outcome.map_err(|error| self.failure.set(error)).ok()
    }
}

fn is_full(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge
    )
}

fn private_file() -> io::Result<File> {
    let file = tempfile::tempfile()?;
    #[cfg(unix)]
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    Ok(file)
}

/// The values in one temporary file.
pub(super) struct Run<'a> {
    scratch: &'a Scratch,
    file: Option<File>,
    pub(super) count: u64,
    size: u64,
}

impl Run<'_> {
    /// A file has one position, so only one such iterator may be in use at a time.
    pub(super) fn read<'a, T: Stored>(&'a self) -> impl Iterator<Item = T> {
        let rewound = |mut file: &'a File| self.scratch.or_fail(file.rewind()).map(|()| file);
        let mut input =
            self.file.as_ref().and_then(rewound).map(|it| BufReader::with_capacity(BLOCK, it));
        (0..self.count).map_while(move |_| self.scratch.or_fail(T::decode(input.as_mut()?)))
    }

    /// Counts the room that a merge of `sources` would have taken, if they were lost.
    pub(super) fn stand_for(&mut self, sources: &[Self]) {
        self.grow(sources.iter().map(|run| run.size).sum::<u64>().saturating_sub(self.size));
    }

    fn append(&mut self, block: &mut Vec<u8>) {
        self.grow(block.len() as u64);
        let written = |mut file: File| self.scratch.or_fail(file.write_all(block).map(|()| file));
        self.file = self.file.take().and_then(written);
        block.clear();
    }

    fn grow(&mut self, size: u64) {
        self.size += size;
        self.scratch
            .most_in_use
            .fetch_max(self.scratch.in_use.fetch_add(size, Relaxed) + size, Relaxed);
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        self.scratch.in_use.fetch_sub(self.size, Relaxed);
    }
}
