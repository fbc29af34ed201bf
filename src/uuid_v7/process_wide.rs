//! The generator behind `now`, which starts itself on first use.

use uuid::Uuid;

use super::bits::RawUuid;
use super::local::Local;
use super::source::Source;
use crate::clock::ClockChoice;
use crate::error::Error;
use crate::os::{OnceBox, Unnested};
use crate::sync::{process_wide, thread_local};

process_wide! {
    static DEFAULT: OnceBox<Source> = OnceBox::new();
}

thread_local! {
    static LOCAL: Unnested<Local> = const { Unnested::new(Local::new()) };
}

#[inline]
fn default_source() -> Result<&'static Source, Error> {
    DEFAULT.get_or_make(|| Source::new(&ClockChoice::Exact, None))
}

/// A new version 7 UUID. It needs no set-up, takes no lock and never waits.
///
/// The IDs strictly increase across all the threads of a process, and across the children that it
/// forks after its first call. That holds at any rate, and whatever the clock does.
///
/// # Panics
/// If the operating system has no random bytes when a thread needs its seed. [`try_now`] returns
/// that as an error.
#[inline]
pub fn now() -> Uuid {
    try_now().expect("cannot start making UUIDs")
}

/// [`now`], without the panic. Call it once at start-up to learn early whether UUIDs can be made.
///
/// # Errors
/// If the operating system has no random bytes when a thread needs a seed: on its first call, and on
/// its first after a fork or a [`reseed`].
#[inline(always)]
pub fn try_now() -> Result<Uuid, Error> {
    let source = default_source()?;
    source.next_id_of_process(source.clock.exact_now().unix_ms()).map(RawUuid::to_uuid)
}

/// A new ID through the calling thread's own [`Handle`](super::Handle), which scales with cores.
/// The IDs of one thread strictly increase, and those of two threads are ordered by millisecond only.
///
/// # Errors
/// As [`try_now`].
#[inline(always)]
pub fn next_id() -> Result<Uuid, Error> {
    let id = match LOCAL.try_with(|local| local.enter()?.ready_id()) {
        Ok(Some(id)) => id,
        _ => next_id_slowly()?,
    };
    Ok(id.to_uuid())
}

#[cold]
#[inline(never)]
fn next_id_slowly() -> Result<RawUuid, Error> {
    let source = default_source()?;
    let own = LOCAL.try_with(|local| Some(local.enter()?.next_id_slowly(source)));
    // The thread's handle may be gone as the thread ends, or in use by an interrupted call.
    own.ok().flatten().unwrap_or_else(|| source.next_id())
}

/// Gives every thread and handle of this process a new seed from the operating system, at once.
///
/// A `fork` needs no call. Nor does the restore of a snapshot, whose copies differ from their next
/// millisecond on. A call right after the restore also covers the rest of the snapshot's own
/// millisecond, which it skips. Later IDs are still greater than earlier ones, and however often you
/// call it, it puts their time at most one millisecond ahead.
/// [Snapshots](crate::manual::deployment#snapshots) says what a reseed does not reach.
///
/// # Errors
/// If the operating system has no random bytes. The old seeds are dropped all the same, so other
/// calls fail too until it has some. Call `reseed` again then.
pub fn reseed() -> Result<(), Error> {
    default_source()?.reseed()
}
