//! The pages of the repository's `docs` folder. This module exists only in the documentation.
//!
//! Start with the [guide], and look up the [terms](guarantees#terms) as you go.
//!
//! # In the repository
//!
//! The repository also has the benchmarks and the comparison with other libraries
//! (`docs/benchmarks.md`), the architecture (`docs/architecture.md`), a thread-per-core worker
//! (`examples/per_core.rs`) and an example service (`examples/orders`).

/// Link definitions that lead each label to its module.
///
/// A page links to another by a label, as in `[fence][deployment#after-a-restore]`, and ends with the
/// definitions that lead its labels to files. These come first, and Markdown takes the first.
macro_rules! links {
    () => {
        links!(
            pages: [
                "check",
                "check#what-counts-as-the-same-id",
                "command",
                "command#make-ids",
                "deployment",
                "deployment#after-a-restore",
                "deployment#after-a-wrong-clock",
                "deployment#forking-servers",
                "deployment#how-a-lease-works",
                "deployment#many-hosts",
                "deployment#namespaces",
                "deployment#snapshots",
                "deployment#what-each-failure-does",
                "deployment#what-running-holders-do",
                "deployment#which-node-a-claim-takes",
                "formats#choosing-another-form",
                "formats#prefixes",
                "formats#python",
                "formats#serde",
                "formats#text",
                "formats#the-bits",
                "formats#the-old-layout-of-objectids",
                "formats#the-public-form",
                "guarantees#a-fixed-node-on-one-linux-host",
                "guarantees#terms",
                "guarantees#what-copies-of-a-snapshot-can-still-repeat",
                "guarantees#when-snowflakes-can-repeat",
                "guide#a-snowflakes-layout",
                "guide#tests",
                "guide#the-cached-clock",
                "guide#when-a-snowflake-must-wait",
                "guide#which-call",
                "platforms#cargo-features",
                "stores",
                "stores#directory",
                "stores#kubernetes",
                "stores#throwaway-servers",
                "storing#give-each-id-its-own-type",
                "storing#in-mongodb",
                "storing#keys",
                "storing#pick-a-shard",
                "storing#public-ids",
            ],
            repository: ["benchmarks", "example", "example-per-core", "results"]
        )
    };
    (pages: [$($page:literal,)*], repository: [$($other:literal),*]) => {
        concat!(
            $("[", $page, "]: crate::manual::", $page, "\n",)*
            $("[", $other, "]: crate::manual#in-the-repository\n",)*
        )
    };
}

/// Declares a module for each page, whose examples then run as doctests if the features allow it.
macro_rules! pages {
    ($($module:ident: $file:literal $(if $condition:meta)?;)*) => {$(
        $(#[cfg(any(not(doctest), $condition))])?
        #[cfg_attr(docsrs, doc(auto_cfg = false))]
        #[doc = links!()]
        #[doc = include_str!(concat!("../docs/", $file))]
        pub mod $module {}
    )*};
}

pages! {
    check: "check.md";
    command: "command.md";
    deployment: "deployment.md" if all(feature = "store-sqlx-0_9", feature = "uuid");
    formats: "formats.md";
    guarantees: "guarantees.md";
    guide: "guide.md" if all(feature = "tokio", feature = "uuid");
    platforms: "platforms.md";
    stores: "stores.md" if feature = "store-postgres";
    storing: "storing.md" if all(
        feature = "bson-3",
        feature = "public-id",
        feature = "serde",
        feature = "uuid"
    );
}
