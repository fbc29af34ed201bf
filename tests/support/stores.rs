//! Parts for stores that wrap another.

#![allow(dead_code)] // Each test binary uses a part.

use coreflake::lease::{Claim, Claimed, Store};
use coreflake::{Error, Timestamp};

/// Implements the named methods of `Store` by calling the same ones on a field.
macro_rules! pass_on {
    ($field:tt: $($method:ident),*) => { $(pass_on!(@$method $field);)* };
    (@open $f:tt) => { pass_on!($f.open(name: &coreflake::lease::Name, proposed: &coreflake::lease::Namespace) -> coreflake::lease::Namespace); };
    (@claim $f:tt) => { pass_on!($f.claim(claim: &coreflake::lease::Claim) -> coreflake::lease::Claimed); };
    (@extend $f:tt) => { pass_on!($f.extend(hold: &coreflake::lease::Hold, mark: coreflake::Timestamp) -> bool); };
    (@release $f:tt) => { pass_on!($f.release(hold: &coreflake::lease::Hold, mark: coreflake::Timestamp) -> ()); };
    (@list $f:tt) => { pass_on!($f.list(name: &coreflake::lease::Name) -> Vec<coreflake::lease::Record>); };
    (@survey $f:tt) => { pass_on!($f.survey(name: &coreflake::lease::Name) -> Option<coreflake::lease::Survey>); };
    (@fence $f:tt) => { pass_on!($f.fence(name: &coreflake::lease::Name, until: coreflake::Timestamp) -> ()); };
    (@replace $f:tt) => { pass_on!($f.replace(name: &coreflake::lease::Name, settings: &coreflake::lease::Namespace) -> bool); };
    (@has_lost $f:tt) => { pass_on!($f.has_lost(lapse: &coreflake::lease::Lapse) -> bool); };
    ($field:tt.$method:ident($($argument:ident: $type:ty),*) -> $answer:ty) => {
        fn $method(&self, $($argument: $type),*) -> Result<$answer, coreflake::Error> {
            coreflake::lease::Store::$method(&self.$field, $($argument),*)
        }
    };
}

#[allow(unused_imports)]
pub(crate) use pass_on;

/// Asks its store for each candidate in turn, so a claim gets the lowest free node. It is for tests
/// that are not about the choice of a node, and need to know which one a holder has.
#[derive(Clone, Default)]
pub(crate) struct InOrder<S>(pub(crate) S);

impl<S: Store> Store for InOrder<S> {
    pass_on!(0: open, extend, release, list, survey, fence, has_lost, replace);

    fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        let mut earliest = Timestamp::from_unix_ms(u64::MAX);
        for node in claim.candidates.clone() {
            // Unlike a clone, a new claim reserves no node on this host, which other tests share.
            let name = claim.namespace.clone();
            let mut one = Claim::new(name, node..=node, claim.now, claim.lease_time)?;
            (one.holder, one.token, one.mark) = (claim.holder.clone(), claim.token, claim.mark);
            one.is_exempt_from_fence = claim.is_exempt_from_fence;
            match self.0.claim(&one)? {
                Claimed::Busy { earliest_mark } => earliest = earliest.min(earliest_mark),
                granted => return Ok(granted),
            }
        }
        Ok(Claimed::Busy { earliest_mark: earliest })
    }
}
