//! `coreflake inspect`.

mod fields;
mod pasted;

use std::cell::RefCell;
use std::io::{self, Read, Write};
use std::process::ExitCode;

use coreflake::{Format, Layout, Snowflake};

use self::fields::{Printer, Reading};
use self::pasted::Pasted;
use crate::any_id::{AnyId, Bits, Notation};
use crate::check::{Titles, is_decoration};
use crate::echo;
use crate::failure::Failure;
use crate::lines::{BadLine, Encoding, Line, Lines};
use crate::notes::Notes;
use crate::record::Records;
use crate::style::format_parser;
use crate::wrapping::unwrap;

#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "A Snowflake does not record its layout, and the wrong layout gives a wrong time. \
    Without --layout, its record has the field layout_assumed. A record that cannot be right, such \
    as one from the future, has the field doubt."
)]
pub(crate) struct Args {
    /// Snowflakes, ObjectIds, UUIDs or ULIDs, with or without a prefix, or links that end in one. With none, or -, they come from standard input, one a line
    #[arg(value_name = "ID")]
    ids: Vec<String>,

    /// The layout of the Snowflakes: a preset's name, or its fields [default: discord or mastodon for their links, and otherwise twitter]
    #[arg(long, value_name = "NAME|SPEC")]
    layout: Option<Layout>,

    /// The format of the Snowflakes. By default it is told from their length
    #[arg(long, value_name = "F", value_parser = format_parser())]
    format: Option<Format>,

    /// Print one JSON object a line
    #[arg(long)]
    json: bool,

    /// Read ObjectIds in the old layout, with host bytes and a process ID
    #[arg(long)]
    legacy: bool,

    /// Report what is not an ID and carry on. The exit code is still 2
    #[arg(long)]
    keep_going: bool,

    #[command(flatten)]
    encoding: Encoding,
}

pub(crate) fn run(args: Args, out: &mut impl Write) -> Result<ExitCode, Failure> {
    let out = RefCell::new(out);
    let io = FlushingIo { out: &out };
    let mut inspector = Inspector {
        args: &args,
        io,
        printer: Printer::new(Records::new(io, args.json)),
        formats_seen: Vec::new(),
        notes: Notes::default(),
        exit_code: ExitCode::SUCCESS,
    };
    let outcome = match &args.ids[..] {
        [] => inspector.explain_lines(),
        ids => ids.iter().try_for_each(|id| match id.as_str() {
            "-" => inspector.explain_lines(),
            id => match inspector.explain(&pasted::find_id(id))? {
                Ok(()) => Ok(()),
                Err(cause) => inspector.refuse(echo::unreadable(id, cause)),
            },
        }),
    };
    // Flush first, so that the output for earlier IDs appears before any error message.
    out.borrow_mut().flush()?;
    outcome?;
    inspector.notes.print();
    Ok(inspector.exit_code)
}

struct Inspector<'a> {
    args: &'a Args,
    io: FlushingIo<'a>,
    printer: Printer<FlushingIo<'a>>,
    /// The formats of the Snowflakes so far.
    formats_seen: Vec<Format>,
    notes: Notes,
    exit_code: ExitCode,
}

impl Inspector<'_> {
    fn explain_lines(&mut self) -> Result<(), Failure> {
        let bad_input =
            |bad: BadLine| Failure::BadInput(format!("standard input, line {}: {bad}", bad.number));
        let mut lines = Lines::new(self.io, self.args.encoding);
        let mut titles = Titles::new(Format::Decimal);
        // A title is an error after all if no ID follows it.
        let mut first_title_error = None;
        while let Some(line @ Line { number, text }) = lines.next_line().map_err(bad_input)? {
            let pasted = pasted::find_id(text);
            if pasted.id.text.is_empty() && !pasted.id.is_object_id && !text.contains(['/', '<']) {
                continue;
            }
            let mut is_title = || !pasted.is_link && titles.may_skip(line, pasted.id.text);
            let outcome = match is_word(pasted.id.text) && is_title() {
                true => Err("it is a word, and no ID follows it".into()),
                false => self.explain(&pasted)?,
            };
            let Err(cause) = outcome else {
                titles.end();
                continue;
            };
            let error = || format!("line {number}: {}", echo::unreadable(text.trim(), &cause));
            if is_decoration(text) || is_title() {
                self.notes.skipped_line(text, || format!("line {number}"));
                first_title_error.get_or_insert_with(error);
            } else {
                self.refuse(error() + lines.encoding_advice())?;
            }
        }
        match first_title_error.filter(|_| !titles.has_ended()) {
            Some(error) => self.refuse(error + lines.encoding_advice()),
            None => Ok(()),
        }
    }

    /// Prints the fields of one ID. The inner error says why the text is no ID.
    #[inline]
    fn explain(&mut self, pasted: &Pasted<'_>) -> io::Result<Result<(), String>> {
        let layout = self.args.layout.as_ref().or(pasted.layout).unwrap_or(&Layout::TWITTER);
        let (format, rival) = match self.args.format {
            Some(format) => (format, None),
            None => format_by_length(pasted.id.text, layout),
        };
        let written = match AnyId::parse(pasted.id, format) {
            Ok(written) => written,
            Err(_) if pasted.is_link => return Ok(Err("the link does not end in an ID".into())),
            Err(_) if has_id_among_cells(pasted.id.text) => {
                return Ok(Err(
                    "it holds more than an ID: give each ID alone, on a line of its own".into(),
                ));
            }
            Err(cause) => return Ok(Err(cause)),
        };
        match written.bits {
            Bits::ObjectId(id) => self.printer.object_id(written, id, self.args.legacy).map(Ok),
            Bits::Uuid(id) => self.printer.uuid(written, id).map(Ok),
            Bits::Integer(_) => {
                // A database's `0x…` is read whatever the format.
                let format =
                    if let Notation::Format(read) = written.notation { read } else { format };
                let is_layout_assumed = self.args.layout.is_none();
                let reading = Reading { layout, is_layout_assumed, format, rival };
                match self.snowflake(written.bits, &reading) {
                    Ok(id) => self.printer.snowflake(written, id, reading).map(Ok),
                    Err(cause) => Ok(Err(cause)),
                }
            }
        }
    }

    fn snowflake(&mut self, bits: Bits, reading: &Reading<'_>) -> Result<Snowflake, String> {
        let Some(id) = bits.snowflake() else {
            return Err(format!("it is out of range: a Snowflake is 0 to {}", Snowflake::MAX));
        };
        if !reading.layout.contains(id) {
            return Err(format!("it is too wide for layout {}: check --layout", reading.layout));
        }
        // Decimal is far more likely than its rival, unless the input has shown otherwise.
        if let Some(rival) = reading.rival.filter(|rival| self.formats_seen.contains(rival)) {
            return Err(format!("it could be decimal or {rival}: say which with --format"));
        }
        if !self.formats_seen.contains(&reading.format) {
            self.formats_seen.push(reading.format);
        }
        Ok(id)
    }

    fn refuse(&mut self, error: String) -> Result<(), Failure> {
        if !self.args.keep_going {
            return Err(Failure::BadInput(error));
        }
        self.io.flush()?;
        self.exit_code = Failure::BadInput(error).report();
        Ok(())
    }
}

/// The format of `text` if it is a Snowflake, and another in which it is valid too. For invalid
/// text, this is the format that gives the most helpful error.
///
/// Each fixed-width format has a different length. So the only ambiguous text is 11, 13 or 16
/// decimal digits, which could also be base62, base32 or hex.
fn format_by_length(text: &str, layout: &Layout) -> (Format, Option<Format>) {
    let digits = text.rsplit_once('_').map_or(text, |(_, digits)| digits);
    let fixed = Format::ALL.iter().find(|format| format.width() == Some(digits.len()));
    let Some(&fixed) = fixed.filter(|_| !is_word(digits)) else { return (Format::Decimal, None) };
    let fits = |format| Snowflake::parse(digits, format).is_ok_and(|id| layout.contains(id));
    let has_letter = digits.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && digits.bytes().any(|byte| byte.is_ascii_alphabetic());
    match (fits(Format::Decimal), fits(fixed)) {
        (true, true) => (Format::Decimal, Some(fixed)),
        (false, is_fixed) if is_fixed || has_letter => (fixed, None),
        _ => (Format::Decimal, None),
    }
}

/// Whether `text` is a row of a table, or a sentence, with an ID of full length in it.
fn has_id_among_cells(text: &str) -> bool {
    let mut cells = text.split([',', ';', '|', '\t', ' ']).map(unwrap);
    let is_id = |cell| AnyId::recognize(cell, Format::Decimal).is_some();
    cells.any(|cell| (17..text.len()).contains(&cell.text.len()) && is_id(cell))
}

/// A header such as `AccountUUID` is valid base62, and `OrderDetailId` is valid base32. But a real
/// ID's first digit is no letter until the last years of its layout.
fn is_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
}

/// Reads from standard input and writes to `out`, flushing `out` before each read. Input from a
/// file still gets large, efficient writes, and input from `tail -f` gets an answer after each
/// line.
#[derive(Clone, Copy)]
struct FlushingIo<'a> {
    out: &'a RefCell<dyn Write + 'a>,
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
