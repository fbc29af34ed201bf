//! Damages a file of the directory store. `list` must either report what the file says or fail; it
//! must never leave the record out.

#![no_main]

use std::fs;
use std::path::PathBuf;

use coreflake::lease::{DirectoryStore, Namespace, Record, Store};
use coreflake::{ErrorKind, Layout, Timestamp};
use libfuzzer_sys::arbitrary::{self, Arbitrary};
use tempfile::TempDir;

#[derive(Arbitrary, Debug)]
struct Input<'a> {
    is_namespace: bool,
    mark: u64,
    token: Option<u128>,
    /// Whether to compute the checksum after the damage, so that the field parsers see the damage.
    fixes_checksum: bool,
    /// The start and length of the bytes to replace, and their replacement.
    damage: (u8, u8, &'a [u8]),
}

libfuzzer_sys::fuzz_target!(|input: Input<'_>| {
    let Input { is_namespace, mark, token, fixes_checksum, damage: (start, len, patch) } = input;
    let token = token.map_or("none".into(), |token| format!("{token:032x}"));
    let body = match is_namespace {
        true => format!("coreflake namespace 1\nlayout={}\nfirst=0\nlast=7\n", Layout::TSID),
        false => format!("coreflake node 1\nnode=7\nmark={mark}\ntoken={token}\nholder=web\n"),
    };
    let intact = with_checksum(body.as_bytes());
    let mut bytes = if fixes_checksum { body.into_bytes() } else { intact.clone() };
    let start = bytes.len().min(start.into());
    bytes.splice(start..bytes.len().min(start + usize::from(len)), patch.iter().copied());
    let bytes = if fixes_checksum { with_checksum(&bytes) } else { bytes };

    let root = TempDir::new().unwrap();
    let file = if is_namespace { "namespace.record" } else { "7.record" };
    let path = PathBuf::from_iter([root.path(), "orders".as_ref(), file.as_ref()]);
    fs::create_dir(path.parent().unwrap()).unwrap();
    fs::write(&path, &bytes).unwrap();
    let (store, name) = (DirectoryStore::new(root.path()).unwrap(), "orders".parse().unwrap());

    let text = String::from_utf8_lossy(&bytes);
    let field = |name| text.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    match store.list(&name) {
        Ok(records) => {
            let (body, _) = text.rsplit_once("crc32=").unwrap();
            assert_eq!(with_checksum(body.as_bytes()), bytes);
            if is_namespace {
                let nodes = field("first=").parse().unwrap()..=field("last=").parse().unwrap();
                let stored = Namespace::new(field("layout=").parse().unwrap(), nodes);
                assert_eq!(store.open(&name, &Namespace::new(Layout::JS53, 0..=1)), Ok(stored));
            } else {
                let mark = Timestamp::from_unix_ms(field("mark=").parse().unwrap());
                let node = field("node=").parse().unwrap();
                assert_eq!(records, [Record::new(node, mark, field("holder="), false)]);
                assert_eq!(node, 7);
            }
        }
        Err(error) => {
            assert_ne!(bytes, intact, "{error}");
            assert_eq!(error.kind(), ErrorKind::StoreRefused);
            assert!(error.to_string().contains(file));
        }
    }
    assert_eq!(fs::read(path).unwrap(), bytes);
});

fn with_checksum(body: &[u8]) -> Vec<u8> {
    [body, format!("crc32={:08x}\n", crc32fast::hash(body)).as_bytes()].concat()
}
