//! How a lease's renewals are going. It lives in memory that forked children share, because they have
//! no renewal thread of their own and must not take its locks.
//!
//! Only the renewal writes here, apart from `asked_at`. Every access is `Relaxed`: these words decide
//! whether a call waits and which error it reports, but never whether an ID may be issued.

use std::hash::DefaultHasher;
use std::hash::{BuildHasher, BuildHasherDefault};
use std::time::Duration;

use crate::error::{Error, ErrorKind};
use crate::os;
use crate::sync::{AtomicU64, Ordering::Relaxed, Statistic};

/// How long a child waits for a sign of life from its parent. The parent's thread has a turn four
/// times as often, unless it is waiting for the store.
const PARENT_ANSWERS_WITHIN: Duration = Duration::from_secs(1);

/// The kinds of failure that are told apart. A user's store may return any other, which a child then
/// sees as the first of these.
const KINDS: [ErrorKind; 7] = [
    ErrorKind::StoreUnavailable,
    ErrorKind::StoreRefused,
    ErrorKind::NoFreeNode,
    ErrorKind::InvalidSetting,
    ErrorKind::Os,
    ErrorKind::LeaseExpired,
    ErrorKind::NodeShared,
];
/// A child sees this many words of a failure's message.
const MESSAGE_WORDS: usize = 64;

pub(crate) struct Health {
    /// When the renewal last had a turn, in nanoseconds of the system's monotonic clock.
    heartbeat: Statistic,
    /// When a child first asked for a renewal after that turn, on the same clock.
    asked_at: Statistic,
    /// When the renewal first saw the jump of the wall clock that is now stopping calls, or else zero.
    jumped_at: Statistic,
    /// Zero if the latest renewal worked. Otherwise its low byte is one more than an index into
    /// `KINDS`, and the rest is a hash of the message, by which a reader detects a torn read.
    failure: AtomicU64,
    message: [Statistic; MESSAGE_WORDS],
    pub(super) renewals: Statistic,
    pub(super) failures: Statistic,
    pub(super) node_changes: Statistic,
    pub(super) clashes: Statistic,
    /// One from when a clash is found until the lease is renewed after that, and otherwise zero.
    pub(super) has_clashed: Statistic,
}

impl Health {
    pub(crate) fn new() -> Self {
        Self {
            heartbeat: Statistic::new(now()),
            asked_at: Statistic::new(0),
            jumped_at: Statistic::new(0),
            failure: AtomicU64::new(0),
            message: [0; MESSAGE_WORDS].map(Statistic::new),
            renewals: Statistic::new(0),
            failures: Statistic::new(0),
            node_changes: Statistic::new(0),
            clashes: Statistic::new(0),
            has_clashed: Statistic::new(0),
        }
    }

    pub(super) fn beat(&self) {
        self.heartbeat.store(now(), Relaxed);
    }

    /// How long ago the renewal last had a turn.
    pub(super) fn silence(&self) -> Duration {
        time_since(self.heartbeat.load(Relaxed))
    }

    pub(super) fn note_clock(&self, has_jumped: bool) {
        if !has_jumped {
            self.jumped_at.store(0, Relaxed);
        } else if self.jumped_at.load(Relaxed) == 0 {
            self.jumped_at.store(now(), Relaxed);
        }
    }

    /// For how long a jump of the wall clock has been stopping calls, if one is.
    pub(super) fn time_since_jump(&self) -> Option<Duration> {
        Some(self.jumped_at.load(Relaxed)).filter(|&time| time != 0).map(time_since)
    }

    /// Whether a child may still expect its parent to renew. The heartbeat's age cannot tell, since
    /// the two may have been frozen together. So the time counts from when a child first asked.
    pub(super) fn may_parent_answer(&self) -> bool {
        let heartbeat = self.heartbeat.load(Relaxed);
        let asked_at = self.asked_at.load(Relaxed);
        if asked_at <= heartbeat {
            // Children that race here store nearly the same time, so any of them may win.
            self.asked_at.store(now(), Relaxed);
            return true;
        }
        time_since(asked_at) < PARENT_ANSWERS_WITHIN
    }

    pub(crate) fn set_last_error(&self, error: Option<&Error>) {
        let Some(error) = error else { return self.failure.store(0, Relaxed) };
        let mut bytes = error.to_string().into_bytes();
        bytes.resize(MESSAGE_WORDS * 8, 0);
        for (word, chunk) in self.message.iter().zip(bytes.as_chunks().0) {
            word.store(u64::from_le_bytes(*chunk), Relaxed);
        }
        let index = KINDS.iter().position(|&kind| kind == error.kind()).unwrap_or(0);
        self.failure.store(hash_of(&bytes) | (index as u64 + 1), Relaxed);
    }

    /// The kind of the latest renewal's error, or `None` if it worked.
    pub(super) fn last_error_kind(&self) -> Option<ErrorKind> {
        kind_in(self.failure.load(Relaxed))
    }

    /// A copy of the latest renewal's error, with its message cut short if it was long.
    pub(crate) fn last_error(&self) -> Option<Error> {
        let failure = self.failure.load(Relaxed);
        let kind = kind_in(failure)?;
        let words = self.message.iter().map(|word| word.load(Relaxed).to_le_bytes());
        let bytes: Vec<u8> = words.flatten().collect();
        Some(if hash_of(&bytes) == failure & !0xff {
            Error::new(kind, String::from_utf8_lossy(&bytes).trim_end_matches('\0'))
        } else {
            Error::fixed(kind, "the parent process could not renew the lease")
        })
    }
}

fn now() -> u64 {
    os::monotonic().as_nanos() as u64
}

fn time_since(time: u64) -> Duration {
    Duration::from_nanos(now().saturating_sub(time))
}

fn kind_in(failure: u64) -> Option<ErrorKind> {
    KINDS.get(usize::from(failure as u8).checked_sub(1)?).copied()
}

/// The low byte is left free for the kind.
fn hash_of(bytes: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes) & !0xff
}
