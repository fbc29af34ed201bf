//! `tracing` events, which are nothing without the feature.

#[cfg(feature = "tracing")]
macro_rules! event {
    ($level:ident, $($fields:tt)*) => { tracing::$level!(target: "coreflake::lease", $($fields)*) };
}

#[cfg(not(feature = "tracing"))]
macro_rules! event {
    ($($ignored:tt)*) => {};
}

pub(super) use event;
