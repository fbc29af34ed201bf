//! Cuts a large file into pieces that threads can read on their own.
//!
//! A cut is only a guess at where a row starts. It is right if the piece before it ends between
//! two rows, and if one is wrong, the file is read again as a whole.

use std::fs;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use super::file::File;
use super::input::{self, Findings, Found, Options, Reader, Tally};
use super::job::Job;
use super::scratch::take;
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
    if is_plain && is_bson {
        cuts_in_bson(input, len, size)
    } else if is_plain && options.encoding.other_than_utf8().is_none() {
        cuts_in_text(&mut input, len, size)
    } else {
        Ok(Vec::new())
    }
}

fn cuts_in_bson(mut input: fs::File, len: u64, size: u64) -> io::Result<Vec<u64>> {
    input.rewind()?;
    let mut input = BufReader::new(input);
    let mut cuts = Vec::new();
    let mut at = 0;
    while at + size < len {
        let length = u32::from_le_bytes(take(&mut input)?);
        let rest = length.checked_sub(5).ok_or(io::ErrorKind::InvalidData)?;
        input.seek_relative(i64::from(rest) + 1)?;
        at += u64::from(length);
        cuts.extend(Some(at).filter(|at| at - cuts.last().unwrap_or(&0) >= size));
    }
    Ok(cuts)
}

fn cuts_in_text(input: &mut fs::File, len: u64, size: u64) -> io::Result<Vec<u64>> {
    let mut window_at = |start| {
        let mut window = Vec::with_capacity(WINDOW as usize);
        input.seek(SeekFrom::Start(start))?;
        input.take(WINDOW).read_to_end(&mut window).map(|_| window)
    };
    let row_start = row_start(&window_at(0)?);
    let mut cuts = Vec::new();
    for start in (1..len / size).map(|index| index * size) {
        let line_end = memchr::memmem::find(&window_at(start)?, &row_start);
        cuts.extend(line_end.map(|end| start + end as u64 + 1));
    }
    Ok(cuts)
}

/// The bytes at which a row begins, from the line end before it, in a file that starts with `head`.
/// In JSON, only a document's first line has a brace as far to the left as the first one.
fn row_start(head: &[u8]) -> Vec<u8> {
    let is_before_document =
        |byte: &u8| byte.is_ascii_whitespace() || "\u{feff}[".as_bytes().contains(byte);
    let Some(brace) =
        head.iter().position(|byte| !is_before_document(byte)).filter(|&at| head[at] == b'{')
    else {
        return b"\n".into();
    };
    let indent = head[..brace].iter().rev().take_while(|byte| b" \t".contains(byte)).count();
    [b"\n", &head[brace - indent..=brace]].concat()
}

pub(super) struct Outcome<'a> {
    /// As it is at the end of the piece.
    pub(super) reader: Reader<'a>,
    pub(super) tally: Tally,
    pub(super) lines: u64,
}

/// Reads one piece. Each but the first needs the reader as it was after the first.
pub(super) fn read<'a>(
    job: &Job<'a>,
    file: &File,
    bytes: &Range<u64>,
    resumed: Option<&Reader<'a>>,
    keep: &mut dyn FnMut(Found<'_>),
) -> Result<Outcome<'a>, String> {
    let piece = job.progress.counting(file.open_at(bytes.start)?.take(bytes.end - bytes.start));
    let (mut reader, piece): (_, Box<dyn Read>) = match resumed.filter(|_| bytes.start > 0) {
        Some(reader) => (reader.clone(), Box::new(piece)),
        None => {
            let opened = input::open(piece).map_err(|cause| file.at(&BadLine::new(1, cause)))?;
            (Reader::new(job.options, opened.is_bson), opened.bytes)
        }
    };
    let mut findings = Findings::new(keep, job.files.len() == 1);
    let lines = reader.read(piece, bytes.end == WHOLE.end, &mut findings);
    let lines = findings.settle(lines, job.options).map_err(|bad| file.at(&bad))?;
    Ok(Outcome { reader, tally: findings.tally, lines })
}
