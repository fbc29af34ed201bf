//! The guides from the repository's `docs` folder. This module exists only in the documentation.
//!
//! Start with the [guide], and look up terms in the [glossary]. The benchmark results and the
//! description of the architecture are in the repository only.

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
                const isHere = page && !["architecture", "benchmarks"].includes(page[1]);
                link.href = isHere
                    ? `../${page[1].replaceAll("-", "_")}/index.html${page[2] ?? ""}`
                    : "../index.html";
            }
        </script>"#]
        pub mod $module {}
    )*};
}

pages! {
    check: "check.md";
    command: "command.md";
    comparison: "comparison.md";
    deployment: "deployment.md" if feature = "std";
    glossary: "glossary.md";
    guarantees: "guarantees.md";
    guide: "guide.md";
    integrations: "integrations.md" if all(feature = "serde", feature = "tokio");
    languages: "languages.md";
    object_ids: "object-ids.md" if feature = "std";
    operations: "operations.md" if feature = "std";
    platforms: "platforms.md";
    public_ids: "public-ids.md" if all(feature = "public-id", feature = "serde");
    recipes: "recipes.md";
    stores: "stores.md" if feature = "store-postgres";
    text: "text.md";
    uuids: "uuids.md" if all(feature = "uuid", feature = "serde");
}
