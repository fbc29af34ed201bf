//! `coreflake range`.

use std::io::{self, Write};
use std::str::FromStr;
use std::time::Duration;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use coreflake::uuid_v7::{self, Ulid};
use coreflake::{Error, ErrorKind, Format, Layout, ObjectId, Prefix, Timestamp};

use crate::failure::Failure;
use crate::record::Records;
use crate::style::{self, UuidFormat, UuidStyle};
use crate::{echo, time};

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

    /// The layout of the Snowflakes: a preset's name, or its fields [default: twitter]
    #[arg(long, value_name = "NAME|SPEC")]
    layout: Option<Layout>,

    /// A word to put before each ID, as in USER_1741610183685074945. With --kind uuid, a TypeID's prefix
    #[arg(long, value_name = "P")]
    prefix: Option<String>,

    /// How to write a Snowflake's digits (by default, decimal). With --kind uuid, either uuid or ulid
    #[arg(long, value_name = "F", value_parser = format_parser())]
    format: Option<AnyFormat>,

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

#[derive(Clone, Copy)]
enum AnyFormat {
    Snowflake(Format),
    Uuid(UuidFormat),
}

fn format_parser() -> impl TypedValueParser<Value = AnyFormat> {
    let for_snowflakes = Format::ALL.iter().map(|format| format.name());
    let for_uuids = UuidFormat::value_variants().iter().map(|format| format.name());
    PossibleValuesParser::new(for_snowflakes.chain(for_uuids)).try_map(|name| {
        let for_uuids = UuidFormat::from_str(&name, false).map(AnyFormat::Uuid);
        for_uuids.or_else(|_| name.parse().map(AnyFormat::Snowflake))
    })
}

/// The least and the greatest ID of one kind, each as its text and the start of its tick.
struct Bounds {
    kind: &'static str,
    ends: [(String, Timestamp); 2],
    tick: Duration,
}

pub(crate) fn run(args: Args, out: &mut impl Write) -> Result<(), Failure> {
    args.refuse_unused_flags().map_err(Failure::BadInput)?;
    let all = match args.kind {
        Some(Kind::Snowflake) => vec![args.snowflakes(args.prefix()?)?],
        Some(Kind::Objectid) => vec![args.object_ids(args.prefix()?)?],
        Some(Kind::Uuid) => vec![args.uuids()?],
        None => args.snowflakes_and_object_ids()?,
    };
    let mut records = Records::new(out, args.json);
    Ok(all.iter().try_for_each(|bounds| bounds.print(&mut records))?)
}

impl Args {
    /// Bounds that ignored a flag would not match the IDs that the user has in mind.
    fn refuse_unused_flags(&self) -> Result<(), String> {
        let has_snowflakes = matches!(self.kind, None | Some(Kind::Snowflake));
        match (self.format, self.kind) {
            _ if self.layout.is_some() && !has_snowflakes => {
                Err("--layout is for Snowflakes: leave it out with this --kind".into())
            }
            (Some(AnyFormat::Snowflake(format)), _) if !has_snowflakes => {
                Err(format!("--format {format} is for Snowflakes: leave it out with this --kind"))
            }
            (Some(AnyFormat::Uuid(format)), kind) if kind != Some(Kind::Uuid) => {
                Err(format!("--format {} is for UUIDs: give --kind uuid", format.name()))
            }
            _ => Ok(()),
        }
    }

    /// Which words are valid depends on `--kind`, so clap cannot check this one.
    fn prefix<P: FromStr<Err = Error>>(&self) -> Result<Option<P>, Failure> {
        let Some(word) = &self.prefix else { return Ok(None) };
        word.parse().map(Some).map_err(|error| {
            Failure::BadInput(format!(
                "invalid value {} for --prefix: {error}",
                echo::excerpt(word)
            ))
        })
    }

    fn snowflakes_and_object_ids(&self) -> Result<Vec<Bounds>, Failure> {
        let prefix = self.prefix()?;
        let (lacking, error, cure) = match (self.snowflakes(prefix), self.object_ids(prefix)) {
            (Ok(snowflakes), Ok(object_ids)) => return Ok(vec![snowflakes, object_ids]),
            (Err(error), Ok(_)) if error.kind() == ErrorKind::TimeOutOfRange => {
                ("Snowflake", error, "--kind objectid, with no --layout or --format,")
            }
            (Ok(_), Err(error)) => ("ObjectId", error, "--kind snowflake"),
            (Err(error), _) => return Err(error.into()),
        };
        Err(Failure::BadInput(format!(
            "no {lacking} lies in this range: {error} ({cure} leaves them out)"
        )))
    }

    fn snowflakes(&self, prefix: Option<Prefix>) -> Result<Bounds, Error> {
        let layout = self.layout.unwrap_or(Layout::TWITTER);
        let format = match self.format {
            Some(AnyFormat::Snowflake(format)) => format,
            _ => Format::Decimal,
        };
        let (first, last) = layout.bounds(self.from..=self.to)?.into_inner();
        let ends = [first, last]
            .map(|id| (style::joined(prefix, &id.encode(format)), layout.decode(id).time()));
        Ok(Bounds { kind: "snowflake", ends, tick: layout.tick() })
    }

    fn object_ids(&self, prefix: Option<Prefix>) -> Result<Bounds, Error> {
        let (first, last) = ObjectId::bounds(self.from..=self.to)?.into_inner();
        let ends = [first, last].map(|id| (style::joined(prefix, &id.to_hex()), id.time()));
        Ok(Bounds { kind: "objectid", ends, tick: Duration::from_secs(1) })
    }

    fn uuids(&self) -> Result<Bounds, Failure> {
        let format = match self.format {
            Some(AnyFormat::Uuid(format)) => Some(format),
            _ => None,
        };
        let style = UuidStyle::new(format, self.prefix()?)?;
        let (first, last) = uuid_v7::bounds(self.from..=self.to)?.into_inner();
        // The bounds have no version, so `time_of` would refuse them.
        let ends = [first, last].map(|id| (style.display(id).to_string(), Ulid::from(id).time()));
        Ok(Bounds { kind: "uuid", ends, tick: Duration::from_millis(1) })
    }
}

impl Bounds {
    /// The printed times are those that the IDs really cover, which can differ from the requested
    /// ones: they are widened to whole ticks and limited to what the layout can hold.
    fn print(&self, records: &mut Records<impl Write>) -> io::Result<()> {
        let [(first, from), (last, last_tick)] = &self.ends;
        records.word("kind", self.kind);
        records.word("first", first);
        records.word("last", last);
        records.text("from", from);
        records.text("to", last_tick.saturating_add(self.tick - Duration::from_millis(1)));
        if first.len() != last.len() {
            let doubt = "first and last differ in length, so they do not sort as text: compare the IDs as numbers";
            records.word("doubt", doubt);
        }
        records.end_record()
    }
}
