//! The set-up and the assertions that all checks share.

use std::fmt::Debug;
use std::ops::RangeInclusive;
use std::time::Duration;

use crate::error::{Error, ErrorKind};
use crate::lease::contract::namespace::{Name, Namespace};
use crate::lease::contract::requests::{Claim, Claimed, Hold, Record};
use crate::lease::contract::store::Store;
use crate::os;
use crate::snowflake::Layout;
use crate::timestamp::Timestamp;

pub(super) type Outcome = Result<(), Error>;
type Connect<'a> = &'a dyn Fn() -> Result<Box<dyn Store>, Error>;

/// The previous mark of a node that has never been claimed.
pub(super) const NEVER_USED: Timestamp = Timestamp::UNIX_EPOCH;
const HOLDER: &str = "conformance";
/// Long enough that no lease expires during a check, even on a slow machine.
const LONG_LEASE: Duration = Duration::from_secs(600);

/// What each check starts with: a new namespace, and a connection that has opened it.
pub(super) struct Fixture<'a> {
    pub(super) connect: Connect<'a>,
    pub(super) store: Box<dyn Store>,
    pub(super) name: Name,
    start: Timestamp,
}

impl<'a> Fixture<'a> {
    pub(super) fn start(connect: Connect<'a>) -> Result<Self, Error> {
        let store = connect()?;
        let name = fresh_name("")?;
        store.open(&name, &twitter(0..=1023))?;
        Ok(Self { connect, store, name, start: Timestamp::from_wall(os::wall()) })
    }

    /// The time `ms` milliseconds after the check started. The other methods take their `now` and
    /// `mark` as such offsets too.
    pub(super) fn at(&self, ms: u64) -> Timestamp {
        self.start.saturating_add(Duration::from_millis(ms))
    }

    pub(super) fn claim(
        &self,
        candidates: RangeInclusive<u32>,
        now: u64,
        mark: u64,
    ) -> Result<Claim, Error> {
        let claim = Claim::new(self.name.clone(), candidates, self.at(now), LONG_LEASE)?;
        Ok(Claim { holder: HOLDER.into(), mark: self.at(mark), ..claim })
    }

    /// Claims a node that has no record.
    pub(super) fn hold(&self, node: u32, mark: u64) -> Result<Hold, Error> {
        expect_grant(&*self.store, &self.claim(node..=node, 0, mark)?, node, NEVER_USED)
    }

    pub(super) fn record(&self, node: u32, mark: u64, live: bool) -> Record {
        Record::new(node, self.at(mark), HOLDER, live)
    }

    /// Checks the namespace's records through a new connection, so that changes which the first
    /// connection only cached do not count.
    pub(super) fn expect_records(&self, when: &str, records: &[Record]) -> Outcome {
        expect(&format!("list {when}"), &*(self.connect)()?.list(&self.name)?, records)
    }
}

pub(super) fn fresh_name(suffix: &str) -> Result<Name, Error> {
    format!("conformance-{:016x}{suffix}", os::random()?).parse()
}

pub(super) fn twitter(nodes: RangeInclusive<u32>) -> Namespace {
    Namespace::new(Layout::TWITTER, nodes)
}

pub(super) fn violation(message: impl core::fmt::Display) -> Error {
    Error::new(ErrorKind::StoreRefused, message)
}

pub(super) fn expect<T: Debug + PartialEq>(call: &str, found: T, right: T) -> Outcome {
    if found == right {
        return Ok(());
    }
    Err(violation(format_args!("{call} gave {found:?}, not {right:?}")))
}

pub(super) fn expect_answer(store: &dyn Store, claim: &Claim, right: Claimed) -> Outcome {
    let call = format!("a claim of nodes {:?} at {}", claim.candidates, claim.now);
    expect(&call, store.claim(claim)?, right)
}

pub(super) fn expect_grant(
    store: &dyn Store,
    claim: &Claim,
    node: u32,
    previous_mark: Timestamp,
) -> Result<Hold, Error> {
    expect_answer(store, claim, Claimed::Granted { node, previous_mark })?;
    Ok(Hold::new(claim, node))
}

pub(super) fn expect_busy(store: &dyn Store, claim: &Claim, earliest_mark: Timestamp) -> Outcome {
    expect_answer(store, claim, Claimed::Busy { earliest_mark })
}
