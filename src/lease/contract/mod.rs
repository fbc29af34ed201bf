//! What a lease asks of a store, and the test suite that checks a store against it.

pub mod conformance;
pub(super) mod namespace;
pub(super) mod recovery;
pub(super) mod store;
