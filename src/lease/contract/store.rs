//! The [`Store`] trait.

use std::sync::Arc;

use super::namespace::{Name, Namespace};
use super::requests::{Claim, Claimed, Hold, Lapse, Record, Survey};
use crate::error::{Error, ErrorKind};
use crate::timestamp::Timestamp;

/// Shared, durable storage that lends nodes to processes, so that no two of them issue the same ID.
///
/// Most programs only pass one of this module's stores to [`Lease::new`](crate::lease::Lease::new).
/// The [deployment guide](crate::manual::deployment) helps you to choose one. To keep leases in
/// another database, implement the much smaller [`CompareAndSet`](crate::lease::CompareAndSet), which
/// gives you this trait. Implement this one to wrap another store. A store that applies the rules by
/// itself does not notice a copy of a holder, or a clock that jumps after `build`. Either way, test
/// the result with [`conformance::check`](crate::lease::conformance::check).
///
/// A generator [opens](Self::open) the namespace, [claims](Self::claim) a node,
/// [extends](Self::extend) the mark at intervals while it runs, and finally
/// [releases](Self::release) the node.
///
/// # Rules for an implementation
///
/// Each call must be atomic, and its changes must be durable before it returns `Ok`. Calls block,
/// so each needs a time-out of its own. They may come from any thread, including one that runs an
/// async runtime. A call that returned an error is allowed to take effect anyway, at any later
/// time, as a request that was delayed in the network does.
///
/// Return [`StoreUnavailable`](crate::ErrorKind::StoreUnavailable) if a retry may help, and
/// [`StoreRefused`](crate::ErrorKind::StoreRefused) if it cannot. For a damaged record, return
/// `StoreRefused` with a message that names the record, and leave the record unchanged. Never treat
/// it as a node that was not used before: its mark would be lost, and IDs could repeat.
///
/// A store that wraps another must keep the [kind](Error::kind) of each error that it passes on,
/// though it may change the message. The holder learns from the kind that it has to leave its node.
pub trait Store: Send + Sync + 'static {
    /// Creates the namespace `name` with the settings in `proposed`, unless it already exists.
    /// Returns the recorded settings, which may differ from `proposed`.
    fn open(&self, name: &Name, proposed: &Namespace) -> Result<Namespace, Error>;

    /// Grants a free node among the claim's candidates, and records the claim's token,
    /// holder and mark for that node.
    ///
    /// A node is free if it has no record, or if it has no live holder and its mark is before
    /// `claim.now`. Pick it with [`Claim::choose`], which keeps newcomers off the nodes of holders that
    /// the store has forgotten. If the namespace has a [fence](Self::fence), that applies too.
    fn claim(&self, claim: &Claim) -> Result<Claimed, Error>;

    /// Renews a lease. If the node's record still has the token of `hold`, this raises the node's
    /// mark to at least `mark`, keeps the holder live, and returns `true`. Otherwise it changes
    /// nothing and returns `false`.
    ///
    /// The mark must never go down here, because a delayed request may arrive after a newer one.
    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error>;

    /// Gives a node back. If the node's record still has the token of `hold`, this clears the token
    /// and sets the mark to `mark`. Otherwise it changes nothing.
    ///
    /// `mark` is usually lower than the recorded mark: the holder returns the time that it did not
    /// use, so that the next holder need not wait for it to pass.
    fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error>;

    /// Returns the namespace's records, lowest node first. An unknown namespace gives an empty
    /// list, and must not be created by this call.
    fn list(&self, name: &Name) -> Result<Vec<Record>, Error>;

    /// Reads the namespace's settings, its fence and the store's clock, and creates nothing. Return
    /// `Some` even for an unknown namespace: a lease refuses a store that returns `None`.
    fn survey(&self, name: &Name) -> Result<Option<Survey>, Error>;

    /// Raises the namespace's fence to at least `until`, even if the namespace does not exist.
    ///
    /// For every later claim that is not [exempt](Claim::is_exempt_from_fence), the fence is a floor
    /// under each node's mark. If the fence is not before `claim.now`, the answer is
    /// [`Busy`](Claimed::Busy) until the fence. Otherwise a grant reports a previous mark that is at
    /// least the fence.
    fn fence(&self, name: &Name, until: Timestamp) -> Result<(), Error>;

    /// Says whether the store has lost the hold's record, or has gone back to an older one. It is
    /// `false` if the record is intact, and if the node was lawfully handed to another holder.
    ///
    /// [`Lapse::shows_loss`] works this out from the node's record.
    fn has_lost(&self, lapse: &Lapse) -> Result<bool, Error>;

    /// Records `settings` in place of the namespace's own, and returns `true`, if none of its nodes
    /// is held or has issued an ID. Only an operator's
    /// [`replace_namespace`](crate::lease::Lease::replace_namespace) needs this, so the default
    /// returns an error.
    fn replace(&self, _name: &Name, _settings: &Namespace) -> Result<bool, Error> {
        Err(Error::fixed(ErrorKind::StoreRefused, "this store does not implement Store::replace"))
    }
}

/// The store's [`survey`](Store::survey) of a namespace, which no lease can do without.
pub(crate) fn survey_of(store: &dyn Store, name: &Name) -> Result<Survey, Error> {
    let message = "this store's Store::survey returned None, and a lease needs a survey";
    store.survey(name)?.ok_or(Error::fixed(ErrorKind::StoreRefused, message))
}

/// Implements every method of [`Store`] by calling `$inner`, in which `$this` stands for `self`.
/// Claims can be sent to another store than the rest.
macro_rules! pass_every_call_on {
    ($this:ident => $inner:expr) => {
        pass_every_call_on!($this => $inner, claim => $inner);
    };
    ($this:ident => $inner:expr, claim => $for_claims:expr) => {
        pass_every_call_on! { $this => $for_claims;
            claim(claim: &$crate::lease::Claim) -> $crate::lease::Claimed;
        }
        pass_every_call_on! { $this => $inner;
            open(name: &$crate::lease::Name, proposed: &$crate::lease::Namespace) -> $crate::lease::Namespace;
            extend(hold: &$crate::lease::Hold, mark: $crate::timestamp::Timestamp) -> bool;
            release(hold: &$crate::lease::Hold, mark: $crate::timestamp::Timestamp) -> ();
            list(name: &$crate::lease::Name) -> Vec<$crate::lease::Record>;
            survey(name: &$crate::lease::Name) -> Option<$crate::lease::Survey>;
            fence(name: &$crate::lease::Name, until: $crate::timestamp::Timestamp) -> ();
            has_lost(lapse: &$crate::lease::Lapse) -> bool;
            replace(name: &$crate::lease::Name, settings: &$crate::lease::Namespace) -> bool;
        }
    };
    ($this:ident => $inner:expr; $($method:ident($($argument:ident: $type:ty),*) -> $answer:ty;)*) => {$(
        fn $method(&self, $($argument: $type),*) -> Result<$answer, $crate::error::Error> {
            let $this = self;
            $inner.$method($($argument),*)
        }
    )*};
}

pub(crate) use pass_every_call_on;

impl<S: Store + ?Sized> Store for Arc<S> {
    pass_every_call_on!(this => **this);
}

impl Store for Box<dyn Store> {
    pass_every_call_on!(this => **this);
}
