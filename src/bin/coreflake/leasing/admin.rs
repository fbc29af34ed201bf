//! The commands that manage a namespace: `init`, `nodes` and `fence`.

use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use coreflake::lease::{DirectoryStore, Lease, Namespace, Record, Survey};
use coreflake::{Error, ErrorKind, Layout, Timestamp};

use super::store_args::{StoreArgs, node_range, seconds};
use crate::echo::escaped;
use crate::failure::Failure;
use crate::time;

#[derive(clap::Args)]
#[command(after_help = "Run this once, when you set a service up. If the namespace was lost, \
                        run 'coreflake fence' first.")]
pub(crate) struct InitArgs {
    /// A preset's name, or fields such as time=41,node=10,seq=12,epoch=1288834974657,tick=1
    #[arg(long, value_name = "NAME|SPEC", default_value = "twitter")]
    layout: Layout,

    /// Keep the namespace to these nodes for good [default: all of the layout's]
    #[arg(long, value_name = "A-B", value_parser = node_range)]
    nodes: Option<RangeInclusive<u32>>,

    /// Replace the settings of a namespace that was created by mistake, if it has issued no ID
    #[arg(long)]
    replace: bool,

    #[command(flatten)]
    store: StoreArgs,
}

pub(crate) fn init(args: InitArgs, out: &mut impl Write) -> Result<(), Failure> {
    let name = args.store.namespace();
    let mut lease = Lease::new(args.store.required_store()?).namespace(name);
    if let Some(nodes) = args.nodes.clone() {
        lease = lease.namespace_nodes(nodes);
    }
    let record = if args.replace { Lease::replace_namespace } else { Lease::create_namespace };
    let Namespace { layout, nodes, .. } = record(&lease, args.layout)?;
    let first = nodes.start();
    let last = nodes.end();
    if args.nodes.is_some_and(|asked| asked != nodes) {
        return Err(Failure::BadInput(format!(
            "namespace {name} exists with nodes {first} to {last}, and was not changed: give --replace if it has issued no ID"
        )));
    }
    Ok(writeln!(out, "namespace {name} has nodes {first} to {last} and layout {layout}")?)
}

#[derive(clap::Args)]
#[command(
    after_help = "A node is 'held' until its holder releases it or the store misses that holder, \
                        'resting' until its mark and any fence have passed, and then 'free'. \
                        One that was never leased is not listed."
)]
pub(crate) struct NodesArgs {
    #[command(flatten)]
    store: StoreArgs,
}

pub(crate) fn nodes(args: NodesArgs, out: &mut impl Write) -> Result<(), Failure> {
    let store = args.store.required_store()?;
    if args.store.local {
        // The path depends on the environment. It goes to standard error, because scripts read the
        // table. Failing to show it is no reason to withhold the table.
        let path = DirectoryStore::local()?.path().display().to_string();
        let _ = writeln!(io::stderr(), "local store: {}", escaped(&path));
    }
    let name = args.store.namespace().parse()?;
    let records = store.list(&name)?;
    let survey = match store.survey(&name) {
        // A standby gives the list, but no survey.
        Err(error) if error.kind() == ErrorKind::StoreUnavailable => None,
        survey => survey?,
    };
    if is_missing(&survey) {
        let _ = writeln!(io::stderr(), "note: namespace {name} does not exist: check --namespace");
    }
    let fence = survey.map_or(Timestamp::UNIX_EPOCH, |survey| survey.fence);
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
        writeln!(out, "{node:<7} {state:<8} {mark}  {}", escaped(&holder))?;
    }
    Ok(())
}

fn is_missing(survey: &Option<Survey>) -> bool {
    survey.as_ref().is_some_and(|it| it.namespace.is_none())
}

/// No lease lasts longer than a day, so a later fence is most likely a typing mistake.
const FURTHEST_FENCE: Duration = Duration::from_secs(25 * 3600);

#[derive(clap::Args)]
#[command(after_help = "Run this after a store has lost records, as through a restored backup. \
                        Running holders keep their nodes. A fence never moves back.")]
pub(crate) struct FenceArgs {
    /// The longest lease time in the namespace, plus a few seconds for clocks that differ. The fence is that far from now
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

pub(crate) fn fence(args: FenceArgs, out: &mut impl Write) -> Result<(), Failure> {
    let store = args.store.required_store()?;
    let name = args.store.namespace();
    let lease = Lease::new(Arc::clone(&store)).namespace(name).time(args.lease_time);
    let lease = if args.trust_clock { lease.trust_clock() } else { lease };
    if args.existing && is_missing(&store.survey(&name.parse()?)?) {
        let cause = format_args!(
            "namespace {name} does not exist, so no fence was set: check its name, restore your backup first if you have one, or else leave out --existing"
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
