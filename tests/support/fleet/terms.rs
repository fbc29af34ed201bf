//! The settings of a holder's lease, and how they travel to the holder process.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, Instant};

use coreflake::lease::{Lease, Store};
use coreflake::{Builder, Generator};

use super::offset_clock::OffsetClock;

/// How a holder leases its node. Each setter returns a changed copy.
#[derive(Clone)]
pub(crate) struct Terms {
    pub(super) address: String,
    namespace: String,
    label: Option<String>,
    nodes: RangeInclusive<u32>,
    lease_time: Duration,
    claim_wait: Duration,
    clock_offset_ms: i64,
}

impl Terms {
    /// A lease of one second on any node, from the store that `open_store` opens for `address`.
    pub(crate) fn new(address: &str) -> Self {
        Self {
            address: address.into(),
            namespace: "default".into(),
            label: None,
            nodes: 0..=1023,
            lease_time: Duration::from_secs(1),
            claim_wait: Duration::from_secs(30),
            clock_offset_ms: 0,
        }
    }

    pub(crate) fn namespace(&self, namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..self.clone() }
    }

    /// The holder's name in the store's records. The default is the host name.
    pub(crate) fn label(&self, label: &str) -> Self {
        Self { label: Some(label.into()), ..self.clone() }
    }

    pub(crate) fn nodes(&self, nodes: RangeInclusive<u32>) -> Self {
        Self { nodes, ..self.clone() }
    }

    pub(crate) fn lease_time(&self, lease_time: Duration) -> Self {
        Self { lease_time, ..self.clone() }
    }

    pub(crate) fn claim_wait(&self, claim_wait: Duration) -> Self {
        Self { claim_wait, ..self.clone() }
    }

    /// Sets the holder's clock ahead, or behind if negative. At zero it uses the system's clock.
    pub(crate) fn clock_offset_ms(&self, clock_offset_ms: i64) -> Self {
        Self { clock_offset_ms, ..self.clone() }
    }

    pub(super) fn builder(&self, store: Arc<dyn Store>) -> Builder {
        let mut lease = Lease::new(store)
            .namespace(&self.namespace)
            .within(self.nodes.clone())
            .time(self.lease_time)
            .claim_wait(self.claim_wait);
        if let Some(label) = &self.label {
            lease = lease.holder(label);
        }
        let builder = Generator::builder().lease(lease);
        match self.clock_offset_ms {
            0 => builder,
            offset_ms => builder.clock(OffsetClock { offset_ms, started: Instant::now() }),
        }
    }

    /// Separates the fields with tabs, because an address or a label may contain spaces.
    pub(super) fn encode(&self) -> String {
        let Self { address, namespace, label, nodes, lease_time, claim_wait, clock_offset_ms } =
            self;
        let (label, first, last) = (label.as_deref().unwrap_or(""), nodes.start(), nodes.end());
        let (time, wait) = (lease_time.as_millis(), claim_wait.as_millis());
        format!(
            "{address}\t{namespace}\t{label}\t{first}\t{last}\t{time}\t{wait}\t{clock_offset_ms}"
        )
    }

    pub(super) fn decode(text: &str) -> Self {
        let mut fields = text.split('\t');
        let mut next = || fields.next().expect("another field");
        Self {
            address: next().into(),
            namespace: next().into(),
            label: Some(next().to_owned()).filter(|label| !label.is_empty()),
            nodes: next().parse().unwrap()..=next().parse().unwrap(),
            lease_time: Duration::from_millis(next().parse().unwrap()),
            claim_wait: Duration::from_millis(next().parse().unwrap()),
            clock_offset_ms: next().parse().unwrap(),
        }
    }
}
