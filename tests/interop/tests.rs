//! IDs in serde's formats, in BSON and in schemas.

mod bson;
mod formats;
mod samples;
mod schemas;
mod serde;
mod uuids;
