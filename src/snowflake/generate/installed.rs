//! The process-wide generator, and the block that each thread has reserved from it.

use core::cell::Cell;

use super::per_core::PerCore;
use crate::engine::{Engine, IfExhausted, LocalBlock};
use crate::error::{Error, ErrorKind};
use crate::os::OnceBox;
use crate::snowflake::value::Snowflake;
use crate::sync::{process_wide, thread_local};

/// A thread's own handle. It has no destructor, so other thread-locals' destructors can still use it.
struct Local {
    block: LocalBlock,
    engine: Cell<Option<&'static Engine>>,
}

process_wide! {
    static INSTALLED: OnceBox<PerCore> = OnceBox::new();
}

thread_local! {
    static LOCAL: Local = const { Local { block: LocalBlock::new(), engine: Cell::new(None) } };
}

/// Makes a [`Generator`](crate::Generator) or a [`PerCore`] set the source of [`next_id`], for
/// the life of the process.
///
/// ```
/// coreflake::install(coreflake::Generator::new(7)?)?;
/// let id = coreflake::next_id()?; // from any thread
/// # Ok::<(), coreflake::Error>(())
/// ```
///
/// # Errors
/// If one is installed already.
pub fn install(generator: impl Into<PerCore>) -> Result<(), Error> {
    match INSTALLED.set(generator.into()) {
        Ok(_) => Ok(()),
        Err(first) => Err(Error::setting(format_args!(
            "a process-wide generator is installed already, on node {}: install only once",
            first.generators()[0].node()
        ))),
    }
}

/// The next ID from the [installed](install) generator, through the calling thread's own handle.
///
/// # Errors
/// If nothing is installed, or as [`Generator::next_id`](crate::Generator::next_id).
#[inline]
pub fn next_id() -> Result<Snowflake, Error> {
    next(IfExhausted::Wait)
}

/// [`next_id`], without waiting.
///
/// # Errors
/// If nothing is installed, or as [`Generator::try_next_id`](crate::Generator::try_next_id).
#[inline]
pub fn try_next_id() -> Result<Snowflake, Error> {
    next(IfExhausted::Fail)
}

#[inline(always)]
fn next(if_exhausted: IfExhausted) -> Result<Snowflake, Error> {
    let id = match LOCAL.try_with(|local| local.block.pop_if_cached()) {
        Ok(Some(id)) => Ok(id),
        _ => pop_or_refill(if_exhausted),
    };
    id.map(Snowflake::from_fields)
}

#[inline(never)]
fn pop_or_refill(if_exhausted: IfExhausted) -> Result<u64, Error> {
    let Some(set) = INSTALLED.get() else {
        let message = "no process-wide generator is installed: call coreflake::install first";
        return Err(Error::fixed(ErrorKind::InvalidSetting, message));
    };
    let own = LOCAL.try_with(|local| {
        let engine =
            local.engine.get().unwrap_or_else(|| set.generators()[set.next_in_turn()].engine());
        local.engine.set(Some(engine));
        local.block.pop_or_refill(engine, if_exhausted)
    });
    // Where thread-locals are emulated, even one without a destructor is gone as its thread ends.
    own.unwrap_or_else(|_| set.first_engine().next(if_exhausted))
}
