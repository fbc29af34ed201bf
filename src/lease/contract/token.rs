//! Tokens, and what makes a renewal valid only once.
//!
//! A token has three fields: 64 bits that name its claim, a 32-bit count, and 32 random bits. Each
//! attempt to renew sends a successor, with the next count and new random bits. So a holder that finds a
//! token of its own claim which it never sent knows where it is from: an earlier count is from a
//! backup, and a later one from a copy of the holder.

use std::fmt;

use crate::error::Error;
use crate::os;

/// How many unanswered renewals a holder remembers, which by default covers an outage of over an hour. If
/// it forgets one that reached the store, it takes that for a copy's, and moves to another node.
const MOST_UNCONFIRMED: usize = 4096;

/// A random 128-bit number that identifies one [`Claim`](super::requests::Claim).
///
/// A store records the token when it grants a node, and compares it on each later request. That is
/// how it tells the current holder from an earlier one. A token prints as 32 hex digits, and is not
/// a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token(u128);

impl Token {
    pub(crate) fn fresh() -> Result<Self, Error> {
        Ok(Self(u128::from(os::random()?) << 64 | u128::from(os::random()?)))
    }

    pub(crate) fn parse(digits: &str) -> Option<Self> {
        u128::from_str_radix(digits, 16).ok().map(Self)
    }

    /// It stays the same for as long as the claim's holder keeps its node.
    pub(crate) fn claim_id(self) -> u64 {
        (self.0 >> 64) as u64
    }

    fn count(self) -> u32 {
        (self.0 >> 32) as u32
    }

    fn with(self, count: u32, random: u32) -> Self {
        Self(u128::from(self.claim_id()) << 64 | u128::from(count) << 32 | u128::from(random))
    }

    pub(crate) fn successor(self) -> Result<Self, Error> {
        Ok(self.with(self.count().wrapping_add(1), (os::random()? >> 32) as u32))
    }

    /// A token of the same claim that no record has.
    pub(crate) fn unrecorded(self) -> Self {
        self.with(self.count().wrapping_add(1 << 31), 0)
    }

    /// Whether `later` is from the same claim, and some renewals on.
    pub(crate) fn precedes(self, later: Self) -> bool {
        self.claim_id() == later.claim_id()
            && later.count().wrapping_sub(self.count()).cast_signed() > 0
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

/// The tokens that a holder's record may have.
#[derive(Clone, Debug)]
pub(crate) struct OwnTokens {
    pub(crate) confirmed: Token,
    /// Those that were sent since, oldest first. A reply may have been lost.
    unconfirmed: Vec<Token>,
}

impl OwnTokens {
    pub(crate) fn new(confirmed: Token) -> Self {
        Self { confirmed, unconfirmed: Vec::new() }
    }

    /// Draws the token for the next request. Even a retry gets a new one, since a snapshot may have
    /// given the last one to a copy too.
    pub(crate) fn draw(&mut self) -> Result<(), Error> {
        if self.unconfirmed.len() == MOST_UNCONFIRMED {
            // Replies are mostly lost as an outage begins or ends.
            self.unconfirmed.remove(MOST_UNCONFIRMED / 2);
        }
        self.unconfirmed.push(self.newest().successor()?);
        Ok(())
    }

    pub(crate) fn newest(&self) -> Token {
        self.unconfirmed.last().copied().unwrap_or(self.confirmed)
    }

    pub(crate) fn contains(&self, token: Token) -> bool {
        token == self.confirmed || self.unconfirmed.contains(&token)
    }
}
