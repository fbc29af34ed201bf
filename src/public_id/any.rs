//! Hiding and revealing IDs whose type is known only at run time, as in a tool.

use alloc::string::String;

use super::block::{Block, Plain, constant};
use super::hidden::Hidden;
use super::keys::{Keys, NOT_REAL};
use crate::error::Error;
use crate::object_id::ObjectId;
use crate::snowflake::Snowflake;
use crate::text::Prefix;

/// An ID of either kind that has a public form, for [`Keys::hide_any`] and [`Keys::reveal_any`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AnyId {
    /// A Snowflake.
    Snowflake(Snowflake),
    /// An ObjectId.
    ObjectId(ObjectId),
}

impl Keys {
    /// The text that [`hide`](Self::hide) gives for an ID type with this prefix, or with none.
    pub fn hide_any(&self, prefix: Option<Prefix>, id: AnyId) -> String {
        let block = match id {
            AnyId::Snowflake(id) => to_block(id, prefix),
            AnyId::ObjectId(id) => to_block(id, prefix),
        };
        self.encrypt(block).with_str(prefix, |text| text.into())
    }

    /// Reveals a public ID of any type, and returns its prefix too.
    ///
    /// This is for tools. A service should call [`reveal`](Self::reveal), which takes only the one
    /// type that it expects.
    ///
    /// # Errors
    /// If `text` is not a public ID that these keys made.
    pub fn reveal_any(&self, text: &str) -> Result<(Option<Prefix>, AnyId), Error> {
        let prefix = Prefix::of(text)?;
        let start = prefix.map_or(Ok(0), |prefix| prefix.skip(text))?;
        let block = self.decrypt(Hidden::parse(text, start)?)?;
        let id = from_block(block, prefix).map(AnyId::Snowflake);
        let id = id.or_else(|| from_block(block, prefix).map(AnyId::ObjectId));
        Ok((prefix, id.ok_or(NOT_REAL)?))
    }
}

fn to_block<P: Plain>(id: P, prefix: Option<Prefix>) -> Block {
    id.to_block(constant(P::KIND, prefix))
}

fn from_block<P: Plain>(block: Block, prefix: Option<Prefix>) -> Option<P> {
    P::from_block(block, constant(P::KIND, prefix))
}
