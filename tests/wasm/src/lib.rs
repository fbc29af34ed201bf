//! The library's calls, exported to JavaScript. The assertions are in `run.mjs`.

use std::time::Duration;

use coreflake::lease::{DirectoryStore, Lease, MemoryStore};
use coreflake::{Error, Generator, ObjectId, uuid_v7};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

/// An error whose message starts with its kind.
fn thrown(error: Error) -> JsError {
    JsError::new(&format!("{:?}: {error}", error.kind()))
}

#[wasm_bindgen]
pub struct Snowflakes(Generator);

#[wasm_bindgen]
impl Snowflakes {
    #[wasm_bindgen(constructor)]
    pub fn new(node: u32) -> Result<Self, JsError> {
        Generator::new(node).map(Self).map_err(thrown)
    }

    pub fn with_cached_clock(node: u32) -> Result<Self, JsError> {
        Generator::builder().node(node).cached_clock().build().map(Self).map_err(thrown)
    }

    pub fn with_max_wait(node: u32, max_wait_ms: u32) -> Result<Self, JsError> {
        let max_wait = Duration::from_millis(max_wait_ms.into());
        Generator::builder().node(node).max_wait(max_wait).build().map(Self).map_err(thrown)
    }

    pub fn take(&self, count: usize) -> Result<Vec<u64>, JsError> {
        (0..count).map(|_| self.0.next_id().map(u64::from).map_err(thrown)).collect()
    }

    /// Reads the clock once for many IDs, and so uses up ticks on even the slowest machine.
    pub fn take_in_bulk(&self, count: usize) -> Result<Vec<u64>, JsError> {
        let mut ids = Vec::new();
        self.0.append_ids(&mut ids, count).map_err(thrown)?;
        Ok(ids)
    }

    pub fn epoch_ms(&self) -> u64 {
        self.0.layout().epoch().unix_ms()
    }

    pub fn waits(&self) -> u64 {
        self.0.stats().waits
    }
}

#[wasm_bindgen]
pub fn object_id() -> String {
    ObjectId::new().to_string()
}

#[wasm_bindgen]
pub fn try_object_id() -> Result<String, JsError> {
    ObjectId::try_new().map(|id| id.to_string()).map_err(thrown)
}

#[wasm_bindgen]
pub fn uuid() -> String {
    uuid_v7::now().simple().to_string()
}

#[wasm_bindgen]
pub fn try_uuid() -> Result<String, JsError> {
    uuid_v7::try_now().map(|id| id.simple().to_string()).map_err(thrown)
}

#[wasm_bindgen]
pub fn lease_with_a_thread() -> Result<(), JsError> {
    Generator::builder().lease(Lease::new(MemoryStore::new())).build().map(drop).map_err(thrown)
}

/// Leases the only node, and then waits for `wait_ms` to lease it again, which must fail.
#[wasm_bindgen]
pub fn lease_twice(wait_ms: u32) -> Result<(), JsError> {
    let lease = Lease::new(MemoryStore::new()).within(0..=0).renew_manually();
    let holder = Generator::builder().lease(lease.clone()).build().expect("the node is free");
    holder.next_id().expect("the lease is new");
    holder.renew().expect("the store answers");
    let lease = lease.claim_wait(Duration::from_millis(wait_ms.into()));
    Generator::builder().lease(lease).build().map(drop).map_err(thrown)
}

#[wasm_bindgen]
pub fn local_directory() -> Result<(), JsError> {
    DirectoryStore::local().map(drop).map_err(thrown)
}
