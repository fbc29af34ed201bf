//! Stores every UUID, ULID and TypeID with its file and line, in 32 bytes each. They have their own
//! list so that the narrower IDs need no room for 128 bits.

use std::collections::HashMap;
use std::io::{self, Write};

use coreflake::uuid_v7::{Prefix, Ulid, Uuid};

use super::id_list::Place;
use super::input::binary_uuid_text;
use crate::any_uuid::{AnyUuid, Notation};

// The top two bits of `UuidEntry::origin` say how the ID was written.
const NOTATION: u64 = 3 << 62;
const UUID: u64 = 0;
const ULID: u64 = 1 << 62;
const BINARY: u64 = 2 << 62;
const TYPE_ID: u64 = 3 << 62;

#[derive(Clone, Copy)]
pub(super) struct UuidEntry {
    /// The other bits hold the index of a TypeID's prefix, or the rank of a binary `_id`.
    origin: u64,
    /// The high half first. Two words compare faster than a `Uuid`'s 16 bytes.
    bits: [u64; 2],
    pub(super) place: Place,
}

const _: () = assert!(size_of::<UuidEntry>() == 32);

impl UuidEntry {
    /// Zero without a prefix, and a different number for each prefix.
    fn kind(&self) -> u64 {
        if self.origin >= TYPE_ID { self.origin } else { 0 }
    }

    fn key(&self) -> (u64, [u64; 2]) {
        (self.kind(), self.bits)
    }

    fn is_binary(&self) -> bool {
        self.origin & NOTATION == BINARY
    }
}

#[derive(Default)]
pub(super) struct UuidList {
    entries: Vec<UuidEntry>,
    prefixes: Vec<Prefix>,
    prefix_indexes: HashMap<Prefix, u64>,
}

impl UuidList {
    pub(super) fn add(&mut self, id: AnyUuid, place: Place) {
        let entry = self.entry(&id, place);
        self.entries.push(entry);
    }

    /// Where `id` stands. The list must be sorted.
    pub(super) fn places_of(&mut self, id: &AnyUuid) -> impl Iterator<Item = Place> {
        let key = self.entry(id, Place { file: 0, line: 0 }).key();
        let from_first = &self.entries[self.entries.partition_point(|entry| entry.key() < key)..];
        from_first.iter().take_while(move |entry| entry.key() == key).map(|entry| entry.place)
    }

    fn entry(&mut self, id: &AnyUuid, place: Place) -> UuidEntry {
        let origin = match &id.notation {
            Notation::Uuid => UUID,
            Notation::Ulid => ULID,
            Notation::TypeId(prefix) => TYPE_ID | self.index_of(**prefix),
        };
        UuidEntry { origin, bits: id.bits.as_u64_pair().into(), place }
    }

    /// Adds a MongoDB `_id`. `rank` says where it stands among the JSON values.
    pub(super) fn add_binary(&mut self, id: Uuid, rank: u64, place: Place) {
        self.entries.push(UuidEntry {
            origin: BINARY | rank,
            bits: id.as_u64_pair().into(),
            place,
        });
    }

    fn index_of(&mut self, prefix: Prefix) -> u64 {
        *self.prefix_indexes.entry(prefix).or_insert_with(|| {
            self.prefixes.push(prefix);
            self.prefixes.len() as u64 - 1
        })
    }

    pub(super) fn sort(&mut self) {
        self.entries.sort_unstable_by_key(|entry| (entry.key(), entry.place));
    }
}

pub(super) struct SortedUuids(pub(super) UuidList);

impl SortedUuids {
    pub(super) fn len(&self) -> usize {
        self.0.entries.len()
    }

    /// The entries of each ID that appears more than once.
    pub(super) fn duplicates(&self) -> impl Iterator<Item = &[UuidEntry]> {
        let groups = self.0.entries.chunk_by(|a, b| a.key() == b.key());
        groups.filter(|group| group.len() > 1)
    }

    /// The entries of each kind: first those without a prefix, and then those of each prefix.
    pub(super) fn kinds(&self) -> impl Iterator<Item = &[UuidEntry]> {
        self.0.entries.chunk_by(|a, b| a.kind() == b.kind())
    }

    pub(super) fn name_of_kind(&self, entry: &UuidEntry) -> String {
        match entry.origin & NOTATION {
            TYPE_ID => format!("{}_ TypeIDs", self.prefix_of(entry)),
            _ => "UUIDs and ULIDs".into(),
        }
    }

    /// Writes a duplicate in the notation of its first copy, preferring text to a binary `_id`.
    pub(super) fn write_id(&self, copies: &[UuidEntry], out: &mut impl Write) -> io::Result<()> {
        let entry = copies.iter().find(|entry| !entry.is_binary()).unwrap_or(&copies[0]);
        let id = Uuid::from_u64_pair(entry.bits[0], entry.bits[1]);
        match entry.origin & NOTATION {
            UUID => write!(out, "{id}"),
            ULID => write!(out, "{}", Ulid::from(id)),
            BINARY => out.write_all(binary_uuid_text(id).as_bytes()),
            _ => write!(out, "{}", self.prefix_of(entry).display(id)),
        }
    }

    fn prefix_of(&self, entry: &UuidEntry) -> Prefix {
        self.0.prefixes[(entry.origin & !NOTATION) as usize]
    }
}

/// The least rank among `entries`, if all of them are binary `_id`s. Such a group is reported with
/// the other JSON values.
pub(super) fn rank_in_json(entries: &[UuidEntry]) -> Option<u64> {
    let rank = |entry: &UuidEntry| entry.is_binary().then_some(entry.origin & !NOTATION);
    entries.iter().try_fold(u64::MAX, |least, entry| Some(least.min(rank(entry)?)))
}
