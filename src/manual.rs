//! The guides from the repository's `docs` folder. This module exists only in the documentation.
//!
//! Start with [choosing], and look up terms in the [glossary]. The pages on benchmarks, testing and
//! the architecture are in the repository only.

/// Declares a module for each page, whose examples then run as doctests if the features allow it.
macro_rules! pages {
    ($($module:ident: $file:literal $(if $condition:meta)?;)*) => {$(
        $(#[cfg(any(not(doctest), $condition))])?
        #[cfg_attr(docsrs, doc(auto_cfg = false))]
        #[doc = include_str!(concat!("../docs/", $file))]
        ///
        // The pages link to each other by file name. This points those links at the modules.
        #[doc = r#"<script>
            for (const link of document.querySelectorAll('.docblock a[href*=".md"]')) {
                const page = link.getAttribute("href").match(/^([a-z-]+)\.md(#.*)?$/);
                const isHere = page && !["architecture", "benchmarks", "testing"].includes(page[1]);
                link.href = isHere
                    ? `../${page[1].replaceAll("-", "_")}/index.html${page[2] ?? ""}`
                    : "../index.html";
            }
        </script>"#]
        pub mod $module {}
    )*};
}

pages! {
    bulk_jobs: "bulk-jobs.md" if feature = "uuid";
    check: "check.md";
    choosing: "choosing.md" if feature = "std";
    command: "command.md";
    comparison: "comparison.md";
    deployment: "deployment.md" if all(feature = "store-sqlx-0_9", feature = "uuid");
    formats: "formats.md";
    glossary: "glossary.md";
    guarantees: "guarantees.md";
    hot_path: "hot-path.md" if all(feature = "tokio", feature = "uuid");
    languages: "languages.md";
    migrating: "migrating.md" if feature = "uuid";
    operations: "operations.md" if feature = "std";
    platforms: "platforms.md";
    public_ids: "public-ids.md" if all(feature = "public-id", feature = "serde");
    stores: "stores.md" if feature = "store-postgres";
    storing: "storing.md" if all(feature = "serde", feature = "sqlx-0_9", feature = "uuid");
}
