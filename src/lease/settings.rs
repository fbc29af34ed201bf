//! A lease's settings, their checks, and the operator's calls that use them.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use super::contract::namespace::{Name, Namespace, check_within};
use super::contract::requests::check_clock;
use super::contract::store::{Store, survey_of};
use crate::error::Error;
use crate::os;
use crate::snowflake::Layout;
use crate::snowflake::node_source::NodeControl;
use crate::timestamp::Timestamp;

const DEFAULT_TIME: Duration = Duration::from_secs(60);
const SHORTEST_TIME: Duration = Duration::from_millis(100);
const LONGEST_TIME: Duration = Duration::from_secs(86_400);
const LONGEST_LABEL: usize = 255;
const RENEWALS_PER_LEASE: u32 = 6;
/// Stores keep times in signed 64-bit columns.
const LAST_FENCE: Timestamp = Timestamp::from_unix_ms(i64::MAX as u64);

/// Says where and how to lease a node. Pass it to [`Builder::lease`](crate::Builder::lease).
///
/// Only the store is required. Building the generator claims a free node, and starts a
/// thread that renews the lease. Making an ID does not involve the store. If the store stays out of
/// reach for most of the lease [`time`](Self::time), calls fail until it is back.
///
/// This value only holds settings, so one can be cloned for any number of generators. The
/// manual defines the [terms](crate::manual::guarantees#terms), and [Deployment](crate::manual::deployment) shows how
/// to choose the settings.
#[derive(Clone)]
#[must_use]
pub struct Lease {
    store: Arc<dyn Store>,
    namespace: String,
    namespace_nodes: Option<RangeInclusive<u32>>,
    within: Option<RangeInclusive<u32>>,
    holder: Option<String>,
    pub(super) time: Duration,
    pub(super) claim_wait: Option<Duration>,
    must_exist: bool,
    trusts_clock: bool,
    pub(super) renews_itself: bool,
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

    /// The [name](super::Name) of the namespace, which is `default` unless you set it.
    ///
    /// IDs are unique only within one namespace, so every process that writes to a table must use the
    /// same name. Read [Namespaces](crate::manual::deployment#namespaces) before you set one.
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

    /// The label that the store shows for this holder. The default is the host name and the
    /// process ID, as in `orders-7[412]`.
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
    /// run. On a [clock of your own](crate::Builder::clock), the default is not to wait.
    pub fn claim_wait(self, claim_wait: Duration) -> Self {
        Self { claim_wait: Some(claim_wait), ..self }
    }

    /// Makes `build` fail if the namespace does not exist, where it would otherwise create it.
    ///
    /// With this, a mistyped name or the wrong database is an error, and not a second namespace that
    /// hands out the same nodes. Create the namespace once,
    /// with [`create_namespace`](Self::create_namespace) or `coreflake init`. A running holder still
    /// restores a lost namespace, because it can do that safely, but it creates no table.
    pub fn existing(self) -> Self {
        Self { must_exist: true, ..self }
    }

    /// Accepts a system clock that is more than an hour ahead of the store's clock.
    ///
    /// By default `build` and each renewal refuse that, because the node would stay out of use until the mistaken
    /// time. Set this if it is the store's clock that is wrong.
    pub fn trust_clock(self) -> Self {
        Self { trusts_clock: true, ..self }
    }

    /// Starts no thread, and leaves renewal to your calls of
    /// [`Generator::renew`](crate::Generator::renew). It makes a test deterministic.
    pub fn renew_manually(self) -> Self {
        Self { renews_itself: false, ..self }
    }

    /// Creates the namespace for `layout` and this lease's
    /// [`namespace_nodes`](Self::namespace_nodes), and returns what the store has recorded. It takes
    /// no node, and it changes nothing if the namespace exists.
    ///
    /// Call it once, when you set a service up. Do not call it at each start, or
    /// [`existing`](Self::existing) can never notice that the store has lost the namespace.
    ///
    /// # Errors
    /// If a setting is out of range, the store fails, or the namespace exists with another layout
    /// or without these nodes.
    pub fn create_namespace(&self, layout: Layout) -> Result<Namespace, Error> {
        let settings = self.check(layout, None)?;
        let recorded = settings.store.open(&settings.name, &settings.proposed)?;
        settings.check_against(&recorded).map(|()| recorded)
    }

    /// Like [`create_namespace`](Self::create_namespace), but it replaces the settings of a namespace
    /// that was created by mistake.
    ///
    /// # Errors
    /// As for that call, and if a node of the namespace is held or has issued an ID.
    pub fn replace_namespace(&self, layout: Layout) -> Result<Namespace, Error> {
        let CheckedSettings { store, name, proposed, .. } = self.check(layout, None)?;
        if store.open(&name, &proposed)? == proposed || store.replace(&name, &proposed)? {
            return Ok(proposed);
        }
        Err(Error::setting(format_args!(
            "namespace {name} cannot be replaced, because its nodes have been used: IDs of another layout could equal theirs"
        )))
    }

    /// [Fences](Self::fence_until) the namespace until one lease [`time`](Self::time) from now, and
    /// returns that time. "Now" is the later of the system's clock and the store's.
    ///
    /// # Errors
    /// If the store fails, or if the system's clock is more than an hour ahead of
    /// the store's and you have not set [`trust_clock`](Self::trust_clock).
    pub fn fence(&self) -> Result<Timestamp, Error> {
        let now = Timestamp::from_wall(os::wall());
        let store_now = survey_of(&*self.store, &self.namespace.parse()?)?.now;
        if !self.trusts_clock {
            check_clock(now, store_now)?;
        }
        let until = now.max(store_now.unwrap_or(now)).saturating_add(self.time);
        self.fence_until(until).map(|()| until)
    }

    /// Makes the store treat every node of the namespace as used up to `until`. A newcomer then
    /// waits until its clock has passed that time, while running holders keep their nodes.
    ///
    /// Call it after the store has lost records, as through a restored backup, with a time that is
    /// later than every mark that the store had granted. The namespace need not exist. A fence never
    /// moves back, so an earlier time changes nothing.
    ///
    /// # Errors
    /// If the store fails.
    pub fn fence_until(&self, until: Timestamp) -> Result<(), Error> {
        self.store.fence(&self.namespace.parse()?, until.min(LAST_FENCE))
    }

    pub(super) fn check(
        &self,
        layout: Layout,
        node: Option<u32>,
    ) -> Result<CheckedSettings, Error> {
        let all_nodes = 0..=layout.max_node();
        // Each range narrows the one before it.
        let mut owner = "the layout";
        let mut wanted = None;
        for (setting, nodes) in [
            ("namespace_nodes", self.namespace_nodes.clone()),
            ("within", self.within.clone()),
            ("node", node.map(|node| node..=node)),
        ] {
            let Some(nodes) = nodes else { continue };
            check_within(&nodes, owner, wanted.as_ref().unwrap_or(&all_nodes))?;
            owner = setting;
            wanted = Some(nodes);
        }

        let holder = self.holder.clone().unwrap_or_else(default_holder);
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
    pub(super) fn check_time(&self, control: &NodeControl) -> Result<(), Error> {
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
        renewal_interval(self.time)
    }

    /// Whether the generator's clock must not be far ahead of the store's.
    pub(super) fn checks_clock_of(&self, control: &NodeControl) -> bool {
        control.clock().is_system() && !self.trusts_clock
    }

    /// The flags with which `coreflake init` records the namespace that this lease needs.
    pub(super) fn init_flags(&self) -> String {
        let layout = self.proposed.layout;
        let layout = preset_name(layout).map_or_else(|| layout.to_string(), String::from);
        let nodes =
            self.stated_nodes.as_ref().map(|it| format!(" --nodes {}-{}", it.start(), it.end()));
        format!("--namespace {} --layout {layout}{}", self.name, nodes.unwrap_or_default())
    }

    pub(super) fn check_against(&self, recorded: &Namespace) -> Result<(), Error> {
        let name = &self.name;
        if recorded.layout != self.proposed.layout {
            return Err(Error::setting(format_args!(
                "layout {} is not allowed: namespace {name} has layout {}. Use that layout, or another namespace. If this one was created by mistake and has issued no ID, run `coreflake init --replace {}`",
                describe(self.proposed.layout),
                describe(recorded.layout),
                self.init_flags()
            )));
        }
        check_within(&recorded.nodes, "the layout", &(0..=recorded.layout.max_node()))?;
        for nodes in [&self.stated_nodes, &self.wanted].into_iter().flatten() {
            check_within(nodes, format_args!("namespace {name}"), &recorded.nodes)?;
        }
        Ok(())
    }
}

pub(super) fn renewal_interval(lease_time: Duration) -> Duration {
    lease_time / RENEWALS_PER_LEASE
}

fn default_holder() -> String {
    // WebAssembly has no process IDs, and asking for one panics.
    let process = cfg!(any(unix, windows)).then(|| format!("[{}]", std::process::id()));
    os::host_name() + &process.unwrap_or_default()
}

fn preset_name(layout: Layout) -> Option<&'static str> {
    Layout::PRESETS.iter().find(|(_, preset)| *preset == layout).map(|(name, _)| *name)
}

fn describe(layout: Layout) -> String {
    preset_name(layout).map_or_else(|| layout.to_string(), |name| format!("{name} ({layout})"))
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
