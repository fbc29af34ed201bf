//! Flushes the output before waiting for input, so that no answer is left sitting in the buffer.

use std::cell::RefCell;
use std::io::{self, Read, Write};

/// Reads from standard input and writes to `out`, flushing `out` before each read. Input from a
/// file still gets large, efficient writes, and input from `tail -f` gets an answer after each
/// line.
#[derive(Clone, Copy)]
pub(super) struct FlushingIo<'a> {
    out: &'a RefCell<dyn Write + 'a>,
}

impl<'a> FlushingIo<'a> {
    pub(super) fn new(out: &'a RefCell<dyn Write + 'a>) -> Self {
        Self { out }
    }
}

impl Read for FlushingIo<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.flush() {
            Ok(()) => io::stdin().read(buffer),
            // Pretend that the input has ended. The caller's final flush then hits the same error,
            // and reports it as an output error instead of an input error.
            Err(_) => Ok(0),
        }
    }
}

impl Write for FlushingIo<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.borrow_mut().flush()
    }
}
