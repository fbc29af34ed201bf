//! JSON Schemas for `schemars`.

use alloc::borrow::Cow;
use alloc::format;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::{Described, Description, for_each_described};

macro_rules! impl_traits {
    ([$($tag:ident: $bound:path)?] $id:ty as $stored:ident) => {
        impl<$($tag: $bound)?> JsonSchema for $id
        where
            Self: Described,
        {
            fn schema_name() -> Cow<'static, str> {
                Self::description().name
            }

            // Types from different modules can have the same name, and must not share a schema.
            fn schema_id() -> Cow<'static, str> {
                let Description { name, pattern, .. } = Self::description();
                format!("coreflake::{name} {pattern}").into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                let Description { pattern, example, .. } = Self::description();
                json_schema!({ "type": "string", "pattern": pattern, "examples": [example] })
            }
        }
    };
}

for_each_described!(impl_traits);
