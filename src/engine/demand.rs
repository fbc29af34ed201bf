//! How many IDs a handle reserves at a time.
//!
//! A large block saves writes to the shared word, but the part that is unused when the tick ends is
//! lost to every other caller. So a handle guesses its need from its last tick, and the fuller the
//! tick already is, the less it may stake on that guess:
//!
//! | Part of the tick | The block may be as large as |
//! |---|---|
//! | The first eighth | What the handle expects to use, and some to spare |
//! | The first half | What the handle expects to use |
//! | The rest | A sixteenth of what the handle has already used in this tick |
//!
//! Wrong guesses can therefore waste at most the first half of a tick, and the other blocks waste less
//! than a sixteenth of the IDs that were issued. So a tick is not used up before it has issued 8/17,
//! or 47%, of its IDs. Under a steady load the guesses are right, and only a few percent are lost.

/// A larger block would save nothing that can be measured.
const LARGEST_BLOCK: u64 = 4096;

/// One guess may take this fraction of the room that is left for it, so that the handles which come
/// first leave some for the others.
const SHARE_OF_ROOM: u64 = 8;

/// How many IDs a call asks for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Wanted {
    /// The number that the caller named, which is at least 1.
    Count(u64),
    /// A block for a handle with this demand.
    Block(Demand),
}

impl Wanted {
    /// How many IDs to take from `tick`, which has `per_tick` in all, of which `taken` are gone.
    ///
    /// `taken` must come from the very value that the CAS replaces. Otherwise, handles that wake
    /// together would each take their share of the same room.
    #[inline(always)]
    pub(crate) fn count(self, tick: u64, taken: u64, per_tick: u64) -> u64 {
        match self {
            Self::Count(count) => count,
            Self::Block(demand) => demand.in_tick(tick).block_size(taken, per_tick),
        }
    }
}

/// What a handle remembers of its own use of IDs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Demand {
    /// The tick of its latest block.
    tick: u64,
    /// How many it has reserved in that tick, from its present node.
    reserved: u32,
    /// How many it issued in the last tick before that in which it issued any.
    last_use: u32,
}

impl Demand {
    pub(crate) const NONE: Self = Self { tick: 0, reserved: 0, last_use: 0 };

    #[inline]
    pub(crate) fn tick(self) -> u64 {
        self.tick
    }

    /// The demand after a block of `len` IDs was reserved in `tick`.
    #[inline]
    pub(crate) fn with_block(self, tick: u64, len: u64) -> Self {
        let before = self.in_tick(tick);
        Self { tick, reserved: before.reserved.saturating_add(len as u32), ..before }
    }

    /// The demand after the handle has left its tick or its node, and dropped `unused` IDs.
    #[inline]
    pub(crate) fn after_leaving(self, unused: u64) -> Self {
        if self.reserved == 0 {
            return self;
        }
        Self { reserved: 0, last_use: self.reserved - unused as u32, ..self }
    }

    /// A block can land in a later tick than the handle knows of, as when the node runs ahead.
    #[inline]
    fn in_tick(self, tick: u64) -> Self {
        if tick == self.tick { self } else { self.after_leaving(0) }
    }

    /// How many more IDs the handle expects to issue in this tick, once its block is used up. Beyond
    /// its last tick's use, it expects half as many again as it has had.
    #[inline]
    pub(crate) fn expected(self) -> u64 {
        self.last_use.saturating_sub(self.reserved).max(self.reserved / 2).into()
    }

    /// The size of a block that stakes nothing on a guess.
    #[inline]
    pub(crate) fn safe_size(self) -> u64 {
        u64::from(self.reserved / 16).clamp(1, LARGEST_BLOCK)
    }

    #[inline]
    fn block_size(self, taken: u64, per_tick: u64) -> u64 {
        let room_before = |end: u64| end.saturating_sub(taken) / SHARE_OF_ROOM;
        let expected = self.expected();
        let generous = (expected + expected / 4 + 4).min(room_before(per_tick / 8));
        let likely = expected.min(room_before(per_tick / 2));
        generous.max(likely).min(LARGEST_BLOCK).max(self.safe_size())
    }
}
