//! Reports a generator's statistics and its lease's status to the `metrics` crate.

use metrics::{Label, counter, gauge};

use super::contract::namespace::Name;
use crate::engine::Stats;
use crate::snowflake::node_source::Status;
use crate::snowflake::{Generator, PerCore};

/// What tells one generator's metrics from another's.
pub(super) struct Labels(Vec<Label>);

impl Labels {
    /// `first_node` stays the label after a change of node, so that each count stays one series.
    pub(super) fn new(first_node: u32, namespace: Option<&Name>) -> Self {
        let namespace = namespace.map(|name| Label::new("namespace", name.to_string()));
        Self([Label::new("node", first_node.to_string())].into_iter().chain(namespace).collect())
    }

    pub(super) fn report(&self, stats: Stats, status: Option<Status>) {
        let count = |name: &'static str, value| counter!(name, self.0.iter()).absolute(value);
        let set = |name: &'static str, value: f64| gauge!(name, self.0.iter()).set(value);
        count("coreflake_exhaustions_total", stats.exhaustions);
        count("coreflake_waits_total", stats.waits);
        count("coreflake_steps_back_total", stats.steps_back);
        set("coreflake_largest_lead_seconds", stats.largest_lead.as_secs_f64());
        if let Some(status) = status {
            count("coreflake_lease_renewals_total", status.renewals);
            count("coreflake_lease_failures_total", status.failures);
            count("coreflake_lease_node_changes_total", status.node_changes);
            count("coreflake_lease_clashes_total", status.clashes);
            set("coreflake_lease_lead_seconds", status.lead.as_secs_f64());
            set("coreflake_lease_node", status.node.into());
            set("coreflake_lease_time_left_seconds", status.time_left.as_secs_f64());
            set("coreflake_lease_failing", status.last_error.is_some().into());
        }
    }
}

impl Generator {
    /// Reports the [statistics](Self::stats) and the [lease's status](Self::lease_status) to the
    /// recorder of the `metrics` crate. [Deployment](crate::manual::deployment#alerts) lists them.
    ///
    /// A lease's renewal thread does this by itself. Other generators have no thread, so call this
    /// before each scrape or on a timer.
    pub fn report_metrics(&self) {
        match self.lease() {
            Some(lease) => lease.report_metrics(),
            None => Labels::new(self.node(), None).report(self.stats(), None),
        }
    }
}

impl PerCore {
    /// [Reports the metrics](Generator::report_metrics) of every node of the set.
    pub fn report_metrics(&self) {
        self.generators().iter().for_each(Generator::report_metrics);
    }
}
