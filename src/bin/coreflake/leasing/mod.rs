//! Everything in the command that deals with nodes and stores.

pub(crate) mod fence;
pub(crate) mod init;
pub(crate) mod node_args;
pub(crate) mod nodes;
mod run;
mod signals;
mod store_args;
mod supervised;
mod values;
