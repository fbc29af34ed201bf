//! The flags and environment variables that choose a node or a store, and their errors.

use std::fs;

use super::{Run, command, run};
use crate::scratch::Scratch;

const NODE: &str = "COREFLAKE_NODE";
const STORE: &str = "COREFLAKE_STORE";

#[test]
fn with_no_node_and_no_store_the_error_shows_the_three_choices() {
    let error = run(&[], "next").fails(2, "node is not set");
    for choice in ["--local", "--store DIR|URL", "--node N (0 to 1023)"] {
        assert!(error.contains(choice), "{error}");
    }
    run(&[], "nodes").fails(2, "store is not set: give --local, --store");
    assert_eq!(run(&[], "next --layout mastodon").ids().len(), 1);
}

#[test]
fn the_node_comes_from_a_flag_or_else_the_variable() {
    assert_eq!(run(&[(NODE, "1023")], "next").node(), 1023);
    for ignored in ["5", "", "x"] {
        assert_eq!(run(&[(NODE, ignored)], "next --node 7").node(), 7);
        assert_eq!(run(&[(NODE, ignored)], "next --datacenter 1 --worker 2").node(), 34);
    }
}

#[test]
fn the_node_is_never_guessed_from_a_bad_variable() {
    run(&[(NODE, "")], "next").fails(2, "COREFLAKE_NODE is empty");
    run(&[(NODE, "1024")], "next")
        .fails(2, "COREFLAKE_NODE is out of range: the layout allows 0 to 1023");
    for value in ["-1", "+7", " 7", "7.0", "0x7", "orders-7", "4294967296"] {
        run(&[(NODE, value)], "next").fails(2, "COREFLAKE_NODE is not a node");
    }
}

#[test]
fn the_store_comes_from_a_flag_or_else_the_variable() {
    let (by_flag, by_variable) = (Scratch::new(), Scratch::new());
    let variables = [(STORE, by_variable.address()), ("XDG_STATE_HOME", by_flag.address())];
    let mut with_flag = command(&variables, "next --store");
    Run(with_flag.arg(by_flag.path()).spawn().unwrap()).output();
    run(&variables, "next --local").output();
    assert_eq!((by_flag.list().unwrap().len(), by_variable.list().unwrap().len()), (1, 0));

    run(&variables, "next").output();
    assert_eq!(by_variable.list().unwrap().len(), 1);
}

#[test]
fn an_empty_store_is_an_error_even_with_a_node() {
    for words in ["next", "next --node 7", "nodes"] {
        run(&[(STORE, "")], words).fails(2, "COREFLAKE_STORE is empty");
    }
    run(&[], "next --store=").fails(2, "--store is empty");
}

#[test]
fn a_mistyped_url_is_no_directory_and_is_never_shown() {
    let scratch = Scratch::new();
    for (address, cause) in [
        ("postgress://app:hunter2@127.0.0.1/db", "has an unknown scheme"),
        ("ETCD://app:hunter2@127.0.0.1", "has an unknown scheme"),
        (" postgres://app:hunter2@127.0.0.1", "has an unknown scheme"),
        ("postgres:/app:hunter2@127.0.0.1/db", "looks like a mistyped URL"),
        ("etcd//127.0.0.1", "looks like a mistyped URL"),
        ("127.0.0.1:2379", "looks like a mistyped URL"),
        ("host=127.0.0.1 password=hunter2", "looks like a mistyped URL"),
    ] {
        let (mut by_variable, mut by_flag) =
            (command(&[(STORE, address)], "next"), command(&[], "nodes"));
        for (command, setting) in
            [(&mut by_variable, STORE), (by_flag.args(["--store", address]), "--store")]
        {
            let run = Run(command.current_dir(scratch.path()).spawn().unwrap());
            assert!(!run.fails(2, &format!("{setting} {cause}")).contains("hunter2"));
        }
    }
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);
}

#[test]
fn a_stray_word_is_no_store() {
    let scratch = Scratch::new();
    let next = |address| {
        Run(command(&[(STORE, address)], "next").current_dir(scratch.path()).spawn().unwrap())
    };
    fs::create_dir(scratch.path().join("empty")).unwrap();
    let words = ["$(DATABASE_URL)", "${URL}", "undefined", "db.internal", "~/ids", ".ids", "empty"];
    for word in words {
        let error = next(word).fails(2, "COREFLAKE_STORE is neither a URL nor a store that exists");
        assert!(!error.contains(word), "it may be a secret: {error}");
    }
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 1);

    for directory in ["./ids", "./a=b", "empty/../ids", "ids"] {
        next(directory).output();
        assert!(scratch.path().join(directory).join("default/namespace.record").exists());
    }
}

#[test]
fn a_url_goes_to_its_store_or_names_the_feature_that_is_off() {
    for (scheme, feature, is_on) in [
        ("postgres", "store-postgres", cfg!(feature = "store-postgres")),
        ("postgresql", "store-postgres", cfg!(feature = "store-postgres")),
        ("etcd", "store-etcd", cfg!(feature = "store-etcd")),
    ] {
        // The port is out of range, so the command fails before it tries to connect.
        let url = format!("{scheme}://app:hunter2@127.0.0.1:99999");
        let cause =
            if is_on { "a port must be".into() } else { format!("--features cli,{feature}") };
        assert!(!run(&[(STORE, &url)], "next").fails(2, &cause).contains("hunter2"));
    }
}

#[test]
fn help_names_the_variables_and_not_their_values() {
    let variables = [(STORE, "postgres://app:hunter2@127.0.0.1/db"), (NODE, "hunter2")];
    for words in ["next --help", "next -h", "nodes --help"] {
        let help = run(&variables, words).output();
        assert!(help.contains(STORE) && help.contains("safe among all processes"), "{help}");
        assert!(!help.contains("hunter2"), "{help}");
    }
    assert!(!run(&variables, "next").fails(2, NODE).contains("hunter2"));
}

#[test]
fn bad_lease_settings_are_named_and_create_nothing() {
    let scratch = Scratch::new();
    for (flags, cause) in [
        ("--nodes 9-3", "as in 512-1023"),
        ("--nodes 9", "as in 512-1023"),
        ("--nodes 0-1024", "node range 0 to 1024 is out of range: the layout allows 0 to 1023"),
        ("--nodes 0-3 --node 4", "node 4 is out of range"),
        ("--namespace ../up", "namespace \"../up\" is not allowed"),
        ("--wait -1", "give 0 to 86400 seconds"),
        ("--wait NaN", "give 0 to 86400 seconds"),
        ("--local --store ids", "cannot be used with"),
    ] {
        run(&[(STORE, scratch.address())], &format!("next {flags}")).fails(2, cause);
    }
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);

    for (flag, value) in [("--namespace", "orders"), ("--nodes", "0-3"), ("--wait", "1")] {
        run(&[], &format!("next --node 1 {flag} {value}"))
            .fails(2, &format!("{flag} needs a store"));
    }
}

#[test]
fn the_local_store_is_where_the_environment_says_or_nowhere() {
    let home = Scratch::new();
    run(&[("XDG_STATE_HOME", home.address())], "next --local").output();
    assert!(home.path().join("coreflake/default/namespace.record").exists());
    if cfg!(target_os = "linux") {
        run(&[("XDG_STATE_HOME", ""), ("HOME", home.address())], "next --local").output();
        assert!(home.path().join(".local/state/coreflake/default/namespace.record").exists());
    }
    run(&[], "next --local").fails(2, "no directory for the local store: set XDG_STATE_HOME or");
    run(&[("XDG_STATE_HOME", "state"), ("HOME", home.address())], "next --local")
        .fails(2, "XDG_STATE_HOME \"state\" is not allowed");
}
