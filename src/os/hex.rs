//! An ObjectId's 24 hex digits in two SSE2 registers, which every x86-64 CPU has.
//!
//! Each function gives `None` on other CPUs and under Miri, where the caller has a portable way.

pub(crate) use arch::{decode, encode};

#[cfg(all(target_arch = "x86_64", target_feature = "sse2", not(miri)))]
mod arch {
    use core::arch::x86_64::*;
    use core::mem::transmute;

    /// Lower-case digits, eight a word, the first in the lowest bits.
    #[inline]
    pub(crate) fn encode(bytes: [u8; 12]) -> Option<[u64; 3]> {
        let head = *bytes.first_chunk()?;
        let tail = *bytes.last_chunk()?;
        // SAFETY: the build has SSE2, and any 16 bytes are both a vector and two words.
        let [[first, second], [third, _]] = unsafe {
            let bytes = _mm_set_epi64x(u32::from_le_bytes(tail).into(), i64::from_le_bytes(head));
            let nibble = |vector| _mm_and_si128(vector, _mm_set1_epi8(0x0f));
            let high = nibble(_mm_srli_epi16(bytes, 4));
            let low = nibble(bytes);
            let digits = |nibbles| {
                let is_letter = _mm_cmpgt_epi8(nibbles, _mm_set1_epi8(9));
                let to_letter = _mm_and_si128(is_letter, _mm_set1_epi8((b'a' - b'0' - 10) as i8));
                let digits =
                    _mm_add_epi8(_mm_or_si128(nibbles, _mm_set1_epi8(b'0' as i8)), to_letter);
                transmute::<__m128i, [u64; 2]>(digits)
            };
            [digits(_mm_unpacklo_epi8(high, low)), digits(_mm_unpackhi_epi8(high, low))]
        };
        Some([first, second, third])
    }

    /// The bytes of 24 digits in either case; `None` for any other text.
    #[inline]
    pub(crate) fn decode(text: &str) -> Option<[u8; 12]> {
        let text: &[u8; 24] = text.as_bytes().try_into().ok()?;
        // SAFETY: the build has SSE2, and any 16 bytes are a vector, and the other way round.
        let (valid, bytes) = unsafe {
            let at_most =
                |vector, max| _mm_cmpeq_epi8(_mm_min_epu8(vector, _mm_set1_epi8(max)), vector);
            let pairs = |digits: [u8; 16]| {
                let digits = transmute::<[u8; 16], __m128i>(digits);
                let number = _mm_sub_epi8(digits, _mm_set1_epi8(b'0' as i8));
                let letter = _mm_sub_epi8(
                    _mm_or_si128(digits, _mm_set1_epi8(0x20)),
                    _mm_set1_epi8(b'a' as i8),
                );
                let valid = _mm_or_si128(at_most(number, 9), at_most(letter, 5));
                // Of the two readings of a valid digit, the wrong one is above 15.
                let nibbles = _mm_min_epu8(number, _mm_add_epi8(letter, _mm_set1_epi8(10)));
                // Each 16-bit lane holds two nibbles; this brings them together in its high byte.
                (valid, _mm_srli_epi16(_mm_mullo_epi16(nibbles, _mm_set1_epi16(0x1001)), 8))
            };
            // The second load overlaps the first by eight digits, and those are dropped.
            let front = pairs(*text.first_chunk()?);
            let back = pairs(*text.last_chunk()?);
            let bytes = _mm_packus_epi16(front.1, _mm_srli_si128(back.1, 8));
            (
                _mm_movemask_epi8(_mm_and_si128(front.0, back.0)),
                transmute::<__m128i, [u8; 16]>(bytes),
            )
        };
        bytes.first_chunk().copied().filter(|_| valid == 0xffff)
    }
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2", not(miri))))]
mod arch {
    #[inline]
    pub(crate) fn encode(_: [u8; 12]) -> Option<[u64; 3]> {
        None
    }

    #[inline]
    pub(crate) fn decode(_: &str) -> Option<[u8; 12]> {
        None
    }
}
