//! A UUID as ULID text.

use core::fmt;
use core::str::FromStr;

use uuid::Uuid;

use super::bits;
use crate::error::{Error, ErrorKind};
use crate::text::Text;
use crate::text::base32_wide::{self, Case};
use crate::timestamp::Timestamp;

/// Any UUID, written as a ULID: 26 digits of Crockford's base32, which sort as the UUIDs do.
///
/// A ULID and a UUIDv7 both start with 48 bits of Unix milliseconds, so a UUIDv7 written this way is
/// a valid ULID with the right time. It prints in upper case, and parses in either.
///
/// ```
/// use coreflake::uuid_v7::{self, Ulid, Uuid};
///
/// let new = Ulid::from(uuid_v7::now()).to_string();
///
/// let old: Ulid = "01FWHE4YDGFK1SHH6W1G60EECF".parse()?;
/// assert_eq!(Uuid::from(old).to_string(), "017f22e2-79b0-7cc3-98c4-dc0c0c07398f");
/// assert_eq!(old.time().to_string(), "2022-02-22T19:22:22.000Z");
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "diesel-2",
    derive(diesel::expression::AsExpression, diesel::deserialize::FromSqlRow)
)]
#[cfg_attr(feature = "diesel-2", diesel(sql_type = diesel::sql_types::Uuid))]
#[cfg_attr(feature = "diesel-2", diesel(sql_type = diesel::sql_types::Binary))]
#[repr(transparent)]
pub struct Ulid(pub(crate) Uuid);

impl Ulid {
    /// The ULID with the same 128 bits as `id`.
    #[inline]
    pub const fn from_uuid(id: Uuid) -> Self {
        Self(id)
    }

    /// The UUID with the same 128 bits. It has a valid version only if the ULID came from a UUID.
    #[inline]
    pub const fn to_uuid(self) -> Uuid {
        self.0
    }

    /// The time in the first 48 bits. It means nothing if the ULID came from a UUID that is not of
    /// version 7.
    pub const fn time(self) -> Timestamp {
        bits::leading_time(self.0)
    }

    /// The text that `Display` prints, on the stack. This is the fastest way to a `&str`.
    #[inline]
    pub fn to_text(self) -> Text<32> {
        Text(base32_wide::encode(self.0.as_u128(), Case::Upper))
    }
}

impl From<Uuid> for Ulid {
    #[inline]
    fn from(id: Uuid) -> Self {
        Self(id)
    }
}

impl From<Ulid> for Uuid {
    #[inline]
    fn from(id: Ulid) -> Self {
        id.0
    }
}

impl FromStr for Ulid {
    type Err = Error;

    #[inline]
    fn from_str(text: &str) -> Result<Self, Error> {
        let value = base32_wide::decode(text, Case::Upper).ok_or_else(|| {
            let cause = base32_wide::explain(text, 0, Case::Upper);
            Error::new(
                ErrorKind::InvalidId,
                format_args!("a ULID is 26 base32 digits, but {cause}"),
            )
        })?;
        Ok(Self(Uuid::from_u128(value)))
    }
}

impl fmt::Display for Ulid {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_text())
    }
}

impl fmt::Debug for Ulid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ulid({self})")
    }
}
