//! Everything in the command that deals with nodes and stores.

pub(crate) mod admin;
pub(crate) mod node_args;
mod run;
mod store_args;
mod supervised;
