//! The text of a node's file.

use alloc::string::{String, ToString};

use crate::lease::contract::record_text::{self, Unreadable, parse};
use crate::lease::contract::store::{Record, Token};
use crate::timestamp::Timestamp;

/// The contents of a node's `.record` file.
pub(super) struct Entry {
    pub(super) node: u32,
    pub(super) mark: Timestamp,
    /// `None` after a release.
    pub(super) token: Option<String>,
    pub(super) holder: String,
}

impl Entry {
    pub(super) fn has(&self, token: Token) -> bool {
        self.token == Some(token.to_string())
    }

    pub(super) fn into_record(self, live: bool) -> Record {
        Record::new(self.node, self.mark, self.holder, live)
    }

    pub(super) fn encode(&self) -> String {
        let Self { node, mark, token, holder } = self;
        let (mark, token) = (mark.unix_ms(), record_text::encode_token(token.as_deref()));
        record_text::encode(
            "node",
            format_args!("node={node}\nmark={mark}\ntoken={token}\nholder={holder}\n"),
        )
    }

    pub(super) fn decode(bytes: &[u8], node: u32) -> Result<Self, Unreadable> {
        let [found, mark, token, holder] =
            record_text::decode(bytes, "node", ["node", "mark", "token", "holder"])?;
        if parse::<u32>(found)? != node {
            return Err(Unreadable::Damaged("it is the record of another node"));
        }
        Ok(Self {
            node,
            mark: Timestamp::from_unix_ms(parse(mark)?),
            token: record_text::decode_token(token)?,
            holder: record_text::decode_holder(holder)?,
        })
    }
}
