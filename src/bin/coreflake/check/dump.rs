//! What mongodump writes beside the collections, and what that shows about them.

use std::collections::HashSet;
use std::io::{BufReader, Read};
use std::path::PathBuf;

use serde_json::Value;

use super::file::{File, cannot_read, name};
use super::input::{self, Options, Risk};
use crate::notes::Notes;

const DATA: &str = ".bson";
const METADATA: &str = ".metadata.json";
/// A collection's options and indexes take far less than this.
const MAX_METADATA: u64 = 16 << 20;

/// Takes mongodump's own files out of `files`, refuses a dump that is not whole, and marks the
/// files of each collection that has a collation.
pub(super) fn review(
    files: &mut Vec<File>,
    options: &Options,
    notes: &mut Notes,
) -> Result<(), String> {
    let mut collated = HashSet::new();
    let mut has_dump = false;
    for file in files.iter() {
        let Some(collection) = Collection::of(file) else { continue };
        has_dump = true;
        collection.check_data(options)?;
        if collection.may_have_collation() {
            collated.insert(collection.name);
        }
    }
    if !has_dump {
        return Ok(());
    }
    for record in files.extract_if(.., |file| is_record(file)) {
        let is_oplog = unzipped_name(&record) == "oplog.bson";
        if is_oplog && !options.allows(Risk::Oplog) && !is_empty(&record)? {
            let cause = "the oplog holds writes from during the dump, which are not checked: dump again while nothing writes and without --oplog, or give --allow oplog";
            return Err(format!("{}: {cause}", record.name()));
        }
        notes.add("skipped one of mongodump's own files".into(), || record.name().into());
    }
    for file in files {
        // The merged collection may get the collation of any of its sources.
        file.has_collation = file.stem().to_str().is_some_and(|stem| collated.contains(stem));
    }
    Ok(())
}

fn is_record(file: &File) -> bool {
    match unzipped_name(file) {
        // A collection may have that name too, and then has its metadata beside it.
        "oplog.bson" => Collection::of(file).is_none(),
        "prelude.json" => true,
        other => other.ends_with(METADATA) && Collection::of(file).is_some(),
    }
}

/// A collection whose metadata is in a dump.
struct Collection {
    name: String,
    /// It is null if its file is damaged.
    metadata: Value,
    metadata_path: PathBuf,
    data_path: Option<PathBuf>,
}

impl Collection {
    /// The collection whose data or metadata is in `file`. The other file need not be an input.
    fn of(file: &File) -> Option<Self> {
        let unzipped = unzipped_name(file);
        let name = unzipped.strip_suffix(DATA).or_else(|| unzipped.strip_suffix(METADATA))?;
        let beside = |name: String| {
            let paths = [name.clone(), name + ".gz"].map(|it| file.path.with_file_name(it));
            paths.into_iter().filter(|path| path.is_file()).max_by_key(|path| *path == file.path)
        };
        let metadata_path = beside(format!("{name}{METADATA}"))?;
        let metadata = read_json(&File::new(metadata_path.clone(), false)).unwrap_or_default();
        // A time series keeps its documents in a collection of buckets.
        let data_path = beside(format!("{name}{DATA}"))
            .or_else(|| beside(format!("system.buckets.{name}{DATA}")));
        let is_from_mongodump = data_path.is_some() || metadata["indexes"].is_array();
        is_from_mongodump.then(|| Self { name: name.into(), metadata, metadata_path, data_path })
    }

    fn check_data(&self, options: &Options) -> Result<(), String> {
        let is_view =
            self.metadata["type"] == "view" || self.metadata["options"]["viewOn"].is_string();
        let (path, fault) = match &self.data_path {
            _ if is_view || options.allows(Risk::Empty) => return Ok(()),
            None => (&self.metadata_path, format!("the dump has no {}{DATA} beside it", self.name)),
            Some(path) if path.metadata().is_ok_and(|it| it.len() == 0) => {
                (path, "it has no bytes, as after a dump that failed".into())
            }
            Some(_) => return Ok(()),
        };
        let cure = "dump again, or, if the collection is empty, give --allow empty";
        Err(format!("{}: {fault}: {cure}", name(path)))
    }

    fn may_have_collation(&self) -> bool {
        let locale = self.metadata["options"]["collation"]["locale"].as_str();
        self.metadata.is_null() || locale.is_some_and(|locale| locale != "simple")
    }
}

fn unzipped_name(file: &File) -> &str {
    let name = file.path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.strip_suffix(".gz").unwrap_or(name)
}

fn read_json(file: &File) -> Option<Value> {
    let opened = input::open(file.open_at(0).ok()?).ok()?;
    serde_json::from_reader(BufReader::new(opened.bytes.take(MAX_METADATA))).ok()
}

fn is_empty(file: &File) -> Result<bool, String> {
    let first_byte = input::open(file.open_at(0)?).and_then(|mut it| it.bytes.read(&mut [0]));
    first_byte.map(|count| count == 0).map_err(|error| cannot_read(&file.path, error))
}
