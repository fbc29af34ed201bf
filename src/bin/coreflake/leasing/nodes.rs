//! `coreflake nodes`.

use std::io::{self, Write};
use std::time::SystemTime;

use coreflake::lease::{DirectoryStore, Record};
use coreflake::{ErrorKind, Timestamp};

use super::store_args::StoreArgs;
use crate::failure::Failure;

#[derive(clap::Args)]
#[command(
    after_help = "A node is 'held' by a live holder, 'resting' until its mark and any fence have passed, \
                        or 'free'. One that was never leased is not listed."
)]
pub(crate) struct Args {
    #[command(flatten)]
    store: StoreArgs,
}

pub(crate) fn run(args: Args, out: &mut impl Write) -> Result<(), Failure> {
    let store = args.store.required_store()?;
    if args.store.local {
        // The path depends on the environment. It goes to standard error, because scripts read the
        // table. Failing to show it is no reason to withhold the table.
        let _ =
            writeln!(io::stderr(), "local store: {}", DirectoryStore::local()?.path().display());
    }
    let name = args.store.namespace().parse()?;
    let records = store.list(&name)?;
    let fence = match store.survey(&name) {
        // A standby gives the list, but no survey.
        Err(error) if error.kind() == ErrorKind::StoreUnavailable => Timestamp::UNIX_EPOCH,
        survey => survey?.map_or(Timestamp::UNIX_EPOCH, |survey| survey.fence),
    };
    let now = Timestamp::from(SystemTime::now());
    if fence >= now {
        let _ = writeln!(io::stderr(), "namespace {name} is fenced until {fence}");
    }

    writeln!(out, "{:<7} {:<8} {:<25} HOLDER", "NODE", "STATE", "MARK")?;
    for Record { node, mark, holder, live, .. } in records {
        let state = match live {
            true => "held",
            false if mark.max(fence) >= now => "resting",
            false => "free",
        };
        writeln!(out, "{node:<7} {state:<8} {mark}  {}", printable(&holder))?;
    }
    Ok(())
}

/// Escapes whatever could steer a terminal, since anyone who can write to the store sets a label.
fn printable(label: &str) -> String {
    let escaped = label.chars().map(|character| match character {
        '"' | '\'' | '\\' => character.to_string(),
        _ => character.escape_debug().to_string(),
    });
    escaped.collect()
}
