//! The calls for an operator: creating a namespace, and fencing one after the store lost records.

use super::contract::namespace::Namespace;
use super::known_namespace::check_clock;
use super::settings::Lease;
use crate::error::Error;
use crate::os;
use crate::snowflake::Layout;
use crate::timestamp::Timestamp;

/// Stores keep times in signed 64-bit columns.
const LAST_FENCE: Timestamp = Timestamp::from_unix_ms(i64::MAX as u64);

impl Lease {
    /// Creates the namespace for `layout` and this lease's
    /// [`namespace_nodes`](Self::namespace_nodes), and returns what the store has recorded. It takes
    /// no node, and it changes nothing if the namespace exists.
    ///
    /// Call it once, when you set a service up. Do not call it at each start, or
    /// [`existing`](Self::existing) can never notice that the store has lost the namespace.
    ///
    /// # Errors
    /// If a setting is out of range, the store fails, or the namespace exists with another layout
    /// or without these nodes.
    pub fn create_namespace(&self, layout: Layout) -> Result<Namespace, Error> {
        let settings = self.check(layout, None)?;
        let recorded = settings.store.open(&settings.name, &settings.proposed)?;
        settings.check_against(&recorded).map(|()| recorded)
    }

    /// [Fences](Self::fence_until) the namespace until one lease [`time`](Self::time) from now, and
    /// returns that time. "Now" is the later of the system's clock and the store's.
    ///
    /// # Errors
    /// If the store fails or has no fences, or if the system's clock is more than an hour ahead of
    /// the store's and you have not set [`trust_clock`](Self::trust_clock).
    pub fn fence(&self) -> Result<Timestamp, Error> {
        let now = Timestamp::from_wall(os::wall());
        let survey = self.store.survey(&self.namespace.parse()?)?;
        if !self.trusts_clock {
            check_clock(now, survey.as_ref())?;
        }
        let store_now = survey.and_then(|survey| survey.now).unwrap_or(now);
        let until = now.max(store_now).saturating_add(self.time);
        self.fence_until(until).map(|()| until)
    }

    /// Makes the store treat every node of the namespace as used up to `until`. A newcomer then
    /// waits until its clock has passed that time, while running holders keep their nodes.
    ///
    /// Call it after the store has lost records, as through a restored backup, with a time that is
    /// later than every mark that the store had granted. The namespace need not exist. A fence never
    /// moves back, so an earlier time changes nothing.
    ///
    /// # Errors
    /// If the store fails or has no fences.
    pub fn fence_until(&self, until: Timestamp) -> Result<(), Error> {
        self.store.fence(&self.namespace.parse()?, until.min(LAST_FENCE))
    }
}
