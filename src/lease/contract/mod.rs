//! What a lease asks of a store, and the test suite that checks a store against it.

pub(super) mod compare_and_set;
pub mod conformance;
pub(super) mod forward;
pub(super) mod namespace;
pub(super) mod record_text;
pub(super) mod recovery;
pub(super) mod store;
