pub mod etcd;
pub mod postgres;
pub mod urls;

#[path = "../../../../src/lease/contract"]
mod contract {
    pub(crate) mod namespace;
    pub(crate) mod recovery;
    pub(crate) mod store;
}

#[path = "../../../../src/lease/stores"]
mod stores {
    pub(crate) mod network {
        pub(crate) mod url;
    }
    pub(crate) mod server;
}
