//! A lease's settings, and their checks.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;
use core::fmt;
use core::ops::RangeInclusive;
use core::time::Duration;

use super::active::{ActiveLease, ClaimWait};
use super::contract::namespace::{Name, Namespace, check_within};
use super::contract::store::Store;
use super::state_machine::StateMachine;
use crate::error::Error;
use crate::os;
use crate::snowflake::node_source::{NodeControl, NodeLease, NodeSource};
use crate::snowflake::{Builder, Layout};

const DEFAULT_TIME: Duration = Duration::from_secs(60);
const DEFAULT_CLAIM_WAIT: Duration = Duration::from_secs(30);
const SHORTEST_TIME: Duration = Duration::from_millis(100);
const LONGEST_TIME: Duration = Duration::from_secs(86_400);
const LONGEST_LABEL: usize = 255;
const RENEWALS_PER_LEASE: u32 = 6;
const LONGEST_SKIP: Duration = Duration::from_secs(1);

/// Says where and how to lease a node. Pass it to [`Builder::lease`].
///
/// Only the store is required. Building the generator claims the lowest free node, and starts a
/// thread that renews the lease. Making an ID does not involve the store. If the store stays out of
/// reach for most of the lease [`time`](Self::time), calls fail until it is back.
///
/// This value only holds settings, so one can be cloned for any number of generators. The
/// [module's page](super) explains the terms, and [Deployment](crate::manual::deployment) shows how
/// to choose the settings.
#[derive(Clone)]
#[must_use]
pub struct Lease {
    pub(super) store: Arc<dyn Store>,
    pub(super) namespace: String,
    namespace_nodes: Option<RangeInclusive<u32>>,
    within: Option<RangeInclusive<u32>>,
    holder: Option<String>,
    pub(super) time: Duration,
    claim_wait: Option<Duration>,
    must_exist: bool,
    pub(super) trusts_clock: bool,
    renews_itself: bool,
}

impl Lease {
    /// A lease on any free node of the namespace `default` in `store`.
    pub fn new(store: impl Store) -> Self {
        Self {
            store: Arc::new(store),
            namespace: "default".into(),
            namespace_nodes: None,
            within: None,
            holder: None,
            time: DEFAULT_TIME,
            claim_wait: None,
            must_exist: false,
            trusts_clock: false,
            renews_itself: true,
        }
    }

    /// The [name](super::Name) of the namespace. IDs are unique only within one.
    pub fn namespace(self, name: impl Into<String>) -> Self {
        Self { namespace: name.into(), ..self }
    }

    /// Limits the namespace to these nodes, for example to keep off those of an older system.
    ///
    /// The store records the range when the namespace is first used, and never changes it. Later
    /// holders keep to it without being told. If they set a range too, it must lie within the
    /// recorded one.
    pub fn namespace_nodes(self, nodes: RangeInclusive<u32>) -> Self {
        Self { namespace_nodes: Some(nodes), ..self }
    }

    /// Makes this lease pick its node from this range. The store does not record the range, so
    /// other holders may use other ones.
    pub fn within(self, nodes: RangeInclusive<u32>) -> Self {
        Self { within: Some(nodes), ..self }
    }

    /// The label that the store shows for this holder. The default is the host name.
    pub fn holder(self, label: impl Into<String>) -> Self {
        Self { holder: Some(label.into()), ..self }
    }

    /// How long the lease lasts after each renewal. The default is 60 seconds.
    ///
    /// The lease is renewed six times within this time, so IDs keep flowing for at least five sixths
    /// of it without the store. After a crash, the node is out of use for up to the whole time.
    pub fn time(self, time: Duration) -> Self {
        Self { time, ..self }
    }

    /// How long `build` retries an unreachable store or waits for a free node.
    ///
    /// By default it retries the store for 30 seconds. It waits for a node for one lease
    /// [`time`](Self::time) more than that, so that a restart outlasts the lease of its own crashed
    /// run. On a [clock of your own](Builder::clock), the default is not to wait.
    pub fn claim_wait(self, claim_wait: Duration) -> Self {
        Self { claim_wait: Some(claim_wait), ..self }
    }

    /// Makes `build` fail if the namespace does not exist, where it would otherwise create it.
    ///
    /// Set this in production. A store that has lost its records looks like a new one, and a process
    /// that created the namespace again could take a node that is in use. Create the namespace once,
    /// with [`create_namespace`](Self::create_namespace) or `coreflake init`. A running holder still
    /// restores a lost namespace, because it can do that safely.
    pub fn existing(self) -> Self {
        Self { must_exist: true, ..self }
    }

    /// Accepts a system clock that is more than an hour ahead of the store's clock.
    ///
    /// By default `build` refuses that, because its node would stay out of use until the mistaken
    /// time. Set this if it is the store's clock that is wrong.
    pub fn trust_clock(self) -> Self {
        Self { trusts_clock: true, ..self }
    }

    /// Starts no thread, and leaves renewal to your calls of
    /// [`Generator::renew`](crate::Generator::renew). It makes a test deterministic.
    pub fn renew_manually(self) -> Self {
        Self { renews_itself: false, ..self }
    }

    pub(super) fn check(
        &self,
        layout: Layout,
        node: Option<u32>,
    ) -> Result<CheckedSettings, Error> {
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

        let holder = self.holder.clone().unwrap_or_else(os::host_name);
        if holder.len() > LONGEST_LABEL || holder.contains(char::is_control) {
            return Err(Error::setting(format_args!(
                "holder {holder:?} is not allowed: use up to {LONGEST_LABEL} bytes and no control characters"
            )));
        }
        Ok(CheckedSettings {
            store: Arc::clone(&self.store),
            name: self.namespace.parse()?,
            proposed: Namespace::new(layout, self.namespace_nodes.clone().unwrap_or(all_nodes)),
            stated_nodes: self.namespace_nodes.clone(),
            wanted,
            holder,
            time: self.time,
            must_exist: self.must_exist,
            trusts_clock: self.trusts_clock,
        })
    }

    /// The mark must stay well ahead of the furthest tick that a call may use.
    fn check_time(&self, control: &NodeControl) -> Result<(), Error> {
        let shortest = SHORTEST_TIME.max(4 * (control.max_lead() + control.layout().tick()));
        if (shortest..=LONGEST_TIME).contains(&self.time) {
            return Ok(());
        }
        Err(Error::setting(format_args!(
            "lease time {:?} is out of range: this tick and max_lead allow {shortest:?} to {LONGEST_TIME:?}",
            self.time
        )))
    }
}

/// A lease's settings, after they were checked against the layout.
pub(super) struct CheckedSettings {
    pub(super) store: Arc<dyn Store>,
    pub(super) name: Name,
    /// What to record if the namespace does not exist yet.
    pub(super) proposed: Namespace,
    /// The namespace's nodes, if the user set them.
    stated_nodes: Option<RangeInclusive<u32>>,
    /// The nodes to pick from, if they are not all of the namespace's.
    pub(super) wanted: Option<RangeInclusive<u32>>,
    pub(super) holder: String,
    pub(super) time: Duration,
    pub(super) must_exist: bool,
    pub(super) trusts_clock: bool,
}

impl CheckedSettings {
    pub(super) fn renewal_interval(&self) -> Duration {
        self.time / RENEWALS_PER_LEASE
    }

    /// On a change of node, the IDs' time jumps ahead to the old mark. So the change is put off
    /// until that mark is at most this far away.
    pub(super) fn longest_skip(&self) -> Duration {
        LONGEST_SKIP.min(self.renewal_interval())
    }

    pub(super) fn check_against(&self, recorded: &Namespace) -> Result<(), Error> {
        let name = &self.name;
        if recorded.layout != self.proposed.layout {
            return Err(Error::setting(format_args!(
                "layout {} is not allowed: namespace {name} has layout {}",
                self.proposed.layout, recorded.layout
            )));
        }
        check_within(&recorded.nodes, "the layout", &(0..=recorded.layout.max_node()))?;
        for nodes in [&self.stated_nodes, &self.wanted].into_iter().flatten() {
            check_within(nodes, format_args!("namespace {name}"), &recorded.nodes)?;
        }
        Ok(())
    }
}

impl NodeSource for Lease {
    fn claim(&self, control: NodeControl, node: Option<u32>) -> Result<Box<dyn NodeLease>, Error> {
        let settings = self.check(control.layout(), node)?;
        self.check_time(&control)?;
        let wait = match self.claim_wait {
            // A node that a crash left behind is out of use for up to one lease time.
            None if control.clock().is_system() => ClaimWait {
                for_the_store: DEFAULT_CLAIM_WAIT,
                for_a_node: self.time + DEFAULT_CLAIM_WAIT,
            },
            set => {
                let wait = set.unwrap_or_default();
                ClaimWait { for_the_store: wait, for_a_node: wait }
            }
        };
        let machine = StateMachine::new(control, settings);
        Ok(Box::new(ActiveLease::start(machine, wait, self.renews_itself)?))
    }
}

impl Builder {
    /// Leases the node from a store, which keeps IDs unique across processes and restarts.
    ///
    /// With a lease, `build` talks to the store, and dropping the generator's last clone releases
    /// the node. If you also set a [node](Self::node), that very node is leased.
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
