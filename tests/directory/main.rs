//! The directory store, and the conformance suite that it passes.

#![cfg(feature = "std")]

mod conformance;
