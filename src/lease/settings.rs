//! A lease's settings, and their checks.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;
use core::fmt;
use core::ops::RangeInclusive;
use core::time::Duration;

use super::contract::namespace::{Namespace, check_within};
use super::contract::store::Store;
use super::holder::Holder;
use super::keeper::{Keeper, Terms};
use crate::error::Error;
use crate::os;
use crate::snowflake::Builder;
use crate::snowflake::issuer::Issuer;
use crate::snowflake::node_source::{NodeSource, Tenure};

const DEFAULT_TIME: Duration = Duration::from_secs(60);
const DEFAULT_CLAIM_WAIT: Duration = Duration::from_secs(30);
const SHORTEST_TIME: Duration = Duration::from_millis(100);
const LONGEST_TIME: Duration = Duration::from_secs(86_400);
const LONGEST_LABEL: usize = 255;

/// Where and how to lease a node, for [`Builder::lease`].
#[derive(Clone)]
#[must_use]
pub struct Lease {
    store: Arc<dyn Store>,
    namespace: String,
    namespace_nodes: Option<RangeInclusive<u32>>,
    within: Option<RangeInclusive<u32>>,
    holder: Option<String>,
    time: Duration,
    claim_wait: Option<Duration>,
    renews_itself: bool,
}

impl Lease {
    /// Any free node of the namespace `default` in `store`.
    pub fn new(store: impl Store) -> Self {
        Self {
            store: Arc::new(store),
            namespace: "default".into(),
            namespace_nodes: None,
            within: None,
            holder: None,
            time: DEFAULT_TIME,
            claim_wait: None,
            renews_itself: true,
        }
    }

    /// The [name](super::Name) of the namespace. IDs are unique only within one.
    pub fn namespace(self, name: impl Into<String>) -> Self {
        Self { namespace: name.into(), ..self }
    }

    /// Keeps a new namespace to these nodes for good, and so off those of an older system.
    ///
    /// Later holders keep to the recorded range without being told. If they give one, it must lie
    /// within it.
    pub fn namespace_nodes(self, nodes: RangeInclusive<u32>) -> Self {
        Self { namespace_nodes: Some(nodes), ..self }
    }

    /// Takes only one of these nodes. It is not recorded, so other holders may give other ranges.
    pub fn within(self, nodes: RangeInclusive<u32>) -> Self {
        Self { within: Some(nodes), ..self }
    }

    /// The label that the store shows for this holder. The default is the host name.
    pub fn holder(self, label: impl Into<String>) -> Self {
        Self { holder: Some(label.into()), ..self }
    }

    /// How far ahead each renewal puts the mark. The default is 60 seconds.
    ///
    /// Renewal comes every sixth of it, so IDs flow through an outage of five sixths. A crashed
    /// holder's node is out of use for up to all of it.
    pub fn time(self, time: Duration) -> Self {
        Self { time, ..self }
    }

    /// How long `build` retries an unreachable store or waits for a free node. The default is 30
    /// seconds, or zero on a [clock of your own](Builder::clock).
    pub fn claim_wait(self, claim_wait: Duration) -> Self {
        Self { claim_wait: Some(claim_wait), ..self }
    }

    /// Starts no thread, and leaves renewal to your calls of
    /// [`Generator::renew`](crate::Generator::renew). It makes a test deterministic.
    pub fn renew_manually(self) -> Self {
        Self { renews_itself: false, ..self }
    }

    fn terms(&self, issuer: &Issuer, node: Option<u32>) -> Result<Terms, Error> {
        let layout = issuer.layout;
        let all_nodes = 0..=layout.max_node();
        // Each range narrows the one before it.
        let (mut owner, mut wanted) = ("the layout", None);
        for (setting, nodes) in [
            ("namespace_nodes", self.namespace_nodes.clone()),
            ("within", self.within.clone()),
            ("node", node.map(|node| node..=node)),
        ] {
            let Some(nodes) = nodes else { continue };
            check_within(&nodes, owner, wanted.as_ref().unwrap_or(&all_nodes))?;
            (owner, wanted) = (setting, Some(nodes));
        }

        // The mark must stay well ahead of the furthest tick that a call may use.
        let shortest = SHORTEST_TIME.max(layout.span_of(4 * (issuer.rules.max_lead + 1)));
        if !(shortest..=LONGEST_TIME).contains(&self.time) {
            return Err(Error::setting(format_args!(
                "lease time {:?} is out of range: this tick and max_lead allow {shortest:?} to {LONGEST_TIME:?}",
                self.time
            )));
        }

        let holder = self.holder.clone().unwrap_or_else(os::host_name);
        if holder.len() > LONGEST_LABEL || holder.contains(char::is_control) {
            return Err(Error::setting(format_args!(
                "holder {holder:?} is not allowed: use up to {LONGEST_LABEL} bytes and no control characters"
            )));
        }
        Ok(Terms {
            store: Arc::clone(&self.store),
            name: self.namespace.parse()?,
            proposed: Namespace::new(layout, self.namespace_nodes.clone().unwrap_or(all_nodes)),
            stated_nodes: self.namespace_nodes.clone(),
            wanted,
            holder,
            time: self.time,
        })
    }
}

impl NodeSource for Lease {
    fn supply(&self, issuer: &Issuer, node: Option<u32>) -> Result<Tenure, Error> {
        let keeper = Keeper::new(issuer.clone(), self.terms(issuer, node)?);
        let default_wait =
            if issuer.clock.is_system() { DEFAULT_CLAIM_WAIT } else { Duration::ZERO };
        let mut holder = Holder::claim(keeper, self.claim_wait.unwrap_or(default_wait))?;
        if self.renews_itself {
            holder.start_renewing()?;
        }
        Ok(Box::new(holder))
    }
}

impl Builder {
    /// Leases the node from a store, which keeps IDs unique across processes and restarts.
    ///
    /// If a [node](Self::node) is given too, that one is leased. `build` then talks to the store,
    /// and the last drop of the generator releases the node.
    pub fn lease(self, lease: Lease) -> Self {
        self.node_source(Arc::new(lease))
    }
}

/// Leaves the store out, since its address may hold a password.
impl fmt::Debug for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lease")
            .field("namespace", &self.namespace)
            .field("time", &self.time)
            .finish_non_exhaustive()
    }
}
