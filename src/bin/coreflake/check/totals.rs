//! Decides from the tallies of the files, alone and together, whether the answer can be trusted.

use std::collections::BTreeMap;

use super::file::File;
use super::input::{FirstOther, Risk, Tally};
use super::job::Job;
use crate::lines::BadLine;
use crate::notes::{Notes, counted};

#[derive(Default)]
pub(super) struct Totals {
    pub(super) ids: u64,
    targets: BTreeMap<u32, Spellings>,
}

/// The first file of each kind among those of one target, by its index.
#[derive(Default)]
struct Spellings {
    with_ids: Option<u32>,
    with_long_ids: Option<u32>,
    without_ids: Option<(u32, BadLine)>,
    with_ids_inside_text: Option<(u32, BadLine)>,
}

impl Totals {
    pub(super) fn add(
        &mut self,
        job: &Job<'_>,
        file: &File,
        tally: Tally,
        notes: &mut Notes,
    ) -> Result<(), String> {
        match tally.fault(job.options, job.files.len()) {
            Some((Some(line), cause)) => return Err(file.at(&BadLine::new(line, cause))),
            Some((None, cause)) => return Err(format!("{}: {cause}", file.name())),
            None => {}
        }
        if tally.rows == 0 && !tally.has_header {
            // Tools leave empty parts in a directory, but gzip writes some bytes even for no data.
            let is_cut_gzip =
                file.size() == Some(0) && file.path.extension() == Some("gz".as_ref());
            if (file.is_named || is_cut_gzip) && !job.options.allows(Risk::Empty) {
                let cause = "it has no ID and no header, as after a failed export: export it again, or give --allow empty";
                return Err(format!("{}: {cause}", file.name()));
            }
            notes.add("found an empty file".into(), || file.name().into());
        }
        self.ids += tally.rows;
        notes.append(tally.notes, |line| format!("{}:{line}", file.name()));

        let spellings = self.targets.entry(file.target).or_default();
        if tally.has_known_ids {
            spellings.with_ids.get_or_insert(file.index);
        }
        if tally.long_ids > 0 {
            spellings.with_long_ids.get_or_insert(file.index);
        }
        if let Some(FirstOther { fault, holds_id, .. }) = tally.others.first {
            if holds_id && tally.long_ids == 0 {
                spellings.with_ids_inside_text.get_or_insert((file.index, fault.clone()));
            }
            if !tally.has_known_ids {
                spellings.without_ids.get_or_insert((file.index, fault));
            }
        }
        Ok(())
    }

    pub(super) fn check(&self, job: &Job<'_>) -> Result<(), String> {
        if self.ids == 0 && !job.options.allows(Risk::Empty) {
            let files = counted(job.files.len() as u64, "file");
            return Err(format!("found no ID in {files}: if that is right, give --allow empty"));
        }
        let refuse = |other: &Option<(u32, BadLine)>, with_ids: Option<u32>, cure: &str| {
            let Some(((index, fault), with_ids)) = other.as_ref().zip(with_ids) else {
                return Ok(());
            };
            let fault = job.files[*index as usize].at(fault);
            Err(format!("{fault}, while {} holds IDs: {cure}", job.files[with_ids as usize].name()))
        };
        for spellings in self.targets.values() {
            // As text, such a value would never equal the ID in it, so no option accepts that.
            let cure = "export both in the same spelling";
            refuse(&spellings.with_ids_inside_text, spellings.with_long_ids, cure)?;
            if !job.options.allows(Risk::Mixed) {
                let cure = format!("{cure}, or give --allow mixed");
                refuse(&spellings.without_ids, spellings.with_ids, &cure)?;
            }
        }
        Ok(())
    }
}
