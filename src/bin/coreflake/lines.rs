//! Reads text as numbered lines, with any line ending.

use std::fmt;
use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The longest line, in bytes. This leaves room for MongoDB's largest document, 16 MiB, as JSON.
pub(crate) const MAX_LINE: usize = 32 << 20;
/// How many bytes are read at once, and the length of a part of a long line.
const BLOCK: usize = 32 << 10;
/// A byte that is not UTF-8 becomes the private-use character this far above it, so that different
/// bytes stay different.
const STRAY_BYTES: u32 = 0x10_ff00;

#[derive(Clone, Copy, Default, clap::Args)]
pub(crate) struct Encoding {
    /// The encoding of text with no byte order mark, such as windows-1252 or utf-16le [default: utf-8]
    #[arg(long = "encoding", value_name = "LABEL", value_parser = labelled)]
    label: Option<&'static encoding_rs::Encoding>,
}

fn labelled(label: &str) -> Result<&'static encoding_rs::Encoding, &'static str> {
    encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("give a label such as windows-1252, windows-1251, shift_jis, gbk or utf-16le")
}

impl Encoding {
    /// `None` for UTF-8, which needs no decoding.
    pub(crate) fn other_than_utf8(self) -> Option<&'static encoding_rs::Encoding> {
        self.label.filter(|&named| named != encoding_rs::UTF_8)
    }
}

/// Whether `text` came from bytes that are not UTF-8.
pub(crate) fn is_garbled(text: &str) -> bool {
    !text.is_ascii() && text.contains(|it| u32::from(it) >= STRAY_BYTES)
}

/// A line without its line ending and without a byte order mark.
#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    /// Counted from 1, as an editor does.
    pub(crate) number: u64,
    pub(crate) text: &'a str,
}

/// A line, or as much of a long one as fits in a block.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub(crate) line: Line<'a>,
    /// The line goes on in the next part.
    pub(crate) is_cut: bool,
}

/// What is wrong with the input, and on which line. `Display` prints only the cause.
#[derive(Clone, Debug)]
pub(crate) struct BadLine {
    pub(crate) number: u64,
    pub(crate) cause: String,
}

impl BadLine {
    pub(crate) fn new(number: u64, cause: impl fmt::Display) -> Self {
        Self { number, cause: cause.to_string() }
    }
}

impl fmt::Display for BadLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}

/// Finds the lines of parts of a text, which must be asked for in their order.
pub(crate) struct LineCounter<'a> {
    rest: &'a str,
    line: u64,
}

impl<'a> LineCounter<'a> {
    pub(crate) fn new(text: &'a str, first_line: u64) -> Self {
        Self { rest: text, line: first_line }
    }

    /// The line of the last part.
    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    /// The line on which `part`, which is a slice of the text, starts.
    #[inline]
    pub(crate) fn go_to(&mut self, part: &str) -> u64 {
        let offset = part.as_ptr().addr().wrapping_sub(self.rest.as_ptr().addr());
        if let Some((passed, rest)) = self.rest.split_at_checked(offset) {
            self.line += memchr::memchr_iter(b'\n', passed.as_bytes()).count() as u64;
            self.rest = rest;
        }
        self.line
    }
}

/// LF, CRLF and a lone CR each end a line.
pub(crate) struct Lines<'a> {
    utf8: Box<dyn Read + 'a>,
    /// Its first `undecoded` bytes are the start of a character.
    block: Vec<u8>,
    undecoded: usize,
    text: String,
    /// Where in `text` the last part began, and where the next begins.
    last: usize,
    next: usize,
    number: u64,
    /// The previous line ended in CR, so an LF that comes next is the rest of a CRLF.
    after_cr: bool,
    is_cut: bool,
    has_stray_bytes: bool,
    has_lone_cr: bool,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(input: impl Read + 'a, encoding: Encoding) -> Self {
        let decoder = DecodeReaderBytesBuilder::new()
            .encoding(encoding.other_than_utf8())
            .bom_override(true)
            .utf8_passthru(encoding.other_than_utf8().is_none())
            .build(input);
        Self {
            utf8: Box::new(decoder),
            block: vec![0; BLOCK],
            undecoded: 0,
            text: String::new(),
            last: 0,
            next: 0,
            number: 0,
            after_cr: false,
            is_cut: false,
            has_stray_bytes: false,
            has_lone_cr: false,
        }
    }

    /// Returns the next line, even a blank one. This never waits for input beyond that line's end.
    pub(crate) fn next_line(&mut self) -> Result<Option<Line<'_>>, BadLine> {
        match self.advance(MAX_LINE)? {
            Some(Part { line, is_cut: true }) => {
                let limit = MAX_LINE >> 20;
                Err(BadLine::new(line.number, format!("the line is longer than {limit} MiB")))
            }
            part => Ok(part.map(|part| part.line)),
        }
    }

    /// As `next_line`, but a long line comes in several parts.
    #[inline]
    pub(crate) fn next_part(&mut self) -> Result<Option<Part<'_>>, BadLine> {
        self.advance(BLOCK)
    }

    /// Makes the next call start again at the part that was cut.
    pub(crate) fn put_back(&mut self) {
        self.next = self.last;
    }

    /// The text after the last part, as far as it has been read, and the line on which it starts.
    /// Each of its lines ends in LF, so it is empty in a file whose lines end otherwise.
    pub(crate) fn ahead(&mut self) -> Line<'_> {
        self.finish_crlf();
        let text = if self.has_lone_cr { "" } else { &self.text[self.next..] };
        Line { number: self.number + u64::from(!self.is_cut), text }
    }

    /// Passes over `len` bytes of the text [`ahead`](Self::ahead), which end inside `line`.
    pub(crate) fn pass(&mut self, len: usize, line: u64) {
        self.next += len;
        self.number = line;
        self.is_cut = true;
    }

    #[inline]
    fn finish_crlf(&mut self) {
        if self.after_cr && self.next < self.text.len() {
            self.next += usize::from(self.text.as_bytes()[self.next] == b'\n');
            self.after_cr = false;
        }
    }

    /// The number of lines so far.
    pub(crate) fn count(&self) -> u64 {
        self.number
    }

    /// What to add to an error, if the encoding may have caused it.
    pub(crate) fn encoding_advice(&self) -> &'static str {
        match self.has_stray_bytes || self.text.contains(['\0', char::REPLACEMENT_CHARACTER]) {
            true => " (if this is text that is not UTF-8, name its encoding with --encoding)",
            false => "",
        }
    }

    #[inline]
    fn advance(&mut self, limit: usize) -> Result<Option<Part<'_>>, BadLine> {
        let number = self.number + u64::from(!self.is_cut);
        let mut searched = 0;
        let len = loop {
            self.finish_crlf();
            let rest = &self.text.as_bytes()[self.next..];
            if let Some(at) = memchr::memchr2(b'\n', b'\r', &rest[searched..]) {
                break searched + at;
            }
            searched = rest.len();
            if searched > limit || !self.fill().map_err(|error| BadLine::new(number, error))? {
                match searched {
                    0 => return Ok(None),
                    _ => break searched,
                }
            }
        };
        self.number = number;
        self.last = self.next;
        self.is_cut = len > limit;
        let mut end = self.last + len.min(limit);
        while !self.text.is_char_boundary(end) {
            end -= 1;
        }
        let ending = self.text.as_bytes().get(end).filter(|_| !self.is_cut);
        self.next = end + usize::from(ending.is_some());
        self.after_cr = ending == Some(&b'\r');
        // Concatenated files keep their byte order marks, so any line can start with one.
        let text = &self.text[self.last..end];
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        Ok(Some(Part { line: Line { number, text }, is_cut: self.is_cut }))
    }

    /// Adds a block to `text`. Returns `false` at the end of the input.
    fn fill(&mut self) -> io::Result<bool> {
        self.text.drain(..self.next);
        self.next = 0;
        let read = match self.utf8.read(&mut self.block[self.undecoded..]) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return Ok(true),
            read => read?,
        };
        let len = self.undecoded + read;
        let mut rest = &self.block[..len];
        let is_lone = |at: usize| rest.get(at + 1).is_some_and(|&next| next != b'\n');
        self.has_lone_cr |= memchr::memchr_iter(b'\r', rest).any(is_lone);
        if let Ok(text) = simdutf8::basic::from_utf8(rest) {
            self.text.push_str(text);
            rest = &[];
        }
        while let Some(chunk) = rest.utf8_chunks().next() {
            self.text.push_str(chunk.valid());
            rest = &rest[chunk.valid().len()..];
            if rest.len() == chunk.invalid().len() && read > 0 {
                break;
            }
            let strays = chunk.invalid().iter().map(|&byte| STRAY_BYTES + u32::from(byte));
            self.text.extend(strays.filter_map(char::from_u32));
            self.has_stray_bytes = true;
            rest = &rest[chunk.invalid().len()..];
        }
        self.undecoded = rest.len();
        self.block.copy_within(len - self.undecoded..len, 0);
        Ok(len > 0)
    }
}
