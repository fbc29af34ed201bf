//! One thread's cryptographic random generator, which is ChaCha12 with a seed from the OS.

use core::mem::ManuallyDrop;

use chacha20::ChaCha12Rng;
use chacha20::rand_core::{Rng, SeedableRng};

use crate::clock::WatchedWord;
use crate::error::Error;
use crate::os::{self, ProcessWords};
use crate::sync::const_fn;

/// A seed is replaced after this many milliseconds of IDs. So the copies of a snapshot that is
/// restored later than this draw different bits, even if nobody calls `reseed`.
const SEED_LIFE_MS: u64 = 10_000;

pub(super) struct Random {
    /// `None` until the first ID. It owns no memory, and without a destructor a thread-local one
    /// needs no set-up and stays usable while its thread shuts down.
    generator: Option<ManuallyDrop<ChaCha12Rng>>,
    /// A fork or a reseed changes this word, after which the generator must not be used.
    seed_version: WatchedWord,
    /// The tick in which the seed was taken.
    seeded_in: u64,
}

impl Random {
    const_fn! {
        pub(super) fn new() -> Self {
            Self { generator: None, seed_version: WatchedWord::new(), seeded_in: 0 }
        }
    }

    /// 32 random bits, if the seed is still good for an ID in `tick`.
    #[inline(always)]
    pub(super) fn quick_draw(&mut self, tick: u64) -> Option<u32> {
        if !self.seed_version.is_unchanged() || !self.is_young(tick) {
            return None;
        }
        Some(self.generator.as_mut()?.next_u32())
    }

    /// The generator, with a new seed if it needs one.
    pub(super) fn renewed(
        &mut self,
        process: &'static ProcessWords,
        tick: u64,
    ) -> Result<&mut ChaCha12Rng, Error> {
        if !self.seed_version.is_unchanged() {
            self.generator = None;
        } else if !self.is_young(tick) {
            self.seeded_in = tick;
            // Replacing an old seed is only a precaution, so a failure here is no reason to stop.
            if let Ok(seed) = os::random_bytes() {
                self.generator = Some(from_seed(seed));
            }
        }
        match &mut self.generator {
            Some(generator) => Ok(generator),
            empty => {
                // The version is read first, so that a reseed during the draw is noticed later.
                self.seed_version.watch(&process.seed_version, Some(process.seed_version()));
                self.seeded_in = tick;
                Ok(empty.insert(from_seed(os::random_bytes()?)))
            }
        }
    }

    #[inline(always)]
    fn is_young(&self, tick: u64) -> bool {
        tick.wrapping_sub(self.seeded_in) < SEED_LIFE_MS
    }
}

fn from_seed(seed: [u8; 32]) -> ManuallyDrop<ChaCha12Rng> {
    ManuallyDrop::new(ChaCha12Rng::from_seed(seed))
}

/// The generator for one slot under a user's seed. It depends on nothing else, so a test gets the
/// same IDs on whichever thread it asks.
#[cold]
pub(super) fn from_users_seed(seed: u64, slot: u64) -> ChaCha12Rng {
    let mut key = [0; 32];
    key[..8].copy_from_slice(&seed.to_le_bytes());
    key[8..16].copy_from_slice(&slot.to_le_bytes());
    ChaCha12Rng::from_seed(key)
}
