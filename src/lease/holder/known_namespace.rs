//! What a lease knows of its namespace: it checks the namespace before each claim, and opens it
//! again, behind a fence, if the store has forgotten it.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::error::{Error, ErrorKind};
use crate::lease::contract::namespace::{Name, Namespace, check_within};
use crate::lease::contract::requests::{Claim, check_clock, is_far_ahead};
use crate::lease::contract::store::survey_of;
use crate::lease::settings::CheckedSettings;
use crate::snowflake::node_source::NodeControl;
use crate::timestamp::Timestamp;

/// Allows for hosts whose clocks differ a little.
const CLOCK_MARGIN: Duration = Duration::from_secs(1);

/// Where a claim may look for a node.
pub(super) struct Candidates {
    pub(super) nodes: RangeInclusive<u32>,
    pub(super) fence: Timestamp,
    pub(super) recorded: Namespace,
}

impl Candidates {
    pub(super) fn check_fence(&self, claim: &Claim) -> Result<(), Error> {
        check_fence(&claim.namespace, self.fence, claim.now)
    }
}

/// Fails unless the fence lies before `now`.
pub(super) fn check_fence(name: &Name, fence: Timestamp, now: Timestamp) -> Result<(), Error> {
    if fence == Timestamp::UNIX_EPOCH || fence < now {
        return Ok(());
    }
    let message = format_args!("no node is free in namespace {name}: it is fenced until {fence}");
    Err(Error::new(ErrorKind::NoFreeNode, message))
}

/// The namespace as the store first showed it. It is `None` until then.
#[derive(Default)]
pub(super) struct KnownNamespace(Option<Namespace>);

impl KnownNamespace {
    /// Opens the namespace, behind a fence if the store has forgotten it, and checks it against the
    /// settings. It also checks `now` against the store's clock, so that must be the reading which the claim's mark came from.
    pub(super) fn open_for_claim(
        &mut self,
        settings: &CheckedSettings,
        control: &NodeControl,
        now: Timestamp,
    ) -> Result<Candidates, Error> {
        let CheckedSettings { store, name, .. } = settings;
        let survey = survey_of(&**store, name)?;
        if settings.checks_clock_of(control) {
            check_clock(now, survey.now)?;
        }
        let (recorded, fence) = match (survey.namespace, &self.0) {
            (Some(recorded), _) => (recorded, survey.fence),
            (None, Some(_)) => self.fence_and_reopen(settings, control)?,
            (None, None) if settings.must_exist => return Err(not_found(settings)),
            (None, None) => (store.open(name, &settings.proposed)?, survey.fence),
        };
        settings.check_against(&recorded)?;

        // After a wipe, a newcomer may have created the namespace again with more nodes.
        let known = &self.0.get_or_insert_with(|| recorded.clone()).nodes;
        let (first, last) = recorded.nodes.clone().into_inner();
        let nodes = match settings.wanted.clone() {
            Some(wanted) => wanted,
            None => first.max(*known.start())..=last.min(*known.end()),
        };
        if nodes.is_empty() {
            check_within(known, format_args!("namespace {name}"), &recorded.nodes)?;
        }
        Ok(Candidates { nodes, fence, recorded })
    }

    /// Fences off every mark that the store can have forgotten, and records the namespace if it is gone.
    /// Returns the recorded namespace and the fence.
    pub(super) fn fence_and_reopen(
        &self,
        settings: &CheckedSettings,
        control: &NodeControl,
    ) -> Result<(Namespace, Timestamp), Error> {
        let CheckedSettings { store, name, .. } = settings;
        let now = control.clock().true_now();
        let survey = survey_of(&**store, name)?;
        let mark = control.mark();
        // If our lease is over and a fence covers it, somebody has seen to this already. Holders that
        // were frozen across a wipe wake one by one, and must not each set a new fence.
        if let Some(recorded) = survey.namespace
            && mark < now
            && mark <= survey.fence
        {
            return Ok((recorded, survey.fence));
        }
        let now = match survey.now.filter(|_| control.clock().is_system()) {
            // A clock that has jumped ahead must not shut every newcomer out until that time.
            Some(store_now) if !settings.trusts_clock && is_far_ahead(now, store_now) => store_now,
            Some(store_now) => now.max(store_now),
            None => now,
        };
        let fence = latest_mark(settings, control, now);
        // If a clock has stepped back, other holders' marks may be as far ahead as ours.
        let fence = if is_far_ahead(mark, fence) { fence } else { fence.max(mark) };
        // This tells a store on an SQL server to create no table, since a dump may be loading.
        let name = &name.for_recovery();
        // The fence goes first, so that whoever finds the namespace also finds the fence.
        store.fence(name, fence)?;
        let recorded = store.open(name, self.0.as_ref().unwrap_or(&settings.proposed))?;
        event!(error, namespace = %name, %fence, "the store lost records, and is now fenced");
        Ok((recorded, fence))
    }
}

/// The latest mark that the store can have granted by `now`, to a holder whose lease time and lead are
/// no longer than ours. A mark is one lease time after its holder's last ID.
pub(super) fn latest_mark(
    settings: &CheckedSettings,
    control: &NodeControl,
    now: Timestamp,
) -> Timestamp {
    let margin = CLOCK_MARGIN.min(settings.renewal_interval());
    control.mark_at(now.saturating_add(settings.time + control.max_lead() + margin))
}

fn not_found(settings: &CheckedSettings) -> Error {
    let name = &settings.name;
    let flags = settings.init_flags();
    let seconds = settings.time.as_secs_f64().ceil();
    Error::new(
        ErrorKind::StoreRefused,
        format_args!(
            "namespace {name} does not exist: if it is new, create it with `coreflake init {flags}` or Lease::create_namespace. If it was lost, first run `coreflake fence --namespace {name} --lease-time {seconds}` or Lease::fence"
        ),
    )
}
