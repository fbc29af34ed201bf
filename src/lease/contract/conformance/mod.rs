//! A test suite for your own implementation of [`Store`].
//!
//! Leased IDs are unique only if the store follows the rules in that trait's documentation.
//! Call [`check`] from a test, with your store connected to a
//! real server. The suite covers each method, calls that race, requests that arrive late, extreme
//! values, and holders that die without releasing their nodes. It also checks that a store which wraps
//! another keeps the kinds of the errors that a holder acts on.
//!
//! The suite cannot cause faults in your server, so test these yourself: that every call has a
//! time-out, that a damaged record is refused, and that a write survives a power cut.

mod calls;
mod fixture;
mod notices;
mod races;

use std::panic::AssertUnwindSafe;
use std::panic::catch_unwind;

use self::fixture::{Fixture, Outcome};
use super::store::Store;
use crate::error::{Error, ErrorKind};

type Check = fn(&Fixture<'_>) -> Outcome;

const RULES: &[(&str, Check)] = &[
    ("open keeps the first proposal", calls::open),
    ("claim grants a free candidate", calls::claim),
    ("extend never lowers a mark", calls::extend),
    ("release sets the mark and frees the node", calls::release),
    ("a mark outlives its holder", calls::marks_outlive_holders),
    ("a late request changes nothing", calls::late_requests),
    ("list gives every record, lowest first", calls::list),
    ("namespaces stand apart", calls::namespaces_stand_apart),
    ("every allowed value is kept exactly", calls::extreme_values),
    ("survey shows the namespace and its highest fence", calls::survey),
    ("a fence is a floor for every node", calls::fence),
    ("has_lost tells a loss from a handover", calls::has_lost),
    ("a holder hears that a copy has renewed first", notices::copy),
    ("a holder hears of a clash", notices::clash),
    ("a holder hears that a fixed node has started", notices::fixed_node),
    ("racing opens agree", races::opens),
    ("racing claims get different nodes", races::claims),
    ("racing extensions keep the highest mark", races::extensions),
    ("a claim sees any extension that it races", races::claim_against_extension),
    ("a dead holder's node comes free once its mark has passed", races::dead_holder),
    ("extend keeps the holder live", races::live_holder),
];

/// Runs the whole suite against a store. This takes a few seconds, because it waits for leases to
/// expire.
///
/// Each call of `connect` must return a new connection to the same data, such as another process
/// would have. The suite drops a connection to simulate the death of that process. It creates
/// namespaces whose names begin with `conformance-`, and does not delete them afterwards.
///
/// A store does not need its own way to detect dead holders. It may treat a holder as dead as soon
/// as a claim's [`now`](super::requests::Claim::now) is past the node's mark, as
/// [`MemoryStore`](crate::lease::MemoryStore) does.
///
/// ```no_run
/// use coreflake::lease::{MemoryStore, conformance};
///
/// let store = MemoryStore::new();
/// conformance::check(|| Ok(store.clone()))?;
/// # Ok::<(), coreflake::Error>(())
/// ```
///
/// # Errors
/// If the store breaks a rule, returns an error or panics. The message names the rule that was
/// being checked, and the remaining rules are not checked.
pub fn check<S: Store>(connect: impl Fn() -> Result<S, Error>) -> Result<(), Error> {
    let connect = || connect().map(|store| Box::new(store) as Box<dyn Store>);
    for (rule, check) in RULES {
        // `AssertUnwindSafe` is fine here: a panic ends the run, so no state is used after it.
        catch_unwind(AssertUnwindSafe(|| check(&Fixture::start(&connect)?)))
            .unwrap_or(Err(Error::fixed(ErrorKind::StoreRefused, "the store panicked")))
            .map_err(|cause| cause.reworded(format_args!("rule \"{rule}\": {cause}")))?;
    }
    Ok(())
}
