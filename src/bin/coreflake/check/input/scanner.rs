//! Finds where the parts of a JSON value begin and end, and checks its syntax on the way.
//!
//! Most of a check's time goes here. `serde_json` takes twice as long to find the same slices, and
//! cannot say on which line they are.

use std::borrow::Cow;

use serde::de::IgnoredAny;

/// Deeper values are left to `serde_json`, which skips them without recursion.
const MAX_RECURSION: usize = 32;

/// Each method that reads returns `None` if the text is not valid there, or ends too early.
pub(super) struct Scanner<'a> {
    text: &'a str,
    /// The offset of the next byte.
    pub(super) at: usize,
    /// How many LFs have been passed.
    pub(super) line_ends: u64,
}

impl<'a> Scanner<'a> {
    #[inline]
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, at: 0, line_ends: 0 }
    }

    /// Passes any white space, and returns the byte after it.
    #[inline]
    pub(super) fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                byte @ b'!'.. => return Some(byte),
                b'\n' => self.line_ends += 1,
                b' ' | b'\t' | b'\r' => {}
                control => return Some(control),
            }
            self.at += 1;
        }
    }

    /// Passes `byte` if it comes next.
    #[inline]
    pub(super) fn take(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    /// Passes an object or an array, and returns its text. It calls `visit` with the name and the
    /// text of each field, or of each item under an empty name, until that returns `None`.
    #[inline]
    pub(super) fn children(
        &mut self,
        mut visit: impl FnMut(Cow<'a, str>, &'a str) -> Option<()>,
    ) -> Option<&'a str> {
        self.container(|scanner, is_object| {
            let name = if is_object { scanner.name()? } else { "".into() };
            scanner.peek()?;
            let start = scanner.at;
            scanner.skip_value(0)?;
            visit(name, &scanner.text[start..scanner.at])
        })
    }

    /// Passes a field's name and its colon.
    #[inline]
    pub(super) fn name(&mut self) -> Option<Cow<'a, str>> {
        let name = self.string()?;
        self.take(b':').map(|()| name)
    }

    /// Passes a string, and returns its content. That is copied only if it has escapes.
    #[inline]
    pub(super) fn string(&mut self) -> Option<Cow<'a, str>> {
        self.peek()?;
        let start = self.at;
        match self.skip_string()? {
            Escapes::None => Some(self.text[start + 1..self.at - 1].into()),
            Escapes::Some => serde_json::from_str(&self.text[start..self.at]).ok().map(Cow::Owned),
        }
    }

    /// Passes the brackets and the commas of an object or an array, and lets `child` pass the rest.
    #[inline]
    fn container(
        &mut self,
        mut child: impl FnMut(&mut Self, bool) -> Option<()>,
    ) -> Option<&'a str> {
        let is_object = self.peek()? == b'{';
        let start = self.at;
        let [open, close] = if is_object { *b"{}" } else { *b"[]" };
        self.take(open)?;
        if self.peek()? != close {
            child(self, is_object)?;
            while self.take(b',').is_some() {
                child(self, is_object)?;
            }
        }
        self.take(close).map(|()| &self.text[start..self.at])
    }

    #[inline]
    fn skip_value(&mut self, depth: usize) -> Option<()> {
        match self.peek()? {
            b'"' => self.skip_string().map(drop),
            b'{' | b'[' if depth < MAX_RECURSION => self.skip_container(depth),
            b'1'..=b'9' => self.skip_integer().or_else(|| self.skip_with_serde()),
            _ => self.skip_with_serde(),
        }
    }

    fn skip_container(&mut self, depth: usize) -> Option<()> {
        let skip_child = |scanner: &mut Self, is_object| {
            if is_object {
                scanner.skip_string()?;
                scanner.take(b':')?;
            }
            scanner.skip_value(depth + 1)
        };
        self.container(skip_child).map(drop)
    }

    /// A string must end on its line.
    #[inline(always)]
    fn skip_string(&mut self) -> Option<Escapes> {
        self.take(b'"')?;
        let bytes = self.text.as_bytes();
        let mut escapes = Escapes::None;
        loop {
            self.at += plain_len(bytes.get(self.at..)?) + 1;
            match bytes.get(self.at - 1)? {
                b'"' => return Some(escapes),
                b'\n' => return None,
                _ => self.at += 1,
            }
            escapes = Escapes::Some;
        }
    }

    /// A short cut for the usual number. It passes nothing if that has a fraction or an exponent.
    #[inline]
    fn skip_integer(&mut self) -> Option<()> {
        let rest = &self.text.as_bytes()[self.at..];
        let len = rest.iter().position(|byte| !byte.is_ascii_digit())?;
        (!matches!(rest[len], b'.' | b'e' | b'E')).then(|| self.at += len)
    }

    fn skip_with_serde(&mut self) -> Option<()> {
        let rest = &self.text[self.at..];
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        let passed = &rest.as_bytes()[..values.byte_offset()];
        self.line_ends += passed.iter().filter(|&&byte| byte == b'\n').count() as u64;
        self.at += passed.len();
        Some(())
    }
}

enum Escapes {
    None,
    Some,
}

/// How many bytes come before the first quote, backslash or LF.
///
/// It tests eight bytes at once. Most strings are too short for a call of `memchr` to pay.
#[inline]
fn plain_len(bytes: &[u8]) -> usize {
    const SPECIAL: [u8; 3] = *b"\"\\\n";
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let marks = SPECIAL.map(|special| {
            // A matching byte becomes zero here. Subtracting 1 from the first such sets its top bit.
            let difference = u64::from_le_bytes(*word) ^ (ONES * u64::from(special));
            difference.wrapping_sub(ONES) & !difference & (ONES << 7)
        });
        let marks = marks[0] | marks[1] | marks[2];
        if marks != 0 {
            return index * 8 + marks.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|byte| !SPECIAL.contains(byte)).count()
}
