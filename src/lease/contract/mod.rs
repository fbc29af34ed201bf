//! What a lease asks of a store, the rules that every store follows, and their test suite.
//!
//! The rules stand once, in `rules` and `choice`. A store of this crate only keeps their records:
//! either as a `Backend`, or more simply as a `CompareAndSet`.

pub(crate) mod backend;
pub(crate) mod choice;
pub(crate) mod compare_and_set;
pub mod conformance;
pub(crate) mod namespace;
pub(crate) mod record_text;
pub(crate) mod requests;
pub(crate) mod rules;
pub(crate) mod store;
pub(crate) mod token;
