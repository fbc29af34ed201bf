//! Snowflakes and typed IDs, which differ only in their text.

use core::fmt;
use core::marker::PhantomData;
use core::str::FromStr;

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::field::{AsBase32, AsBson, AsNumber, AsString, Field};
use super::format::{Family, XML_TEXT, may_round, only_entry, records_types};
use crate::error::Error;
use crate::interop::mapping::{AsText, EXAMPLE_SNOWFLAKE};
use crate::snowflake::{Id, Snowflake, Tag};
use crate::text::Format;

/// JavaScript's `Number.MAX_SAFE_INTEGER`. Any greater number may stand for one of its neighbours.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// A Snowflake with or without a type. Other crates cannot name this trait.
pub trait AnySnowflake: Copy + AsText + From<Snowflake> + Into<Snowflake> {}

impl AnySnowflake for Snowflake {}
impl<T: Tag> AnySnowflake for Id<T> {}

impl Serialize for Snowflake {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Snowflake {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read(deserializer)
    }
}

impl<T: Tag> Serialize for Id<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write(self, serializer)
    }
}

impl<'de, T: Tag> Deserialize<'de> for Id<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if T::IS_TEXT_ONLY && Family::reading(&deserializer) == Family::Text {
            return Field::<AsString>::read(deserializer);
        }
        read(deserializer)
    }
}

fn write<I: AnySnowflake, S: Serializer>(id: &I, serializer: S) -> Result<S::Ok, S::Error> {
    match Family::writing(&serializer) {
        Family::Text => Field::<AsString>::write(id, serializer),
        Family::Bson => Field::<AsBson>::write(id, serializer),
        Family::Binary => Field::<AsNumber>::write(id, serializer),
    }
}

fn read<'de, I: AnySnowflake, D: Deserializer<'de>>(deserializer: D) -> Result<I, D::Error> {
    if Family::reading(&deserializer) == Family::Text {
        deserializer.deserialize_any(Reader { may_round: may_round::<D>, id: PhantomData })
    } else {
        Field::<AsNumber>::read(deserializer)
    }
}

impl<I: AnySnowflake> Field<AsNumber> for I {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64((*self).into().to_u64())
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Family::reading(&deserializer) {
            // A format that does not record types must be told which one to expect.
            Family::Binary if !records_types::<D>() => deserializer.deserialize_u64(Reader::EXACT),
            _ => deserializer.deserialize_any(Reader::EXACT),
        }
    }
}

impl<I: AnySnowflake> Field<AsBson> for I {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_i64((*self).into().to_i64())
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Family::reading(&deserializer) {
            Family::Binary if !records_types::<D>() => deserializer.deserialize_i64(Reader::EXACT),
            _ => deserializer.deserialize_any(Reader::EXACT),
        }
    }
}

impl<I: AnySnowflake> Field<AsBase32> for I {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Field::<AsString>::write(&Base32((*self).into()), serializer)
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Field::<AsString>::read(deserializer).map(|Base32(id)| id.into())
    }
}

struct Base32(Snowflake);

impl FromStr for Base32 {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Snowflake::parse(text, Format::Base32).map(Self)
    }
}

impl AsText for Base32 {
    const EXPECTED: &'static str = "a Snowflake ID, as a string of 13 base32 digits";

    fn with_text<R>(&self, read: impl FnOnce(&str) -> R) -> R {
        read(&self.0.encode(Format::Base32))
    }
}

/// Takes every form, since serde's buffers for `flatten` and enums hide which format they hold.
struct Reader<I> {
    /// It searches the names of types, so it is asked only about a large integer.
    may_round: fn() -> bool,
    id: PhantomData<I>,
}

impl<I: AnySnowflake> Reader<I> {
    const EXACT: Self = Self { may_round: || false, id: PhantomData };

    fn accept<E: de::Error>(self, id: Result<Snowflake, Error>) -> Result<I, E> {
        match id.map_err(E::custom)? {
            id if id.to_u64() > MAX_SAFE_INTEGER && (self.may_round)() => {
                Err(Self::lost_digits(format_args!(
                    "ID {id} is a number above 2^53 - 1, so JavaScript may have rounded it"
                )))
            }
            id => Ok(id.into()),
        }
    }

    /// The example shows the prefix and the format. It is not the value that came, which is wrong.
    #[cold]
    fn lost_digits<E: de::Error>(cause: fmt::Arguments<'_>) -> E {
        I::from(EXAMPLE_SNOWFLAKE).with_text(|example| {
            E::custom(format_args!("{cause}: send the original ID as a string, like {example:?}"))
        })
    }
}

impl<'de, I: AnySnowflake> Visitor<'de> for Reader<I> {
    type Value = I;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if (self.may_round)() {
            I::EXPECTED
        } else {
            "a Snowflake ID, as a string or an integer"
        })
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<I, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<I, E> {
        self.accept(value.try_into())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<I, E> {
        self.accept(value.try_into())
    }

    /// An XML element, or an integer in MongoDB's Extended JSON.
    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<I, A::Error> {
        match only_entry(entries, &[XML_TEXT, "$numberLong", "$numberInt"], &self)? {
            // XML has no numbers, so bare digits there may be what the `number` module wrote.
            (key, text) if key == XML_TEXT && !text.bytes().all(|byte| byte.is_ascii_digit()) => {
                text.parse()
            }
            (_, digits) => digits.parse::<Snowflake>().map(I::from),
        }
        .map_err(de::Error::custom)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<I, E> {
        // JSON parsers also fall back on a float for an integer too long for 64 bits.
        Err(Self::lost_digits(format_args!(
            "ID {value:?} is a float, so digits may have been lost"
        )))
    }
}
