//! The twin of the shipped `os`: the same atomics, on a machine that behaves alike in every run.

#[path = "../../src/os/fork.rs"]
mod fork;
#[path = "../../src/os/hex.rs"]
pub(crate) mod hex;
#[path = "../../src/os/once.rs"]
mod once;
#[path = "../../src/os/per_process.rs"]
mod per_process;
#[path = "../../src/os/counter.rs"]
mod real_counter;
#[path = "../../src/os/signal.rs"]
mod signal;
#[path = "../../src/os/unchecked.rs"]
mod unchecked;

mod platform {
    pub(super) use super::process_words;
}

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

pub(crate) use fork::{Generation, NodeUse, NodeWords, ProcessWords};
pub(crate) use once::{AtomicRef, OnceBox, OnceMap};
pub(crate) use per_process::PerProcess;
pub(crate) use signal::Unnested;
pub(crate) use unchecked::*;

use crate::error::Error;

pub(crate) const HAS_CLOCK: bool = true;

/// Unless a model holds it still, this counter leaps ahead, so that no reading of the clock is fresh.
pub(crate) mod counter {
    pub(crate) use super::real_counter::Rate;

    std::thread_local! {
        static COUNT: super::Cell<u64> = const { super::Cell::new(0) };
    }

    pub(crate) fn read() -> u64 {
        if !super::IS_COUNTER_STILL.get() {
            leap();
        }
        COUNT.get()
    }

    pub(crate) fn leap() {
        COUNT.set(COUNT.get() + (1 << 20));
    }
}

/// One opening of the only file that a model has. The mutex stands for the kernel's own lock.
pub(crate) struct HostFile {
    holds: [Cell<bool>; 3],
}

loom::lazy_static! {
    static ref HOST_WORDS: Shared<NodeWords> = Shared::new(NodeWords::new(0)).unwrap();
    /// How many openings hold the lock for each use.
    static ref HOST_LOCKS: loom::sync::Mutex<[u32; 3]> = Default::default();
}

impl HostFile {
    pub(crate) fn open(_name: &str) -> Option<Self> {
        HAS_HOST_FILE.get().then(|| Self { holds: Default::default() })
    }

    pub(crate) fn remove(_name: &str) {}

    pub(crate) fn words(&self) -> &Shared<NodeWords> {
        &HOST_WORDS
    }

    pub(crate) fn try_lock(&self, usage: NodeUse) -> bool {
        let holders = &mut HOST_LOCKS.lock().unwrap()[usage as usize];
        let is_granted = usage != NodeUse::Leased || *holders == 0;
        *holders += u32::from(is_granted);
        self.holds[usage as usize].set(is_granted);
        is_granted
    }

    pub(crate) fn unlock(&self, usage: NodeUse) {
        HOST_LOCKS.lock().unwrap()[usage as usize] -= u32::from(self.holds[usage as usize].take());
    }

    pub(crate) fn is_locked(&self, usage: NodeUse) -> bool {
        HOST_LOCKS.lock().unwrap()[usage as usize] > self.holds[usage as usize].get().into()
    }
}

pub(crate) struct Shared<T>(Arc<T>);

impl<T> Shared<T> {
    pub(crate) fn new(value: T) -> Result<Self, Error> {
        Ok(Self(value.into()))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> std::ops::Deref for Shared<T> {
    type Target = Arc<T>;

    fn deref(&self) -> &Arc<T> {
        &self.0
    }
}

loom::lazy_static! {
    static ref WORDS: ProcessWords = ProcessWords::new();
}

loom::thread_local! {
    /// Each thread has its own time, so that a model can set readings against each other.
    static WALL: Cell<Duration> = Cell::new(FIRST_WALL.get());
}

std::thread_local! {
    /// The time that a new thread starts with, for a thread that the shipped source spawns.
    pub(crate) static FIRST_WALL: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    /// Whether a node's file can be had.
    pub(crate) static HAS_HOST_FILE: Cell<bool> = const { Cell::new(false) };
    /// Whether `counter` stands still, so that a reading of the clock stays fresh once it is trusted.
    pub(crate) static IS_COUNTER_STILL: Cell<bool> = const { Cell::new(false) };
    /// Whether other threads get a turn during a sleep, as a call that waits for one of them needs.
    pub(crate) static DOES_SLEEP_YIELD: Cell<bool> = const { Cell::new(false) };
    /// The monotonic time, which all threads share.
    pub(crate) static MONOTONIC: Cell<Duration> = const { Cell::new(Duration::from_secs(1)) };
    pub(crate) static DRAWS: Cell<u64> = const { Cell::new(0) };
}

pub(crate) fn process_words() -> Result<&'static ProcessWords, Error> {
    Ok(&WORDS)
}

pub(crate) fn set_wall(unix_ms: u64) {
    WALL.with(|wall| wall.set(Duration::from_millis(unix_ms)));
}

pub(crate) fn wall() -> Duration {
    WALL.with(Cell::get)
}

pub(crate) fn coarse_second(_limit_ns: u32) -> Option<u32> {
    None
}

pub(crate) fn monotonic() -> Duration {
    MONOTONIC.get()
}

pub(crate) use monotonic as coarse_monotonic;

pub(crate) fn sleep(span: Duration) {
    WALL.with(|wall| wall.set(wall.get() + span));
    if DOES_SLEEP_YIELD.get() {
        loom::thread::yield_now();
    }
}

/// A pause only changes the timing, and loom tries every timing.
pub(crate) fn spin_for(_: Duration) {}

/// The nth draw is `n << 56`.
pub(crate) fn random() -> Result<u64, Error> {
    DRAWS.set(DRAWS.get() + 1);
    Ok(DRAWS.get() << 56)
}

/// The first 8 bytes are the next draw, and the rest are zero.
pub(crate) fn random_bytes<const LEN: usize>() -> Result<[u8; LEN], Error> {
    let mut bytes = [0; LEN];
    bytes[..8].copy_from_slice(&random()?.to_le_bytes());
    Ok(bytes)
}

/// A generator that adds nothing, so that a model can tell which seed an ID came from.
pub(crate) fn entropy() -> Result<u64, Error> {
    Ok(0)
}

pub(crate) fn spawn(_: &std::ffi::CStr, work: impl FnOnce() + 'static) -> std::io::Result<()> {
    loom::thread::spawn(work);
    Ok(())
}

pub(crate) fn host_name() -> String {
    "model".into()
}
