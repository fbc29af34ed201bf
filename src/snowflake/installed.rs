//! The process-wide generator, and the block that each thread has reserved from it.

use std::cell::Cell;

use super::generator::Generator;
use super::id::Snowflake;
use super::per_core::PerCore;
use crate::engine::{Engine, IfExhausted, LocalBlock};
use crate::error::{Error, ErrorKind};
use crate::os::OnceBox;
use crate::sync::{process_wide, thread_local};
use crate::timestamp::Timestamp;

/// A link in the list of all the sets that were ever installed. The last one is in use. No link is
/// ever freed, because a thread may still be using it.
struct Installed {
    set: PerCore,
    replaced_by: OnceBox<Installed>,
}

impl Installed {
    fn new(set: PerCore) -> Self {
        Self { set, replaced_by: OnceBox::new() }
    }

    fn latest(mut self: &Self) -> &Self {
        while let Some(next) = self.replaced_by.get() {
            self = next;
        }
        self
    }
}

/// A thread's own handle. It has no destructor, so other thread-locals' destructors can still use it.
struct Local {
    block: LocalBlock,
    /// The set that this thread last used, and its own node in that set.
    source: Cell<Option<(&'static Installed, &'static Engine)>>,
    /// The latest time that this thread has used in any replaced set.
    used_before: Cell<Timestamp>,
}

process_wide! {
    static FIRST: OnceBox<Installed> = OnceBox::new();
}

thread_local! {
    static LOCAL: Local = const { Local { block: LocalBlock::new(), source: Cell::new(None), used_before: Cell::new(Timestamp::UNIX_EPOCH) } };
}

/// Makes a [`Generator`] or a [`PerCore`] set the source of [`next_id`].
///
/// ```
/// coreflake::install(coreflake::Generator::new(7)?)?;
/// let id = coreflake::next_id()?; // from any thread
/// # Ok::<(), coreflake::Error>(())
/// ```
///
/// # Errors
/// If one is installed already. To replace it on purpose, use [`reinstall`].
pub fn install(generator: impl Into<PerCore>) -> Result<(), Error> {
    match FIRST.set(Installed::new(generator.into())) {
        Ok(_) => Ok(()),
        Err(first) => Err(Error::setting(format_args!(
            "a process-wide generator is installed already, on node {}: install only once, or call reinstall",
            first.latest().set.generators()[0].node()
        ))),
    }
}

/// Like [`install`], but replaces the generator that is installed, if there is one. This is for a
/// daemon that has forked away from the process that holds its lease, and for the hook that runs
/// when a snapshot is restored.
///
/// No call of [`next_id`] that begins afterwards uses the old generator. If the two have the same
/// layout, each thread's IDs keep increasing. The usual rule for nodes still applies: the new
/// generator must not lease a node that the old one has as a fixed node, or the other way round.
///
/// If this process leased the old generator's node, that generator and all its clones stop, as after
/// a release. But the store is never told, because other copies of a snapshot may still be using the
/// same lease. So the node stays out of use until its mark, or in a directory store until this
/// process ends. Where there are no copies, [release](PerCore::release) the old generator first. Its
/// memory is never freed.
///
/// ```
/// use coreflake::Generator;
///
/// coreflake::install(Generator::new(7)?)?;
/// let before = coreflake::next_id()?;
/// coreflake::reinstall(Generator::new(3)?);
/// assert!(coreflake::next_id()? > before);
/// # Ok::<(), coreflake::Error>(())
/// ```
pub fn reinstall(generator: impl Into<PerCore>) {
    let set = generator.into();
    let Err(mut old) = FIRST.set(Installed::new(set.clone())) else { return };
    // Racing replacements each go behind whichever came before them.
    loop {
        old = old.latest();
        let used = old.set.generators().iter().map(|old| old.engine().last_time()).max();
        for new in set.generators() {
            new.engine().skip_past(used.unwrap_or_default());
        }
        if old.replaced_by.set(Installed::new(set.clone())).is_ok() {
            break;
        }
    }
    // The old leases stop only now, so that a call which finds one stopped also finds the new set.
    let is_kept = |old: &Generator| set.generators().iter().any(|new| new.is_clone_of(old));
    let leases =
        old.set.generators().iter().filter(|old| !is_kept(old)).filter_map(Generator::lease);
    leases.for_each(|lease| lease.abandon());
}

/// The [installed](install) generator, as a set, or `None` if there is none. Use it to read the
/// status of its lease, and to release it at shutdown.
///
/// ```
/// if let Some(set) = coreflake::installed() {
///     set.release()?;
/// }
/// # Ok::<(), coreflake::Error>(())
/// ```
pub fn installed() -> Option<&'static PerCore> {
    Some(&FIRST.get()?.latest().set)
}

/// The next ID from the [installed](install) generator, through the calling thread's own handle.
///
/// # Errors
/// If nothing is installed, or as [`Generator::next_id`].
#[inline]
pub fn next_id() -> Result<Snowflake, Error> {
    next(IfExhausted::Wait)
}

/// [`next_id`], without waiting.
///
/// # Errors
/// If nothing is installed, or as [`Generator::try_next_id`].
#[inline]
pub fn try_next_id() -> Result<Snowflake, Error> {
    next(IfExhausted::Fail)
}

#[inline(always)]
fn next(if_exhausted: IfExhausted) -> Result<Snowflake, Error> {
    let id = match LOCAL.try_with(|local| local.engine().and_then(|_| local.block.pop_if_cached()))
    {
        Ok(Some(id)) => Ok(id),
        _ => pop_or_refill(if_exhausted),
    };
    id.map(Snowflake::from_fields)
}

#[inline(never)]
fn pop_or_refill(if_exhausted: IfExhausted) -> Result<u64, Error> {
    // Where thread-locals are emulated, even one without a destructor is gone as its thread ends.
    let own = LOCAL.try_with(|local| local.pop_or_refill(if_exhausted));
    own.unwrap_or_else(|_| latest()?.set.first_engine().next(if_exhausted))
}

fn latest() -> Result<&'static Installed, Error> {
    let message = "no process-wide generator is installed: call coreflake::install first";
    FIRST.get().map(Installed::latest).ok_or(Error::fixed(ErrorKind::InvalidSetting, message))
}

impl Local {
    /// This thread's node, unless it has none yet or its set has been replaced.
    #[inline(always)]
    fn engine(&self) -> Option<&'static Engine> {
        let (installed, engine) = self.source.get()?;
        installed.replaced_by.get().is_none().then_some(engine)
    }

    #[inline(always)]
    fn pop_or_refill(&self, if_exhausted: IfExhausted) -> Result<u64, Error> {
        loop {
            let engine = self.engine().map_or_else(|| self.move_to_latest(), Ok)?;
            match self.block.pop_or_refill(engine, if_exhausted) {
                // A replacement stopped the old lease during this call.
                Err(_) if self.engine().is_none() => {}
                result => return result,
            }
        }
    }

    #[cold]
    fn move_to_latest(&self) -> Result<&'static Engine, Error> {
        let installed = latest()?;
        let engine = installed.set.generators()[installed.set.next_in_turn()].engine();
        if let Some((_, old)) = self.source.replace(Some((installed, engine))) {
            // This thread may have used a later tick than `reinstall` saw, and its IDs must increase.
            let used = self.used_before.get().max(old.layout.start_of(self.block.leave_engine()));
            self.used_before.set(used);
            engine.skip_past(used);
        }
        Ok(engine)
    }
}
