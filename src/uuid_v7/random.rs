//! The random bits of UUIDs: ChaCha12 under a key from the operating system, and a *salt*.
//!
//! A snapshot copies the key, and nothing tells the copies that they are copies. So in each
//! millisecond a thread fetches a new salt from outside its memory, and all that it then draws
//! depends on that salt. The salt is only ever mixed in, so a bad one takes nothing away.

use chacha20::rand_core::SeedableRng;
use chacha20::rand_core::block::Generator as _;
use chacha20::variants::Legacy;
use chacha20::{ChaChaCore, R12};

use super::slots::OFFSET_BITS;
use crate::clock::WatchedWord;
use crate::error::Error;
use crate::os::{self, ProcessWords};
use crate::sync::const_fn;

/// The cipher makes 64 words at a time.
const BATCH: usize = 64;
/// More words would lower the mean cost of an ID, and raise that of the call which refills them.
pub(super) const WORDS: usize = 2 * BATCH;

/// The cipher's output, and a buffer of it.
pub(super) struct Stream {
    words: [u32; WORDS],
    /// How many of `words` have been drawn.
    used: usize,
    /// The salt enters the key at each refill. That is too costly to do in every millisecond, so it
    /// also masks the words that are already in the buffer.
    salt: u64,
    key: [u8; 32],
    /// The cipher's position. It never goes back, so not even a salt that repeats can repeat a word.
    position: u64,
}

impl Stream {
    pub(super) const fn new(key: [u8; 32], salt: u64) -> Self {
        Self { words: [0; WORDS], used: WORDS, salt, key, position: 0 }
    }

    /// 32 random bits.
    #[inline(always)]
    pub(super) fn draw(&mut self) -> u32 {
        self.next_index();
        self.draw_from_buffer().1 ^ self.mask()
    }

    /// A random offset for a tick. The salt's high bits mask it, as its low bits mask a word. How it
    /// is cut from three words must not change, or a user's seed would give other IDs.
    #[inline(always)]
    pub(super) fn draw_offset(&mut self) -> u64 {
        let mut top = |bits: u32| u64::from(self.draw() >> (32 - bits));
        (top(14) | top(14) << 14 | top(OFFSET_BITS - 28) << 28) ^ self.salt >> (64 - OFFSET_BITS)
    }

    /// A stream that has no word in common with this one.
    pub(super) fn split_off(&mut self) -> Self {
        let mut key = [0; 32];
        key.as_chunks_mut().0.fill_with(|| self.draw().to_le_bytes());
        Self::new(key, self.salt)
    }

    /// The index of the next word, after a refill if none was left.
    #[inline(always)]
    pub(super) fn next_index(&mut self) -> usize {
        if self.used == WORDS {
            self.refill();
        }
        self.used
    }

    /// The next word and its index, for a caller that knows that the buffer has one, and applies the
    /// [`mask`](Self::mask) itself.
    #[inline(always)]
    pub(super) fn draw_from_buffer(&mut self) -> (usize, u32) {
        let index = self.used;
        self.used = index + 1;
        (index, self.words[index % WORDS])
    }

    #[inline(always)]
    pub(super) fn mask(&self) -> u32 {
        self.salt as u32
    }

    #[inline(always)]
    pub(super) fn used(&self) -> usize {
        self.used
    }

    #[cold]
    #[inline(never)]
    fn refill(&mut self) {
        let mut key = self.key;
        key.iter_mut().zip(self.salt.to_le_bytes()).for_each(|(byte, salt)| *byte ^= salt);
        let mut cipher = ChaChaCore::<R12, Legacy>::from_seed(key);
        cipher.set_block_pos(self.position);
        self.words.as_chunks_mut::<BATCH>().0.iter_mut().for_each(|batch| cipher.generate(batch));
        (self.position, self.used) = (cipher.get_block_pos(), 0);
    }
}

/// One thread's stream, and what tells when it needs a new key or salt. It has no destructor, so a
/// thread-local one needs no set-up and stays usable while its thread shuts down.
pub(super) struct Random {
    pub(super) stream: Stream,
    /// A fork or a reseed changes this word, after which the stream must not be used.
    seed_version: WatchedWord,
    /// The clock's millisecond and the IDs' tick when the salt was fetched. Both count, because
    /// either can stand still while the other moves.
    salted_at: Option<(u64, u64)>,
}

impl Random {
    const_fn! {
        pub(super) fn new() -> Self {
            Self { stream: Stream::new([0; 32], 0), seed_version: WatchedWord::new(), salted_at: None }
        }
    }

    /// Takes the bits for one slot from a user's seed. They depend on nothing else, so a test gets the
    /// same IDs on whichever thread it asks. Afterwards this does not count as [seeded](Self::is_seeded).
    #[cold]
    #[inline(never)]
    pub(super) fn use_users_seed(&mut self, seed: u64, slot: u64) {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        key[8..16].copy_from_slice(&slot.to_le_bytes());
        *self = Self { stream: Stream::new(key, 0), ..Self::new() };
    }

    /// Whether the key came from the operating system, with no fork or reseed since.
    #[inline(always)]
    pub(super) fn is_seeded(&self) -> bool {
        self.seed_version.is_unchanged()
    }

    #[cold]
    pub(super) fn seed(&mut self, process: &'static ProcessWords) -> Result<(), Error> {
        // The version is read first, so that a reseed during the draw is noticed later.
        let version = process.seed_version();
        self.stream = Stream::new(os::random_bytes()?, 0);
        self.seed_version.watch(&process.seed_version, Some(version));
        Ok(())
    }

    /// Fetches a new salt, unless this one was fetched at the same `now_ms` and for the same `tick`.
    #[inline]
    pub(super) fn salt(&mut self, now_ms: u64, tick: u64) {
        // The key alone still gives secure bits, so a failure here is no reason to stop.
        if self.salted_at.replace((now_ms, tick)) != Some((now_ms, tick))
            && let Ok(salt) = os::entropy()
        {
            self.stream.salt = salt;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn words(stream: &mut Stream) -> [u32; WORDS] {
        [(); WORDS].map(|()| stream.draw())
    }

    #[test]
    fn a_salt_that_never_changes_repeats_no_word() {
        let mut stream = Stream::new([1; 32], u64::MAX);
        let all = [(); 4].map(|()| words(&mut stream));
        assert_eq!(HashSet::<_>::from_iter(all.as_flattened()).len(), 4 * WORDS);
    }

    #[test]
    fn a_salt_masks_the_buffer_at_once_and_changes_the_cipher_at_the_next_refill() {
        let [mut first, mut second] = [(); 2].map(|()| Stream::new([1; 32], 0));
        assert_eq!([first.next_index(), second.next_index()], [0, 0]);
        second.salt = 5;
        let mut differences = || {
            let pairs = words(&mut first).into_iter().zip(words(&mut second));
            pairs.map(|(first, second)| first ^ second).collect::<HashSet<_>>()
        };
        assert_eq!(differences(), [5].into());
        assert_eq!(differences().len(), WORDS);
    }
}
