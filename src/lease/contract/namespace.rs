//! Namespaces: named sets of nodes within which IDs are unique.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::error::Error;
use crate::snowflake::Layout;

const LONGEST_NAME: usize = 64;

/// The name of a [`Namespace`]. Make one with [`str::parse`].
///
/// A name has 1 to 64 ASCII letters, digits, `_`, `-` and `.`, and starts with a letter or a digit.
/// A store can therefore put it in a file path or a key without escaping it.
#[derive(Clone)]
pub struct Name {
    text: String,
    /// It travels with the name, because a store that wraps another passes that on in every call.
    /// Names are compared without it.
    is_for_recovery: bool,
}

impl Name {
    /// Returns the name as a string.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// This name, for the calls with which a running holder restores what the store has lost.
    ///
    /// A store creates no table or schema for such a call. Somebody may be loading a dump, which
    /// would fail if our tables were there first.
    pub(crate) fn for_recovery(&self) -> Self {
        Self { is_for_recovery: true, ..self.clone() }
    }

    #[allow(dead_code, reason = "only the stores on an SQL server have tables")]
    pub(crate) fn is_for_recovery(&self) -> bool {
        self.is_for_recovery
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Name {}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        self.text.cmp(&other.text)
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Name").field(&self.text).finish()
    }
}

impl FromStr for Name {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let is_plain = name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
        if is_plain && name.len() <= LONGEST_NAME {
            return Ok(Self { text: name.into(), is_for_recovery: false });
        }
        Err(Error::setting(format_args!(
            "namespace {name:?} is not allowed: use 1 to {LONGEST_NAME} ASCII letters, digits, '_', '-' and '.', the first a letter or a digit"
        )))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

/// The settings of a namespace: its ID layout and its range of nodes.
///
/// Generators that lease from the same namespace never issue the same ID. Different namespaces are
/// independent, so their IDs can be equal unless their nodes differ.
///
/// The store records these settings when the namespace is first used. From then on a
/// generator with another layout is refused, because its IDs could equal those of other nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Namespace {
    /// The layout that every generator in the namespace must use.
    pub layout: Layout,
    /// The nodes that the store may grant in this namespace.
    pub nodes: RangeInclusive<u32>,
}

impl Namespace {
    /// Creates the settings. A store implementation uses this to return what it has stored.
    pub fn new(layout: Layout, nodes: RangeInclusive<u32>) -> Self {
        Self { layout, nodes }
    }
}

/// Checks that `nodes` is not empty and lies within `allowed`. The error message names `owner` as
/// the source of that limit.
pub(crate) fn check_within(
    nodes: &RangeInclusive<u32>,
    owner: impl fmt::Display,
    allowed: &RangeInclusive<u32>,
) -> Result<(), Error> {
    let first = nodes.start();
    let last = nodes.end();
    if first <= last && allowed.contains(first) && allowed.contains(last) {
        return Ok(());
    }
    let value = if first == last {
        format!("node {first}")
    } else {
        format!("node range {first} to {last}")
    };
    let min = allowed.start();
    let max = allowed.end();
    Err(Error::setting(format_args!("{value} is out of range: {owner} allows {min} to {max}")))
}
