//! Standard input and the output, tied so that no answer waits in a buffer for more input.

use std::cell::RefCell;
use std::io::{self, Read, Write};

/// Reads standard input and writes to `out`, which it flushes before each read. A file is thus
/// answered in large writes, and `tail -f` line by line.
#[derive(Clone, Copy)]
pub(super) struct Relay<'a> {
    out: &'a RefCell<dyn Write + 'a>,
}

impl<'a> Relay<'a> {
    pub(super) fn new(out: &'a RefCell<dyn Write + 'a>) -> Self {
        Self { out }
    }
}

impl Read for Relay<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.flush() {
            Ok(()) => io::stdin().read(buffer),
            // The last flush meets the same error, and reports it as the output's.
            Err(_) => Ok(0),
        }
    }
}

impl Write for Relay<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.borrow_mut().flush()
    }
}
