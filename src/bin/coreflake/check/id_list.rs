//! Stores every ID with its file and line, in 24 bytes each. Sorting brings the duplicates
//! together.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};

use coreflake::{Format, ObjectId, Prefix, Snowflake};

use super::input::Id;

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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    /// The kind in the top two bits. The other bits hold the index of the prefix, the ObjectId's
    /// seconds, or a hash of the JSON text.
    high: u64,
    /// The Snowflake, the rest of the ObjectId, or where the JSON starts in `texts`.
    low: u64,
    pub(super) place: Place,
}

#[derive(Default)]
pub(super) struct IdList {
    entries: Vec<Entry>,
    /// Each distinct prefix, in the case in which it first appeared.
    prefixes: Vec<Prefix>,
    /// Maps each spelling seen so far, and its upper-case form, to an index into `prefixes`.
    prefix_indexes: HashMap<Prefix, u64>,
    /// The JSON values, one a line.
    texts: String,
}

impl IdList {
    #[inline]
    pub(super) fn add(&mut self, id: Id, place: Place) {
        let (high, low) = match id {
            Id::Snowflake(id) => (SNOWFLAKE, id.to_u64()),
            Id::Prefixed(prefix, id) => (PREFIXED | self.index_of(prefix), id.to_u64()),
            Id::Object(id) => {
                let [a, b, c, d, tail @ ..] = id.to_bytes();
                (OBJECT | u64::from(u32::from_be_bytes([a, b, c, d])), u64::from_be_bytes(tail))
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
    pub(super) fn sort(mut self) -> Sorted {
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
        Sorted(self)
    }
}

pub(super) struct Sorted(IdList);

impl Sorted {
    pub(super) fn len(&self) -> usize {
        self.0.entries.len()
    }

    /// The entries of each ID that appears more than once.
    pub(super) fn duplicates(&self) -> impl Iterator<Item = &[Entry]> {
        let groups = self.0.entries.chunk_by(|a, b| (a.high, a.low) == (b.high, b.low));
        groups.filter(|group| group.len() > 1)
    }

    /// Each kind of ID, with its count.
    pub(super) fn kinds(&self) -> impl Iterator<Item = (String, usize)> {
        let kind = |entry: &Entry| match entry.high & KIND {
            OBJECT => OBJECT,
            _ => entry.high,
        };
        self.0.entries.chunk_by(move |a, b| kind(a) == kind(b)).map(|group| {
            let name = match group[0].high & KIND {
                SNOWFLAKE => "Snowflakes".into(),
                PREFIXED => format!("{}_ IDs", self.prefix_of(&group[0])),
                OBJECT => "ObjectIds".into(),
                _ => "strings and other JSON values".into(),
            };
            (name, group.len())
        })
    }

    pub(super) fn write_id(
        &self,
        entry: &Entry,
        format: Format,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let digits = || Snowflake::from_u64(entry.low).unwrap_or(Snowflake::MAX).encode(format);
        match entry.high & KIND {
            SNOWFLAKE => out.write_all(digits().as_bytes()),
            PREFIXED => write!(out, "{}_{}", self.prefix_of(entry), digits()),
            OBJECT => {
                let key = u128::from(entry.high) << 64 | u128::from(entry.low);
                let [_, _, _, _, bytes @ ..] = key.to_be_bytes();
                out.write_all(ObjectId::from_bytes(bytes).to_hex().as_bytes())
            }
            _ => out.write_all(line_at(&self.0.texts, entry.low).as_bytes()),
        }
    }

    fn prefix_of(&self, entry: &Entry) -> Prefix {
        self.0.prefixes[(entry.high & !KIND) as usize]
    }
}

fn line_at(texts: &str, start: u64) -> &str {
    texts[start as usize..].split('\n').next().unwrap_or_default()
}
