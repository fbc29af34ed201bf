//! Stores every ID with its file and line, in 24 bytes each, or 32 for a UUID. Sorting brings the
//! duplicates together.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};

use coreflake::{Format, ObjectId, Prefix, Snowflake};

use super::input::Id;
use super::uuid_list::{SortedUuids, UuidEntry, UuidList, rank_in_json};
use crate::echo::escaped;

/// A line of a file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    /// An index into the files, in the order in which they were read.
    pub(super) file: u32,
    pub(super) line: u32,
}

// The top two bits of `Entry::high` give the kind of ID.
const KIND: u64 = 3 << 62;
const SNOWFLAKE: u64 = 0;
const PREFIXED: u64 = 1 << 62;
const OBJECT: u64 = 2 << 62;
const JSON: u64 = 3 << 62;
/// Marks an entry that has gone to the list of UUIDs.
const MOVED: u64 = u64::MAX;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    /// The kind in the top two bits. The other bits hold the index of the prefix, the ObjectId's
    /// seconds, or a hash of the JSON text.
    high: u64,
    /// The Snowflake, the rest of the ObjectId, or where the JSON starts in `texts`.
    low: u64,
    place: Place,
}

const _: () = assert!(size_of::<Entry>() == 24);

#[derive(Default)]
pub(super) struct IdList {
    entries: Vec<Entry>,
    /// Each distinct prefix, in the case in which it first appeared.
    prefixes: Vec<Prefix>,
    /// Maps each spelling seen so far, and its upper-case form, to an index into `prefixes`.
    prefix_indexes: HashMap<Prefix, u64>,
    /// The JSON values, one a line.
    texts: String,
    uuids: UuidList,
}

impl IdList {
    #[inline]
    pub(super) fn add(&mut self, id: Id, place: Place) {
        let (high, low) = match id {
            Id::Snowflake(id) => (SNOWFLAKE, id.to_u64()),
            Id::Prefixed(prefix, id) => (PREFIXED | self.index_of(prefix), id.to_u64()),
            Id::Object(id) => object_key(id),
            Id::Uuid(id) => return self.uuids.add(id, place),
            Id::BinaryUuid(id) => {
                // JSON values are ordered by where they start in `texts`, so take an empty line.
                self.uuids.add_binary(id, self.texts.len() as u64, place);
                return self.texts.push('\n');
            }
            Id::Json(text) => {
                let start = self.texts.len() as u64;
                self.texts.extend([&text, "\n"]);
                (JSON | BuildHasherDefault::<DefaultHasher>::new().hash_one(text), start)
            }
        };
        self.entries.push(Entry { high, low, place });
    }

    /// The index of `prefix`, which is added if it is new. Case is ignored, because a whole list
    /// may have been converted to upper case.
    fn index_of(&mut self, prefix: Prefix) -> u64 {
        if let Some(&index) = self.prefix_indexes.get(&prefix) {
            return index;
        }
        let upper_case = Prefix::new(&prefix.as_str().to_ascii_uppercase()).unwrap_or(prefix);
        let index = *self.prefix_indexes.entry(upper_case).or_insert_with(|| {
            self.prefixes.push(prefix);
            self.prefixes.len() as u64 - 1
        });
        self.prefix_indexes.insert(prefix, index);
        index
    }

    /// Sorts the IDs by kind and then by value. Prefixes and JSON values are ordered by where they
    /// first appeared.
    pub(super) fn sort(&mut self) {
        self.uuids.sort();
        self.entries.sort_unstable();
        let first_json = self.entries.partition_point(|entry| entry.high < JSON);
        let json = &mut self.entries[first_json..];
        // Point all equal texts at the first copy and clear the hash. Equal JSON values then have
        // equal `high` and `low`, as the other kinds do.
        for same_hash in json.chunk_by_mut(|a, b| a.high == b.high) {
            let mut distinct: Vec<(&str, u64)> = Vec::new();
            let is_alone = same_hash.len() == 1;
            for entry in same_hash {
                entry.high = JSON;
                if is_alone {
                    continue;
                }
                let text = line_at(&self.texts, entry.low);
                match distinct.iter().find(|(known, _)| *known == text) {
                    Some(&(_, first)) => entry.low = first,
                    None => distinct.push((text, entry.low)),
                }
            }
        }
        json.sort_unstable();
    }

    /// Turns each string that spells an ID in a table into that ID, since the table may be an export
    /// of the same string. The list must be sorted, and stays so.
    pub(super) fn join_strings_to_cells(
        &mut self,
        format: Format,
        is_cell: impl Fn(Place) -> bool,
    ) {
        let first_json = self.entries.partition_point(|entry| entry.high < JSON);
        let (mut entries, mut uuids) = (std::mem::take(&mut self.entries), Vec::new());
        let (narrow, json) = entries.split_at_mut(first_json);
        for copies in json.chunk_by_mut(|a, b| a.low == b.low) {
            let key = match Id::in_string(line_at(&self.texts, copies[0].low), format) {
                Some(Id::Snowflake(id)) => (SNOWFLAKE, id.to_u64()),
                Some(Id::Prefixed(prefix, id)) => (PREFIXED | self.index_of(prefix), id.to_u64()),
                Some(Id::Object(id)) => object_key(id),
                Some(Id::Uuid(id)) if self.uuids.places_of(&id).any(&is_cell) => {
                    uuids.extend(copies.iter().map(|copy| (id.clone(), copy.place)));
                    copies.iter_mut().for_each(|copy| copy.high = MOVED);
                    continue;
                }
                _ => continue,
            };
            let from_first = &narrow[narrow.partition_point(|it| (it.high, it.low) < key)..];
            let mut equals = from_first.iter().take_while(|it| (it.high, it.low) == key);
            if equals.any(|it| is_cell(it.place)) {
                copies.iter_mut().for_each(|copy| (copy.high, copy.low) = key);
            }
        }
        entries.retain(|entry| entry.high != MOVED);
        entries.sort_unstable();
        self.entries = entries;
        uuids.into_iter().for_each(|(id, place)| self.uuids.add(id, place));
        self.uuids.sort();
    }

    /// The list must be sorted.
    pub(super) fn into_sorted(self) -> Sorted {
        let Self { entries, prefixes, texts, uuids, .. } = self;
        Sorted { entries, prefixes, texts, uuids: SortedUuids(uuids) }
    }
}

#[inline]
fn object_key(id: ObjectId) -> (u64, u64) {
    let [a, b, c, d, tail @ ..] = id.to_bytes();
    (OBJECT | u64::from(u32::from_be_bytes([a, b, c, d])), u64::from_be_bytes(tail))
}

/// All the copies of one ID.
#[derive(Clone, Copy)]
pub(super) enum Duplicate<'a> {
    Narrow(&'a [Entry]),
    Uuid(&'a [UuidEntry]),
}

impl Duplicate<'_> {
    pub(super) fn places(self) -> impl Iterator<Item = Place> {
        let (narrow, uuids) = match self {
            Self::Narrow(copies) => (copies, &[][..]),
            Self::Uuid(copies) => (&[][..], copies),
        };
        narrow.iter().map(|entry| entry.place).chain(uuids.iter().map(|entry| entry.place))
    }
}

pub(super) struct Sorted {
    entries: Vec<Entry>,
    prefixes: Vec<Prefix>,
    texts: String,
    uuids: SortedUuids,
}

impl Sorted {
    pub(super) fn len(&self) -> usize {
        self.entries.len() + self.uuids.len()
    }

    /// Each ID that appears more than once, in the order in which they are reported.
    pub(super) fn duplicates(&self) -> impl Iterator<Item = Duplicate<'_>> {
        let (narrow, json) = self.split_off_json();
        let in_json = self
            .uuids
            .duplicates()
            .filter_map(|copies| Some((rank_in_json(copies)?, Duplicate::Uuid(copies))));
        let mut last: Vec<_> = in_json.collect();
        last.extend(repeated(json).map(|copies| (copies[0].low, Duplicate::Narrow(copies))));
        last.sort_unstable_by_key(|&(rank, _)| rank);

        let uuids = self.uuids.duplicates().filter(|copies| rank_in_json(copies).is_none());
        (repeated(narrow).map(Duplicate::Narrow))
            .chain(uuids.map(Duplicate::Uuid))
            .chain(last.into_iter().map(|(_, duplicate)| duplicate))
    }

    /// Each kind of ID, with its count.
    pub(super) fn kinds(&self) -> impl Iterator<Item = (String, usize)> {
        let (narrow, json) = self.split_off_json();
        let kind = |entry: &Entry| match entry.high & KIND {
            OBJECT => OBJECT,
            _ => entry.high,
        };
        let narrow = narrow.chunk_by(move |a, b| kind(a) == kind(b)).map(|group| {
            let name = match group[0].high & KIND {
                SNOWFLAKE => "Snowflakes".into(),
                PREFIXED => format!("{}_ IDs", self.prefix_of(&group[0])),
                _ => "ObjectIds".into(),
            };
            (name, group.len())
        });
        let mut uuids = self.uuids.kinds().peekable();
        let binary = uuids.next_if(|group| rank_in_json(group).is_some()).unwrap_or_default();
        let uuids = uuids.map(|group| (self.uuids.name_of_kind(&group[0]), group.len()));
        let json = ("strings and other JSON values".into(), json.len() + binary.len());
        narrow.chain(uuids).chain([json]).filter(|&(_, count)| count > 0)
    }

    fn split_off_json(&self) -> (&[Entry], &[Entry]) {
        self.entries.split_at(self.entries.partition_point(|entry| entry.high < JSON))
    }

    pub(super) fn write_id(
        &self,
        duplicate: Duplicate<'_>,
        format: Format,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let entry = match duplicate {
            Duplicate::Narrow(copies) => &copies[0],
            Duplicate::Uuid(copies) => return self.uuids.write_id(copies, out),
        };
        let digits = || Snowflake::from_u64(entry.low).unwrap_or(Snowflake::MAX).encode(format);
        match entry.high & KIND {
            SNOWFLAKE => out.write_all(digits().as_bytes()),
            PREFIXED => write!(out, "{}_{}", self.prefix_of(entry), digits()),
            OBJECT => {
                let key = u128::from(entry.high) << 64 | u128::from(entry.low);
                let [_, _, _, _, bytes @ ..] = key.to_be_bytes();
                out.write_all(ObjectId::from_bytes(bytes).to_hex().as_bytes())
            }
            _ => out.write_all(escaped(line_at(&self.texts, entry.low)).as_bytes()),
        }
    }

    fn prefix_of(&self, entry: &Entry) -> Prefix {
        self.prefixes[(entry.high & !KIND) as usize]
    }
}

fn repeated(entries: &[Entry]) -> impl Iterator<Item = &[Entry]> {
    entries.chunk_by(|a, b| (a.high, a.low) == (b.high, b.low)).filter(|group| group.len() > 1)
}

fn line_at(texts: &str, start: u64) -> &str {
    texts[start as usize..].split('\n').next().unwrap_or_default()
}
