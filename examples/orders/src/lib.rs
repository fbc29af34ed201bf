//! An order service. The database keeps ordered 8-byte IDs, and clients see only their public forms.

pub mod api;
pub mod operations;
pub mod orders;
mod refusal;

use coreflake::Generator;
use coreflake::public_id::Keys;
use sqlx::PgPool;

/// What every request needs.
#[derive(Clone)]
pub struct App {
    pub ids: Generator,
    pub keys: Keys,
    pub db: PgPool,
}
