//! The arguments that set a fixed node or lease one from a store.

use std::env;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use coreflake::lease::{self, Lease};
use coreflake::{Generator, Layout, PerCore};

use super::run::with_leased_nodes;
use super::store_args::{StoreArgs, node_range, seconds};
use super::supervised::SupervisedStore;
use crate::failure::Failure;

const NODE_VARIABLE: &str = "COREFLAKE_NODE";
const DEFAULT_WAIT: Duration = Duration::from_secs(10);
const USUAL_LEASE_TIME: Duration = Duration::from_secs(60);
/// The library refuses a lease of fewer ticks.
const TICKS_PER_LEASE: u32 = 4;

/// These arguments start a new heading in the help, so flatten them after a command's own.
#[derive(clap::Args)]
#[command(next_help_heading = "Node")]
pub(crate) struct NodeArgs {
    /// A fixed node, which no other process may be using. With a store, the node to lease
    /// [env: COREFLAKE_NODE]
    #[arg(long, value_name = "N", conflicts_with_all = ["datacenter", "worker"])]
    node: Option<u32>,

    /// With --worker, another way to give the node
    #[arg(long, value_name = "D", requires = "worker")]
    datacenter: Option<u32>,

    /// With --datacenter, another way to give the node
    #[arg(long, value_name = "W", requires = "datacenter")]
    worker: Option<u32>,

    /// Use this many nodes, for that many times the IDs a second: --node and the nodes after
    /// it, or any that the store has free. IDs with the same time are then in no order
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    node_count: u32,

    #[command(flatten)]
    store: StoreArgs,

    /// Keep a new namespace to these nodes for good; in an older one, lease only among them
    #[arg(long, value_name = "A-B", value_parser = node_range)]
    nodes: Option<RangeInclusive<u32>>,

    /// How long to wait for the store or for a free node [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    wait: Option<Duration>,

    /// Fail if the namespace does not exist, since the store may have lost it. See 'init'
    #[arg(long)]
    existing: bool,

    /// Lease even if this system's clock is more than an hour ahead of the store's
    #[arg(long)]
    trust_clock: bool,
}

impl NodeArgs {
    /// Runs `work` with the nodes, and then releases any leases, even if `work` failed.
    pub(crate) fn with_nodes(
        &self,
        layout: Layout,
        work: impl FnOnce(&PerCore) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let node = self.node(layout)?;
        let builder = Generator::builder().layout(layout);
        let builder = match node {
            Some(node) => builder.node(node),
            None => builder,
        };
        if let Some(store) = self.store.store()? {
            let store = Arc::new(SupervisedStore::new(store, self.wait.unwrap_or(DEFAULT_WAIT)));
            let builder = builder.lease(self.lease(&store, layout));
            return with_leased_nodes(store, || builder.build_per_core(self.node_count), work);
        }
        self.refuse_lease_flags()?;
        // A layout without node bits has only node 0, so the user need not choose one.
        if node.is_none() && layout.max_node() > 0 {
            return Err(Failure::BadInput(format!(
                "node is not set: give --local to lease one on this host, --store DIR|URL to lease one from a shared store, or --node N (0 to {}) if no other process uses it",
                layout.max_node()
            )));
        }
        work(&builder.build_per_core(self.node_count)?)
    }

    fn node(&self, layout: Layout) -> Result<Option<u32>, Failure> {
        if let Some((datacenter, worker)) = self.datacenter.zip(self.worker) {
            return Ok(Some(layout.node_of(datacenter, worker)?));
        }
        if self.node.is_some() || env::var_os(NODE_VARIABLE).is_none() {
            return Ok(self.node);
        }
        match (lease::node_from_env(NODE_VARIABLE)?, layout.max_node()) {
            (node, max) if node <= max => Ok(Some(node)),
            (_, max) => Err(Failure::BadInput(format!(
                "{NODE_VARIABLE} is out of range: the layout allows 0 to {max}"
            ))),
        }
    }

    fn refuse_lease_flags(&self) -> Result<(), Failure> {
        let flags = [
            ("--namespace", self.store.namespace.is_some()),
            ("--nodes", self.nodes.is_some()),
            ("--wait", self.wait.is_some()),
            ("--existing", self.existing),
            ("--trust-clock", self.trust_clock),
        ];
        flags.iter().find(|(_, is_given)| *is_given).map_or(Ok(()), |(flag, _)| {
            Err(Failure::BadInput(format!("{flag} needs a store: give --local or --store")))
        })
    }

    fn lease(&self, store: &Arc<SupervisedStore>, layout: Layout) -> Lease {
        let mut lease = Lease::new(Arc::clone(store))
            .namespace(self.store.namespace())
            .time(USUAL_LEASE_TIME.max(TICKS_PER_LEASE * layout.tick()))
            .claim_wait(store.wait);
        if let Some(nodes) = self.nodes.clone() {
            lease = lease.namespace_nodes(nodes);
        }
        if self.existing {
            lease = lease.existing();
        }
        if self.trust_clock { lease.trust_clock() } else { lease }
    }
}
