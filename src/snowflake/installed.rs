//! The process-wide generator, and the block that each thread has reserved from it.

use std::sync::{Arc, Weak};
use std::{mem, ptr};

use super::generator::Generator;
use super::host::WRONG_CLOCK_LEAD;
use super::id::Snowflake;
use super::per_core::PerCore;
use crate::engine::{BitLayout, Engine, IfExhausted, LocalBlock};
use crate::error::{Error, ErrorKind};
use crate::os::{AtomicRef, PerProcess, Unnested};
use crate::sync::{MutexGuard, process_wide, spin_loop, thread_local};
use crate::timestamp::Timestamp;

/// These few bytes are never freed, because any thread may still be looking at them.
enum Installed {
    /// Most programs install only once. That set is kept for good, so that calls need not count
    /// their uses of it.
    First(PerCore),
    /// A later `reinstall` frees this set, once no call is using it.
    Replacement(Weak<PerCore>),
}

impl Installed {
    #[inline(always)]
    fn is_current(&self) -> bool {
        CURRENT.get().is_some_and(|current| ptr::eq(current, self))
    }

    /// `None` if the set has been replaced and freed.
    #[inline(always)]
    fn with_set<T>(&self, work: impl FnOnce(&PerCore) -> T) -> Option<T> {
        let upgraded;
        Some(work(match self {
            Self::First(set) => set,
            Self::Replacement(set) => {
                upgraded = set.upgrade()?;
                &upgraded
            }
        }))
    }
}

/// A thread's own handle. It has no destructor, so other thread-locals' destructors can still use it.
struct Local {
    block: LocalBlock,
    source: Option<Source>,
    /// The latest time that this thread has used in any replaced set.
    used_before: Timestamp,
}

/// The set that a thread last used, and its own node in that set.
struct Source {
    installed: &'static Installed,
    index: usize,
    layout: BitLayout,
}

process_wide! {
    static CURRENT: AtomicRef<Installed> = AtomicRef::new();
}

/// What `reinstall` keeps from one call to the next.
#[derive(Default)]
struct Replacements {
    /// Those that are not yet freed. They are owned here so that no call for an ID ever has to free one.
    sets: Vec<Arc<PerCore>>,
    /// The generators that were stopped last, whose leases are not released yet.
    stopped: Vec<Generator>,
}

process_wide! {
    /// `CURRENT` changes only under this lock.
    static REPLACEMENTS: PerProcess<Replacements> = PerProcess::new();
}

thread_local! {
    static LOCAL: Unnested<Local> = const {
        Unnested::new(Local {
            block: LocalBlock::new(),
            source: None,
            used_before: Timestamp::UNIX_EPOCH,
        })
    };
}

fn lock_replacements() -> MutexGuard<'static, Replacements> {
    REPLACEMENTS.lock().expect("building a generator has set up this process's words")
}

/// Makes a [`Generator`] or a [`PerCore`] set the source of [`next_id`].
///
/// ```
/// use coreflake::{Generator, lease::Lease};
///
/// # let store = coreflake::lease::MemoryStore::new();
/// let ids = Generator::builder().lease(Lease::new(store)).build()?;
/// coreflake::install(ids)?; // once, at start-up
/// let id = coreflake::next_id()?; // from any thread
/// # Ok::<(), coreflake::Error>(())
/// ```
///
/// # Errors
/// If one is installed already. To replace it on purpose, use [`reinstall`].
pub fn install(generator: impl Into<PerCore>) -> Result<(), Error> {
    let set = generator.into();
    let _lock = lock_replacements();
    if let Some(old) = installed() {
        return Err(Error::setting(format_args!(
            "a process-wide generator is installed already, on node {}: install only once, or call reinstall",
            old.generators()[0].node()
        )));
    }
    CURRENT.set(Box::leak(Box::new(Installed::First(set))));
    Ok(())
}

/// Like [`install`], but replaces the generator that is installed, if there is one. This is for a
/// daemon that has forked away from the process that holds its lease, and for the hook that runs
/// when a snapshot is restored.
///
/// No call of [`next_id`] that begins afterwards uses the old generator. If the two have the same
/// layout, each thread's IDs keep increasing, unless a wrong clock had put them over an hour ahead.
/// The usual rule for nodes still applies: the new generator must not lease a node that the old one
/// has as a fixed node, or the other way round.
///
/// If this process leased the old generator's node, that generator and all its clones stop, as after
/// a release. But other copies of a snapshot may still be using the node. So it comes free only at its
/// [mark](crate::manual::guarantees#terms), within one lease time, or at the next `reinstall`, which waits for the store to release it.
/// Where there are no copies, you can [release](PerCore::release) the old generator first.
///
/// ```
/// use coreflake::{Generator, lease::Lease};
///
/// # let store = coreflake::lease::MemoryStore::new();
/// let builder = Generator::builder().lease(Lease::new(store));
/// coreflake::install(builder.clone().build()?)?;
/// let before = coreflake::next_id()?;
///
/// coreflake::reinstall(builder.build()?); // on a node of its own
/// assert!(coreflake::next_id()? > before);
/// # Ok::<(), coreflake::Error>(())
/// ```
pub fn reinstall(generator: impl Into<PerCore>) {
    let set = generator.into();
    let mut replacements = lock_replacements();
    let Some(old) = installed() else {
        return CURRENT.set(Box::leak(Box::new(Installed::First(set))));
    };
    let used = old.generators().iter().map(|old| old.engine().last_time()).max();
    for new in set.generators() {
        go_on_after(used.unwrap_or_default(), new.engine());
    }
    let set = Arc::new(set);
    CURRENT.set(Box::leak(Box::new(Installed::Replacement(Arc::downgrade(&set)))));

    // The old leases stop only now, so that a call which finds one stopped also finds the new set.
    let is_kept = |old: &Generator| set.generators().iter().any(|new| new.is_clone_of(old));
    let stopped = Vec::from_iter(old.generators().iter().filter(|old| !is_kept(old)).cloned());
    stopped.iter().filter_map(Generator::lease).for_each(|lease| lease.abandon());

    // A set that a call is still using is left for the next time.
    let earlier = mem::replace(&mut *replacements, Replacements { sets: vec![set], stopped });
    replacements.sets.extend(earlier.sets.into_iter().filter_map(|set| Arc::try_unwrap(set).err()));
    drop(replacements);
    earlier.stopped.iter().filter_map(Generator::lease).for_each(|lease| lease.release_abandoned());
}

/// Makes the engine's IDs come after `used`, unless that would spread a wrong clock to its node.
/// It returns whether it did.
fn go_on_after(used: Timestamp, engine: &Engine) -> bool {
    let is_plausible = used.saturating_duration_since(engine.clock.true_now()) <= WRONG_CLOCK_LEAD;
    if is_plausible {
        engine.skip_past(used);
    }
    is_plausible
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
pub fn installed() -> Option<PerCore> {
    with_current(|_, set| Ok(set.clone())).ok()
}

/// The next ID from the [installed](install) generator, through the calling thread's own handle.
///
/// A signal handler may call it, even one that has interrupted another call.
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
    let id = match LOCAL.try_with(|local| local.enter()?.current_block()?.pop_if_cached()) {
        Ok(Some(id)) => Ok(id),
        _ => pop_or_refill(if_exhausted),
    };
    id.map(Snowflake::from_fields)
}

#[inline(never)]
fn pop_or_refill(if_exhausted: IfExhausted) -> Result<u64, Error> {
    let own = LOCAL.try_with(|local| Some(local.enter()?.pop_or_refill(if_exhausted)));
    // The handle may be in use by an interrupted call. And where thread-locals are emulated, even one
    // without a destructor is gone as its thread ends.
    own.ok().flatten().unwrap_or_else(|| next_without_a_handle(if_exhausted))
}

#[cold]
fn next_without_a_handle(if_exhausted: IfExhausted) -> Result<u64, Error> {
    with_current(|_, set| set.first_engine().next(if_exhausted))
}

/// Runs `work` on the installed set, and again on its replacement if that made it fail.
#[inline(always)]
fn with_current<T>(
    mut work: impl FnMut(&'static Installed, &PerCore) -> Result<T, Error>,
) -> Result<T, Error> {
    loop {
        let Some(installed) = CURRENT.get() else {
            let message = "no process-wide generator is installed: call coreflake::install first";
            return Err(Error::fixed(ErrorKind::InvalidSetting, message));
        };
        match installed.with_set(|set| work(installed, set)) {
            Some(result) if result.is_ok() || installed.is_current() => return result,
            _ => spin_loop(),
        }
    }
}

impl Local {
    /// This thread's block, unless it has none yet or its set has been replaced.
    #[inline(always)]
    fn current_block(&self) -> Option<&LocalBlock> {
        self.source.as_ref()?.installed.is_current().then_some(&self.block)
    }

    #[inline(always)]
    fn pop_or_refill(&mut self, if_exhausted: IfExhausted) -> Result<u64, Error> {
        if let Some(id) = self.current_block().and_then(LocalBlock::pop_if_exact) {
            return Ok(id);
        }
        with_current(|installed, set| {
            let index = match &self.source {
                Some(source) if ptr::eq(source.installed, installed) => source.index,
                _ => self.move_to(installed, set),
            };
            self.block.refill_and_pop(set.generators()[index].engine(), if_exhausted)
        })
    }

    /// Returns the index of this thread's node in `set`.
    #[cold]
    fn move_to(&mut self, installed: &'static Installed, set: &PerCore) -> usize {
        let index = set.next_in_turn();
        let engine = set.generators()[index].engine();
        if let Some(old) = self.source.replace(Source { installed, index, layout: engine.layout }) {
            // This thread may have used a later tick than `reinstall` saw, and its IDs must increase.
            let used = old.layout.start_of(self.block.leave_engine());
            self.used_before = self.used_before.max(used);
            if !go_on_after(self.used_before, engine) {
                self.used_before = Timestamp::UNIX_EPOCH;
            }
        }
        index
    }
}
