//! `coreflake fence`.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use coreflake::lease::{Lease, Survey};
use coreflake::{Error, ErrorKind, Timestamp};

use super::store_args::StoreArgs;
use super::values::seconds;
use crate::failure::Failure;
use crate::time;

/// No lease lasts longer than a day, so a later fence is most likely a typing mistake.
const FURTHEST_FENCE: Duration = Duration::from_secs(25 * 3600);

#[derive(clap::Args)]
#[command(after_help = "Run this after a store has lost records, as through a restored backup. \
                        Running holders keep their nodes. A fence never moves back.")]
pub(crate) struct Args {
    /// The longest lease time in the namespace. The fence is that far from now
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "60")]
    lease_time: Duration,

    /// Put the fence at this time instead: 2024-01-31T12:00:00Z, or Unix milliseconds
    #[arg(long, value_name = "TIME", value_parser = time::last_ms, conflicts_with = "lease_time")]
    until: Option<Timestamp>,

    /// Go ahead even if this system's clock is more than an hour ahead of the store's, or if
    /// --until is more than 25 hours away
    #[arg(long)]
    trust_clock: bool,

    /// Fail if the namespace does not exist. Give this after a restore, so that a mistyped name
    /// cannot pass
    #[arg(long)]
    existing: bool,

    #[command(flatten)]
    store: StoreArgs,
}

pub(crate) fn run(args: Args, out: &mut impl Write) -> Result<(), Failure> {
    let (store, name) = (args.store.required_store()?, args.store.namespace());
    let lease = Lease::new(Arc::clone(&store)).namespace(name).time(args.lease_time);
    let lease = if args.trust_clock { lease.trust_clock() } else { lease };
    let is_missing =
        |survey: &Option<Survey>| survey.as_ref().is_some_and(|it| it.namespace.is_none());
    if args.existing && is_missing(&store.survey(&name.parse()?)?) {
        let cause = format_args!(
            "namespace {name} does not exist, so no fence was set: check its name, or leave out --existing"
        );
        return Err(Error::new(ErrorKind::StoreRefused, cause).into());
    }
    let furthest = Timestamp::from(SystemTime::now() + FURTHEST_FENCE);
    let asked = match args.until {
        Some(until) if until > furthest && !args.trust_clock => {
            return Err(Failure::BadInput(format!(
                "--until {until} is more than 25 hours away, and no process could start before then: give --trust-clock if you mean it"
            )));
        }
        Some(until) => lease.fence_until(until).map(|()| until)?,
        None => lease.fence()?,
    };

    let survey = store.survey(&name.parse()?)?;
    if is_missing(&survey) {
        // The fence is in place, so failing to show this is no reason to fail.
        let _ = writeln!(
            io::stderr(),
            "note: namespace {name} does not exist: if its name is right, 'coreflake init' creates it"
        );
    }
    let fence = survey.map_or(asked, |survey| survey.fence);
    Ok(writeln!(out, "namespace {name} is fenced until {fence}")?)
}
