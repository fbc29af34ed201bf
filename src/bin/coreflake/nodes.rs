//! `coreflake nodes`.

use std::io::{self, Write};
use std::time::SystemTime;

use coreflake::Timestamp;
use coreflake::lease::{DirectoryStore, Record};

use crate::failure::Failure;
use crate::store_args::StoreArgs;

#[derive(clap::Args)]
#[command(after_help = "A node is 'held' by a live holder, 'resting' until its mark has passed, \
                        or 'free'. One that was never leased is not listed.")]
pub(crate) struct Args {
    #[command(flatten)]
    store: StoreArgs,
}

pub(crate) fn run(args: Args, out: &mut impl Write) -> Result<(), Failure> {
    let Some(store) = args.store.store()? else {
        let cause = "store is not set: give --local, --store DIR|URL or COREFLAKE_STORE";
        return Err(Failure::BadInput(cause.into()));
    };
    if args.store.local {
        // The path depends on the environment. It goes to standard error, because scripts read the
        // table. Failing to show it is no reason to withhold the table.
        let _ =
            writeln!(io::stderr(), "local store: {}", DirectoryStore::local()?.path().display());
    }
    let records = store.list(&args.store.namespace().parse()?)?;
    let now = Timestamp::from(SystemTime::now());

    writeln!(out, "{:<7} {:<8} {:<25} HOLDER", "NODE", "STATE", "MARK")?;
    for Record { node, mark, holder, live, .. } in records {
        let state = match live {
            true => "held",
            false if mark >= now => "resting",
            false => "free",
        };
        writeln!(out, "{node:<7} {state:<8} {mark}  {holder}")?;
    }
    Ok(())
}
