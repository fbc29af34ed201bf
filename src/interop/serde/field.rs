//! Carries the form that a `with` module picks through `Option` and `Vec`.

use alloc::vec::Vec;
use core::marker::PhantomData;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Debug)]
pub enum AsNumber {}
#[derive(Debug)]
pub enum AsString {}
#[derive(Debug)]
pub enum AsBson {}
#[derive(Debug)]
pub enum AsBase32 {}

/// A field that can take `Form`. Other crates cannot name it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written in this form",
    note = "it takes an ID, or an `Option` or a `Vec` of IDs; an ObjectId is never a number or base32"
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
