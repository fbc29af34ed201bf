//! The life of one lease: claim, extend, change node, release. It has no thread and no lock.

use alloc::string::String;
use alloc::sync::Arc;
use core::ops::RangeInclusive;
use core::time::Duration;

use super::contract::namespace::{Name, Namespace, check_within};
use super::contract::store::{Claim, Claimed, Hold, Store, Token};
use super::events::event;
use crate::error::{Error, ErrorKind};
use crate::snowflake::issuer::Issuer;
use crate::snowflake::state::Grant;
use crate::snowflake::step::Slot;
use crate::timestamp::Timestamp;

const RENEWALS_PER_LEASE: u32 = 6;
/// A change of node skips to the old mark, so it is put off until that is no further away.
const LONGEST_SKIP: Duration = Duration::from_secs(1);

/// A lease's settings, once checked.
pub(super) struct Terms {
    pub(super) store: Arc<dyn Store>,
    pub(super) name: Name,
    pub(super) proposed: Namespace,
    /// The namespace's nodes, if the caller gave them.
    pub(super) stated_nodes: Option<RangeInclusive<u32>>,
    /// The candidates, if they are not all of the namespace's nodes.
    pub(super) wanted: Option<RangeInclusive<u32>>,
    pub(super) holder: String,
    pub(super) time: Duration,
}

struct Held {
    hold: Hold,
    /// The mark found at claim. A release never goes below it.
    previous_mark: Timestamp,
    /// The monotonic time just before the last acknowledged request.
    renewed_at: Duration,
}

pub(super) struct Keeper {
    pub(super) issuer: Issuer,
    terms: Terms,
    /// `None` before the first claim, and after the node was lost or released.
    held: Option<Held>,
    /// The last tick of the published grant.
    granted_until: Option<u64>,
    /// A claim on one given node whose reply never came. If it landed, no other claim can succeed.
    unanswered: Option<Claim>,
}

impl Keeper {
    pub(super) fn new(issuer: Issuer, terms: Terms) -> Self {
        Self { issuer, terms, held: None, granted_until: None, unanswered: None }
    }

    pub(super) fn renewal_interval(&self) -> Duration {
        self.terms.time / RENEWALS_PER_LEASE
    }

    /// Does whatever is due, which is mostly nothing. `Ok` means that a node is held.
    pub(super) fn tend(&mut self) -> Result<(), Error> {
        let Some(position) = self.issuer.position() else { return Err(Error::lease_released()) };
        let layout = self.issuer.layout;
        let mark = self.granted_until.map_or(Timestamp::UNIX_EPOCH, |tick| layout.end_of(tick));
        let wanted_tick = layout.checked_tick_at(
            position.saturating_add(self.terms.time).clamp(layout.epoch(), layout.last_time()),
        )?;
        let (started, interval) = (self.issuer.clock.monotonic(), self.renewal_interval());

        if let Some(held) = &mut self.held {
            // The second test keeps the holder live in the store while the wall clock is behind.
            let is_due = layout.end_of(wanted_tick).saturating_duration_since(mark) >= interval
                || started.abs_diff(held.renewed_at) >= interval;
            if !is_due {
                return Ok(());
            }
            let node = held.hold.node;
            if self.terms.store.extend(&held.hold, layout.end_of(wanted_tick))? {
                held.renewed_at = started;
                self.publish(node, wanted_tick.max(self.granted_until.unwrap_or(0)));
                event!(debug, node, "extended the lease");
                return Ok(());
            }
            self.held = None;
            event!(warn, node, "lost the node to another holder");
        }
        let tolerated = layout.span_of(self.issuer.rules.max_rollback);
        if mark.saturating_duration_since(position) > LONGEST_SKIP.min(interval).min(tolerated) {
            return Err(Error::new(
                ErrorKind::LeaseExpired,
                format_args!(
                    "the store gave the node to another holder; a new one is claimed at {mark}"
                ),
            ));
        }
        self.claim(wanted_tick, started)
    }

    fn claim(&mut self, last_tick: u64, started: Duration) -> Result<(), Error> {
        let mark = self.issuer.layout.end_of(last_tick);
        let (hold, previous_mark) = match self.adopt_unanswered(mark)? {
            Some(adopted) => adopted,
            None => self.request(mark)?,
        };
        let Issuer { layout, rules, state, .. } = &self.issuer;

        // First the state, then the grant. Past the old grant's mark, calls that still hold that
        // grant fail its check, which keeps the order. Past the node's previous mark, its last
        // holder's IDs are out of reach.
        if let Some(used) = self.granted_until.max(layout.tick_at(previous_mark)) {
            state.raise(rules.end_of(used));
        }
        self.publish(hold.node, last_tick);
        event!(info, node = hold.node, namespace = %hold.namespace, %mark, "claimed a node");
        (self.held, self.unanswered) =
            (Some(Held { hold, previous_mark, renewed_at: started }), None);
        Ok(())
    }

    /// A new hold up to `mark`, and its node's previous mark.
    fn request(&mut self, mark: Timestamp) -> Result<(Hold, Timestamp), Error> {
        let claim = Claim {
            namespace: self.terms.name.clone(),
            candidates: self.candidates()?,
            holder: self.terms.holder.clone(),
            token: Token::fresh()?,
            now: self.issuer.clock.true_now().min(mark),
            mark,
            lease_time: self.terms.time,
        };
        match self.terms.store.claim(&claim) {
            Ok(Claimed::Granted { node, previous_mark })
                if claim.candidates.contains(&node) && previous_mark < mark =>
            {
                Ok((Hold::of(&claim, node), previous_mark))
            }
            Ok(Claimed::Busy { earliest_mark }) => Err(no_free_node(&claim, earliest_mark)),
            Ok(wrong) => Err(Error::new(
                ErrorKind::StoreRefused,
                format_args!("the store answered {claim:?} with {wrong:?}"),
            )),
            Err(error) => {
                self.unanswered =
                    Some(claim).filter(|claim| claim.candidates.start() == claim.candidates.end());
                Err(error)
            }
        }
    }

    /// The same, if the unanswered claim did land. The mark that it found was before its `now`.
    fn adopt_unanswered(&self, mark: Timestamp) -> Result<Option<(Hold, Timestamp)>, Error> {
        let Some(claim) = self.unanswered.as_ref().filter(|claim| claim.now < mark) else {
            return Ok(None);
        };
        let hold = Hold::of(claim, *claim.candidates.start());
        Ok(self.terms.store.extend(&hold, mark)?.then_some((hold, claim.now)))
    }

    /// Opens the namespace, and checks that it is what the caller took it for.
    fn candidates(&self) -> Result<RangeInclusive<u32>, Error> {
        let Terms { store, name, proposed, stated_nodes, wanted, .. } = &self.terms;
        let recorded = store.open(name, proposed)?;
        if recorded.layout != proposed.layout {
            return Err(Error::setting(format_args!(
                "layout {} is not allowed: namespace {name} has layout {}",
                proposed.layout, recorded.layout
            )));
        }
        check_within(&recorded.nodes, "the layout", &(0..=recorded.layout.max_node()))?;
        for nodes in [stated_nodes, wanted].into_iter().flatten() {
            check_within(nodes, format_args!("namespace {name}"), &recorded.nodes)?;
        }
        Ok(wanted.clone().unwrap_or(recorded.nodes))
    }

    /// Only for a mark that the store has acknowledged.
    fn publish(&mut self, node: u32, last_tick: u64) {
        self.issuer.state.publish(Grant::new(&self.issuer.layout, node, last_tick));
        self.granted_until = Some(last_tick);
    }

    /// Stops all issuing, and hands the unused time back. After an error it can be called again.
    pub(super) fn release(&mut self) -> Result<(), Error> {
        let Issuer { layout, rules, state, .. } = &self.issuer;
        // The seal comes first, and says what was issued. A load could miss a call under way.
        let last = state.seal();
        let Some(Held { hold, previous_mark, .. }) = &self.held else { return Ok(()) };
        let used = self
            .granted_until
            .filter(|_| last != Slot(0))
            .map(|granted| rules.tick_of(last).min(granted));
        let mark = used.map_or(*previous_mark, |tick| layout.end_of(tick).max(*previous_mark));
        self.terms.store.release(hold, mark)?;
        event!(info, node = hold.node, %mark, "released the node");
        self.held = None;
        Ok(())
    }
}

fn no_free_node(claim: &Claim, earliest_mark: Timestamp) -> Error {
    let (first, last, name) = (claim.candidates.start(), claim.candidates.end(), &claim.namespace);
    Error::new(
        ErrorKind::NoFreeNode,
        format_args!(
            "no node from {first} to {last} is free in namespace {name}: the earliest may come free after {earliest_mark}"
        ),
    )
}
