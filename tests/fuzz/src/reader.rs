//! Runs the input reader of `coreflake check` for the fuzz targets. A reader is slow to build, so
//! one is cached for each set of options. The command also reuses its reader between files.

use std::cell::RefCell;
use std::collections::HashMap;

use coreflake::Format;

use crate::input::{Found, Options, Reader};
use crate::lines::BadLine;

type Column = Option<&'static str>;

thread_local! {
    static READERS: RefCell<HashMap<(Format, Column), Reader>> = RefCell::default();
}

pub(crate) fn read(
    format: Format,
    column: Column,
    bytes: &[u8],
    report: impl FnMut(u32, Found<'_>),
) -> Result<(), BadLine> {
    READERS.with_borrow_mut(|readers| {
        let reader = readers.entry((format, column)).or_insert_with(|| {
            let column = column.map(|column| column.parse().unwrap());
            Reader::new(Options { format, column, ..Options::default() })
        });
        reader.read(bytes, report).map(drop)
    })
}
