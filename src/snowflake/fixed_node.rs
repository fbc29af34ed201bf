//! One state for each fixed node of the process. A second generator for the same node shares the
//! state of the first, and so cannot repeat its IDs. On Linux, `host` extends that to other processes.

use core::time::Duration;

use super::host::{self, WRONG_CLOCK_LEAD};
use crate::clock::ClockSource;
use crate::engine::{BitLayout, Field, Grant, Rules, Slot, State};
use crate::error::Error;
use crate::os::OnceMap;
use crate::sync::process_wide;
use crate::timestamp::Timestamp;

/// Two generators with equal keys would issue the same IDs. The width of the time field is left
/// out, because it changes no ID.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Key {
    node: u32,
    fields: [Field; 2],
    epoch_and_tick: (u64, u32),
}

struct Entry {
    state: State,
    max_lead: u64,
}

process_wide! {
    static STATES: OnceMap<Key, Entry> = OnceMap::new();
}

/// The state of `node` on the system clock.
///
/// A process that has only just exited may have used this node in the current tick, and up to
/// `max_lead` beyond it. Even on Linux it may have left no trace, as in another container. So the
/// first call marks those ticks as used, unless the node is in use on this host. If the current tick
/// is used up, it also returns the time at which that ends, which the caller should wait for.
pub(crate) fn state_of(
    node: u32,
    layout: &BitLayout,
    rules: Rules,
    clock: &ClockSource,
) -> Result<(State, Option<Timestamp>), Error> {
    let key = Key {
        node,
        fields: [layout.node, layout.sequence],
        epoch_and_tick: (layout.epoch.unix_ms(), layout.tick_ms),
    };
    let mut first_tick_ends = None;
    let entry = STATES.get_or_make(key, || {
        let now = layout.checked_tick_at(clock.true_now())?;
        let used = rules.end_of((now + rules.max_lead).min(layout.time.max()));
        let grant = Grant::unlimited(layout, node);
        let state = match host::join(layout, node, used) {
            Some(words) => State::on(words, grant)?,
            None => State::new(grant, used)?,
        };
        if state.peek() >= rules.end_of(now) {
            first_tick_ends = Some(layout.start_of(now + 1));
        }
        Ok(Entry { state, max_lead: rules.max_lead })
    })?;
    if entry.max_lead != rules.max_lead {
        let [asked, in_use]: [Duration; 2] =
            [rules.max_lead, entry.max_lead].map(|ticks| layout.span_of(ticks));
        return Err(Error::setting(format_args!(
            "max_lead {asked:?} is not allowed: this process uses node {node} with max_lead {in_use:?}"
        )));
    }
    Ok((entry.state.clone(), first_tick_ends))
}

/// Refuses a `floor`, from the setting `after`, that is far ahead of the clock while the node is in
/// use on this host. All who share the node would take that time over, and at the end of the layout
/// they would have no IDs left.
///
/// An earlier generator of this process counts too, because a forked child may be using it.
pub(super) fn check_floor(
    node: u32,
    layout: &BitLayout,
    rules: Rules,
    floor: Slot,
    now: Timestamp,
) -> Result<(), Error> {
    let time = layout.start_of(rules.tick_of(floor));
    let is_far_ahead = time.saturating_duration_since(now) > WRONG_CLOCK_LEAD;
    if is_far_ahead && host::is_in_use_below(layout, node, floor) {
        return Err(Error::setting(format_args!(
            "after is not allowed: its time, {time}, is more than an hour ahead of the clock, and would move the other generators of node {node} on this host there too. Check the ID and its layout, or use a node that no generator has yet"
        )));
    }
    Ok(())
}
