//! A set of hashes with one bit for many, so it may seem to contain one that was never inserted.

/// A filter keeps at least this many bytes for each hash when it shrinks.
const BYTES_FOR_EACH: usize = 256;

#[derive(Clone)]
pub(super) struct Filter {
    /// Its length is a power of two.
    bytes: Vec<u8>,
    inserted: usize,
}

impl Filter {
    /// It takes at most `size` bytes, but at least one.
    pub(super) fn new(size: usize) -> Self {
        Self { bytes: vec![0; 1 << size.max(1).ilog2()], inserted: 0 }
    }

    #[inline]
    pub(super) fn insert(&mut self, hash: u64) {
        let (byte, bit) = self.position(hash);
        self.bytes[byte] |= bit;
        self.inserted += 1;
    }

    /// Makes a filter with few hashes smaller, so that it stays in the processor's cache.
    pub(super) fn shrink(&mut self) {
        while self.bytes.len() / 2 >= self.inserted.max(1) * BYTES_FOR_EACH {
            self.bytes = self.bytes.chunks(2).map(|pair| pair[0] | pair[1]).collect();
        }
    }

    #[inline]
    pub(super) fn may_contain(&self, hash: u64) -> bool {
        let (byte, bit) = self.position(hash);
        self.bytes[byte] & bit != 0
    }

    #[inline]
    fn position(&self, hash: u64) -> (usize, u8) {
        (((u128::from(hash) * self.bytes.len() as u128) >> 64) as usize, 1 << (hash % 8))
    }
}
