pub mod etcd;
pub mod postgres;
pub mod urls;

#[path = "../../../src/lease/namespace.rs"]
mod namespace;
#[path = "../../../src/lease/remote/mod.rs"]
mod remote;
#[path = "../../../src/lease/store.rs"]
mod store;
