//! How each ID is described in a schema: a string with a name, a pattern and an example.
//!
//! The patterns are regular expressions in the syntax that JSON Schema and most languages share.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

#[cfg(feature = "utoipa-6")]
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};

use super::mapping::EXAMPLE_SNOWFLAKE;
use crate::object_id::{self, ObjectId, TypedObjectId};
#[cfg(feature = "public-id")]
use crate::public_id::{Hideable, Public};
use crate::snowflake::{Id, Snowflake, Tag};
use crate::text::Format;
use crate::text::prefixed::SEPARATOR;
#[cfg(feature = "uuid")]
use crate::uuid_v7::{self, TypeId, Ulid, Uuid};

const EXAMPLE_OBJECT_ID: ObjectId = ObjectId::from_hex("56e1fc72e0c917e9c4714161").unwrap();
#[cfg(feature = "uuid")]
const EXAMPLE_UUID: Uuid = Uuid::from_u128(0x01890a5d_ac96_774b_bcce_b302099a8057);

const OBJECT_ID_PATTERN: &str = "[0-9a-fA-F]{24}";
#[cfg(any(feature = "public-id", feature = "uuid"))]
const LOWER_BASE32: &str = "[0-9a-hjkmnp-tv-z]";

const DECIMAL: &[(char, char)] = &[('0', '9')];
const BASE62: &[(char, char)] = &[('0', '9'), ('A', 'Z'), ('a', 'z')];

/// The type is `pub` only because [`Described`] returns it. Other crates cannot name either.
#[allow(unreachable_pub, missing_debug_implementations)]
pub struct Description {
    name: Cow<'static, str>,
    /// It matches exactly the texts that the type's parser takes.
    pattern: String,
    example: String,
}

#[allow(unreachable_pub)]
pub trait Described {
    fn description() -> Description;
}

impl Description {
    fn new(
        name: impl Into<Cow<'static, str>>,
        prefix: &str,
        digits: &str,
        example: String,
    ) -> Self {
        let separator = if prefix.is_empty() { "" } else { "_" };
        Self { name: name.into(), pattern: format!("^{prefix}{separator}{digits}$"), example }
    }

    /// A type without a name of its own is named after its prefix: `LINE_ITEM` gives `LineItemId`.
    fn typed(name: Option<&'static str>, prefix: &str, digits: &str, example: String) -> Self {
        let words = prefix.split(SEPARATOR).filter_map(|word| word.split_at_checked(1));
        let words =
            words.map(|(first, rest)| first.to_ascii_uppercase() + &rest.to_ascii_lowercase());
        let name = name.map_or_else(|| (String::from_iter(words) + "Id").into(), Cow::Borrowed);
        Self::new(name, prefix, digits, example)
    }
}

impl Described for Snowflake {
    fn description() -> Description {
        Description::new(
            "Snowflake",
            "",
            &snowflake_pattern(Format::Decimal),
            EXAMPLE_SNOWFLAKE.to_string(),
        )
    }
}

impl<T: Tag> Described for Id<T> {
    fn description() -> Description {
        let digits = snowflake_pattern(T::FORMAT);
        let example = Self::from(EXAMPLE_SNOWFLAKE).to_string();
        Description::typed(T::SCHEMA_NAME, T::PREFIX.as_str(), &digits, example)
    }
}

impl Described for ObjectId {
    fn description() -> Description {
        Description::new("ObjectId", "", OBJECT_ID_PATTERN, EXAMPLE_OBJECT_ID.to_string())
    }
}

impl<T: object_id::Tag> Described for TypedObjectId<T> {
    fn description() -> Description {
        let example = Self::from(EXAMPLE_OBJECT_ID).to_string();
        Description::typed(T::SCHEMA_NAME, T::PREFIX.as_str(), OBJECT_ID_PATTERN, example)
    }
}

#[cfg(feature = "uuid")]
impl<T: uuid_v7::Tag> Described for TypeId<T> {
    fn description() -> Description {
        let digits = format!("[0-7]{LOWER_BASE32}{{25}}");
        Description::typed(
            T::SCHEMA_NAME,
            T::PREFIX.as_str(),
            &digits,
            Self::from(EXAMPLE_UUID).to_string(),
        )
    }
}

#[cfg(feature = "uuid")]
impl Described for Ulid {
    fn description() -> Description {
        let digits = "[0-7][0-9A-HJKMNP-TV-Za-hjkmnp-tv-z]{25}";
        Description::new("Ulid", "", digits, Self::from(EXAMPLE_UUID).to_string())
    }
}

#[cfg(feature = "public-id")]
impl<I: Hideable + Described> Described for Public<I> {
    fn description() -> Description {
        let prefix = I::PREFIX.map(|prefix| prefix.to_string());
        let example = prefix.iter().map(|prefix| format!("{prefix}_")).collect::<String>();
        Description::new(
            format!("Public{}", I::description().name),
            &prefix.unwrap_or_default(),
            &format!("{LOWER_BASE32}[0-7]{LOWER_BASE32}{{25}}"),
            example + "15x9k2mfq7w3bz8hdn4rvt6cyp0",
        )
    }
}

fn snowflake_pattern(format: Format) -> String {
    let max = Snowflake::MAX.encode(format);
    match format {
        Format::Decimal => format!("(?:0|[1-9][0-9]{{0,17}}|{})", up_to(&max, '1', DECIMAL)),
        Format::Hex => "[0-7][0-9a-fA-F]{15}".into(),
        Format::Base32 => "[0-7ILOilo][0-9A-TV-Za-tv-z]{12}".into(),
        Format::Base62 => up_to(&max, '0', BASE62),
    }
}

/// Matches the texts that are as long as `max` and not above it, and whose first digit is at least
/// `first`. `digits` has the ranges of the digits, in ASCII order.
fn up_to(max: &str, first: char, digits: &[(char, char)]) -> String {
    let mut rest = max.chars();
    let Some(top) = rest.next() else { return String::new() };
    let rest = rest.as_str();
    let below_top = char::from(top as u8 - 1);
    let equal = format!("{top}{}", up_to(rest, '0', digits));
    match class(digits, first, below_top) {
        Some(lower) if rest.is_empty() => format!("(?:{lower}|{equal})"),
        Some(lower) => {
            let any = class(digits, '0', 'z').unwrap_or_default();
            format!("(?:{lower}{any}{{{}}}|{equal})", rest.len())
        }
        None => equal,
    }
}

/// The class of the digits from `low` to `high`, or `None` if there is none.
fn class(digits: &[(char, char)], low: char, high: char) -> Option<String> {
    let ranges = digits.iter().map(|&(start, end)| (start.max(low), end.min(high)));
    let ranges =
        ranges.filter(|(start, end)| start <= end).map(|(start, end)| format!("{start}-{end}"));
    Some(Vec::from_iter(ranges).concat()).filter(|it| !it.is_empty()).map(|it| format!("[{it}]"))
}

/// Calls `$apply!([T: Bounds] Type)` for each type that is [`Described`].
macro_rules! for_each_described {
    ($apply:ident) => {
        $crate::interop::mapping::for_each_id!($apply);
        #[cfg(feature = "public-id")]
        $apply!([I: $crate::public_id::Hideable] $crate::public_id::Public<I> as Text);
    };
}

#[cfg(feature = "schemars-1")]
macro_rules! impl_schemars {
    ([$($tag:ident: $bound:path)?] $id:ty as $stored:ident) => {
        impl<$($tag: $bound)?> schemars::JsonSchema for $id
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

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                let Description { pattern, example, .. } = Self::description();
                schemars::json_schema!({ "type": "string", "pattern": pattern, "examples": [example] })
            }
        }
    };
}

#[cfg(feature = "schemars-1")]
for_each_described!(impl_schemars);

#[cfg(feature = "utoipa-6")]
macro_rules! impl_utoipa {
    ([$($tag:ident: $bound:path)?] $id:ty as $stored:ident) => {
        impl<$($tag: $bound)?> utoipa::PartialSchema for $id
        where
            Self: Described,
        {
            fn schema() -> RefOr<Schema> {
                let Description { pattern, example, .. } = Self::description();
                let string = ObjectBuilder::new().schema_type(Type::String);
                string.pattern(Some(pattern)).examples([example]).into()
            }
        }

        impl<$($tag: $bound)?> utoipa::ToSchema for $id
        where
            Self: Described,
        {
            fn name() -> Cow<'static, str> {
                Self::description().name
            }
        }
    };
}

#[cfg(feature = "utoipa-6")]
for_each_described!(impl_utoipa);
