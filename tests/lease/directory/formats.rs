//! The store's file formats, which every later release must read, and how it treats damaged files.

use std::fs;
use std::time::Duration;

use coreflake::lease::{Lease, Record};
use coreflake::{Error, ErrorKind, Generator, ManualClock, Timestamp};

use crate::scratch::Scratch;
use crate::wrappers::InOrder;

// The checksums are CRC-32, as zlib computes it.
const NAMESPACE: &str = "\
coreflake namespace 1
layout=time=41,datacenter=5,worker=5,seq=12,epoch=1288834974657,tick=1
first=7
last=900
crc32=794eace8
";
const RELEASED: &str = "\
coreflake node 1
node=7
mark=1704067200000
token=none
holder=wéb=1
crc32=80472b8e
";
const HELD: &str = "\
coreflake node 1
node=7
mark=1704067260000
token=0123456789abcdef0123456789abcdef
holder=wéb=1
crc32=c27bd67a
";

const T: u64 = 1_704_067_200_000;

fn build_at(scratch: &Scratch, unix_ms: u64) -> Result<Generator, Error> {
    let clock = ManualClock::new(Timestamp::from_unix_ms(unix_ms));
    let lease = Lease::new(InOrder(scratch.store())).namespace_nodes(7..=900).holder("wéb=1");
    Generator::builder().clock(clock).lease(lease.renew_manually()).build()
}

fn with_files(record: &str) -> Scratch {
    let scratch = Scratch::new();
    fs::create_dir(scratch.file("")).unwrap();
    fs::write(scratch.file("namespace.record"), NAMESPACE).unwrap();
    fs::write(scratch.file("7.record"), record).unwrap();
    scratch
}

/// Writes a file, and checks that a claim and a listing both fail with an error that names it and
/// leave it unchanged. Returns the error's message.
fn refusal(scratch: &Scratch, name: &str, contents: &[u8]) -> String {
    let path = scratch.file(name);
    fs::write(&path, contents).unwrap();
    let error = scratch.list().unwrap_err();
    assert_eq!(build_at(scratch, T + 100_000).unwrap_err(), error);
    assert_eq!(error.kind(), ErrorKind::StoreRefused);
    assert!(error.to_string().starts_with(&format!("record {path:?} ")), "{error}");
    assert_eq!(fs::read(&path).unwrap(), contents);
    error.to_string()
}

#[test]
fn these_files_are_written() {
    let scratch = Scratch::new();
    let read = |name| fs::read_to_string(scratch.file(name)).unwrap();
    let ids = build_at(&scratch, T).unwrap();
    assert_eq!(read("namespace.record"), NAMESPACE);
    let held = read("7.record");
    // The token is random, so the checksum differs in each run too.
    assert_eq!(held.len(), HELD.len());
    for (found, golden) in held.lines().zip(HELD.lines()) {
        let is_random = golden.starts_with("token=") || golden.starts_with("crc32=");
        assert!(found == golden || is_random && found[..6] == golden[..6], "{found}");
    }

    ids.next_id().unwrap();
    ids.release().unwrap();
    assert_eq!(read("7.record"), RELEASED);
    let files = fs::read_dir(scratch.file("")).unwrap();
    let mut names: Vec<_> = files.map(|file| file.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["7.live", "7.lock", "7.record", "namespace.lock", "namespace.record"]);
}

#[test]
fn these_files_are_read() {
    for (text, mark) in [(RELEASED, T), (HELD, T + 60_000)] {
        let scratch = with_files(text);
        let record = Record::new(7, Timestamp::from_unix_ms(mark), "wéb=1", false);
        assert_eq!(scratch.list().unwrap(), [record]);
        assert_eq!(build_at(&scratch, mark).unwrap().node(), 8);
        assert_eq!(build_at(&scratch, mark + 1).unwrap().node(), 7);
    }
}

#[test]
fn a_record_cut_at_any_length_is_refused() {
    for (name, text) in
        [("7.record", HELD), ("7.record", RELEASED), ("namespace.record", NAMESPACE)]
    {
        let scratch = with_files(RELEASED);
        for length in 0..text.len() {
            assert!(refusal(&scratch, name, &text.as_bytes()[..length]).contains("is damaged"));
        }
    }
}

#[test]
fn a_record_with_any_bit_flipped_or_anything_added_is_refused() {
    for (name, text) in [("7.record", HELD), ("namespace.record", NAMESPACE)] {
        let scratch = with_files(RELEASED);
        for bit in 0..text.len() * 8 {
            let mut bytes = text.as_bytes().to_vec();
            bytes[bit / 8] ^= 1 << (bit % 8);
            refusal(&scratch, name, &bytes);
        }
        for added in ["\n", "\0", text, &"x".repeat(100_000)] {
            refusal(&scratch, name, format!("{text}{added}").as_bytes());
        }
    }
}

#[test]
fn a_right_checksum_does_not_excuse_wrong_fields() {
    let scratch = with_files(RELEASED);
    for (text, symptom) in [
        (
            "coreflake node 1\nnode=8\nmark=1\ntoken=none\nholder=\ncrc32=108fb16f\n",
            "it is the record of another node",
        ),
        ("coreflake node 1\nnode=7\nmark=-1\ntoken=none\nholder=\ncrc32=3d89f78a\n", "not allowed"),
        ("coreflake node 1\nnode=7\nmark=1\ntoken=abc\nholder=\ncrc32=0ad6467b\n", "not allowed"),
        ("coreflake node 1\nnode=7\ntoken=none\nholder=\ncrc32=9c4b79f5\n", "a field is missing"),
        (
            "coreflake node 1\nnode=7\nmark=1\ntoken=none\nholder=\nx=1\ncrc32=d8000e53\n",
            "unknown field",
        ),
        (NAMESPACE, "its heading is missing"),
    ] {
        assert!(refusal(&scratch, "7.record", text.as_bytes()).ends_with(symptom), "{text}");
    }
}

#[test]
fn a_namespace_must_have_nodes_that_fit_its_layout() {
    for (first, last, checksum) in [(9, 8, "71ce158f"), (0, 1024, "2d7ee74f")] {
        let heading = "coreflake namespace 1\nlayout=time=41,node=10,seq=12,epoch=0,tick=1";
        let text = format!("{heading}\nfirst={first}\nlast={last}\ncrc32={checksum}\n");
        let message = refusal(&with_files(RELEASED), "namespace.record", text.as_bytes());
        assert!(message.ends_with("not allowed"), "{message}");
    }
}

#[test]
fn a_newer_record_is_refused_as_newer() {
    for (name, kind) in [("7.record", "node"), ("namespace.record", "namespace")] {
        let contents = [format!("coreflake {kind} 2\n").as_bytes(), b"\xff"].concat();
        let message = refusal(&with_files(RELEASED), name, &contents);
        assert!(message.ends_with("has format version 2, and this release reads only 1"));
    }
}

#[test]
fn a_holder_leaves_its_own_damaged_record_alone() {
    let (scratch, clock) = (Scratch::new(), ManualClock::new(Timestamp::from_unix_ms(T)));
    let lease = Lease::new(InOrder(scratch.store())).renew_manually();
    let ids = Generator::builder().clock(clock.clone()).lease(lease).build().unwrap();
    fs::write(scratch.file("0.record"), "?").unwrap();

    clock.advance(Duration::from_secs(61));
    assert_eq!(ids.renew().unwrap_err().kind(), ErrorKind::StoreRefused);
    assert_eq!(ids.next_id().unwrap_err().kind(), ErrorKind::LeaseExpired);
    assert_eq!(ids.release().unwrap_err().kind(), ErrorKind::StoreRefused);
    assert_eq!(fs::read(scratch.file("0.record")).unwrap(), b"?");
}

#[test]
fn a_draft_that_a_crash_left_is_ignored() {
    let scratch = with_files(RELEASED);
    for name in ["7.draft", "9.draft", "07.record", "notes.txt"] {
        fs::write(scratch.file(name), &HELD[..30]).unwrap();
    }
    assert_eq!(scratch.list().unwrap().len(), 1);
    assert_eq!(build_at(&scratch, T + 1).unwrap().node(), 7);
}

#[cfg(unix)]
#[test]
fn a_broken_link_is_no_fresh_node() {
    let scratch = with_files(RELEASED);
    std::os::unix::fs::symlink("gone", scratch.file("8.record")).unwrap();
    let error = build_at(&scratch, T).unwrap_err();
    assert!(
        error.to_string().ends_with("8.record\" is damaged: it is not a regular file"),
        "{error}"
    );
}
