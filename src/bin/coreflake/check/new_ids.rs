//! Makes the IDs that replace duplicates: of the same kind, and with the same time if it has one.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use coreflake::uuid_v7::Uuid;
use coreflake::{Layout, ObjectId, Snowflake, Timestamp};

use super::input::Id;
use super::records::Row;
use super::serials::Serials;
use crate::any_id::{AnyId, Bits};

/// The 48 bits of time in a ULID or a UUID of version 7, and any UUID's version and variant.
const UUID_KEPT: u128 = 0xffff_ffff_ffff_f000_c000 << 48;
/// Versions 1 and 6 have time in all of their first half.
const GREGORIAN_UUID_KEPT: u128 = 0xffff_ffff_ffff_ffff_c000 << 48;

/// A node that has made none of the Snowflakes in the input.
#[derive(Clone, Copy)]
pub(super) struct SpareNode {
    layout: Layout,
    node: u32,
}

impl SpareNode {
    pub(super) fn new(layout: Layout, node: u32) -> Result<Self, String> {
        layout.compose(layout.epoch(), node, 0).map_err(|error| error.to_string())?;
        Ok(Self { layout, node })
    }

    /// A serial number would pass for a Snowflake of any node, so it does not count.
    pub(super) fn has_made(&self, bits: Bits) -> bool {
        let id = bits
            .snowflake()
            .filter(|&id| id.to_u64() > u32::MAX.into() && self.layout.contains(id));
        id.is_some_and(|id| self.layout.decode(id).node() == self.node)
    }
}

pub(super) enum NewId {
    /// It is above every other key of its table. Other tables may well have it.
    Serial(Bits),
    /// It has yet to be looked for in the input.
    Timed(Bits),
    /// No ID can safely take the old one's place.
    Review,
}

pub(super) struct NewIds {
    /// With the same seed, a row gets the same new ID on every run.
    seed: u128,
    spare: Option<SpareNode>,
    /// For each target.
    serials: HashMap<u32, Serials>,
    /// The time of the last new Snowflake, and its sequence.
    last: Option<(Timestamp, u32)>,
}

impl NewIds {
    pub(super) fn new(
        seed: u128,
        spare: Option<SpareNode>,
        serials: HashMap<u32, Serials>,
    ) -> Self {
        Self { seed, spare, serials, last: None }
    }

    /// Calls must come in the order of the old IDs.
    pub(super) fn for_row(&mut self, row: &Row) -> Result<NewId, String> {
        let Id::Known(AnyId { bits: old, prefix, .. }) = row.id() else { return Ok(NewId::Review) };
        let random = || digest((self.seed, row.place.file, row.place.line, old));
        match old {
            Bits::ObjectId(id) => {
                let mut bytes = id.to_bytes();
                bytes[4..].copy_from_slice(&random().to_le_bytes()[..8]);
                Ok(NewId::Timed(Bits::ObjectId(ObjectId::from_bytes(bytes))))
            }
            Bits::Uuid(id) => {
                let kept = if matches!(id.get_version_num(), 1 | 6) {
                    GREGORIAN_UUID_KEPT
                } else {
                    UUID_KEPT
                };
                let new = Uuid::from_u128(id.as_u128() & kept | random() & !kept);
                Ok(NewId::Timed(Bits::Uuid(new)))
            }
            // A word and a short number, such as `john_1985`, may be a name that somebody chose.
            Bits::Integer(_) if prefix.is_some() && !old.has_full_length() => Ok(NewId::Review),
            Bits::Integer(_) => {
                let serials = self.serials.entry(row.target).or_default();
                let is_serial = prefix.is_none() && serials.are_short();
                match (old.snowflake(), self.spare) {
                    (None, _) => Ok(NewId::Review),
                    (Some(old), Some(spare)) => self.snowflake(old, spare, is_serial).map(NewId::Timed),
                    _ if is_serial => Ok(serials.take_next().map_or(NewId::Review, NewId::Serial)),
                    _ => Err("integers of more than 32 bits are taken for Snowflakes, so a new one needs --layout and a spare --node".into()),
                }
            }
        }
    }

    fn snowflake(
        &mut self,
        old: Snowflake,
        spare: SpareNode,
        is_serial: bool,
    ) -> Result<Bits, String> {
        let SpareNode { layout, node } = spare;
        if !layout.contains(old) {
            return Err("it is not a Snowflake of this --layout".into());
        }
        let time = layout.decode(old).time();
        let sequence = self.last.filter(|&(last, _)| last == time).map_or(0, |(_, used)| used + 1);
        self.last = Some((time, sequence));
        let new = layout.compose(time, node, sequence).map_err(|_| {
            let cure = match is_serial {
                true => "for serial keys, leave out --layout and --node",
                false => "remap fewer files at once, each time with another --node",
            };
            format!("a node has only {sequence} IDs with this time: {cure}")
        })?;
        Ok(Bits::Integer(new.to_u64().into()))
    }
}

/// A hash of 128 bits that is the same in every run.
pub(super) fn digest(value: impl Hash) -> u128 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    let high = hasher.finish();
    hasher.write_u8(0);
    u128::from(high) << 64 | u128::from(hasher.finish())
}
