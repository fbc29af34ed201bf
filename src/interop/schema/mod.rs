//! How each ID is described in a schema: a string with a name, a pattern and an example.

mod pattern;
#[cfg(feature = "schemars-1")]
mod schemars;
#[cfg(feature = "utoipa-6")]
mod utoipa;

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::{String, ToString};

use crate::object_id::{self, ObjectId, TypedObjectId};
#[cfg(feature = "public-id")]
use crate::public_id::{Hideable, Public};
use crate::snowflake::{Id, Snowflake, Tag};
use crate::text::{Format, Prefix};
#[cfg(feature = "uuid")]
use crate::uuid_v7::{self, TypeId, Ulid, Uuid};

const SNOWFLAKE: Snowflake = Snowflake::from_u64(1741610183685074945).unwrap();
const OBJECT_ID: ObjectId = ObjectId::from_hex("56e1fc72e0c917e9c4714161").unwrap();
#[cfg(feature = "uuid")]
const UUID: Uuid = Uuid::from_u128(0x01890a5d_ac96_774b_bcce_b302099a8057);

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
        let words = prefix.split(Prefix::SEPARATOR).filter_map(|word| word.split_at_checked(1));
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
            &pattern::snowflake(Format::Decimal),
            SNOWFLAKE.to_string(),
        )
    }
}

impl<T: Tag> Described for Id<T> {
    fn description() -> Description {
        let (digits, example) = (pattern::snowflake(T::FORMAT), Self::from(SNOWFLAKE).to_string());
        Description::typed(T::SCHEMA_NAME, T::PREFIX.as_str(), &digits, example)
    }
}

impl Described for ObjectId {
    fn description() -> Description {
        Description::new("ObjectId", "", pattern::OBJECT_ID, OBJECT_ID.to_string())
    }
}

impl<T: object_id::Tag> Described for TypedObjectId<T> {
    fn description() -> Description {
        let example = Self::from(OBJECT_ID).to_string();
        Description::typed(T::SCHEMA_NAME, T::PREFIX.as_str(), pattern::OBJECT_ID, example)
    }
}

#[cfg(feature = "uuid")]
impl<T: uuid_v7::Tag> Described for TypeId<T> {
    fn description() -> Description {
        let digits = format!("[0-7]{}{{25}}", pattern::LOWER_BASE32);
        Description::typed(
            T::SCHEMA_NAME,
            T::PREFIX.as_str(),
            &digits,
            Self::from(UUID).to_string(),
        )
    }
}

#[cfg(feature = "uuid")]
impl Described for Ulid {
    fn description() -> Description {
        let digits = "[0-7][0-9A-HJKMNP-TV-Za-hjkmnp-tv-z]{25}";
        Description::new("Ulid", "", digits, Self::from(UUID).to_string())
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
            &format!("{0}[0-7]{0}{{25}}", pattern::LOWER_BASE32),
            example + "15x9k2mfq7w3bz8hdn4rvt6cyp0",
        )
    }
}

/// Calls `$apply!([T: Bounds] Type)` for each type that is [`Described`].
macro_rules! for_each_described {
    ($apply:ident) => {
        $crate::interop::mapping::for_each_id!($apply);
        #[cfg(feature = "public-id")]
        $apply!([I: $crate::public_id::Hideable] $crate::public_id::Public<I> as Text);
    };
}

use for_each_described;
