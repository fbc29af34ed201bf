//! The ID itself.

use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::ops::RangeInclusive;
use core::str::FromStr;

use crate::error::{Error, ErrorKind};
use crate::os::{self, Ascii};
use crate::text::{Text, hex};
use crate::timestamp::Timestamp;

const LAST_TIME: Timestamp = Timestamp::from_unix_ms(u32::MAX as u64 * 1000 + 999);

/// A MongoDB ObjectId: 4 bytes of Unix seconds, 5 random bytes and a 3-byte counter.
///
/// [`ObjectId::new`] makes one with no set-up, and never repeats an ID within a process. IDs are
/// ordered by their bytes, and so by the second in which they were made. An ID prints and parses as
/// 24 hex digits. See [Guarantees](crate::manual::guarantees#objectids) for what is certain and what
/// is only likely, and [Store and serve](crate::manual::storing) for serde and the `bson` crate.
///
/// ```
/// use coreflake::ObjectId;
///
/// let id: ObjectId = "56E1FC72E0C917E9C4714161".parse()?;
/// assert_eq!(id.to_string(), "56e1fc72e0c917e9c4714161");
/// assert_eq!(id.time().to_string(), "2016-03-10T23:00:02.000Z");
/// assert!(ObjectId::new() > id);
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    feature = "diesel-2",
    derive(diesel::expression::AsExpression, diesel::deserialize::FromSqlRow)
)]
#[cfg_attr(feature = "diesel-2", diesel(sql_type = diesel::sql_types::Binary))]
#[repr(transparent)]
pub struct ObjectId([u8; 12]);

impl ObjectId {
    /// The least ID, all zeroes.
    pub const MIN: Self = Self([0; 12]);
    /// The greatest ID, all ones.
    pub const MAX: Self = Self([0xff; 12]);

    /// The ID with these bytes.
    #[inline]
    pub const fn from_bytes(bytes: [u8; 12]) -> Self {
        Self(bytes)
    }

    /// The ID's bytes, as BSON stores them.
    #[inline]
    pub const fn to_bytes(self) -> [u8; 12] {
        self.0
    }

    /// Parses exactly 24 hex digits, in either case. [`str::parse`] also says what is wrong.
    ///
    /// ```
    /// use coreflake::ObjectId;
    /// const ADMIN: ObjectId = ObjectId::from_hex("56e1fc72e0c917e9c4714161").unwrap();
    /// ```
    #[inline]
    pub const fn from_hex(text: &str) -> Option<Self> {
        let (&[first, second, third], []) = text.as_bytes().as_chunks() else { return None };
        match (hex::decode(first), hex::decode(second), hex::decode(third)) {
            (Some(seconds), Some(high), Some(low)) => {
                Some(Self::from_parts(seconds, (high as u64) << 32 | low as u64))
            }
            _ => None,
        }
    }

    /// 24 lower-case hex digits, on the stack.
    #[inline]
    pub fn to_hex(self) -> Text {
        let portable = || {
            let digits = |word: usize| hex::encode(u32::from_be_bytes(self.0.as_chunks().0[word]));
            [0, 1, 2].map(|word| u64::from_le_bytes(digits(word)))
        };
        Text(Ascii::from_words(os::hex::encode(self.0).unwrap_or_else(portable), 24))
    }

    /// The second in which the ID was made, from 1970 to 2106.
    #[inline]
    pub const fn time(self) -> Timestamp {
        let [a, b, c, d, ..] = self.0;
        Timestamp::from_unix_ms(u32::from_be_bytes([a, b, c, d]) as u64 * 1000)
    }

    /// The least ID of the first time's second and the greatest of the last's, for range queries.
    ///
    /// ```
    /// use coreflake::{ObjectId, Timestamp};
    ///
    /// let noon = Timestamp::from_unix_ms(1_704_110_400_000);
    /// let (least, greatest) = ObjectId::bounds(noon..=noon)?.into_inner();
    /// assert_eq!(least.to_string(), "6592a9400000000000000000");
    /// assert_eq!(greatest.to_string(), "6592a940ffffffffffffffff");
    /// # Ok::<(), coreflake::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the range runs backwards, or starts after 2106.
    pub fn bounds(times: RangeInclusive<Timestamp>) -> Result<RangeInclusive<Self>, Error> {
        let (from, to) = Timestamp::ends_of(times)?;
        let first = second_of(from)?;
        let last = second_of(to.min(LAST_TIME))?;
        Ok(Self::from_parts(first, 0)..=Self::from_parts(last, u64::MAX))
    }

    /// A number that sorts as the bytes do: the first eight in its high half, and the rest in its low.
    #[inline]
    const fn sort_key(self) -> u128 {
        let [head @ .., a, b, c, d] = self.0;
        (u64::from_be_bytes(head) as u128) << 64 | u32::from_be_bytes([a, b, c, d]) as u128
    }

    /// `suffix` is the random field above the counter.
    #[inline]
    pub(super) const fn from_parts(second: u32, suffix: u64) -> Self {
        Self::from_head(head_of(second, suffix), suffix as u32)
    }

    #[inline]
    pub(super) const fn from_head(head: [u8; 8], last_four: u32) -> Self {
        let mut bytes = [0; 12];
        // The ID is later copied as 8 bytes and 4, so it is written that way too. A load that spans
        // two recent stores stalls the CPU.
        let (front, back) = bytes.split_at_mut(8);
        front.copy_from_slice(&head);
        back.copy_from_slice(&last_four.to_be_bytes());
        Self(bytes)
    }
}

/// The first 8 bytes of an ID.
#[inline]
pub(super) const fn head_of(second: u32, suffix: u64) -> [u8; 8] {
    ((second as u64) << 32 | suffix >> 32).to_be_bytes()
}

#[inline]
pub(super) fn second_of(time: Timestamp) -> Result<u32, Error> {
    (time.unix_ms() / 1000).try_into().map_err(|_| Error::after_end(time, LAST_TIME))
}

/// The order of the bytes. Comparing them as numbers needs no branch, which makes sorting faster.
impl Ord for ObjectId {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.sort_key().cmp(&other.sort_key())
    }
}

impl PartialOrd for ObjectId {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for ObjectId {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        // An array would hash its length too, which is always the same.
        state.write(&self.0);
    }
}

impl FromStr for ObjectId {
    type Err = Error;

    #[inline(always)]
    fn from_str(text: &str) -> Result<Self, Error> {
        match os::hex::decode(text) {
            Some(bytes) => Ok(Self(bytes)),
            None => parse_portably(text),
        }
    }
}

#[inline(never)]
fn parse_portably(text: &str) -> Result<ObjectId, Error> {
    ObjectId::from_hex(text).ok_or_else(|| explain(text))
}

#[cold]
fn explain(text: &str) -> Error {
    let cause = match text.chars().zip(1_usize..).find(|(found, _)| !found.is_ascii_hexdigit()) {
        Some((found, position)) => {
            alloc::format!("{found:?} at position {position} is not a hex digit")
        }
        None => alloc::format!("its length is {}", text.len()),
    };
    Error::new(ErrorKind::InvalidId, format_args!("an ObjectId is 24 hex digits, but {cause}"))
}

impl From<[u8; 12]> for ObjectId {
    #[inline]
    fn from(bytes: [u8; 12]) -> Self {
        Self(bytes)
    }
}

impl From<ObjectId> for [u8; 12] {
    #[inline]
    fn from(id: ObjectId) -> Self {
        id.0
    }
}

impl TryFrom<&[u8]> for ObjectId {
    type Error = Error;

    #[inline]
    fn try_from(bytes: &[u8]) -> Result<Self, Error> {
        bytes.try_into().map(Self).map_err(|_| {
            let len = bytes.len();
            Error::new(
                ErrorKind::InvalidId,
                format_args!("an ObjectId is 12 bytes, but the length is {len}"),
            )
        })
    }
}

impl AsRef<[u8]> for ObjectId {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for ObjectId {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_hex())
    }
}

impl fmt::Debug for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ObjectId({self})")
    }
}
