//! IDs for URLs and APIs that show neither their time nor their order, while the database keeps the
//! ordered ones.
//!
//! Anyone can read the time, the node and the volume from a Snowflake. [`Keys::hide`] encrypts an ID
//! into a [`Public`] one, and [`Keys::reveal`] gets it back. **This is not access control.** Whoever
//! has seen a public ID can use it, so still check who may read the row.
//! [Public IDs](crate::manual::storing#public-ids) explains keys, their rotation and the format.
//!
//! ```
//! use coreflake::public_id::{Keys, Public};
//!
//! coreflake::typed_id!(pub OrderId: OrderTag = "ORDER");
//!
//! // `coreflake public key` makes a key. A service reads its keys with `Keys::from_env`.
//! let keys: Keys = "1:000102030405060708090a0b0c0d0e0f".parse()?;
//!
//! let id: OrderId = "ORDER_1741610183685074945".parse()?;
//! let text = keys.hide(id).to_string();
//! assert_eq!(text, "ORDER_177jdxn896asc75fn5cgj9nja60");
//!
//! let public: Public<OrderId> = text.parse()?; // needs no key
//! assert_eq!(keys.reveal(public)?, id);
//! # Ok::<(), coreflake::Error>(())
//! ```

mod block;
mod keys;
mod public;

pub use block::Hideable;
pub use keys::{AnyId, Keys};
pub use public::Public;
