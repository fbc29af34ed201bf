//! The files and directories that tools keep for themselves, beside an export. They hold no rows.

use std::fs;
use std::io::Read;
use std::path::Path;

/// Each tool, and the names that it uses. A `*` stands for any text.
const NAMES: [(&str, &[&str]); 6] = [
    (
        "Spark or Hadoop",
        &[
            ".*.crc",
            "_SUCCESS",
            "_started",
            "_started_*",
            "_committed_*",
            "_metadata",
            "_common_metadata",
            "_spark_metadata",
            "_temporary",
            "*_$folder$",
        ],
    ),
    (
        "a file manager",
        &[".DS_Store", "._*", "__MACOSX", "Thumbs.db", "desktop.ini", "*:Zone.Identifier"],
    ),
    (
        "DynamoDB",
        &[
            "manifest-files.json",
            "manifest-files.md5",
            "manifest-summary.json",
            "manifest-summary.md5",
        ],
    ),
    ("version control", &[".git", ".gitattributes", ".gitignore", ".gitkeep", ".hg", ".svn"]),
    ("an editor", &["~$*", ".~lock.*#", ".*.swp", ".ipynb_checkpoints"]),
    // MongoDB's own collections. Those in `system.buckets` and `system.js` are the user's.
    (
        "MongoDB",
        &[
            "system.indexes.*",
            "system.keys.*",
            "system.profile.*",
            "system.roles.*",
            "system.sessions.*",
            "system.users.*",
            "system.version.*",
            "system.views.*",
        ],
    ),
];

/// The tool that keeps the file or directory at `path` for itself, if one does.
pub(super) fn owner(path: &Path) -> Option<&'static str> {
    let name = path.file_name()?.to_str()?;
    let is_match = |pattern: &&str| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => name == *pattern,
    };
    let named = NAMES.iter().find(|(_, patterns)| patterns.iter().any(is_match));
    let is_table_of_contents = || name == "toc.dat" && starts_with(path, b"PGDMP");
    named.map(|&(tool, _)| tool).or_else(|| is_table_of_contents().then_some("pg_dump"))
}

fn starts_with<const N: usize>(path: &Path, mark: &[u8; N]) -> bool {
    let mut start = [0; N];
    fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *mark
}
