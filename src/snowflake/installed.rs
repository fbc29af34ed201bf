//! The process-wide generator, and each thread's own cursor into it.

use core::cell::Cell;

use super::cursor::Cursor;
use super::id::Snowflake;
use super::issuer::Issuer;
use super::per_core::PerCore;
use super::wait::IfExhausted;
use crate::error::{Error, ErrorKind};
use crate::os::Published;
use crate::sync::{process_wide, thread_local};

/// It has no destructor, so other thread-locals' destructors can still use it.
struct Local {
    cursor: Cursor,
    issuer: Cell<Option<&'static Issuer>>,
}

process_wide! {
    static INSTALLED: Published<PerCore> = Published::new();
}

thread_local! {
    static LOCAL: Local = const { Local { cursor: Cursor::new(), issuer: Cell::new(None) } };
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
    match LOCAL.try_with(|local| local.cursor.pop_if_current()) {
        Ok(Some(id)) => Ok(id),
        _ => renew_and_pop(if_exhausted),
    }
}

#[cold]
fn renew_and_pop(if_exhausted: IfExhausted) -> Result<Snowflake, Error> {
    let Some(set) = INSTALLED.get() else {
        let message = "no process-wide generator is installed: call coreflake::install first";
        return Err(Error::fixed(ErrorKind::InvalidSetting, message));
    };
    let own = LOCAL.try_with(|local| {
        let issuer = local.issuer.get().unwrap_or_else(|| set.next_in_turn().issuer());
        local.issuer.set(Some(issuer));
        local.cursor.renew_and_pop(issuer, if_exhausted)
    });
    // A platform without native thread-locals tears down even those that have no destructor.
    own.unwrap_or_else(|_| set.generators()[0].issuer().next(if_exhausted))
}
