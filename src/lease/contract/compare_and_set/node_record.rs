//! The key and the value of one node in a compare-and-set store.

use alloc::format;
use alloc::string::{String, ToString};
use core::time::Duration;

use crate::lease::contract::record_text::{self, Unreadable, parse};
use crate::lease::contract::store::{Record, Token};
use crate::timestamp::Timestamp;

pub(super) fn key_of(node: u32) -> String {
    format!("node-{node}")
}

pub(super) fn node_of(key: &str) -> Option<u32> {
    key.strip_prefix("node-")?.parse().ok().filter(|node| key_of(*node) == key)
}

pub(super) struct NodeRecord {
    pub(super) mark: Timestamp,
    /// `None` after a release.
    pub(super) token: Option<String>,
    /// When the holder stops counting as live, on the store's clock.
    pub(super) live_until: Timestamp,
    pub(super) holder: String,
}

/// The time is rounded up, because a store's clock may show only whole seconds.
pub(super) fn live_until(now: Option<Timestamp>, lease_time: Duration) -> Timestamp {
    let seconds = u64::try_from(lease_time.as_millis().div_ceil(1000)).unwrap_or(u64::MAX);
    now.map_or(Timestamp::UNIX_EPOCH, |now| now.saturating_add(Duration::from_secs(seconds)))
}

impl NodeRecord {
    pub(super) fn has(&self, token: Token) -> bool {
        self.token == Some(token.to_string())
    }

    /// Without the store's clock, a holder is shown as live until it releases its node.
    pub(super) fn into_record(self, node: u32, now: Option<Timestamp>) -> Record {
        let live = self.token.is_some() && now.is_none_or(|now| now <= self.live_until);
        Record::new(node, self.mark, self.holder, live)
    }

    pub(super) fn encode(&self) -> String {
        let (mark, until) = (self.mark.unix_ms(), self.live_until.unix_ms());
        let (token, holder) = (record_text::encode_token(self.token.as_deref()), &self.holder);
        record_text::encode(
            "lease",
            format_args!("mark={mark}\ntoken={token}\nlive_until={until}\nholder={holder}\n"),
        )
    }

    pub(super) fn decode(bytes: &[u8]) -> Result<Self, Unreadable> {
        let [mark, token, live_until, holder] =
            record_text::decode(bytes, "lease", ["mark", "token", "live_until", "holder"])?;
        Ok(Self {
            mark: Timestamp::from_unix_ms(parse(mark)?),
            token: record_text::decode_token(token)?,
            live_until: Timestamp::from_unix_ms(parse(live_until)?),
            holder: record_text::decode_holder(holder)?,
        })
    }
}
