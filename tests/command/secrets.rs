//! No subcommand prints a key or a password, wherever it was put by mistake.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

const KEY: &str = "1:5e5a3e5e5a3e5e5a3e5e5a3e5e5a3e00";

/// Each holds `5e5a3e`, where no message may show it.
const SECRETS: [&str; 20] = [
    KEY,
    "12:5E5A3E5E5A3E5E5A3E5E5A3E5E5A3E00,1:5e5a3e5e5a3e5e5a3e5e5a3e5e5a3e00",
    ":5e5a3e5e5a3e5e5a3e5e5a3e5e5a3e0",
    "COREFLAKE_KEYS=1:5e5a3e5e5a3e5e5a3e5e5a3e5e5a3e00",
    "export STRIPE=\"live_5e5a3e\"",
    "db_pass = a_5e5a3e",
    "password: 5e5a3e",
    "\"api_key\": \"5e5a3e\",",
    "requirepass 5e5a3e",
    "host=db user=app password=5e5a3e",
    "postgres://app:5e5a3e@db/ids",
    "postgres://app:a@b/c 5e5a3e@db/ids",
    "postgres:/app:5e5a3e@db/ids",
    "postgres://db/ids?password=5e5a3e",
    "mysql://app%3A5e5a3e@db/ids",
    "redis://5e5a3e@db",
    "https://app:a/5e5a3e_1@db",
    "app:5e5a3e@tcp(db)/ids",
    "db:5432:*:app:5e5a3e",
    "MIIEvQIBADANBgkq5e5a3eG9w0BAQEFAASC+KcwggSjAgEAAoIBAQC7",
];

/// Runs the command in `folder`, and returns its exit code and all that it printed.
fn run(folder: &Path, arguments: &[&str], input: Stdio) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_coreflake"));
    command.args(arguments).current_dir(folder).stdin(input).env_clear();
    command.env("COREFLAKE_KEYS", KEY).env("COREFLAKE_STORE", "postgres://app:5e5a3e@db/ids");
    let output = command.output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(!printed.to_lowercase().contains("5e5a3e"), "{arguments:?}: {printed}");
    (output.status.code(), printed)
}

#[test]
fn a_secret_among_the_arguments_is_not_printed() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("ids.csv"), "id,name\n1,a\n").unwrap();
    for words in [
        "@",
        "inspect @",
        "inspect --layout @",
        "inspect --format=@",
        "inspect --json=@",
        "public @",
        "public key @",
        "public key --number @",
        "public hide @",
        "public reveal @",
        "public hide 1 --keys @",
        "check @",
        "check ids.csv --column @",
        "range --to 2024-01-01 --from @",
        "range --from 2024-01-01 --to 2024-01-01 --prefix=@",
    ] {
        for secret in SECRETS {
            let arguments = Vec::from_iter(words.split(' ').map(|word| word.replace('@', secret)));
            let arguments = Vec::from_iter(arguments.iter().map(String::as_str));
            let (code, printed) = run(folder.path(), &arguments, Stdio::null());
            assert_eq!(code, Some(2), "{arguments:?}: {printed}");
        }
    }
}

#[test]
fn a_secret_in_a_file_is_not_printed() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join(".env");
    for secret in SECRETS {
        // Alone, where a title could be, and below an ID.
        for lines in ["@\n", "@\n1741610183685074945\n", "1741610183685074945\n@\n"] {
            fs::write(&file, lines.replace('@', secret)).unwrap();
            for arguments in [
                &["check", "."][..],
                &["check", ".env"],
                &["check", "--column", "id", ".env"],
                &["check", "--column", "1", ".env"],
                &["inspect", "--keep-going"],
                &["public", "hide"],
                &["public", "reveal"],
            ] {
                run(folder.path(), arguments, fs::File::open(&file).unwrap().into());
            }
        }
    }
}

#[test]
fn the_help_does_not_show_the_values_of_variables() {
    for subcommand in ["next", "nodes", "init", "fence", "public"] {
        assert_eq!(run(Path::new("."), &[subcommand, "--help"], Stdio::null()).0, Some(0));
    }
}

#[test]
fn text_that_holds_no_secret_is_quoted_whole() {
    for text in [
        "2024-01-31T12:00:00+01:00",
        "https://example.social/@jo/about",
        "jo@example.com",
        "urn:uuid:017f22e2-79b0-7cc3-98c4",
        "time=41,node=10",
    ] {
        let (_, printed) = run(Path::new("."), &["inspect", text], Stdio::null());
        assert!(printed.contains(&format!("{text:?}")), "{printed}");
    }
}
