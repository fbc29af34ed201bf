//! Values that are written as a string, and read by parsing it.

use core::fmt;
use core::marker::PhantomData;
use core::str::FromStr;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::field::{AsString, Field};
use super::format::guesses_types;
use crate::error::Error;
use crate::interop::mapping::AsText;
#[cfg(feature = "public-id")]
use crate::public_id::{Hideable, Public};
use crate::snowflake::Layout;

impl<I: AsText> Field<AsString> for I {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.with_text(|text| serializer.serialize_str(text))
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if I::IS_DECIMAL && guesses_types::<D>() {
            // Under `flatten`, CSV has already made the digits into an integer.
            return deserializer.deserialize_any(Digits(Parser::new(I::EXPECTED)));
        }
        parse(deserializer, I::EXPECTED)
    }
}

fn parse<'de, T: FromStr<Err = Error>, D: Deserializer<'de>>(
    deserializer: D,
    expected: &'static str,
) -> Result<T, D::Error> {
    deserializer.deserialize_str(Parser::new(expected))
}

struct Parser<T> {
    expected: &'static str,
    value: PhantomData<T>,
}

impl<T> Parser<T> {
    fn new(expected: &'static str) -> Self {
        Self { expected, value: PhantomData }
    }
}

impl<T: FromStr<Err = Error>> Visitor<'_> for Parser<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.expected)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
}

/// Takes decimal digits, whatever type a format has guessed for them.
struct Digits<T>(Parser<T>);

impl<T: FromStr<Err = Error>> Visitor<'_> for Digits<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        self.0.visit_str(text)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<T, E> {
        self.0.visit_str(itoa::Buffer::new().format(value))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<T, E> {
        Err(E::custom(format_args!(
            "ID {value:?} is a float, so digits were lost: keep IDs as text"
        )))
    }
}

#[cfg(feature = "public-id")]
impl<I: Hideable> Serialize for Public<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Field::<AsString>::write(self, serializer)
    }
}

#[cfg(feature = "public-id")]
impl<'de, I: Hideable> Deserialize<'de> for Public<I> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Field::<AsString>::read(deserializer)
    }
}

impl Serialize for Layout {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Layout {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parse(deserializer, "a layout's name or fields, as a string")
    }
}
