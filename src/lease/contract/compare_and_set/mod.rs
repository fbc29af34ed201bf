//! The short way to write a store: three calls on text values, over which the rules are written once.

mod node_record;
mod rules;

use alloc::string::String;
use alloc::vec::Vec;

use super::namespace::Name;
use crate::error::Error;
use crate::timestamp::Timestamp;

/// Durable storage that can read a value, list values, and replace a value if it is unchanged.
///
/// Every type that implements this trait is a [`Store`](super::store::Store). This crate then does
/// the rest: it chooses nodes, checks tokens, keeps marks from going down, applies fences and
/// refuses damaged records.
///
/// Each namespace has its own keys. A key has up to 32 lower-case ASCII letters, digits and `-`,
/// and begins and ends with a letter or a digit. A value is a few lines of text, of up to 1,024
/// bytes. Keep both exactly as they are, and never let a value expire.
///
/// # Rules for an implementation
///
/// A read must see every write that has returned `true`, so do not read from a replica or a cache.
/// The rules of `Store` about time-outs, threads and errors apply here too. Test the result with
/// [`conformance::check`](crate::lease::conformance::check).
///
/// ```
/// use std::collections::BTreeMap;
/// use std::sync::{Arc, Mutex};
///
/// use coreflake::Error;
/// use coreflake::lease::{CompareAndSet, Entries, Entry, Name, conformance};
///
/// #[derive(Clone, Default)]
/// struct MyStore(Arc<Mutex<BTreeMap<Name, BTreeMap<String, String>>>>);
///
/// impl CompareAndSet for MyStore {
///     fn read(&self, name: &Name, key: &str) -> Result<Entries, Error> {
///         let mut all = self.read_all(name)?;
///         all.entries.retain(|entry| entry.key == key);
///         Ok(all)
///     }
///
///     fn read_all(&self, name: &Name) -> Result<Entries, Error> {
///         let values = self.0.lock().unwrap().get(name).cloned().unwrap_or_default();
///         Ok(Entries::new(values.into_iter().map(|(key, value)| Entry::new(key, value)), None))
///     }
///
///     fn write(&self, name: &Name, key: &str, value: &str, old: Option<&Entry>) -> Result<bool, Error> {
///         let mut namespaces = self.0.lock().unwrap();
///         let values = namespaces.entry(name.clone()).or_default();
///         let is_unchanged = values.get(key) == old.map(|old| &old.value);
///         if is_unchanged {
///             values.insert(key.into(), value.into());
///         }
///         Ok(is_unchanged)
///     }
/// }
///
/// let store = MyStore::default();
/// conformance::check(|| Ok(store.clone()))?;
/// # Ok::<(), Error>(())
/// ```
pub trait CompareAndSet: Send + Sync + 'static {
    /// Reads the entry that has this key. The result is empty if there is none.
    fn read(&self, name: &Name, key: &str) -> Result<Entries, Error>;

    /// Reads all the entries of a namespace, in any order. They need not be from one moment.
    fn read_all(&self, name: &Name) -> Result<Entries, Error>;

    /// Sets the key to `value` in one atomic step, if its entry is still `old`. `None` stands for a
    /// key that has no entry. Compare either the old [value](Entry::value) or its
    /// [version](Entry::version).
    ///
    /// Returns `true` once the value is durable, and `false` if the entry has changed or is gone.
    fn write(
        &self,
        name: &Name,
        key: &str,
        value: &str,
        old: Option<&Entry>,
    ) -> Result<bool, Error>;
}

/// One key and its value, as read from a [`CompareAndSet`] store.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The key, without the namespace.
    pub key: String,
    /// The text that was last written.
    pub value: String,
    /// Whatever the store needs to tell that the entry is unchanged, such as a revision number. It
    /// is empty for a store that compares values.
    pub version: String,
}

impl Entry {
    /// Creates an entry without a version.
    pub fn new(key: impl Into<String>, value: impl Into<String>) -> Self {
        Self { key: key.into(), value: value.into(), version: String::new() }
    }

    /// Sets the [version](Self::version).
    #[must_use]
    pub fn with_version(self, version: impl Into<String>) -> Self {
        Self { version: version.into(), ..self }
    }
}

/// The result of a read from a [`CompareAndSet`] store.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entries {
    /// The entries that were found.
    pub entries: Vec<Entry>,
    /// The time of the read on the store's own clock, if it has one. Whole seconds are enough.
    ///
    /// With a clock, a process whose own clock is ahead cannot take a running holder's node. IDs are
    /// unique either way.
    pub now: Option<Timestamp>,
}

impl Entries {
    /// Creates the result of a read.
    pub fn new(entries: impl IntoIterator<Item = Entry>, now: Option<Timestamp>) -> Self {
        Self { entries: entries.into_iter().collect(), now }
    }
}
