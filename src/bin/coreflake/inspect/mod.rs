//! `coreflake inspect`.

mod flushing_io;
mod recognize;

use std::cell::RefCell;
use std::io::{self, Write};

use coreflake::object_id::legacy;
use coreflake::uuid_v7::{self, Ulid};
use coreflake::{Format, Layout, ObjectId, Snowflake};

use self::flushing_io::FlushingIo;
use self::recognize::{Found, Recognizer};
use crate::any_uuid::{AnyUuid, Notation};
use crate::failure::Failure;
use crate::lines::{BadLine, Lines, excerpt};
use crate::record::Records;
use crate::style::{Style, format_parser};
use crate::wrapping;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Args {
    /// Snowflakes, prefixed IDs, ObjectIds, UUIDs, ULIDs or TypeIDs. With none, or -, they come from standard input, one a line
    #[arg(value_name = "ID")]
    ids: Vec<String>,

    /// The layout of the Snowflakes: a preset's name, or its fields
    #[arg(long, value_name = "NAME|SPEC", default_value = "twitter")]
    layout: Layout,

    /// The format of the Snowflakes. By default it is told from their length
    #[arg(long, value_name = "F", value_parser = format_parser())]
    format: Option<Format>,

    /// Print one JSON object a line
    #[arg(long)]
    json: bool,

    /// Read ObjectIds in the old layout, with host bytes and a process ID
    #[arg(long)]
    legacy: bool,
}

pub(crate) fn run(args: Args, out: &mut impl Write) -> Result<(), Failure> {
    let out = RefCell::new(out);
    let flushing_io = FlushingIo::new(&out);
    let mut inspector = Inspector {
        recognizer: Recognizer::new(args.layout, args.format),
        records: Records::new(flushing_io, args.json),
        args: &args,
    };
    let outcome = match &args.ids[..] {
        [] => inspector.explain_lines(flushing_io),
        ids => ids.iter().try_for_each(|id| match id.as_str() {
            "-" => inspector.explain_lines(flushing_io),
            id => inspector.explain(id, None),
        }),
    };
    // Flush first, so that the output for earlier IDs appears before any error message.
    out.borrow_mut().flush()?;
    outcome
}

struct Inspector<'a, W> {
    args: &'a Args,
    recognizer: Recognizer,
    records: Records<W>,
}

impl<W: Write> Inspector<'_, W> {
    fn explain_lines(&mut self, input: impl io::Read) -> Result<(), Failure> {
        let unreadable =
            |bad: BadLine| Failure::BadInput(format!("standard input, line {}: {bad}", bad.number));
        let mut lines = Lines::new(input).map_err(|error| unreadable(BadLine::new(1, error)))?;
        while let Some(line) = lines.next_line().map_err(unreadable)? {
            self.explain(line.text, Some(line.number))?;
        }
        Ok(())
    }

    /// Prints the fields of one ID. `line` is its line on standard input, or `None` for an
    /// argument.
    fn explain(&mut self, text: &str, line: Option<u32>) -> Result<(), Failure> {
        let bare = wrapping::unwrap(text);
        if line.is_some() && bare.text.is_empty() && !bare.is_object_id {
            return Ok(());
        }
        let found = self.recognizer.recognize(bare).map_err(|cause| {
            let place = line.map(|number| format!("line {number}: ")).unwrap_or_default();
            Failure::BadInput(format!("{place}cannot read {}: {cause}", excerpt(bare.text)))
        })?;
        match found {
            Found::Snowflake(id, style) => self.explain_snowflake(id, style)?,
            Found::ObjectId(id) => self.explain_object_id(id)?,
            Found::Uuid(id) => self.explain_uuid(id)?,
        }
        Ok(self.records.end_record()?)
    }

    fn explain_snowflake(&mut self, id: Snowflake, style: Style) -> io::Result<()> {
        let (record, parts) = (&mut self.records, self.args.layout.decode(id));
        record.text("kind", if style.prefix.is_some() { "prefixed" } else { "snowflake" })?;
        record.text("id", style.display(id))?;
        if let Some(prefix) = style.prefix {
            record.text("prefix", prefix)?;
        }
        record.text("format", style.format)?;
        record.text("decimal", id)?;
        record.number("unix_ms", parts.unix_ms())?;
        record.text("time", parts.time())?;
        record.number("node", parts.node())?;
        if let Some((datacenter, worker)) = parts.datacenter().zip(parts.worker()) {
            record.number("datacenter", datacenter)?;
            record.number("worker", worker)?;
        }
        record.number("sequence", parts.sequence())
    }

    fn explain_object_id(&mut self, id: ObjectId) -> io::Result<()> {
        // The legacy and current ObjectId layouts have the counter in the same place.
        let (record, parts) = (&mut self.records, legacy::Parts::of(id));
        record.text("kind", "objectid")?;
        record.text("id", id)?;
        record.number("unix_ms", id.time().unix_ms())?;
        record.text("time", id.time())?;
        if self.args.legacy {
            record.text("host", parts.host())?;
            record.number("process_id", parts.process_id())?;
        } else {
            record.text("random", &id.to_hex()[8..18])?;
        }
        record.number("counter", parts.counter())
    }

    fn explain_uuid(&mut self, AnyUuid { bits, notation }: AnyUuid) -> io::Result<()> {
        let record = &mut self.records;
        let (kind, time) = match notation {
            Notation::Uuid => ("uuid", uuid_v7::time_of(bits)),
            Notation::Ulid => ("ulid", Some(Ulid::from(bits).time())),
            Notation::TypeId(_) => ("typeid", uuid_v7::time_of(bits)),
        };
        record.text("kind", kind)?;
        record.text("id", notation.display(bits))?;
        if let Notation::TypeId(prefix) = &notation {
            record.text("prefix", prefix)?;
        }
        record.text("uuid", bits)?;
        record.number("version", bits.get_version_num() as u64)?;
        if let Some(time) = time {
            record.number("unix_ms", time.unix_ms())?;
            record.text("time", time)?;
        }
        Ok(())
    }
}
