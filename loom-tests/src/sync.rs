//! The twin of the shipped `sync`, on loom. A control can sabotage its atomics, to show that a
//! model would notice such a fault in the shipped source.

use std::cell::Cell;
use std::ops::Deref;

pub(crate) use loom::sync::atomic::{AtomicPtr, AtomicU32, Ordering};
pub(crate) use loom::sync::{Condvar, Mutex, MutexGuard};
pub(crate) use loom::{hint::spin_loop, thread};

pub(crate) type Statistic = std::sync::atomic::AtomicU64;

macro_rules! process_wide {
    ($(#[$doc:meta])* static $name:ident: $type:ty = $value:expr;) => {
        loom::lazy_static! { static ref $name: $type = $value; }
    };
}

macro_rules! const_fn {
    ($($function:tt)*) => { $($function)* };
}

macro_rules! per_thread {
    ($(#[$doc:meta])* static $name:ident: $type:ty = const $value:block;) => {
        loom::thread_local! { #[allow(unused_braces)] static $name: $type = $value; }
    };
}

pub(crate) use {const_fn, per_thread as thread_local, process_wide};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sabotage {
    CasIsAPlainStore,
    /// The CAS on the last slot is `Release`, so this spares it.
    RelaxedCasIsAPlainStore,
    CasIsRelaxed,
    FetchOrOnlyLoads,
    RaiseDoesNothing,
    AddIsALoadAndAStore,
    StoreIsRelaxed,
}

std::thread_local! {
    /// Loom runs all the threads of a model on the test's own.
    pub(crate) static SABOTAGE: Cell<Option<Sabotage>> = const { Cell::new(None) };
}

pub(crate) struct AtomicU64(loom::sync::atomic::AtomicU64);

impl AtomicU64 {
    pub(crate) fn new(value: u64) -> Self {
        Self(value.into())
    }

    pub(crate) fn compare_exchange(
        &self,
        old: u64,
        new: u64,
        success: Ordering,
        failure: Ordering,
    ) -> Result<u64, u64> {
        match SABOTAGE.get() {
            Some(Sabotage::CasIsAPlainStore) => {
                self.0.store(new, Ordering::Release);
                Ok(old)
            }
            Some(Sabotage::RelaxedCasIsAPlainStore) if success == Ordering::Relaxed => {
                self.0.store(new, Ordering::Relaxed);
                Ok(old)
            }
            Some(Sabotage::CasIsRelaxed) => {
                self.0.compare_exchange(old, new, Ordering::Relaxed, Ordering::Relaxed)
            }
            _ => self.0.compare_exchange(old, new, success, failure),
        }
    }

    pub(crate) fn fetch_add(&self, value: u64, order: Ordering) -> u64 {
        if SABOTAGE.get() != Some(Sabotage::AddIsALoadAndAStore) {
            return self.0.fetch_add(value, order);
        }
        let before = self.0.load(Ordering::Acquire);
        self.0.store(before + value, Ordering::Release);
        before
    }

    pub(crate) fn store(&self, value: u64, order: Ordering) {
        let is_relaxed = SABOTAGE.get() == Some(Sabotage::StoreIsRelaxed);
        self.0.store(value, if is_relaxed { Ordering::Relaxed } else { order });
    }

    pub(crate) fn fetch_or(&self, bits: u64, order: Ordering) -> u64 {
        self.0.fetch_or(
            if SABOTAGE.get() == Some(Sabotage::FetchOrOnlyLoads) { 0 } else { bits },
            order,
        )
    }

    pub(crate) fn fetch_update(
        &self,
        set: Ordering,
        fetch: Ordering,
        mut update: impl FnMut(u64) -> Option<u64>,
    ) -> Result<u64, u64> {
        let does_nothing = SABOTAGE.get() == Some(Sabotage::RaiseDoesNothing);
        self.0.fetch_update(
            set,
            fetch,
            |value| if does_nothing { Some(value) } else { update(value) },
        )
    }

    pub(crate) fn fetch_max(&self, value: u64, order: Ordering) -> u64 {
        self.0.fetch_max(
            if SABOTAGE.get() == Some(Sabotage::RaiseDoesNothing) { 0 } else { value },
            order,
        )
    }
}

impl Deref for AtomicU64 {
    type Target = loom::sync::atomic::AtomicU64;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
