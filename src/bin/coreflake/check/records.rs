//! What the two passes keep: a key for every ID, and a row for each ID that may be a duplicate.

use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::io::{self, Read};

use coreflake::uuid_v7::Uuid;
use coreflake::{Format, ObjectId};
use foldhash::quality::FixedState;

use super::input::{Content, Found, Id, Type};
use super::scratch::{Stored, take};
use super::sorter::{Record, weight_of};
use crate::any_id::{AnyId, Bits, Notation};

/// Equal IDs have equal hashes. The second pass tells apart the few others that do.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
pub(super) struct Key {
    pub(super) hash: u64,
    /// The number of the piece of input that holds the ID.
    pub(super) piece: u32,
}

/// It leaves out the prefix, since an ID without one equals an ID with any.
#[inline]
pub(super) fn hash_of(id: Id<'_>) -> u64 {
    let hasher = FixedState::default();
    match id {
        Id::Known(AnyId { bits: Bits::Integer(value), .. }) => hasher.hash_one(value),
        Id::Known(AnyId { bits: Bits::ObjectId(id), .. }) => {
            let [a, b, c, d, rest @ ..] = id.to_bytes();
            hasher.hash_one((u32::from_le_bytes([a, b, c, d]), u64::from_le_bytes(rest)))
        }
        Id::Known(AnyId { bits: Bits::Uuid(id), .. }) => hasher.hash_one(id.as_u128()),
        Id::Other(text) => hasher.hash_one(text),
    }
}

impl Record for Key {
    type Order = ();

    #[inline]
    fn compare(&self, other: &Self, (): ()) -> Ordering {
        { self.hash }.cmp(&{ other.hash })
    }
}

impl Stored for Key {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        out.extend(self.hash.to_le_bytes());
        out.extend(self.piece.to_le_bytes());
    }

    #[inline]
    fn decode(input: &mut impl Read) -> io::Result<Self> {
        Ok(Self { hash: u64::from_le_bytes(take(input)?), piece: u32::from_le_bytes(take(input)?) })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Place {
    /// An index into the files.
    pub(super) file: u32,
    pub(super) line: u64,
    /// This rises from row to row within a line.
    pub(super) rank: u32,
}

impl Stored for Place {
    fn encode(&self, out: &mut Vec<u8>) {
        out.extend(self.file.to_le_bytes());
        out.extend(self.line.to_le_bytes());
        out.extend(self.rank.to_le_bytes());
    }

    fn decode(input: &mut impl Read) -> io::Result<Self> {
        let (file, line) = (u32::from_le_bytes(take(input)?), u64::from_le_bytes(take(input)?));
        Ok(Self { file, line, rank: u32::from_le_bytes(take(input)?) })
    }
}

#[derive(Clone)]
pub(super) struct Row {
    /// `None` for a value that spells no ID.
    spelling: Option<(Bits, Notation)>,
    /// That value, or else the prefix.
    text: Box<str>,
    /// Rows are compared only within one target.
    target: u32,
    pub(super) place: Place,
    pub(super) stored: Type,
    pub(super) content: Content,
}

impl Row {
    pub(super) fn new(found: &Found<'_>, target: u32, place: Place, content: Content) -> Self {
        let (spelling, text) = match found.id {
            Id::Known(id) => (Some((id.bits, id.notation)), id.prefix.unwrap_or_default()),
            Id::Other(text) => (None, text),
        };
        Self { spelling, text: text.into(), target, place, stored: found.stored, content }
    }

    pub(super) fn id(&self) -> Id<'_> {
        let prefix = Some(&*self.text).filter(|prefix| !prefix.is_empty());
        let known = |(bits, notation)| Id::Known(AnyId { prefix, bits, notation });
        self.spelling.map_or(Id::Other(&self.text), known)
    }

    /// Whether `later` has this row's ID, if this is the first of its rows in the order of IDs.
    pub(super) fn has_id_of(&self, later: &Self) -> bool {
        self.value() == later.value()
            && (self.text.is_empty() || self.text.eq_ignore_ascii_case(&later.text))
    }

    /// Values that spell no ID come last.
    fn value(&self) -> (Result<Bits, &str>, u32) {
        (self.spelling.map(|(bits, _)| bits).ok_or(&*self.text), self.target)
    }
}

#[derive(Clone, Copy)]
pub(super) enum RowOrder {
    /// By bits, and then by prefix in either case. So a row without a prefix leads its bits.
    Id,
    Content,
    Place,
}

impl Record for Row {
    type Order = RowOrder;

    fn compare(&self, other: &Self, order: RowOrder) -> Ordering {
        let [ours, theirs] =
            [self, other].map(|row| row.text.bytes().map(|it| it.to_ascii_lowercase()));
        match order {
            RowOrder::Id => self.value().cmp(&other.value()).then_with(|| ours.cmp(theirs)),
            RowOrder::Content => self.content.cmp(&other.content),
            RowOrder::Place => Ordering::Equal,
        }
        .then(self.place.cmp(&other.place))
    }

    fn weight(&self) -> usize {
        size_of::<Self>() + weight_of(&self.text)
    }
}

/// Each enum is one byte for its variant, and then what that variant holds.
impl Stored for Row {
    fn encode(&self, out: &mut Vec<u8>) {
        let mut put = |variant: u8, bytes: &[u8]| {
            out.push(variant);
            out.extend_from_slice(bytes);
        };
        match self.spelling {
            None => put(0, &[]),
            Some((Bits::ObjectId(id), _)) => put(1, &id.to_bytes()),
            Some((Bits::Uuid(id), Notation::Ulid)) => put(2, id.as_bytes()),
            Some((Bits::Uuid(id), Notation::TypeId)) => put(3, id.as_bytes()),
            Some((Bits::Uuid(id), _)) => put(4, id.as_bytes()),
            Some((Bits::Integer(value), notation)) => {
                let format = Format::ALL.iter().position(|&it| notation == Notation::Format(it));
                put(5 + format.unwrap_or(0) as u8, &value.to_le_bytes());
            }
        }
        match self.stored {
            Type::Unknown => put(0, &[]),
            Type::Number => put(1, &[]),
            Type::String => put(2, &[]),
            Type::ObjectId => put(3, &[]),
            Type::Binary(subtype) => put(4, &[subtype]),
        }
        match self.content {
            Content::Unknown => put(0, &[]),
            Content::Document(digest) => put(1, &digest.to_le_bytes()),
            Content::NamedCells(digest) => put(2, &digest.to_le_bytes()),
            Content::NumberedCells(digest) => put(3, &digest.to_le_bytes()),
        }
        out.extend(self.target.to_le_bytes());
        self.place.encode(out);
        self.text.encode(out);
    }

    fn decode(input: &mut impl Read) -> io::Result<Self> {
        let uuid = |bytes, notation| Some((Bits::Uuid(Uuid::from_bytes(bytes)), notation));
        let spelling = match take(input)? {
            [0] => None,
            [1] => Some((Bits::ObjectId(ObjectId::from_bytes(take(input)?)), Notation::Hex)),
            [2] => uuid(take(input)?, Notation::Ulid),
            [3] => uuid(take(input)?, Notation::TypeId),
            [4] => uuid(take(input)?, Notation::Hex),
            [variant] => {
                let format =
                    Format::ALL.get(usize::from(variant - 5)).ok_or(io::ErrorKind::InvalidData)?;
                Some((Bits::Integer(i128::from_le_bytes(take(input)?)), Notation::Format(*format)))
            }
        };
        let stored = match take(input)? {
            [0] => Type::Unknown,
            [1] => Type::Number,
            [2] => Type::String,
            [3] => Type::ObjectId,
            _ => Type::Binary(u8::from_le_bytes(take(input)?)),
        };
        let content = match take(input)? {
            [0] => Content::Unknown,
            [1] => Content::Document(u128::from_le_bytes(take(input)?)),
            [2] => Content::NamedCells(u128::from_le_bytes(take(input)?)),
            _ => Content::NumberedCells(u128::from_le_bytes(take(input)?)),
        };
        let (target, place) = (u32::from_le_bytes(take(input)?), Place::decode(input)?);
        Ok(Self { spelling, text: Stored::decode(input)?, target, place, stored, content })
    }
}
