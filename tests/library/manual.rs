//! The parts of the docs that the doctests do not reach.

use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(root().join(path)).unwrap()
}

fn pages() -> Vec<PathBuf> {
    let others =
        ["README.md", "CONTRIBUTING.md", "examples/orders/README.md", "tests/fuzz/README.md"];
    let docs = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.is_file()).chain(others.map(|path| root().join(path))).collect()
}

/// The name that GitHub and rustdoc give a heading in links.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|&found| found.is_alphanumeric() || "-_".contains(found)).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    // An inline link, or the definition of a label.
    let link = Regex::new(r"\](?:\(|: )([\w./-]*)(?:#([\w-]+))?[)\n]").unwrap();
    let (mut checked, mut broken) = (0, Vec::new());
    for page in pages() {
        for found in link.captures_iter(&read(&page)) {
            let target =
                if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_heading = |name: &str| {
                read(&target).lines().any(|line| line.starts_with('#') && anchor(line) == name)
            };
            if !target.exists() || found.get(2).is_some_and(|name| !has_heading(name.as_str())) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
            checked += 1;
        }
    }
    assert!(checked > 80 && broken.is_empty(), "of {checked} links, these are broken: {broken:#?}");
}

/// Rustdoc checks where `manual.rs` sends each label, but would let a link to a file through.
#[test]
fn the_pages_in_rustdoc_link_to_files_only_by_labels_that_it_redefines() {
    let manual = read("src/manual.rs");
    let [inline, label] =
        [r"\]\(([\w./-]+)[#)]", r"\]\[([a-z]+(?:#[\w-]+)?)\]"].map(|it| Regex::new(it).unwrap());
    let mut checked = 0;
    for page in pages() {
        let (text, name) = (read(&page), page.file_stem().unwrap().to_str().unwrap());
        if !manual.contains(&format!("\"{name}.md\"")) {
            continue;
        }
        assert_eq!(inline.find(&text).map(|found| found.as_str()), None, "in {name}");
        for found in label.captures_iter(&text) {
            let label = &found[1];
            assert!(text.contains(&format!("\n[{label}]: ")), "{name} does not define {label}");
            assert!(manual.contains(&format!("\"{label}\"")), "manual.rs lacks {label}");
            checked += 1;
        }
    }
    assert!(checked > 20, "only {checked} links were found");
}

#[test]
fn every_rust_sample_is_a_doctest_or_a_part_of_the_example_service() {
    let (manual, service) = (read("src/manual.rs"), read("examples/orders/src/orders.rs"));
    for page in pages().into_iter().filter(|page| *page != root().join("README.md")) {
        let (text, name) = (read(&page), page.file_name().unwrap().to_str().unwrap());
        assert!(!text.contains("```rust") || manual.contains(&format!("\"{name}\"")), "{name}");
        for rest in text.split("```rust,ignore\n").skip(1) {
            let (sample, _) = rest.split_once("\n```").unwrap();
            assert!(
                service.contains(sample),
                "{name} has a sample that nothing compiles: {sample}"
            );
        }
    }
}
