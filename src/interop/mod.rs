//! Other crates' traits and types, one file a feature.

#[cfg(any(feature = "bson-2", feature = "bson-3"))]
mod bson;
