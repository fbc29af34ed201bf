//! What the benchmarks share: the generators to compare, and the loops that time them.

pub mod batches;
pub mod classic;
pub mod latency;
pub mod limits;
pub mod object_ids;
pub mod ours;
pub mod paced;
pub mod peers;
mod stopwatch;
pub mod subject;
pub mod sustained;
pub mod text;
pub mod uuids;
