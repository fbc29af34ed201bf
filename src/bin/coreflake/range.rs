//! `coreflake range`.

use std::fmt::Display;
use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use coreflake::uuid_v7::{self, Ulid};
use coreflake::{ErrorKind, Format, Layout, ObjectId, Timestamp};

use crate::any_uuid::Notation;
use crate::failure::Failure;
use crate::record::Records;
use crate::style::{self, Style, UuidFormat};
use crate::time;

#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Both ends are included, as in SQL's BETWEEN. A TIME is like 2024-01-31T12:00:00Z, \
    2024-01-31T13:00+01:00 or 1706702400000 (Unix milliseconds), and is in UTC unless it has an offset. \
    A bare date such as 2024-01-31 is that whole day in UTC."
)]
pub(crate) struct Args {
    /// The first time to include. A bare date means the start of that day
    #[arg(long, value_name = "TIME", value_parser = time::first_ms)]
    from: Timestamp,

    /// The last time to include. A bare date means the end of that day
    #[arg(long, value_name = "TIME", value_parser = time::last_ms)]
    to: Timestamp,

    /// Print the bounds of only this kind of ID. By default, those of Snowflakes and ObjectIds
    #[arg(long)]
    kind: Option<Kind>,

    /// The layout of the Snowflakes: a preset's name, or its fields
    #[arg(long, value_name = "NAME|SPEC", default_value = "twitter")]
    layout: Layout,

    #[command(flatten)]
    style: StyleArgs,

    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Kind {
    Snowflake,
    Objectid,
    Uuid,
}

pub(crate) fn run(args: Args, out: &mut impl Write) -> Result<(), Failure> {
    let mut records = Records::new(out, args.json);
    match args.kind {
        Some(Kind::Uuid) => print_uuids(&args, &mut records),
        _ => print_snowflakes_and_object_ids(&args, &mut records),
    }
}

fn print_uuids(args: &Args, records: &mut Records<impl Write>) -> Result<(), Failure> {
    let notation = args.style.for_uuids()?;
    let (first, last) = uuid_v7::bounds(args.from..=args.to)?.into_inner();
    // The bounds have no version, so `time_of` would refuse them.
    let ends = [first, last].map(|id| (notation.display(id), Ulid::from(id).time()));
    Ok(print(records, "uuid", ends, Duration::from_millis(1))?)
}

fn print_snowflakes_and_object_ids(
    args: &Args,
    records: &mut Records<impl Write>,
) -> Result<(), Failure> {
    let style = args.style.for_snowflakes()?;
    let (layout, times) = (args.layout, args.from..=args.to);
    // Work out both ranges before printing, so that an error does not leave partial output.
    let snowflakes = if_wanted(args, Kind::Snowflake, layout.bounds(times.clone()))?;
    let object_ids = if_wanted(args, Kind::Objectid, ObjectId::bounds(times))?;

    if let Some((first, last)) = snowflakes {
        let ends = [first, last].map(|id| (style.display(id), layout.decode(id).time()));
        print(records, "snowflake", ends, layout.tick())?;
    }
    if let Some((first, last)) = object_ids {
        let ends = [first, last].map(|id| (id, id.time()));
        print(records, "objectid", ends, Duration::from_secs(1))?;
    }
    Ok(())
}

fn if_wanted<T>(
    args: &Args,
    kind: Kind,
    bounds: Result<RangeInclusive<T>, coreflake::Error>,
) -> Result<Option<(T, T)>, Failure> {
    match (args.kind, bounds) {
        (Some(wanted), _) if wanted != kind => Ok(None),
        (None, Err(error)) if error.kind() == ErrorKind::TimeOutOfRange => {
            let (lacking, other) = match kind {
                Kind::Snowflake => ("Snowflake", "objectid"),
                _ => ("ObjectId", "snowflake"),
            };
            Err(Failure::BadInput(format!(
                "no {lacking} lies in this range: {error} (--kind {other} leaves them out)"
            )))
        }
        (_, bounds) => Ok(Some(bounds?.into_inner())),
    }
}

/// Prints one range of IDs. The printed times are those that the IDs really cover, which can differ
/// from the requested ones: they are widened to whole ticks and limited to what the layout can
/// hold.
fn print(
    records: &mut Records<impl Write>,
    kind: &str,
    [(first, from), (last, last_tick)]: [(impl Display, Timestamp); 2],
    tick: Duration,
) -> io::Result<()> {
    records.text("kind", kind);
    records.text("first", first);
    records.text("last", last);
    records.text("from", from);
    records.text("to", last_tick.saturating_add(tick - Duration::from_millis(1)));
    records.end_record()
}

#[derive(clap::Args)]
struct StyleArgs {
    /// A word to put before each Snowflake, as in USER_1741610183685074945. With --kind uuid, a TypeID's prefix
    #[arg(long, value_name = "P")]
    prefix: Option<String>,

    /// How to write a Snowflake's digits (by default, decimal). With --kind uuid, either uuid or ulid
    #[arg(long, value_name = "F", value_parser = format_parser())]
    format: Option<AnyFormat>,
}

#[derive(Clone, Copy)]
enum AnyFormat {
    Snowflake(Format),
    Uuid(UuidFormat),
}

impl StyleArgs {
    fn for_snowflakes(&self) -> Result<Style, Failure> {
        let format = match self.format {
            None => Format::default(),
            Some(AnyFormat::Snowflake(format)) => format,
            Some(AnyFormat::Uuid(format)) => {
                let cause = format!("--format {} is for UUIDs: give --kind uuid", format.name());
                return Err(Failure::BadInput(cause));
            }
        };
        Ok(Style { prefix: self.prefix()?, format })
    }

    fn for_uuids(&self) -> Result<Notation, Failure> {
        let format = match self.format {
            None => None,
            Some(AnyFormat::Uuid(format)) => Some(format),
            Some(AnyFormat::Snowflake(format)) => {
                return Err(Failure::BadInput(format!(
                    "--format {format} is for Snowflakes: with --kind uuid, the format is uuid or ulid"
                )));
            }
        };
        style::notation(format, self.prefix()?)
    }

    fn prefix<P: FromStr<Err = coreflake::Error>>(&self) -> Result<Option<P>, Failure> {
        let Some(word) = &self.prefix else { return Ok(None) };
        word.parse().map(Some).map_err(|error| {
            let word = word.escape_debug();
            Failure::BadInput(format!("invalid value '{word}' for '--prefix <P>': {error}"))
        })
    }
}

fn format_parser() -> impl TypedValueParser<Value = AnyFormat> {
    let for_snowflakes = Format::ALL.iter().map(|format| format.name());
    let for_uuids = UuidFormat::value_variants().iter().map(|format| format.name());
    PossibleValuesParser::new(for_snowflakes.chain(for_uuids)).try_map(|name| {
        let for_uuids = UuidFormat::from_str(&name, false).map(AnyFormat::Uuid);
        for_uuids.or_else(|_| name.parse().map(AnyFormat::Snowflake))
    })
}
