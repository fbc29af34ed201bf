//! One state for each node of the process, so that a generator built again goes on from the last.

use core::time::Duration;

use super::layout::{Field, Layout};
use super::state::{Grant, State};
use super::step::Rules;
use crate::clock::Source;
use crate::error::Error;
use crate::os::{self, PublishedMap, Shared};
use crate::sync::process_wide;

/// What two generators have in common if they would issue the same IDs. The width of the time,
/// and whether the node is split, change no ID.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Key {
    node: u32,
    fields: [Field; 2],
    epoch_and_tick: (u64, u32),
}

struct Entry {
    state: Shared<State>,
    max_lead: u64,
}

process_wide! {
    static STATES: PublishedMap<Key, Entry> = PublishedMap::new();
}

/// The state of `node` on the system clock.
///
/// A process that has only just exited may have used this tick, and its lead. So the first call
/// counts those as used, and waits for the tick to end.
pub(super) fn state_of(
    node: u32,
    layout: &Layout,
    rules: Rules,
    clock: &Source,
) -> Result<Shared<State>, Error> {
    let key = Key {
        node,
        fields: [layout.node, layout.sequence],
        epoch_and_tick: (layout.epoch.unix_ms(), layout.tick_ms),
    };
    let mut first_tick_ends = None;
    let entry = STATES.get_or_make(key, || {
        let now = layout.checked_tick_at(clock.true_now())?;
        first_tick_ends = Some(layout.start_of(now + 1).to_wall());
        let used = rules.end_of((now + rules.max_lead).min(layout.time.max()));
        let state = Shared::new(State::new(Grant::for_ever(layout, node), used))?;
        Ok(Entry { state, max_lead: rules.max_lead })
    })?;
    if entry.max_lead != rules.max_lead {
        let [asked, in_use]: [Duration; 2] =
            [rules.max_lead, entry.max_lead].map(|ticks| layout.span_of(ticks));
        return Err(Error::setting(format_args!(
            "max_lead {asked:?} is not allowed: this process uses node {node} with max_lead {in_use:?}"
        )));
    }
    if let Some(end) = first_tick_ends {
        os::sleep(end.saturating_sub(clock.wall()).min(layout.tick()));
    }
    Ok(entry.state.clone())
}
