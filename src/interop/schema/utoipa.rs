//! OpenAPI schemas for `utoipa`.

use alloc::borrow::Cow;
use alloc::vec::Vec;

// This is the trait that `#[derive(ToSchema)]` implements. With only `PartialSchema`, an ID could not
// be the parameter of a generic type, such as a `Vec` in a response.
use utoipa::__dev::ComposeSchema;
use utoipa::ToSchema;
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};

use super::{Described, Description, for_each_described};

macro_rules! impl_traits {
    ([$($tag:ident: $bound:path)?] $id:ty as $stored:ident) => {
        impl<$($tag: $bound)?> ComposeSchema for $id
        where
            Self: Described,
        {
            fn compose(_: Vec<RefOr<Schema>>) -> RefOr<Schema> {
                let Description { pattern, example, .. } = Self::description();
                let string = ObjectBuilder::new().schema_type(Type::String);
                string.pattern(Some(pattern)).examples([example]).into()
            }
        }

        impl<$($tag: $bound)?> ToSchema for $id
        where
            Self: Described,
        {
            fn name() -> Cow<'static, str> {
                Self::description().name
            }
        }
    };
}

for_each_described!(impl_traits);
