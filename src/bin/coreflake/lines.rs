//! Reads text as numbered lines, in any common encoding and with any line ending.

use std::fmt;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The longest line, in bytes. This leaves room for MongoDB's largest document, 16 MiB, as JSON.
pub(crate) const MAX_LINE: usize = 32 << 20;

/// A line without its line ending and without a byte order mark.
#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    /// Counted from 1, as an editor does.
    pub(crate) number: u32,
    pub(crate) text: &'a str,
}

/// A line, or as much of one as fits in `MAX_LINE`.
#[derive(Clone, Copy)]
pub(crate) struct Piece<'a> {
    pub(crate) line: Line<'a>,
    /// The line goes on in the next piece.
    pub(crate) is_cut: bool,
}

impl<'a> Piece<'a> {
    pub(crate) fn whole(self) -> Result<Line<'a>, BadLine> {
        let too_long = || format!("the line is longer than {} MiB", MAX_LINE >> 20);
        if self.is_cut { Err(BadLine::new(self.line.number, too_long())) } else { Ok(self.line) }
    }
}

/// What is wrong with the input, and on which line. `Display` prints only the cause.
#[derive(Debug)]
pub(crate) struct BadLine {
    pub(crate) number: u32,
    pub(crate) cause: String,
}

impl BadLine {
    pub(crate) fn new(number: u32, cause: impl fmt::Display) -> Self {
        Self { number, cause: cause.to_string() }
    }
}

impl fmt::Display for BadLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}

/// Reads UTF-8 and UTF-16, with or without a byte order mark. A line that is neither is decoded as
/// Windows-1252, in which every byte is valid. LF, CRLF and a lone CR each end a line.
pub(crate) struct Lines<'a> {
    utf8: Box<dyn BufRead + 'a>,
    number: u32,
    /// The previous line ended in CR, so an LF that comes next is the rest of a CRLF.
    after_cr: bool,
    is_cut: bool,
    bytes: Vec<u8>,
    recoded: String,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(input: impl Read + 'a) -> io::Result<Self> {
        let mut input = BufReader::new(input);
        let mut start = Vec::new();
        input.by_ref().take(2).read_to_end(&mut start)?;
        let utf16 = match start[..] {
            [0xff, 0xfe] | [1..=0xff, 0] => Some(UTF_16LE),
            [0xfe, 0xff] | [0, 1..=0xff] => Some(UTF_16BE),
            _ => None,
        };
        let input = Cursor::new(start).chain(input);
        let utf8: Box<dyn BufRead> = match utf16 {
            None => Box::new(input),
            Some(_) => Box::new(BufReader::new(
                DecodeReaderBytesBuilder::new().encoding(utf16).bom_sniffing(false).build(input),
            )),
        };
        let (bytes, recoded) = Default::default();
        Ok(Self { utf8, number: 0, after_cr: false, is_cut: false, bytes, recoded })
    }

    /// Returns the next line, even a blank one. This never waits for input beyond that line's end.
    pub(crate) fn next_line(&mut self) -> Result<Option<Line<'_>>, BadLine> {
        self.next_piece()?.map(Piece::whole).transpose()
    }

    /// As `next_line`, but a line that is too long comes in several pieces.
    #[inline]
    pub(crate) fn next_piece(&mut self) -> Result<Option<Piece<'_>>, BadLine> {
        let number = self.number.checked_add(u32::from(!self.is_cut));
        let number = number.ok_or_else(|| BadLine::new(u32::MAX, "there are too many lines"))?;
        if !self.fill().map_err(|error| BadLine::new(number, error))? {
            return Ok(None);
        }
        self.number = number;
        // Concatenated files keep their byte order marks, so any line can start with one.
        let bytes = self.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.bytes);
        let text = str::from_utf8(bytes).unwrap_or_else(|_| {
            self.recoded = WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned();
            &self.recoded
        });
        Ok(Some(Piece { line: Line { number, text }, is_cut: self.is_cut }))
    }

    /// Puts the next piece in `bytes`, and says whether there was one.
    fn fill(&mut self) -> io::Result<bool> {
        self.bytes.clear();
        self.is_cut = false;
        loop {
            let chunk = match self.utf8.fill_buf() {
                Ok([]) => return Ok(!self.bytes.is_empty()),
                Ok(chunk) => chunk,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
            };
            let start = usize::from(self.after_cr && chunk[0] == b'\n');
            let end = memchr::memchr2(b'\n', b'\r', &chunk[start..]).map(|len| start + len);
            let part = &chunk[start..end.unwrap_or(chunk.len())];
            if self.bytes.len() + part.len() > MAX_LINE {
                // Cut between two characters. None has more than three bytes after its first.
                let is_boundary =
                    |&at: &usize| part[at] & 0xc0 != 0x80 || self.bytes.len() + at >= MAX_LINE + 3;
                if let Some(cut) =
                    (MAX_LINE.saturating_sub(self.bytes.len())..part.len()).find(is_boundary)
                {
                    self.bytes.extend_from_slice(&part[..cut]);
                    self.utf8.consume(start + cut);
                    (self.after_cr, self.is_cut) = (false, true);
                    return Ok(true);
                }
            }
            self.bytes.extend_from_slice(part);
            self.after_cr = end.is_some_and(|end| chunk[end] == b'\r');
            let used = end.map_or(chunk.len(), |end| end + 1);
            self.utf8.consume(used);
            if end.is_some() {
                return Ok(true);
            }
        }
    }
}
