//! Makes the IDs that replace duplicates: of the same kind, and with the same time.

use coreflake::uuid_v7::Uuid;
use coreflake::{Layout, ObjectId, Timestamp};

use super::input::digest;
use super::records::Place;
use crate::any_id::Bits;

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

pub(super) struct NewIds {
    /// With the same seed, a row gets the same new ID on every run.
    seed: u128,
    spare: Option<SpareNode>,
    /// The time of the last new Snowflake, and its sequence.
    last: Option<(Timestamp, u32)>,
}

impl NewIds {
    pub(super) fn new(seed: u128, spare: Option<SpareNode>) -> Self {
        Self { seed, spare, last: None }
    }

    /// Calls must come in the order of the old IDs.
    pub(super) fn in_place_of(&mut self, old: Bits, place: Place) -> Result<Bits, String> {
        let random = digest((self.seed, place.file, place.line, old));
        match old {
            Bits::ObjectId(id) => {
                let mut bytes = id.to_bytes();
                bytes[4..].copy_from_slice(&random.to_le_bytes()[..8]);
                Ok(Bits::ObjectId(ObjectId::from_bytes(bytes)))
            }
            Bits::Uuid(id) => {
                let kept = if matches!(id.get_version_num(), 1 | 6) {
                    GREGORIAN_UUID_KEPT
                } else {
                    UUID_KEPT
                };
                Ok(Bits::Uuid(Uuid::from_u128(id.as_u128() & kept | random & !kept)))
            }
            Bits::Integer(_) => self.snowflake(old),
        }
    }

    fn snowflake(&mut self, old: Bits) -> Result<Bits, String> {
        let SpareNode { layout, node } =
            self.spare.ok_or("a new Snowflake needs --layout and a spare --node")?;
        let old = old.snowflake().filter(|&id| layout.contains(id));
        let time = layout.decode(old.ok_or("it is not a Snowflake of this --layout")?).time();
        let sequence = self.last.filter(|&(last, _)| last == time).map_or(0, |(_, used)| used + 1);
        self.last = Some((time, sequence));
        let new = layout.compose(time, node, sequence).map_err(|_| {
            format!("a node has only {sequence} IDs with this time: remap fewer files at once, each time with another --node")
        })?;
        Ok(Bits::Integer(new.to_u64().into()))
    }
}
