//! Checks that a [`Store`] keeps the rules that uniqueness rests on.

mod calls;
mod races;
mod time;
mod trial;

use alloc::boxed::Box;
use core::panic::AssertUnwindSafe;
use std::panic::catch_unwind;

use self::trial::{Outcome, Trial};
use super::store::Store;
use crate::error::{Error, ErrorKind};

type Check = fn(&Trial<'_>) -> Outcome;

const RULES: &[(&str, Check)] = &[
    ("open keeps the first proposal", calls::open),
    ("claim grants the lowest free candidate", calls::claim),
    ("extend never lowers a mark", calls::extend),
    ("release sets the mark and frees the node", calls::release),
    ("a mark outlives its holder", calls::marks_outlive_holders),
    ("a late request changes nothing", calls::late_requests),
    ("list gives every record, lowest first", calls::list),
    ("namespaces stand apart", calls::namespaces_stand_apart),
    ("every allowed value is kept exactly", calls::extreme_values),
    ("racing opens agree", races::opens),
    ("racing claims get different nodes", races::claims),
    ("racing extensions keep the highest mark", races::extensions),
    ("a claim sees any extension that it races", races::claim_against_extension),
    ("a dead holder's node comes free once its mark has passed", time::dead_holder),
    ("extend keeps the holder live", time::live_holder),
];

/// Runs every check against a real store, which takes some seconds.
///
/// Each call of `connect` must give a new connection to the same records, as another process would
/// have. Dropping one stands for that process's death. The checks use fresh namespaces whose names
/// begin with `conformance-`, and leave them behind.
///
/// A store may count a holder as dead as soon as a claimant's clock is past its mark, as
/// [`MemoryStore`](super::MemoryStore) does. What takes a fault to see is left to your own tests:
/// time-outs, damaged records, and writes that outlast a power cut.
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
/// Names the first rule that the store broke, or under which it failed or panicked.
pub fn check<S: Store>(connect: impl Fn() -> Result<S, Error>) -> Result<(), Error> {
    let connect = || connect().map(|store| Box::new(store) as Box<dyn Store>);
    for (rule, check) in RULES {
        // Nothing is used again after a panic.
        catch_unwind(AssertUnwindSafe(|| check(&Trial::start(&connect)?)))
            .unwrap_or(Err(Error::fixed(ErrorKind::StoreRefused, "the store panicked")))
            .map_err(|cause| Error::new(cause.kind(), format_args!("rule \"{rule}\": {cause}")))?;
    }
    Ok(())
}
