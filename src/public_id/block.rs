//! The 16 bytes that are encrypted: an ID, and then a constant for its type.

use sha2_const::Sha256;

use crate::object_id::{self, ObjectId, TypedObjectId};
use crate::snowflake::{Id, Snowflake, Tag};
use crate::text::Prefix;

pub(super) type Block = [u8; 16];

/// An ID that has a public form: a Snowflake or an ObjectId, typed or not.
///
/// A UUID has none, because it fills the cipher's block and leaves no room to detect a forgery. You
/// cannot implement this trait.
pub trait Hideable: Parts {}

impl<I: Parts> Hideable for I {}

/// These traits are `pub` only because they bound public items. Other crates cannot name them.
#[allow(unreachable_pub)]
pub trait Parts: Copy + From<Self::Plain> + Into<Self::Plain> + 'static {
    type Plain: Plain;
    const PREFIX: Option<Prefix>;
    const CONSTANT: [u8; 8] = constant(Self::Plain::KIND, Self::PREFIX);
}

#[allow(unreachable_pub)]
pub trait Plain: Sized {
    const KIND: &'static str;

    fn to_block(self, constant: [u8; 8]) -> Block;
    /// `None` if the block does not end in the constant.
    fn from_block(block: Block, constant: [u8; 8]) -> Option<Self>;
}

/// The start of the SHA-256 of a text such as `snowflake:ORDER`.
pub(super) const fn constant(kind: &str, prefix: Option<Prefix>) -> [u8; 8] {
    let mut hash = Sha256::new().update(kind.as_bytes()).update(b":");
    if let Some(prefix) = prefix {
        hash = hash.update(prefix.as_str().as_bytes());
    }
    let [a, b, c, d, e, f, g, h, ..] = hash.finalize();
    [a, b, c, d, e, f, g, h]
}

impl Plain for Snowflake {
    const KIND: &'static str = "snowflake";

    #[inline]
    fn to_block(self, constant: [u8; 8]) -> Block {
        (u128::from(self.to_u64()) << 64 | u128::from(u64::from_be_bytes(constant))).to_be_bytes()
    }

    #[inline]
    fn from_block(block: Block, constant: [u8; 8]) -> Option<Self> {
        let block = u128::from_be_bytes(block);
        Self::from_u64((block >> 64) as u64)
            .filter(|_| block as u64 == u64::from_be_bytes(constant))
    }
}

impl Plain for ObjectId {
    const KIND: &'static str = "objectid";

    #[inline]
    fn to_block(self, constant: [u8; 8]) -> Block {
        let mut block = [0; 16];
        block[..12].copy_from_slice(&self.to_bytes());
        block[12..].copy_from_slice(&constant[..4]);
        block
    }

    #[inline]
    fn from_block(block: Block, constant: [u8; 8]) -> Option<Self> {
        let is_ours =
            u128::from_be_bytes(block) as u32 == (u64::from_be_bytes(constant) >> 32) as u32;
        block.first_chunk().map(|id| Self::from_bytes(*id)).filter(|_| is_ours)
    }
}

impl Parts for Snowflake {
    type Plain = Self;
    const PREFIX: Option<Prefix> = None;
}

impl<T: Tag> Parts for Id<T> {
    type Plain = Snowflake;
    const PREFIX: Option<Prefix> = Some(T::PREFIX);
}

impl Parts for ObjectId {
    type Plain = Self;
    const PREFIX: Option<Prefix> = None;
}

impl<T: object_id::Tag> Parts for TypedObjectId<T> {
    type Plain = ObjectId;
    const PREFIX: Option<Prefix> = Some(T::PREFIX);
}
