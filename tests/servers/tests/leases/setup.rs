//! The settings that holder processes start from in these tests.

use std::time::Duration;

use coreflake::{Generator, Layout};

use crate::fleet::{Fleet, Terms};
use crate::server::on_node;

pub const MINUTE: Duration = Duration::from_secs(60);
pub const LAYOUT: Layout = coreflake::layout!("time=41,node=10,seq=12,epoch=1288834974657,tick=10");

/// Its holders ask for IDs more often than the layout ticks. Each thus issues the first ID of every
/// tick, and two holders that overlap on a node produce a duplicate.
pub fn new_fleet() -> Fleet {
    Fleet::with(LAYOUT, Duration::from_millis(4))
}

/// A short lease on node 0, so that all holders compete for the same IDs.
pub fn short_lease(url: &str) -> Terms {
    Terms::new(url).nodes(0..=0).lease_time(Duration::from_millis(1500)).claim_wait(2 * MINUTE)
}

/// Leaves a record on node 0, so that the namespace is no longer young, and a claim for node 0 or 1
/// takes 0 if it is free.
pub fn make_mature(url: &str) {
    Generator::builder().layout(LAYOUT).lease(on_node(0, url)).build().unwrap();
}
