use coreflake::Layout;

use super::run;

#[test]
fn layouts_lists_every_preset_with_fields_that_parse_back() {
    let out = run("layouts").success();
    let rows: Vec<Vec<_>> =
        out.lines().skip(1).map(|row| row.split_whitespace().collect()).collect();
    let listed: Vec<(_, Layout)> =
        rows.iter().map(|row| (row[0], row[6].parse().unwrap())).collect();
    assert_eq!(listed, Layout::PRESETS);
    assert_eq!(rows[0][..6], ["twitter", "1024", "4096", "1ms", "2010-11-04", "2080-07-10"]);
}

#[test]
fn completions_cover_subcommands_and_flags() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = run(&format!("completions {shell}")).success();
        assert!(script.contains("inspect") && script.contains("legacy"), "{shell}");
    }
    run("completions cmd").assert_refused("zsh");
}
