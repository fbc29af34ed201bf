//! `coreflake check`.
//!
//! The first pass keeps a small key for every ID, and sorting those shows which pieces of the input
//! may hold a duplicate. The second pass reads only those pieces again, and keeps whole rows.

mod dump;
mod duplicates;
mod file;
mod files;
mod filter;
mod first_pass;
mod hosts;
mod input;
mod job;
mod new_ids;
mod pieces;
mod progress;
mod records;
mod remap;
mod report;
mod scratch;
mod second_pass;
mod serials;
mod sorter;
mod tool_files;
mod totals;
mod whole_file;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;

use coreflake::Layout;

use self::input::Options;
pub(crate) use self::input::{Titles, is_decoration};
use self::job::Job;
use self::new_ids::SpareNode;
use self::progress::Progress;
use self::report::Answer;
use crate::failure::Failure;
use crate::notes::Notes;

#[derive(clap::Args)]
#[command(after_help = "\
Each duplicate is one line: the ID, then every FILE:LINE that holds it, with tabs between.
The exit code is 0 for no duplicates, 1 for duplicates, and 2 if there is no answer that can be trusted.
A JSON array may be of any length, and one document may take up a quarter of --memory.")]
pub(crate) struct Args {
    /// Lists of IDs, tables, JSON or BSON, gzipped or not, directories of them, or - for standard input
    #[arg(value_name = "PATH", required_unless_present = "hosts")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    options: Options,

    /// Compare each file only with those of the same name, extensions aside
    #[arg(long)]
    per_name: bool,

    /// Print one JSON object for each duplicate, with its id, class and places
    #[arg(long)]
    json: bool,

    /// Write a CSV file that gives each row after the first with an ID a new one, or marks it for review
    #[arg(long, value_name = "FILE")]
    remap: Option<PathBuf>,

    /// The layout of the Snowflakes to remap: a preset's name, or its fields. Serial keys need none
    #[arg(long, value_name = "NAME|SPEC", requires_all = ["remap", "node"])]
    layout: Option<Layout>,

    /// The node for the new Snowflakes. It must never have made an ID for these tables
    #[arg(long, value_name = "N", requires = "layout")]
    node: Option<u32>,

    /// The most threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// Find the host names in FILE that clash in the legacy ObjectId layout
    #[arg(long, value_name = "FILE", conflicts_with_all = [
        "paths", "column", "field", "separator", "format", "allow", "per_name", "json", "remap",
    ])]
    hosts: Option<PathBuf>,
}

/// Exit code 1 is reserved for "duplicates found", so every failure here becomes `BadInput`, whose
/// exit code is 2.
pub(crate) fn run(args: Args, out: &mut impl Write) -> Result<ExitCode, Failure> {
    let mut notes = Notes::default();
    let answer = match &args.hosts {
        Some(path) => hosts::check(path, &args.options, &mut notes, out),
        None => check_ids(&args, &mut notes, out),
    }
    .map_err(Failure::BadInput)?;

    match answer.written.map_err(Failure::from) {
        Ok(()) => {
            notes.print();
            let _ = writeln!(io::stderr(), "{}", answer.summary);
        }
        Err(Failure::Environment(cause)) => return Err(Failure::BadInput(cause)),
        // The output pipe was closed, as by `| head`. The exit code still gives the answer.
        Err(_) => {}
    }
    Ok(ExitCode::from(u8::from(answer.has_duplicates)))
}

fn check_ids(args: &Args, notes: &mut Notes, out: &mut impl Write) -> Result<Answer, String> {
    let spare = args
        .layout
        .zip(args.node)
        .map(|(layout, node)| SpareNode::new(layout, node))
        .transpose()?;
    let progress = Progress::new();
    let mut files = files::find(&args.paths, notes, &progress)?;
    if let Some(path) = &args.remap {
        files::refuse_as_output(path, &files)
            .and_then(|()| whole_file::check(path))
            .map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
    }
    dump::review(&mut files, &args.options, notes)?;
    files::number(&mut files);
    if args.per_name {
        files::group_by_name(&mut files, notes)?;
    }

    let cores = args.threads.or(thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let job = Job::new(&args.options, files, progress, cores, args.remap.is_some());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(job.threads).use_current_thread();
    pool.build_global().map_err(|cause| format!("cannot start the threads: {cause}"))?;

    let survey = first_pass::run(&job, spare, notes)?;
    let rows = second_pass::run(&job, &survey)?;
    let remap = args.remap.as_ref().map(|path| remap::write(&job, &survey, &rows, spare, path));
    let remap_summary = remap.transpose()?;
    let id_count = survey.id_count;
    drop(survey);
    let mut answer = report::write(&job, &rows, id_count, args.json, notes, out)?;
    answer.summary.extend(remap_summary.filter(|_| answer.has_duplicates));
    Ok(answer)
}
