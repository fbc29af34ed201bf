//! Whether a store insists that its server keeps each write through a crash.

use std::fmt::Display;

use super::refused;
use crate::error::Error;

/// A server that forgets a mark can repeat IDs, so a store refuses one unless the user has said
/// that its data does not matter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Durability {
    /// `way_out` tells the user how to say so for this store.
    Required {
        way_out: &'static str,
    },
    Throwaway,
}

impl Durability {
    /// Fails with `problem`, which describes a server that could forget a write, unless that is fine.
    pub(crate) fn object(self, problem: impl Display) -> Result<(), Error> {
        match self {
            Self::Required { way_out } => Err(refused(format_args!(
                "{problem}. Or, only if its data does not matter, as in a test, {way_out}"
            ))),
            Self::Throwaway => Ok(()),
        }
    }

    pub(crate) fn is_required(self) -> bool {
        self != Self::Throwaway
    }
}
