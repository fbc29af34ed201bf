//! Spreading IDs over shards. Stored data depends on these numbers, so they never change.

use core::num::NonZeroU32;

use crate::object_id::ObjectId;
use crate::snowflake::{Id, Snowflake};

impl Snowflake {
    /// Which of `count` buckets the ID belongs in, from 0. It is the same in every release.
    ///
    /// `id % count` puts nearly every ID of a quiet service in one bucket, because the sequence is
    /// nearly always 0. This is `mix(id) % count`, where `mix` is one step of SplitMix64 on
    /// unsigned, wrapping 64-bit numbers:
    ///
    /// ```text
    /// x = x + 0x9e3779b97f4a7c15
    /// x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9
    /// x = (x ^ (x >> 27)) * 0x94d049bb133111eb
    /// x = x ^ (x >> 31)
    /// ```
    ///
    /// ```
    /// use std::num::NonZeroU32;
    /// const SHARDS: NonZeroU32 = NonZeroU32::new(16).unwrap();
    ///
    /// let id: coreflake::Snowflake = "1741610183685074945".parse()?;
    /// assert_eq!(id.bucket(SHARDS), 13);
    /// # Ok::<(), coreflake::Error>(())
    /// ```
    #[inline]
    pub const fn bucket(self, count: NonZeroU32) -> u32 {
        bucket_of(self.to_u64(), count)
    }
}

impl<T> Id<T> {
    /// The [bucket](Snowflake::bucket) of the Snowflake. The prefix plays no part.
    #[inline]
    pub const fn bucket(self, count: NonZeroU32) -> u32 {
        self.to_snowflake().bucket(count)
    }
}

impl ObjectId {
    /// Which of `count` buckets the ID belongs in, from 0. It is the same in every release.
    ///
    /// It is `mix(mix(head) ^ tail) % count`, where `head` is the first 4 bytes and `tail` the
    /// last 8, both big-endian, and `mix` is that of [`Snowflake::bucket`].
    #[inline]
    pub const fn bucket(self, count: NonZeroU32) -> u32 {
        let [a, b, c, d, tail @ ..] = self.to_bytes();
        bucket_of(mix(u32::from_be_bytes([a, b, c, d]) as u64) ^ u64::from_be_bytes(tail), count)
    }
}

#[inline]
const fn bucket_of(key: u64, count: NonZeroU32) -> u32 {
    (mix(key) % count.get() as u64) as u32
}

#[inline]
const fn mix(x: u64) -> u64 {
    let x = x.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}
