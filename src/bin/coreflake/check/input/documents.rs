//! Splits JSON input into documents, which may be one per line, in an array, or pretty-printed.

use super::extended_json::id_of;
use super::id::Id;
use crate::any_uuid::starts_with_braced_uuid;
use crate::lines::{BadLine, Line, MAX_LINE};

#[inline]
pub(super) fn is_json(line: &str) -> bool {
    let line = line.trim_start();
    line.strip_prefix('[').map_or(line, str::trim_start).starts_with('{')
        && !starts_with_braced_uuid(line)
}

/// Finds the end of each document by counting braces. All other checks are left to the JSON parser.
#[derive(Default)]
pub(super) struct Documents {
    /// The text so far of the unfinished document, which began on `first_line`.
    text: String,
    first_line: u32,
    depth: usize,
}

impl Documents {
    #[inline]
    pub(super) fn is_open(&self) -> bool {
        self.depth > 0
    }

    /// Calls `report` for each document that ends on `line`, with its first line's number and its
    /// ID.
    pub(super) fn read(
        &mut self,
        line: Line<'_>,
        mut report: impl FnMut(u32, Id),
    ) -> Result<(), BadLine> {
        if !self.is_open()
            && let Ok(id) = id_of(line.text)
        {
            report(line.number, id);
            return Ok(());
        }
        let (mut in_string, mut is_escaped) = (false, false);
        for found in line.text.chars() {
            if !self.is_open() {
                match found {
                    '{' => self.first_line = line.number,
                    _ if found.is_whitespace() || "[,]".contains(found) => continue,
                    _ => {
                        let cause = format!("the JSON is not valid: {found:?} is in no document");
                        return Err(BadLine::new(line.number, cause));
                    }
                }
            }
            self.text.push(found);
            match found {
                _ if is_escaped => is_escaped = false,
                '\\' => is_escaped = true,
                '"' => in_string = !in_string,
                '{' if !in_string => self.depth += 1,
                '}' if !in_string => self.depth -= 1,
                _ => {}
            }
            if !self.is_open() {
                report(self.first_line, id_of(&self.text).map_err(|cause| self.error(&cause))?);
                self.text.clear();
            }
        }
        if in_string {
            return Err(BadLine::new(line.number, "the JSON is cut short, inside a string"));
        }
        if self.text.len() > MAX_LINE {
            let limit = MAX_LINE >> 20;
            return Err(self.error(&format!("the document is still open after {limit} MiB")));
        }
        self.text.extend(self.is_open().then_some('\n'));
        Ok(())
    }

    pub(super) fn finish(&self) -> Result<(), BadLine> {
        match self.depth {
            0 => Ok(()),
            _ => Err(self.error("the JSON is cut short: this document never ends")),
        }
    }

    fn error(&self, cause: &str) -> BadLine {
        BadLine::new(self.first_line, cause)
    }
}
