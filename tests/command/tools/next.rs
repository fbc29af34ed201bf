use coreflake::{Format, Layout, Prefix, Snowflake};

use super::{pipe, run};

#[test]
fn ids_come_in_the_format_and_with_the_prefix_asked_for() {
    let prefix: Prefix = "LINE_ITEM".parse().unwrap();
    for &format in Format::ALL {
        let bare = run(&format!("next --node 7 --format {format}")).success();
        let id = Snowflake::parse(bare.trim_end(), format).unwrap();
        assert_eq!(Layout::TWITTER.decode(id).node(), 7);

        for word in ["LINE_ITEM", "LINE_ITEM_"] {
            let out = run(&format!("next --node 7 -n 5000 --format {format} --prefix {word}"));
            let ids: Vec<_> =
                out.success().lines().map(|line| prefix.parse(line, format).unwrap()).collect();
            assert!(ids.len() == 5000 && ids.is_sorted_by(|a, b| a < b));
        }
    }
}

#[test]
fn inspect_reads_what_next_prints() {
    for format in Format::ALL {
        let flags = format!("--layout sonyflake --format {format}");
        let out = run(&format!("next --node 515 -n 3 --prefix a {flags}")).success();
        let column = |name| pipe(out.clone(), &format!("inspect --json {flags}")).column(name);
        assert_eq!(column("id"), out.lines().collect::<Vec<_>>());
        assert_eq!(column("node"), [515; 3]);
    }
}

#[test]
fn a_bad_prefix_or_format_is_refused() {
    run("next --node 7 --prefix US-ER").assert_refused("has '-' at position 3");
    run("next --node 7 --prefix=").assert_refused("the prefix is empty");
    run("next --node 7 --format base64").assert_refused("decimal, hex, base32, base62");
}
