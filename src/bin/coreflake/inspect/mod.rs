//! `coreflake inspect`.

mod doubts;
mod fields;
mod flushing_io;
mod pasted;
mod recognize;

use std::cell::RefCell;
use std::io::{self, Write};
use std::process::ExitCode;

use coreflake::{Format, Layout};

use self::doubts::Doubts;
use self::flushing_io::FlushingIo;
use self::pasted::Pasted;
use self::recognize::{Found, Recognizer};
use crate::check::{Titles, is_decoration};
use crate::echo::{self, excerpt};
use crate::failure::Failure;
use crate::lines::{BadLine, Line, Lines};
use crate::notes::Notes;
use crate::record::Records;
use crate::style::format_parser;

const DAMAGED: &str = "it may be damaged, or not made from a clock";

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Args {
    /// Snowflakes, prefixed IDs, ObjectIds, UUIDs, ULIDs, TypeIDs, or links that end in one. With none, or -, they come from standard input, one a line
    #[arg(value_name = "ID")]
    ids: Vec<String>,

    /// The layout of the Snowflakes: a preset's name, or its fields [default: twitter, or discord for Discord's links and mentions]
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
}

pub(crate) fn run(args: Args, out: &mut impl Write) -> Result<ExitCode, Failure> {
    let out = RefCell::new(out);
    let io = FlushingIo::new(&out);
    let mut inspector = Inspector {
        args: &args,
        io,
        recognizer: Recognizer::new(args.format),
        records: Records::new(io, args.json),
        doubts: Doubts::default(),
        notes: Notes::default(),
        exit_code: ExitCode::SUCCESS,
    };
    let outcome = match &args.ids[..] {
        [] => inspector.explain_lines(),
        ids => ids.iter().try_for_each(|id| match id.as_str() {
            "-" => inspector.explain_lines(),
            id => match inspector.explain(id, &pasted::find_id(id))? {
                Ok(()) => Ok(()),
                Err(cause) => inspector.refuse(cause),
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
    recognizer: Recognizer,
    records: Records<FlushingIo<'a>>,
    doubts: Doubts,
    notes: Notes,
    exit_code: ExitCode,
}

impl Inspector<'_> {
    fn explain_lines(&mut self) -> Result<(), Failure> {
        let unreadable =
            |bad: BadLine| Failure::BadInput(format!("standard input, line {}: {bad}", bad.number));
        let mut lines = Lines::new(self.io, Default::default());
        let mut titles = Titles::new(self.args.format.unwrap_or_default());
        // A title is an error after all if no ID follows it.
        let mut first_title_error = None;
        while let Some(line @ Line { number, text }) = lines.next_line().map_err(unreadable)? {
            let pasted = pasted::find_id(text);
            if pasted.id.text.is_empty() && !pasted.id.is_object_id && !text.contains(['/', '<']) {
                continue;
            }
            match self.explain(text, &pasted)?.map_err(|cause| format!("line {number}: {cause}")) {
                Ok(()) => titles.end(),
                Err(cause)
                    if is_decoration(text)
                        || (!pasted.is_link && titles.may_skip(line, pasted.id.text)) =>
                {
                    first_title_error.get_or_insert(cause);
                    self.notes.skipped_line(text, || format!("line {number}"));
                }
                Err(cause) => self.refuse(cause)?,
            }
        }
        first_title_error.filter(|_| !titles.has_ended()).map_or(Ok(()), |cause| self.refuse(cause))
    }

    /// Prints the fields of one ID. The inner error says why `text` is no ID.
    #[inline]
    fn explain(&mut self, text: &str, pasted: &Pasted<'_>) -> io::Result<Result<(), String>> {
        let layout = match &self.args.layout {
            Some(layout) => layout,
            None if pasted.is_from_discord => &Layout::DISCORD,
            None => &Layout::TWITTER,
        };
        let (id_text, record) = (pasted.id.text, &mut self.records);
        match self.recognizer.recognize(pasted.id, layout) {
            Ok(Found::Snowflake(id, style)) => {
                let parts = layout.decode(id);
                self.doubts.check_snowflake(id_text, parts.time(), layout, style.format);
                fields::snowflake(record, id, style, parts);
            }
            Ok(Found::ObjectId(id)) => {
                self.doubts.check_time(id_text, id.time(), DAMAGED);
                fields::object_id(record, id, self.args.legacy);
            }
            Ok(Found::Uuid(id)) => {
                if let Some(time) = fields::uuid(record, id) {
                    self.doubts.check_time(id_text, time, DAMAGED);
                }
            }
            // The parser's error may quote a part of a password.
            Err(_) if pasted.is_link || text.contains("://") => {
                let text = excerpt(text.trim());
                return Ok(Err(format!(
                    "cannot read {text}: it is no web link that ends in an ID"
                )));
            }
            Err(cause) => return Ok(Err(echo::unreadable(id_text, cause))),
        }
        record.end_record().map(Ok)
    }

    fn refuse(&mut self, cause: String) -> Result<(), Failure> {
        if !self.args.keep_going {
            return Err(Failure::BadInput(cause));
        }
        self.io.flush()?;
        self.exit_code = Failure::BadInput(cause).report();
        Ok(())
    }
}
