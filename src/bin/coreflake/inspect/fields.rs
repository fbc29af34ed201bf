//! The fields that `inspect` prints for each kind of ID.

use std::io::{self, Write};
use std::time::Duration;

use coreflake::object_id::legacy;
use coreflake::uuid_v7::{self, Ulid, Uuid};
use coreflake::{Format, Layout, ObjectId, Snowflake, Timestamp};

use crate::any_id::{AnyId, Notation};
use crate::record::Records;

/// No clock or time zone is ahead by more.
const GRACE: Duration = Duration::from_secs(24 * 60 * 60);
/// Twitter's IDs from before Snowflakes decode to the first 8 seconds after its epoch.
const FIRST_MINUTE: Duration = Duration::from_secs(60);
/// A clock that was never set gives an earlier time, and so do seconds in place of milliseconds.
const START_OF_1971: Timestamp = Timestamp::from_unix_ms(365 * 24 * 60 * 60 * 1000);
/// From 1582-10-15, where UUIDs of versions 1 and 6 begin, to 1970.
const GREGORIAN_TO_UNIX_MS: u64 = 12_219_292_800_000;

const DAMAGED: &str = "the ID may be damaged, or not made from a clock";

/// How a Snowflake was read, since its text says neither its layout nor its format.
pub(super) struct Reading<'a> {
    pub(super) layout: &'a Layout,
    pub(super) is_layout_assumed: bool,
    pub(super) format: Format,
    /// Another format in which the same text is valid.
    pub(super) rival: Option<Format>,
}

/// Prints one record for each ID.
pub(super) struct Printer<W> {
    records: Records<W>,
    /// The end of `GRACE` when the clock was last read.
    latest: Timestamp,
}

impl<W: Write> Printer<W> {
    pub(super) fn new(records: Records<W>) -> Self {
        Self { records, latest: Timestamp::UNIX_EPOCH }
    }

    pub(super) fn snowflake(
        &mut self,
        written: AnyId<'_>,
        id: Snowflake,
        reading: Reading<'_>,
    ) -> io::Result<()> {
        let parts = reading.layout.decode(id);
        let decimal = id.encode(Format::Decimal);
        if written.prefix.is_some() {
            self.head("prefixed", written);
        } else {
            self.records.word("kind", "snowflake");
            self.records.word("id", &id.encode(reading.format));
        }
        self.records.word("format", reading.format.name());
        self.records.word("decimal", &decimal);
        self.time(parts.time());
        self.records.number("node", parts.node());
        if let Some((datacenter, worker)) = parts.datacenter().zip(parts.worker()) {
            self.records.number("datacenter", datacenter);
            self.records.number("worker", worker);
        }
        self.records.number("sequence", parts.sequence());
        match Layout::PRESETS.iter().find(|(_, preset)| preset == reading.layout) {
            Some((name, _)) => self.records.word("layout", name),
            None => self.records.text("layout", reading.layout),
        }
        if reading.is_layout_assumed {
            self.records.flag("layout_assumed");
        }
        let doubt = self.snowflake_doubt(parts.time(), &reading);
        self.end(doubt)
    }

    pub(super) fn object_id(
        &mut self,
        written: AnyId<'_>,
        id: ObjectId,
        is_legacy: bool,
    ) -> io::Result<()> {
        // The legacy and current ObjectId layouts have the counter in the same place.
        let parts = legacy::Parts::of(id);
        self.head("objectid", written);
        self.time(id.time());
        if is_legacy {
            self.records.text("host", parts.host());
            self.records.number("process_id", parts.process_id());
        } else {
            self.records.word("random", &id.to_hex()[8..18]);
        }
        self.records.number("counter", parts.counter());
        let doubt = self.time_doubt(id.time(), DAMAGED);
        self.end(doubt)
    }

    pub(super) fn uuid(&mut self, written: AnyId<'_>, id: Uuid) -> io::Result<()> {
        let kind = match written.notation {
            Notation::Ulid => "ulid",
            Notation::TypeId => "typeid",
            _ => "uuid",
        };
        self.head(kind, written);
        self.records.text("uuid", id);
        self.records.number("version", id.get_version_num() as u64);
        let time = match (written.notation, gregorian_ms(id)) {
            (Notation::Ulid, _) => Some(Ulid::from(id).time()),
            (_, None) => uuid_v7::time_of(id),
            (_, Some(ms @ GREGORIAN_TO_UNIX_MS..)) => {
                Some(Timestamp::from_unix_ms(ms - GREGORIAN_TO_UNIX_MS))
            }
            (_, Some(_)) => return self.end(Some(format!("the time is before 1970: {DAMAGED}"))),
        };
        let doubt = time.and_then(|time| {
            self.time(time);
            self.time_doubt(time, DAMAGED)
        });
        self.end(doubt)
    }

    fn head(&mut self, kind: &str, written: AnyId<'_>) {
        self.records.word("kind", kind);
        self.records.text("id", written);
        if let Some(prefix) = written.prefix {
            self.records.word("prefix", prefix);
        }
    }

    fn time(&mut self, time: Timestamp) {
        self.records.number("unix_ms", time.unix_ms());
        self.records.text("time", time);
    }

    fn end(&mut self, doubt: Option<String>) -> io::Result<()> {
        if let Some(doubt) = doubt {
            self.records.word("doubt", &doubt);
        }
        self.records.end_record()
    }

    fn snowflake_doubt(&mut self, time: Timestamp, reading: &Reading<'_>) -> Option<String> {
        let cause = match reading.format {
            Format::Base62 => "the layout may be wrong, or a letter may have changed its case",
            _ => "the layout may be wrong",
        };
        let of_time = if time < reading.layout.epoch().saturating_add(FIRST_MINUTE) {
            Some("the time is in the layout's first minute: the ID may be a plain counter".into())
        } else {
            self.time_doubt(time, cause)
        };
        let of_format =
            reading.rival.map(|rival| format!("it could be {rival} too: say which with --format"));
        of_time.into_iter().chain(of_format).reduce(|first, second| first + "; " + &second)
    }

    /// Why `time` cannot be right, followed by its likely `cause`.
    fn time_doubt(&mut self, time: Timestamp, cause: &str) -> Option<String> {
        if time > self.latest {
            self.latest = Timestamp::now().saturating_add(GRACE);
        }
        if time > self.latest {
            Some(format!("the time is in the future: {cause}"))
        } else {
            (time < START_OF_1971).then(|| format!("the time is in 1970: {cause}"))
        }
    }
}

/// The time in a UUID of version 1 or 6, in milliseconds since 1582. The `uuid` crate gives a time
/// before 1970 as one in the far future.
fn gregorian_ms(id: Uuid) -> Option<u64> {
    let (first, second, third, [variant, ..]) = id.as_fields();
    let first = u64::from(first);
    let second = u64::from(second);
    let third = u64::from(third & 0xfff);
    let tenths_of_microseconds = match (id.get_version_num(), variant >> 6) {
        (1, 0b10) => third << 48 | second << 32 | first,
        (6, 0b10) => first << 28 | second << 12 | third,
        _ => return None,
    };
    Some(tenths_of_microseconds / 10_000)
}
