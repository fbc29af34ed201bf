//! `check PATH…`: finds the IDs that appear more than once.

use std::io::{self, Write};
use std::path::PathBuf;

use coreflake::Format;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::id_list::{IdList, Place, Sorted};
use super::input::{Column, Found, Options, Reader, Source};
use super::suspicions::Suspicions;
use super::{Answer, files, located};
use crate::notes::{Notes, counted};

const MAX_KINDS_SHOWN: usize = 10;

pub(super) fn check(
    paths: &[PathBuf],
    options: Options,
    notes: &mut Notes,
    out: &mut impl Write,
) -> Result<Answer, String> {
    let format = options.format;
    let (ids, names) = gather(paths, options, notes)?;
    let in_files = counted(names.len() as u64, "file");
    if ids.len() == 0 {
        return Err(format!("found no ID in {in_files}"));
    }

    let clashes = ids.duplicates().count() as u64;
    let (duplicates, total) = (counted(clashes, "duplicate"), counted(ids.len() as u64, "ID"));
    let summary = format!("{}{duplicates} among {total} in {in_files}", note_on_kinds(&ids));
    Ok(Answer { clashes, summary, written: write_duplicates(&ids, &names, format, out) })
}

/// Reads every file. Returns the sorted IDs and the name of each file.
fn gather(
    paths: &[PathBuf],
    options: Options,
    notes: &mut Notes,
) -> Result<(Sorted, Vec<String>), String> {
    // The progress bar is drawn on standard error, and only if that is a terminal.
    let progress = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
    show(&progress, "Finding files: {human_pos}");
    let paths = files::find(paths, notes, &progress)?;
    progress.reset();
    match (!progress.is_hidden()).then(|| files::total_size(&paths)).flatten() {
        Some(size) => {
            progress.set_length(size);
            show(&progress, "Reading {wide_bar} {bytes} of {total_bytes}, {eta} left");
        }
        None => show(&progress, "Reading: {bytes}"),
    }

    let (format, column_index) = (options.format, options.column.as_ref().and_then(Column::index));
    let (mut reader, mut id_list) = (Reader::new(options), IdList::default());
    let (mut names, mut sources) = (Vec::with_capacity(paths.len()), Vec::new());
    for (path, file) in paths.into_iter().zip(0..) {
        let name = files::name(&path);
        let input = progress.wrap_read(files::open(&path)?);
        let mut suspicions = Suspicions::new(column_index.unwrap_or(0));
        let keep = |line: u64, found: Found<'_>| {
            let line = line as u32;
            let place = || format!("{name}:{line}");
            match found {
                Found::Id(id) => {
                    suspicions.see(&id, line);
                    id_list.add(id, Place { file, line });
                }
                Found::Skipped(text) => notes.skipped_line(text, place),
                Found::Note(what) => notes.add(what.into(), place),
                Found::Warning(what) => notes.warn(what.into(), place),
            }
        };
        sources.push(reader.read(input, keep).map_err(|bad| located(&name, &bad))?);
        suspicions.warnings().for_each(|what| notes.warn(what.into(), || name.clone()));
        names.push(name);
    }
    show(&progress, "Comparing");
    id_list.sort();
    if sources.contains(&Source::Table) {
        id_list
            .join_strings_to_cells(format, |place| sources[place.file as usize] == Source::Table);
    }
    Ok((id_list.into_sorted(), names))
}

fn show(progress: &ProgressBar, template: &str) {
    if let Ok(style) = ProgressStyle::with_template(template) {
        progress.set_style(style);
        progress.force_draw();
    }
}

fn write_duplicates(
    ids: &Sorted,
    names: &[String],
    format: Format,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut number = itoa::Buffer::new();
    for duplicate in ids.duplicates() {
        ids.write_id(duplicate, format, out)?;
        for Place { file, line } in duplicate.places() {
            for part in ["\t", &names[file as usize], ":", number.format(line)] {
                out.write_all(part.as_bytes())?;
            }
        }
        out.write_all(b"\n")?;
    }
    out.flush()
}

/// A note that counts each kind of ID, or an empty string if there is only one kind. One export may
/// write an ID as a string or with a prefix while another writes the plain number. Those never
/// compare equal, so "no duplicates" alone would be misleading.
fn note_on_kinds(ids: &Sorted) -> String {
    let kinds = ids.kinds().take(MAX_KINDS_SHOWN + 1);
    let mut kinds: Vec<_> = kinds.map(|(name, count)| format!("{name} ({count})")).collect();
    if let Some(more) = kinds.get_mut(MAX_KINDS_SHOWN) {
        *more = "and more".into();
    }
    match kinds.len() {
        1 => String::new(),
        _ => format!("note: IDs of different kinds never clash: {}\n", kinds.join(", ")),
    }
}
