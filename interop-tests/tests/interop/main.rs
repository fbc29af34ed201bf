//! The integrations that need no server.

mod bson;
mod formats;
mod samples;
mod schemas;
mod serde;
mod tokio;
mod uuids;
