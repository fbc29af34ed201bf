//! What a lease knows of its namespace: it checks the namespace before each claim, and restores it
//! if the store has lost it.

use core::ops::RangeInclusive;
use core::time::Duration;

use super::contract::namespace::{Namespace, check_within};
use super::contract::recovery::Survey;
use super::events::event;
use super::settings::CheckedSettings;
use crate::error::{Error, ErrorKind};
use crate::snowflake::node_source::NodeControl;
use crate::timestamp::Timestamp;

/// How far the system's clock may be ahead of the store's.
const LARGEST_CLOCK_LEAD: Duration = Duration::from_secs(3600);

/// Where a claim may look for a node.
pub(super) struct Candidates {
    pub(super) nodes: RangeInclusive<u32>,
    pub(super) fence: Timestamp,
}

/// The namespace as the store first showed it. It is `None` until then.
#[derive(Default)]
pub(super) struct KnownNamespace(Option<Namespace>);

impl KnownNamespace {
    /// Opens the namespace and checks it against the settings.
    pub(super) fn candidates(
        &mut self,
        settings: &CheckedSettings,
        control: &NodeControl,
    ) -> Result<Candidates, Error> {
        let CheckedSettings { store, name, .. } = settings;
        // The clock is read first, so that a slow reply cannot make it look ahead.
        let now = control.clock().true_now();
        let survey = store.survey(name)?;
        if self.0.is_none() && control.clock().is_system() && !settings.trusts_clock {
            check_clock(now, survey.as_ref())?;
        }
        let fence = survey.as_ref().map_or(Timestamp::UNIX_EPOCH, |survey| survey.fence);
        let (recorded, fence) = match (survey.map(|survey| survey.namespace), &self.0) {
            (Some(Some(recorded)), _) => (recorded, fence),
            (Some(None), Some(_)) => self.restore(settings, control)?,
            (missing, None) if settings.must_exist => {
                return Err(not_found(settings, missing.is_some()));
            }
            (_, known) => (store.open(name, known.as_ref().unwrap_or(&settings.proposed))?, fence),
        };
        settings.check_against(&recorded)?;

        // After a loss, a newcomer may have created the namespace again with more nodes.
        let known = &self.0.get_or_insert_with(|| recorded.clone()).nodes;
        let (first, last) = (*recorded.nodes.start(), *recorded.nodes.end());
        let nodes = match settings.wanted.clone() {
            Some(wanted) => wanted,
            None => first.max(*known.start())..=last.min(*known.end()),
        };
        if nodes.is_empty() {
            check_within(known, format_args!("namespace {name}"), &recorded.nodes)?;
        }
        Ok(Candidates { nodes, fence })
    }

    /// Fences off every mark that the store can have lost, and records the namespace if it is gone.
    /// Returns the recorded namespace and the fence.
    pub(super) fn restore(
        &self,
        settings: &CheckedSettings,
        control: &NodeControl,
    ) -> Result<(Namespace, Timestamp), Error> {
        let CheckedSettings { store, name, .. } = settings;
        let now = control.clock().true_now();
        let (survey, mark) = (store.survey(name)?, control.granted().1);
        // Holders that were frozen across a loss wake one by one, and must not each fence it anew.
        if let Some(Survey { namespace: Some(recorded), fence, .. }) = &survey
            && mark < now
            && mark <= *fence
        {
            return Ok((recorded.clone(), *fence));
        }
        let store_now = survey.and_then(|survey| survey.now);
        let now = match store_now.filter(|_| control.clock().is_system()) {
            // A clock that has jumped ahead must not shut every newcomer out until that time.
            Some(store_now) if !settings.trusts_clock && is_far_ahead(now, store_now) => store_now,
            Some(store_now) => now.max(store_now),
            None => now,
        };
        // A mark is one lease time after its holder's last ID, which can be ahead of the clock.
        let reach = settings.time + control.max_lead() + settings.longest_skip();
        let fence = control.mark_at(now.saturating_add(reach));
        // If a clock has stepped back, other holders' marks may be as far ahead as ours.
        let fence = if is_far_ahead(mark, fence) { fence } else { fence.max(mark) };
        // The fence goes first, so that whoever finds the namespace also finds the fence.
        store.fence(name, fence)?;
        let recorded = store.open(name, self.0.as_ref().unwrap_or(&settings.proposed))?;
        event!(error, namespace = %name, %fence, "the store lost records, and is now fenced");
        Ok((recorded, fence))
    }
}

fn is_far_ahead(now: Timestamp, store_now: Timestamp) -> bool {
    now.saturating_duration_since(store_now) > LARGEST_CLOCK_LEAD
}

/// Refuses a system clock, which read `now`, that would leave a mark far in the store's future.
pub(super) fn check_clock(now: Timestamp, survey: Option<&Survey>) -> Result<(), Error> {
    match survey.and_then(|survey| survey.now) {
        Some(store_now) if is_far_ahead(now, store_now) => Err(Error::new(
            ErrorKind::StoreRefused,
            format_args!(
                "this system's clock shows {now}, which is more than an hour ahead of the store's {store_now}: correct it, or if it is right, set trust_clock (--trust-clock)"
            ),
        )),
        _ => Ok(()),
    }
}

fn not_found(settings: &CheckedSettings, could_look: bool) -> Error {
    let problem = match could_look {
        true => {
            "does not exist: if it is new, create it with `coreflake init` or Lease::create_namespace. If it was lost, first run `coreflake fence` or Lease::fence"
        }
        false => "cannot be required to exist: this store does not implement Store::survey",
    };
    Error::new(ErrorKind::StoreRefused, format_args!("namespace {} {problem}", settings.name))
}
