//! What the two passes keep: a key for every ID, and a row for each ID that may be a duplicate.

use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::io::{self, Read};

use coreflake::uuid_v7::Uuid;
use coreflake::{Format, ObjectId};
use foldhash::quality::FixedState;

use super::input::{Content, Form, Found, Id, Type};
use super::job::Job;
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
        let file = u32::from_le_bytes(take(input)?);
        let line = u64::from_le_bytes(take(input)?);
        Ok(Self { file, line, rank: u32::from_le_bytes(take(input)?) })
    }
}

/// The kinds of value, in the order in which they are reported.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Integer,
    ObjectId,
    Uuid,
    Other,
}

impl Kind {
    const ALL: [Self; 4] = [Self::Integer, Self::ObjectId, Self::Uuid, Self::Other];
}

/// This is added to an integer, so that the negative ones sort first.
const INTEGER_BIAS: i128 = 1 << 63;

/// Millions of these may be sorted, so a row is small, and most comparisons end at its first fields.
#[derive(Clone)]
pub(super) struct Row {
    kind: Kind,
    /// The ID's bits, with the high half first. They are 0 for a value that spells no ID.
    halves: [u64; 2],
    notation: Notation,
    /// Such a value, or else the prefix. From `spelling_start` on, it is the file's own text.
    text: Box<str>,
    spelling_start: u32,
    /// Rows are compared only within one target.
    pub(super) target: u32,
    pub(super) place: Place,
    pub(super) stored: Type,
    pub(super) content: Content,
}

impl Row {
    #[inline]
    pub(super) fn new(job: &Job<'_>, found: &Found<'_>, place: Place, content: Content) -> Self {
        let (kind, bits, notation, name) = match found.id {
            Id::Known(AnyId { prefix, bits, notation }) => {
                let (kind, bits) = match bits {
                    Bits::Integer(value) => (Kind::Integer, (value + INTEGER_BIAS) as u128),
                    Bits::ObjectId(id) => {
                        let mut bytes = [0; 16];
                        bytes[..12].copy_from_slice(&id.to_bytes());
                        (Kind::ObjectId, u128::from_be_bytes(bytes))
                    }
                    Bits::Uuid(id) => (Kind::Uuid, id.as_u128()),
                };
                (kind, bits, notation, prefix.unwrap_or_default())
            }
            Id::Other(text) => (Kind::Other, 0, Notation::Hex, text),
        };
        let text = match job.keeps_spellings {
            true => [name, &found.spelling.text(found.id)].concat().into(),
            false => name.into(),
        };
        Self {
            kind,
            halves: [(bits >> 64) as u64, bits as u64],
            notation,
            text,
            spelling_start: name.len() as u32,
            target: job.files[place.file as usize].target,
            place,
            stored: found.stored,
            content,
        }
    }

    #[inline]
    pub(super) fn id(&self) -> Id<'_> {
        let bits = u128::from(self.halves[0]) << 64 | u128::from(self.halves[1]);
        let bits = match self.kind {
            Kind::Integer => Bits::Integer(bits as i128 - INTEGER_BIAS),
            Kind::ObjectId => {
                let [bytes @ .., _, _, _, _] = bits.to_be_bytes();
                Bits::ObjectId(ObjectId::from_bytes(bytes))
            }
            Kind::Uuid => Bits::Uuid(Uuid::from_u128(bits)),
            Kind::Other => return Id::Other(self.name()),
        };
        let prefix = Some(self.name()).filter(|prefix| !prefix.is_empty());
        Id::Known(AnyId { prefix, bits, notation: self.notation })
    }

    /// The ID as its file has it, if the job keeps that.
    pub(super) fn spelling(&self) -> &str {
        &self.text[self.spelling_start as usize..]
    }

    /// Whether `later` has this row's ID, if this is the first of its rows in the order of IDs.
    pub(super) fn has_id_of(&self, later: &Self) -> bool {
        self.compare_values(later).is_eq()
            && (self.name().is_empty() || self.name().eq_ignore_ascii_case(later.name()))
    }

    /// The prefix, or the value that spells no ID.
    #[inline]
    fn name(&self) -> &str {
        &self.text[..self.spelling_start as usize]
    }

    #[inline]
    fn compare_values(&self, other: &Self) -> Ordering {
        let key = |row: &Self| (row.kind, row.halves[0], row.halves[1]);
        let by_text = || match self.kind {
            Kind::Other => self.name().cmp(other.name()),
            _ => Ordering::Equal,
        };
        key(self).cmp(&key(other)).then_with(by_text).then_with(|| self.target.cmp(&other.target))
    }

    fn compare_prefixes(&self, other: &Self) -> Ordering {
        let [ours, theirs] =
            [self, other].map(|row| row.name().bytes().map(|it| it.to_ascii_lowercase()));
        ours.cmp(theirs)
    }
}

#[derive(Clone, Copy)]
pub(super) enum RowOrder {
    /// By bits, and then by prefix in either case. So a row without a prefix leads its bits.
    Id,
    Place,
}

impl Record for Row {
    type Order = RowOrder;

    #[inline]
    fn compare(&self, other: &Self, order: RowOrder) -> Ordering {
        match order {
            RowOrder::Id => self.compare_values(other).then_with(|| self.compare_prefixes(other)),
            RowOrder::Place => Ordering::Equal,
        }
        .then_with(|| self.place.cmp(&other.place))
    }

    fn weight(&self) -> usize {
        size_of::<Self>() + weight_of(&self.text)
    }
}

/// The variants of its enums come first, in a byte each.
impl Stored for Row {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        let notation = match self.notation {
            Notation::Hex => 0,
            Notation::Ulid => 1,
            Notation::TypeId => 2,
            Notation::Format(format) => {
                3 + Format::ALL.iter().take_while(|it| **it != format).count() as u8
            }
        };
        let [stored, subtype] = match self.stored {
            Type::Unknown => [0, 0],
            Type::Number => [1, 0],
            Type::String => [2, 0],
            Type::ObjectId => [3, 0],
            Type::Binary(subtype) => [4, subtype],
        };
        let Content { form, digest, is_partial } = self.content;
        out.extend([self.kind as u8, notation, stored, subtype, form as u8, is_partial.into()]);
        for number in [self.halves[0], self.halves[1], digest] {
            out.extend(number.to_le_bytes());
        }
        out.extend(self.spelling_start.to_le_bytes());
        out.extend(self.target.to_le_bytes());
        self.place.encode(out);
        self.text.encode(out);
    }

    #[inline]
    fn decode(input: &mut impl Read) -> io::Result<Self> {
        let [kind, notation, stored, subtype, form, is_partial] = take(input)?;
        let notation = match notation {
            0 => Notation::Hex,
            1 => Notation::Ulid,
            2 => Notation::TypeId,
            format => Notation::Format(variant(Format::ALL, format - 3)?),
        };
        let types =
            [Type::Unknown, Type::Number, Type::String, Type::ObjectId, Type::Binary(subtype)];
        Ok(Self {
            kind: variant(&Kind::ALL, kind)?,
            notation,
            stored: variant(&types, stored)?,
            halves: [u64::from_le_bytes(take(input)?), u64::from_le_bytes(take(input)?)],
            content: Content {
                form: variant(&Form::ALL, form)?,
                digest: u64::from_le_bytes(take(input)?),
                is_partial: is_partial != 0,
            },
            spelling_start: u32::from_le_bytes(take(input)?),
            target: u32::from_le_bytes(take(input)?),
            place: Place::decode(input)?,
            text: Stored::decode(input)?,
        })
    }
}

#[inline]
fn variant<T: Copy>(all: &[T], index: u8) -> io::Result<T> {
    all.get(usize::from(index)).copied().ok_or_else(|| io::ErrorKind::InvalidData.into())
}
