//! Events for the `tracing` crate. Without that feature, the macro expands to nothing.

#[cfg(feature = "tracing")]
macro_rules! event {
    ($level:ident, $($fields:tt)*) => { tracing::$level!(target: "coreflake::lease", $($fields)*) };
}

#[cfg(not(feature = "tracing"))]
macro_rules! event {
    ($($ignored:tt)*) => {};
}

pub(super) use event;
