//! Damages one of the text records that the directory store and the compare-and-set stores keep.
//! The store must report what the record says, or fail. It must never leave the record out.

use std::fs;

use coreflake::lease::{CompareAndSet, DirectoryStore, Entries, Entry, Name, Namespace, Store};
use coreflake::{Error, ErrorKind, Layout, Timestamp};
use tempfile::TempDir;

use crate::fuzz::{Choices, Result, damaged_bytes, number};

const WORDS: &[&str] = &["\n", "=", "none", "mark=", "holder=\n", "crc32="];

pub(crate) fn directory_records(choices: &mut Choices<'_>) -> Result<()> {
    let record = Sample::new(choices, "node")?;
    let file = format!("{}.record", record.kind.replace("node", "7"));
    let root = TempDir::new().unwrap();
    let path = root.path().join("orders").join(&file);
    fs::create_dir(path.parent().unwrap()).unwrap();
    fs::write(&path, &record.bytes).unwrap();
    record.check(&DirectoryStore::new(root.path()).unwrap(), &file);
    assert_eq!(fs::read(path).unwrap(), record.bytes);
    Ok(())
}

pub(crate) fn compare_and_set_records(choices: &mut Choices<'_>) -> Result<()> {
    let record = Sample::new(choices, "lease")?;
    if let Ok(value) = str::from_utf8(&record.bytes) {
        let key = record.kind.replace("lease", "node-7");
        record.check(&OneEntry(Entry::new(&key, value)), &key);
    }
    Ok(())
}

struct OneEntry(Entry);

impl CompareAndSet for OneEntry {
    fn read(&self, _: &Name, key: &str) -> Result<Entries, Error> {
        Ok(Entries::new((key == self.0.key).then(|| self.0.clone()), None))
    }

    fn read_all(&self, name: &Name) -> Result<Entries, Error> {
        self.read(name, &self.0.key)
    }

    fn write(&self, _: &Name, key: &str, _: &str, _: Option<&Entry>) -> Result<bool, Error> {
        panic!("a read wrote to {key}")
    }
}

/// A record that may be damaged.
struct Sample {
    /// The word in its heading.
    kind: &'static str,
    bytes: Vec<u8>,
    is_intact: bool,
}

impl Sample {
    fn new(choices: &mut Choices<'_>, node_kind: &'static str) -> Result<Self> {
        let kind = *choices.choose(&[node_kind, node_kind, "namespace", "fence"])?;
        let (time, token) = (number(choices)? >> 1, choices.arbitrary::<Option<u128>>()?);
        let token = token.map_or("none".into(), |token| format!("{token:032x}"));
        let fields = match kind {
            "node" => format!("node=7\nmark={time}\ntoken={token}\nholder=web"),
            "lease" => format!("mark={time}\ntoken={token}\nlive_until=5\nholder=web"),
            "namespace" => format!("layout={}\nfirst=0\nlast=7", Layout::TSID),
            _ => format!("until={time}"),
        };
        let body = format!("coreflake {kind} 1\n{fields}\n").into_bytes();
        // The parsers of the fields see only damage that has the right checksum.
        let bytes = match choices.arbitrary()? {
            true => with_checksum(&damaged_bytes(choices, &body, WORDS)?),
            false => damaged_bytes(choices, &with_checksum(&body), WORDS)?,
        };
        Ok(Self { kind, is_intact: bytes == with_checksum(&body), bytes })
    }

    /// `name` is what an error must call the record.
    fn check(&self, store: &impl Store, name: &str) {
        let (text, orders) = (String::from_utf8_lossy(&self.bytes), "orders".parse().unwrap());
        let field = |name| text.split('\n').find_map(|line| line.strip_prefix(name)).unwrap();
        let time = |name| Timestamp::from_unix_ms(field(name).parse().unwrap());
        let survey = || store.survey(&orders).map(Option::unwrap);
        let outcome = match self.kind {
            "namespace" => survey().map(|survey| {
                let nodes = field("first=").parse().unwrap()..=field("last=").parse().unwrap();
                let stored = Namespace::new(field("layout=").parse().unwrap(), nodes);
                assert_eq!(survey.namespace, Some(stored));
            }),
            "fence" => survey().map(|survey| assert_eq!(survey.fence, time("until="))),
            _ => store.list(&orders).map(|records| {
                let read = Vec::from_iter(records.iter().map(|it| (it.node, it.mark, &*it.holder)));
                assert_eq!(read, [(7, time("mark="), field("holder="))]);
                assert!(self.kind == "lease" || field("node=").parse() == Ok(7));
            }),
        };
        match outcome {
            Ok(()) => {
                let (body, _) = text.rsplit_once("crc32=").unwrap();
                assert_eq!(with_checksum(body.as_bytes()), self.bytes);
            }
            Err(error) => {
                assert!(!self.is_intact && error.to_string().contains(name), "{text:?}: {error}");
                assert_eq!(error.kind(), ErrorKind::StoreRefused);
            }
        }
    }
}

fn with_checksum(body: &[u8]) -> Vec<u8> {
    let mut checksum = flate2::Crc::new();
    checksum.update(body);
    [body, format!("crc32={:08x}\n", checksum.sum()).as_bytes()].concat()
}
