//! Off Linux and under Miri, processes share no file, and each has its nodes to itself.

// Only leases use some of this, and they need `std`.
#![cfg_attr(not(feature = "std"), allow(dead_code))]

use super::fork::{NodeUse, NodeWords};
use super::platform::Shared;

pub(crate) enum HostFile {}

impl HostFile {
    pub(crate) fn open(_name: &str) -> Option<Self> {
        None
    }

    pub(crate) fn remove(_name: &str) {}

    pub(crate) fn words(&self) -> &Shared<NodeWords> {
        match *self {}
    }

    pub(crate) fn try_lock(&self, _: NodeUse) -> bool {
        match *self {}
    }

    pub(crate) fn unlock(&self, _: NodeUse) {}

    pub(crate) fn is_locked(&self, _: NodeUse) -> bool {
        match *self {}
    }
}
