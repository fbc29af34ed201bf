//! The forms that a `with` module can pick, carried through `Option` and `Vec`, and the one form
//! that every ID has: its text.

use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;
use core::str::FromStr;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::format::guesses_types;
use crate::error::Error;
use crate::interop::mapping::AsText;
#[cfg(feature = "public-id")]
use crate::public_id::{Hideable, Public};

#[derive(Debug)]
pub enum AsNumber {}
#[derive(Debug)]
pub enum AsString {}
#[derive(Debug)]
pub enum AsBson {}
#[derive(Debug)]
pub enum AsBase32 {}
#[cfg(all(feature = "uuid", any(feature = "bson-2", feature = "bson-3")))]
#[derive(Debug)]
pub enum AsBsonUuid {}

/// A field that can take `Form`. Other crates cannot name it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written in this form",
    note = "it takes an ID, or an `Option` or a `Vec` of IDs; `number` and `base32` take only Snowflakes, and `bson_uuid` only UUIDs, TypeIDs and ULIDs"
)]
pub trait Field<Form>: Sized {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;
}

impl<Form, T: Field<Form>> Field<Form> for Option<T> {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_ref().map(In::new).serialize(serializer)
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Option::<In<Form, T>>::deserialize(deserializer)?.map(|item| item.value))
    }
}

impl<Form, T: Field<Form>> Field<Form> for Vec<T> {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().map(In::new))
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = Vec::<In<Form, T>>::deserialize(deserializer)?;
        Ok(items.into_iter().map(|item| item.value).collect())
    }
}

/// A value that serde writes and reads in `Form`.
pub(super) struct In<Form, T> {
    pub(super) value: T,
    form: PhantomData<Form>,
}

impl<Form, T> In<Form, T> {
    pub(super) fn new(value: T) -> Self {
        Self { value, form: PhantomData }
    }
}

impl<Form, T: Field<Form>> Serialize for In<Form, &T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.write(serializer)
    }
}

impl<'de, Form, T: Field<Form>> Deserialize<'de> for In<Form, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::read(deserializer).map(Self::new)
    }
}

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

pub(super) fn parse<'de, T: FromStr<Err = Error>, D: Deserializer<'de>>(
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

/// A public ID has no form but its text.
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
