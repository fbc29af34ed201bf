//! A fuzz target for each parser. See README.md.

#![cfg(feature = "std")]
#![cfg_attr(fuzzing, no_main)]

#[cfg(feature = "cli")]
mod check;
#[cfg(feature = "cli")]
mod command;
#[cfg(feature = "store-etcd")]
mod etcd;
#[path = "../support/fuzz.rs"]
mod fuzz;
mod ids;
mod records;
mod settings;
#[cfg(feature = "uuid")]
mod uuids;

/// Makes a test of each target, with that many cases. Under `--cfg fuzzing`, libFuzzer drives the
/// one that `COREFLAKE_FUZZ_TARGET` names instead.
macro_rules! targets {
    ($($(#[$condition:meta])* $module:ident::$name:ident: $cases:literal,)*) => {
        $(
            $(#[$condition])*
            #[test]
            fn $name() {
                fuzz::run($cases, $module::$name);
            }
        )*

        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
            let target = match &*std::env::var("COREFLAKE_FUZZ_TARGET").unwrap() {
                $($(#[$condition])* stringify!($name) => $module::$name,)*
                other => panic!("this build has no target {other}"),
            };
            target(&mut fuzz::Choices::new(bytes)).unwrap();
        });
    };
}

targets! {
    ids::id_text: 5000,
    #[cfg(feature = "public-id")]
    ids::public_ids: 2000,
    #[cfg(feature = "uuid")]
    uuids::uuid_text: 5000,
    settings::layout: 5000,
    settings::timestamps: 5000,
    settings::names: 5000,
    settings::store_urls: 2000,
    records::directory_records: 1000,
    records::compare_and_set_records: 5000,
    #[cfg(feature = "store-etcd")]
    etcd::etcd_records: 400,
    #[cfg(feature = "store-etcd")]
    etcd::etcd_replies: 200,
    #[cfg(feature = "cli")]
    check::check_bytes: 300,
    #[cfg(feature = "cli")]
    check::check_files: 200,
    #[cfg(feature = "cli")]
    check::check_documents: 100,
    #[cfg(feature = "cli")]
    command::pasted: 100,
    #[cfg(feature = "cli")]
    command::times: 60,
}
