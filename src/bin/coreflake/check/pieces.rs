//! Cuts a large file into pieces that threads can read on their own.
//!
//! A cut is only a guess at where a row starts. It is right if the piece before it ends between
//! two rows, and if one is wrong, the file is read again as a whole.

use std::fs;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use super::file::File;
use super::input::{self, Findings, Found, Options, Reader, Tally};
use super::progress::Progress;
use crate::lines::BadLine;

pub(super) const WHOLE: Range<u64> = 0..u64::MAX;
/// How far a cut looks for the start of a line.
const WINDOW: u64 = 4 << 10;

/// Ranges of about `size` bytes that cover the file. The last is open at its end.
pub(super) fn cut(file: &File, size: u64, options: &Options) -> Vec<Range<u64>> {
    let len = file.size().filter(|&len| len >= 2 * size);
    // Reading the file whole will meet the same error, and report it.
    let cuts = len.and_then(|len| find_cuts(file, len, size, options).ok()).unwrap_or_default();
    let ends = cuts.iter().chain([&WHOLE.end]);
    [0].iter().chain(&cuts).zip(ends).map(|(&start, &end)| start..end).collect()
}

fn find_cuts(file: &File, len: u64, size: u64, options: &Options) -> io::Result<Vec<u64>> {
    let mut input = fs::File::open(&file.path)?;
    let (is_bson, is_plain) = input::open(&input).map(|it| (it.is_bson, it.is_plain))?;
    let mut cuts = Vec::new();
    if is_plain && is_bson {
        input.rewind()?;
        let (mut input, mut at, mut length) = (BufReader::new(input), 0, [0; 4]);
        while at + size < len {
            input.read_exact(&mut length)?;
            let length =
                u32::from_le_bytes(length).checked_sub(5).ok_or(io::ErrorKind::InvalidData)?;
            input.seek_relative(i64::from(length) + 1)?;
            at += u64::from(length) + 5;
            cuts.extend(Some(at).filter(|at| at - cuts.last().unwrap_or(&0) >= size));
        }
    } else if is_plain && options.encoding.other_than_utf8().is_none() {
        for start in (1..len / size).map(|index| index * size) {
            let mut window = Vec::with_capacity(WINDOW as usize);
            input.seek(SeekFrom::Start(start))?;
            (&input).take(WINDOW).read_to_end(&mut window)?;
            // In indented JSON, only a document's first line starts with its brace.
            let before_document = memchr::memmem::find(&window, b"\n{");
            let line_end = before_document.or_else(|| memchr::memchr(b'\n', &window));
            cuts.extend(line_end.map(|end| start + end as u64 + 1));
        }
    }
    Ok(cuts)
}

pub(super) struct Outcome<'a> {
    /// As it is at the end of the piece.
    pub(super) reader: Reader<'a>,
    pub(super) tally: Tally,
    pub(super) lines: u64,
}

/// Reads one piece. Each but the first needs the reader as it was after the first.
pub(super) fn read<'a>(
    file: &File,
    bytes: &Range<u64>,
    resumed: Option<&Reader<'a>>,
    options: &'a Options,
    progress: &Progress,
    keep: &mut dyn FnMut(Found<'_>),
) -> Result<Outcome<'a>, String> {
    let piece = progress.counting(file.open_at(bytes.start)?.take(bytes.end - bytes.start));
    let (mut reader, piece): (_, Box<dyn Read>) = match resumed.filter(|_| bytes.start > 0) {
        Some(reader) => (reader.clone(), Box::new(piece)),
        None => {
            let opened = input::open(piece).map_err(|cause| file.at(&BadLine::new(1, cause)))?;
            (Reader::new(options, opened.is_bson), opened.bytes)
        }
    };
    let mut findings = Findings::new(keep);
    let lines =
        reader.read(piece, bytes.end == WHOLE.end, &mut findings).map_err(|bad| file.at(&bad))?;
    Ok(Outcome { reader, tally: findings.tally, lines })
}
