//! A set of nodes whose IDs must not clash.

use alloc::string::String;
use core::fmt;
use core::ops::RangeInclusive;
use core::str::FromStr;

use crate::error::Error;
use crate::snowflake::Layout;

const LONGEST_NAME: usize = 64;

/// A namespace's name: 1 to 64 ASCII letters, digits, `_`, `-` and `.`, the first a letter or a
/// digit. It is therefore safe as it stands in a path or a key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(String);

impl Name {
    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Name {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let is_plain = name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
        if is_plain && name.len() <= LONGEST_NAME {
            return Ok(Self(name.into()));
        }
        Err(Error::setting(format_args!(
            "namespace {name:?} is not allowed: use 1 to {LONGEST_NAME} ASCII letters, digits, '_', '-' and '.', the first a letter or a digit"
        )))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// What a store records about a namespace on first use, and never changes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Namespace {
    /// The layout of all its IDs.
    pub layout: Layout,
    /// The nodes that it may hand out.
    pub nodes: RangeInclusive<u32>,
}

impl Namespace {
    /// For a store that reads one back.
    pub fn new(layout: Layout, nodes: RangeInclusive<u32>) -> Self {
        Self { layout, nodes }
    }
}

/// Checks that `nodes` are not empty and lie within what `owner` allows.
pub(crate) fn check_within(
    nodes: &RangeInclusive<u32>,
    owner: impl fmt::Display,
    allowed: &RangeInclusive<u32>,
) -> Result<(), Error> {
    let (first, last) = (nodes.start(), nodes.end());
    if first <= last && allowed.contains(first) && allowed.contains(last) {
        return Ok(());
    }
    let value = if first == last {
        alloc::format!("node {first}")
    } else {
        alloc::format!("node range {first} to {last}")
    };
    let (min, max) = (allowed.start(), allowed.end());
    Err(Error::setting(format_args!("{value} is out of range: {owner} allows {min} to {max}")))
}
