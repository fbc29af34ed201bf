//! Follows the brackets and strings of JSON, and of the JavaScript that mongosh prints.

/// The deepest nesting that MongoDB allows in a document.
pub(super) const MAX_DEPTH: usize = 100;

pub(super) fn too_deep() -> String {
    format!("the value is nested more than {MAX_DEPTH} levels deep, which is the limit")
}

#[derive(Clone, Default)]
pub(super) struct Nesting {
    depth: usize,
    /// The character that will end the open string or regular expression.
    quote: Option<u8>,
    is_escaped: bool,
    pub(super) deepest: usize,
    /// There was a call such as `ObjectId(…)`, a string in other quotes than JSON's, or Python's
    /// `NaN` or `Infinity`.
    pub(super) has_javascript: bool,
}

impl Nesting {
    pub(super) fn of(text: &str) -> Self {
        let mut nesting = Self::default();
        text.bytes().for_each(|found| nesting.step(found));
        nesting
    }

    #[inline]
    pub(super) fn step(&mut self, found: u8) {
        match (self.quote, found) {
            _ if self.is_escaped => self.is_escaped = false,
            (Some(_), b'\\') => self.is_escaped = true,
            (Some(quote), _) if quote == found => self.quote = None,
            (None, b'"') => self.quote = Some(found),
            (None, b'\'' | b'`' | b'/') => (self.quote, self.has_javascript) = (Some(found), true),
            (None, b'{' | b'[' | b'(') => {
                self.depth += 1;
                self.deepest = self.deepest.max(self.depth);
                self.has_javascript |= found == b'(';
            }
            (None, b'}' | b']' | b')') => self.depth = self.depth.saturating_sub(1),
            (None, b'N' | b'I') => self.has_javascript = true,
            _ => {}
        }
    }

    pub(super) fn is_in_string(&self) -> bool {
        self.quote.is_some()
    }

    /// Whether every bracket and string so far has been closed.
    #[inline]
    pub(super) fn is_closed(&self) -> bool {
        self.depth == 0 && self.quote.is_none()
    }
}
