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
    nodes: Option<RangeInclusive<u32>>,
    must_exist: bool,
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
            nodes: None,
            must_exist: false,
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
        Self { nodes: Some(nodes), ..self.clone() }
    }

    pub(crate) fn existing(&self) -> Self {
        Self { must_exist: true, ..self.clone() }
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
            .time(self.lease_time)
            .claim_wait(self.claim_wait);
        if let Some(nodes) = &self.nodes {
            lease = lease.within(nodes.clone());
        }
        if self.must_exist {
            lease = lease.existing();
        }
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
        let fields = [
            self.address.clone(),
            self.namespace.clone(),
            self.label.clone().unwrap_or_default(),
            self.nodes.as_ref().map(|nodes| format!("{nodes:?}")).unwrap_or_default(),
            self.must_exist.to_string(),
            self.lease_time.as_millis().to_string(),
            self.claim_wait.as_millis().to_string(),
            self.clock_offset_ms.to_string(),
        ];
        fields.join("\t")
    }

    pub(super) fn decode(text: &str) -> Self {
        let mut fields = text.split('\t');
        let mut next = || fields.next().expect("another field");
        Self {
            address: next().into(),
            namespace: next().into(),
            label: Some(next().to_owned()).filter(|label| !label.is_empty()),
            nodes: (next().split_once("..="))
                .map(|(first, last)| first.parse().unwrap()..=last.parse().unwrap()),
            must_exist: next().parse().unwrap(),
            lease_time: Duration::from_millis(next().parse().unwrap()),
            claim_wait: Duration::from_millis(next().parse().unwrap()),
            clock_offset_ms: next().parse().unwrap(),
        }
    }
}
