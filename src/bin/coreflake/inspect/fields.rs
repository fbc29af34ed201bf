//! The fields that `inspect` prints for each kind of ID.

use std::io::Write;

use coreflake::object_id::legacy;
use coreflake::uuid_v7::{self, Ulid};
use coreflake::{Format, ObjectId, Parts, Snowflake, Timestamp};

use crate::any_uuid::{AnyUuid, Notation};
use crate::record::Records;
use crate::style::Style;

pub(super) fn snowflake(
    record: &mut Records<impl Write>,
    id: Snowflake,
    style: Style,
    parts: Parts,
) {
    let decimal = id.encode(Format::Decimal);
    record.word("kind", if style.prefix.is_some() { "prefixed" } else { "snowflake" });
    match style {
        Style { prefix: None, format: Format::Decimal } => record.word("id", &decimal),
        _ => record.text("id", style.display(id)),
    }
    if let Some(prefix) = &style.prefix {
        record.word("prefix", prefix.as_str());
    }
    record.word("format", style.format.name());
    record.word("decimal", &decimal);
    time(record, parts.time());
    record.number("node", parts.node());
    if let Some((datacenter, worker)) = parts.datacenter().zip(parts.worker()) {
        record.number("datacenter", datacenter);
        record.number("worker", worker);
    }
    record.number("sequence", parts.sequence());
}

pub(super) fn object_id(record: &mut Records<impl Write>, id: ObjectId, is_legacy: bool) {
    // The legacy and current ObjectId layouts have the counter in the same place.
    let (hex, parts) = (id.to_hex(), legacy::Parts::of(id));
    record.word("kind", "objectid");
    record.word("id", &hex);
    time(record, id.time());
    if is_legacy {
        record.text("host", parts.host());
        record.number("process_id", parts.process_id());
    } else {
        record.word("random", &hex[8..18]);
    }
    record.number("counter", parts.counter());
}

/// Returns the ID's time, if it has one.
pub(super) fn uuid(record: &mut Records<impl Write>, id: AnyUuid) -> Option<Timestamp> {
    let AnyUuid { bits, notation } = id;
    let (kind, made_at) = match notation {
        Notation::Uuid => ("uuid", uuid_v7::time_of(bits)),
        Notation::Ulid => ("ulid", Some(Ulid::from(bits).time())),
        Notation::TypeId(_) => ("typeid", uuid_v7::time_of(bits)),
    };
    record.word("kind", kind);
    record.text("id", notation.display(bits));
    if let Notation::TypeId(prefix) = &notation {
        record.text("prefix", prefix);
    }
    record.text("uuid", bits);
    record.number("version", bits.get_version_num() as u64);
    made_at.inspect(|&made_at| time(record, made_at))
}

fn time(record: &mut Records<impl Write>, time: Timestamp) {
    record.number("unix_ms", time.unix_ms());
    record.text("time", time);
}
