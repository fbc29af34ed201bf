//! The crate's one error type.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use alloc::sync::Arc;
use core::fmt;
use core::panic::AssertUnwindSafe;
use core::time::Duration;

use crate::timestamp::{Timestamp, whole_ms};

/// Why a call failed. Every fallible call of this crate returns this type.
///
/// A program should match on [`kind`](Self::kind). The message is for people: it names the cause,
/// and where a setting is wrong, its value and what is allowed. A call that fails uses up no ID.
///
/// If the operating system or a database's driver caused the error, its own error is the
/// [`source`](core::error::Error::source), unless that could show a secret. The message is complete
/// without it. Two errors are equal if their kinds and messages are.
///
/// ```
/// use coreflake::{ErrorKind, Generator};
///
/// let error = Generator::new(1024).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::InvalidSetting);
/// assert_eq!(error.to_string(), "node 1024 is out of range: the layout allows 0 to 1023");
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Repr);

/// The classes of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting is missing, out of range or in conflict with another.
    InvalidSetting,
    /// A text or a number is not an ID of the expected kind.
    InvalidId,
    /// The tick has no IDs left. [`Error::retry_after`] says when there will be more.
    Exhausted,
    /// A [`Backfill`](crate::Backfill) has used all its IDs of a tick, for good.
    BackfillFull,
    /// A waiting call reached its deadline.
    TimedOut,
    /// The clock is further behind the last ID than `max_rollback` allows. [`Error::clock_gap`] says
    /// by how much.
    ClockWentBack,
    /// A time lies before the layout's epoch or after its last tick.
    TimeOutOfRange,
    /// The lease was not renewed in time, so the node may not be used any further. Calls work again
    /// once a renewal succeeds.
    LeaseExpired,
    /// The lease was released.
    LeaseReleased,
    /// The lease belongs to the process that this one was forked from, so it cannot be renewed or
    /// released here. From a call for an ID, it means that the parent has released the lease, or has
    /// shown no sign of life for one lease time.
    LeaseInherited,
    /// Every node that the lease may take is held by another process, or was used too recently.
    NoFreeNode,
    /// Another process was using the leased node, so IDs may have been repeated. The lease's status
    /// shows this, while the lease recovers by itself.
    NodeShared,
    /// A store tells a holder that a copy of its process, as from a snapshot, has renewed the lease
    /// first. The holder acts on this by itself, so only a store that wraps another sees it.
    LeaseCopied,
    /// A store tells a holder that a process on this host has taken its node as a fixed node. As with
    /// [`LeaseCopied`](Self::LeaseCopied), only a store that wraps another sees it.
    NodeFixed,
    /// A store did not answer, or failed in a way that may pass.
    StoreUnavailable,
    /// A store failed in a way that a retry cannot cure, such as a wrong password or a damaged
    /// record.
    StoreRefused,
    /// The operating system refused memory, a thread or random bytes.
    Os,
}

/// Every variant but `Described` is made without allocating, which the `try_*` calls rely on.
///
/// The tag is a whole word because a `Result` puts its ID right behind it. Behind a narrower tag,
/// the compiler moves an ObjectId through the stack in odd pieces.
#[derive(Clone, PartialEq, Eq)]
#[repr(u64)]
enum Repr {
    Exhausted { retry_after: Duration },
    TimedOut { max_wait: Duration },
    ClockWentBack { gap_ms: u64, allowed_ms: u64 },
    BeforeEpoch { time: Timestamp, epoch: Timestamp },
    AfterEnd { time: Timestamp, last: Timestamp },
    LeaseExpired { node: u32, mark: Timestamp },
    Fixed(ErrorKind, &'static str),
    Described(ErrorKind, Box<Description>),
}

#[derive(Clone)]
struct Description {
    message: String,
    source: Option<Source>,
}

/// It is shared so that an error can be cloned. Nothing changes it, so a panic cannot leave it broken.
type Source = Arc<AssertUnwindSafe<Box<dyn core::error::Error + Send + Sync>>>;

impl PartialEq for Description {
    fn eq(&self, other: &Self) -> bool {
        self.message == other.message
    }
}

impl Eq for Description {}

impl Error {
    /// An error with a message of your own, as a lease store returns.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self::described(kind, message, None)
    }

    /// Makes `source` the error's [`source`](core::error::Error::source). The kind and the message
    /// stay as they are. Programs print an error's source, so it must hold no secret.
    ///
    /// ```
    /// use std::error::Error as _;
    /// use std::io;
    ///
    /// use coreflake::{Error, ErrorKind};
    ///
    /// let cause = io::Error::from(io::ErrorKind::TimedOut);
    /// let error = Error::new(ErrorKind::StoreUnavailable, "no answer").with_source(cause);
    /// assert!(error.source().is_some_and(|source| source.is::<io::Error>()));
    /// ```
    #[cold]
    #[must_use]
    pub fn with_source(self, source: impl Into<Box<dyn core::error::Error + Send + Sync>>) -> Self {
        Self::described(self.kind(), self, Some(Arc::new(AssertUnwindSafe(source.into()))))
    }

    /// An error with the message "`context`: `cause`", and with `cause` as its source.
    #[cold]
    pub(crate) fn caused_by(
        kind: ErrorKind,
        context: impl fmt::Display,
        cause: impl core::error::Error + Send + Sync + 'static,
    ) -> Self {
        Self::new(kind, format_args!("{context}: {cause}")).with_source(cause)
    }

    /// This error's kind and source, with another message.
    #[cfg_attr(not(feature = "std"), allow(dead_code))]
    pub(crate) fn reworded(&self, message: impl fmt::Display) -> Self {
        self.recast(self.kind(), message)
    }

    /// This error's source, with another kind and message.
    #[cold]
    pub(crate) fn recast(&self, kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self::described(kind, message, self.shared_source().cloned())
    }

    fn described(kind: ErrorKind, message: impl fmt::Display, source: Option<Source>) -> Self {
        let message = message.to_string();
        Self(Repr::Described(kind, Box::new(Description { message, source })))
    }

    fn shared_source(&self) -> Option<&Source> {
        match &self.0 {
            Repr::Described(_, description) => description.source.as_ref(),
            _ => None,
        }
    }

    /// The class of this error.
    pub const fn kind(&self) -> ErrorKind {
        match self.0 {
            Repr::Exhausted { .. } => ErrorKind::Exhausted,
            Repr::TimedOut { .. } => ErrorKind::TimedOut,
            Repr::ClockWentBack { .. } => ErrorKind::ClockWentBack,
            Repr::BeforeEpoch { .. } | Repr::AfterEnd { .. } => ErrorKind::TimeOutOfRange,
            Repr::LeaseExpired { .. } => ErrorKind::LeaseExpired,
            Repr::Fixed(kind, _) | Repr::Described(kind, _) => kind,
        }
    }

    /// Whether the cause can pass by itself, so that the same call may work later. A service would
    /// answer such an error with a 503.
    pub const fn is_transient(&self) -> bool {
        use ErrorKind::*;
        matches!(
            self.kind(),
            Exhausted | TimedOut | ClockWentBack | LeaseExpired | NoFreeNode | StoreUnavailable
        )
    }

    /// How long until an exhausted generator has IDs again. `None` where waiting is not the cure.
    pub const fn retry_after(&self) -> Option<Duration> {
        match self.0 {
            Repr::Exhausted { retry_after } => Some(retry_after),
            _ => None,
        }
    }

    /// How far the clock is behind the last ID, for [`ClockWentBack`](ErrorKind::ClockWentBack).
    /// `None` for any other error.
    pub const fn clock_gap(&self) -> Option<Duration> {
        match self.0 {
            Repr::ClockWentBack { gap_ms, .. } => Some(Duration::from_millis(gap_ms)),
            _ => None,
        }
    }

    pub(crate) const fn fixed(kind: ErrorKind, message: &'static str) -> Self {
        Self(Repr::Fixed(kind, message))
    }

    pub(crate) fn setting(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::InvalidSetting, message)
    }

    /// Checks the size of a batch.
    #[inline]
    pub(crate) const fn check_count(count: usize) -> Result<u64, Self> {
        match count {
            0 => Err(Self::fixed(
                ErrorKind::InvalidSetting,
                "count 0 is out of range: reserve 1 or more",
            )),
            _ => Ok(count as u64),
        }
    }

    pub(crate) const fn exhausted(retry_after: Duration) -> Self {
        Self(Repr::Exhausted { retry_after })
    }

    pub(crate) const fn timed_out(max_wait: Duration) -> Self {
        Self(Repr::TimedOut { max_wait })
    }

    pub(crate) const fn clock_went_back(gap: Duration, allowed: Duration) -> Self {
        Self(Repr::ClockWentBack { gap_ms: whole_ms(gap), allowed_ms: whole_ms(allowed) })
    }

    pub(crate) const fn lease_expired(node: u32, mark: Timestamp) -> Self {
        Self(Repr::LeaseExpired { node, mark })
    }

    pub(crate) const fn lease_released() -> Self {
        Self::fixed(ErrorKind::LeaseReleased, "the lease was released: build a new generator")
    }

    pub(crate) const fn before_epoch(time: Timestamp, epoch: Timestamp) -> Self {
        Self(Repr::BeforeEpoch { time, epoch })
    }

    pub(crate) const fn after_end(time: Timestamp, last: Timestamp) -> Self {
        Self(Repr::AfterEnd { time, last })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Exhausted { retry_after } => {
                write!(f, "this tick's IDs are used up: retry in {retry_after:?}")
            }
            Repr::TimedOut { max_wait } => write!(
                f,
                "no ID came free within max_wait ({max_wait:?}): the node is overloaded, or its clock stands still"
            ),
            Repr::ClockWentBack { gap_ms, allowed_ms } => write!(
                f,
                "the clock is {gap_ms} ms behind the last ID: max_rollback allows 0 to {allowed_ms} ms"
            ),
            Repr::BeforeEpoch { time, epoch } => {
                write!(f, "time {time} is before the layout's epoch, {epoch}")
            }
            Repr::AfterEnd { time, last } => {
                write!(f, "time {time} is past the layout's end: its time bits run out at {last}")
            }
            Repr::LeaseExpired { node, mark } => {
                write!(
                    f,
                    "the lease on node {node} ran out at {mark}: IDs resume once it is renewed"
                )
            }
            Repr::Fixed(_, message) => f.write_str(message),
            Repr::Described(_, description) => f.write_str(&description.message),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl core::error::Error for Error {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        Some(&*self.shared_source()?.0)
    }
}
