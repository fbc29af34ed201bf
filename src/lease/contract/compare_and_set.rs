//! The short way to write a store: three calls on text values.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::backend::{
    Backend, Change, Found, Header, Liveness, NodeRecord, NodeWrite, Nodes, Stored, Versioned,
};
use super::namespace::{Name, Namespace};
use super::record_text::{self, Unreadable, parse};
use super::rules::Rules;
use super::store::{Store, pass_every_call_on};
use crate::error::{Error, ErrorKind};
use crate::timestamp::Timestamp;

const NAMESPACE_KEY: &str = "namespace";
const FENCE_KEY: &str = "fence";

/// Durable storage that can read a value, list values, and replace a value if it is unchanged.
///
/// Every type that implements this trait is a [`Store`]. This crate then does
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

impl<S: CompareAndSet> Store for S {
    pass_every_call_on!(this => Rules(&AsText(this)));
}

/// Keeps the rules' records as the text values of a compare-and-set store.
struct AsText<'a, S>(&'a S);

type Decode<T> = fn(&[u8]) -> Result<T, Unreadable>;

impl<S: CompareAndSet> Backend for AsText<'_, S> {
    type Version = Entry;

    fn read_header(&self, name: &Name) -> Result<Header<Entry>, Error> {
        // A restore writes the fence first, so reading it last never misses that of a namespace.
        let namespace = self.0.read(name, NAMESPACE_KEY)?;
        let fence = self.0.read(name, FENCE_KEY)?;
        Ok(Header {
            now: fence.now,
            namespace: find(name, namespace, NAMESPACE_KEY, record_text::decode_namespace)?,
            fence: find(name, fence, FENCE_KEY, record_text::decode_fence)?,
        })
    }

    fn write_namespace(
        &self,
        name: &Name,
        new: &Namespace,
        old: Option<&Versioned<Namespace, Entry>>,
    ) -> Result<bool, Error> {
        let text = record_text::encode_namespace(new);
        self.0.write(name, NAMESPACE_KEY, &text, old.map(|old| &old.version))
    }

    fn write_fence(
        &self,
        name: &Name,
        new: Timestamp,
        old: Option<&Versioned<Timestamp, Entry>>,
    ) -> Result<bool, Error> {
        self.0.write(name, FENCE_KEY, &record_text::encode_fence(new), old.map(|old| &old.version))
    }

    fn read_nodes(&self, name: &Name, nodes: &RangeInclusive<u32>) -> Result<Nodes<Entry>, Error> {
        let Entries { entries, now } = match nodes.start() == nodes.end() {
            true => self.0.read(name, &key_of(*nodes.start()))?,
            false => self.0.read_all(name)?,
        };
        let found = |entry: Entry| {
            let node = node_of(&entry.key).filter(|node| nodes.contains(node))?;
            let stored = decode(name, &entry, decode_node).map(|(record, live_until)| {
                let liveness = now.map_or(Liveness::Unknown, |now| {
                    Liveness::known(record.token.is_some() && now <= live_until)
                });
                Stored::new(record, liveness, entry)
            });
            Some((node, Found::from(stored)))
        };
        Ok(Nodes { found: entries.into_iter().filter_map(found).collect(), now })
    }

    fn write_node(&self, write: &NodeWrite<'_, Entry>) -> Result<bool, Error> {
        let hold = write.hold;
        let old = write.old.map(|old| &old.version);
        let live_until = match (write.change, old) {
            (Change::Release | Change::Report, Some(old)) => {
                decode(&hold.namespace, old, decode_node)?.1
            }
            _ => live_until(write.store_now, hold.lease_time),
        };
        let text = encode_node(&write.new, live_until);
        self.0.write(&hold.namespace, &key_of(hold.node), &text, old)
    }
}

fn key_of(node: u32) -> String {
    format!("node-{node}")
}

fn node_of(key: &str) -> Option<u32> {
    key.strip_prefix("node-")?.parse().ok().filter(|node| key_of(*node) == key)
}

/// When a holder stops counting as live, on the store's clock. The time is rounded up, because that
/// clock may show only whole seconds.
fn live_until(now: Option<Timestamp>, lease_time: Duration) -> Timestamp {
    let seconds = u64::try_from(lease_time.as_millis().div_ceil(1000)).unwrap_or(u64::MAX);
    now.map_or(Timestamp::UNIX_EPOCH, |now| now.saturating_add(Duration::from_secs(seconds)))
}

fn encode_node(NodeRecord { mark, token, holder }: &NodeRecord, live_until: Timestamp) -> String {
    let mark = mark.unix_ms();
    let until = live_until.unix_ms();
    let token = record_text::encode_token(token.as_deref());
    record_text::encode(
        "lease",
        format_args!("mark={mark}\ntoken={token}\nlive_until={until}\nholder={holder}\n"),
    )
}

/// A node's record, and the time until which its holder is live.
fn decode_node(bytes: &[u8]) -> Result<(NodeRecord, Timestamp), Unreadable> {
    let [mark, token, live_until, holder] =
        record_text::decode(bytes, "lease", ["mark", "token", "live_until", "holder"])?;
    let record = record_text::decode_node_fields(mark, token, holder)?;
    Ok((record, Timestamp::from_unix_ms(parse(live_until)?)))
}

fn find<T>(
    name: &Name,
    read: Entries,
    key: &str,
    decoder: Decode<T>,
) -> Result<Option<Versioned<T, Entry>>, Error> {
    let entry = read.entries.into_iter().find(|entry| entry.key == key);
    entry
        .map(|entry| Ok(Versioned { value: decode(name, &entry, decoder)?, version: entry }))
        .transpose()
}

fn decode<T>(name: &Name, entry: &Entry, decoder: Decode<T>) -> Result<T, Error> {
    let key = &entry.key;
    decoder(entry.value.as_bytes()).map_err(|why| {
        Error::new(ErrorKind::StoreRefused, format_args!("record {key} of namespace {name} {why}"))
    })
}
