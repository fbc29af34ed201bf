//! What the benchmarks share: the generators to compare, and the loops that time them.

pub mod classic;
pub mod latency;
pub mod ours;
pub mod subject;
pub mod sustained;
