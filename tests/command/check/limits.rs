//! Tests of what `check` does about rounded IDs, huge values and text that is unsafe to print.

use super::containers::gzip;
use super::{A, Outcome, TestDir, check};

#[test]
fn a_file_of_rounded_ids_is_refused() {
    let exact = || (1..20u64).map(|n| 1_741_610_183_685_074_945 + n * 4_194_304_777);
    let is_refused = |write: fn(u64) -> String| {
        let documents: String = exact().map(|id| format!("{{\"_id\":{}}}\n", write(id))).collect();
        check(&documents, &["--allow", "rounded"]).is_clean();
        let outcome = check(documents, &[]);
        outcome.code == Some(2) && outcome.err.contains("--allow rounded")
    };
    assert!(is_refused(|id| (id as f64).to_string()), "as JavaScript prints");
    assert!(is_refused(|id| (id as f64 as u64).to_string()), "as pandas converts");
    assert!(is_refused(|id| (id / 10_000 * 10_000).to_string()), "as a spreadsheet keeps");
    assert!(is_refused(|id| format!("{:e}", (id >> 12 << 12) as f64)), "still a float");
    assert!(!is_refused(|id| id.to_string()));
    assert!(!is_refused(|id| (id >> 12 << 12).to_string()), "a quiet generator's sequence is 0");
}

#[test]
fn rounding_shows_from_two_to_the_53rd_on() {
    let roundings: [fn(u64) -> String; 3] = [
        |id| (id as f64).to_string(),
        |id| (id as f64 as u64).to_string(),
        |id| format!("{:.14e}", id as f64).parse::<f64>().unwrap().to_string(),
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    for bits in 53..62 {
        let exact = Vec::from_iter((0..40).map(|_| rng.u64(1 << bits..2 << bits)));
        let list =
            |write: fn(u64) -> String| String::from_iter(exact.iter().map(|&id| write(id) + "\n"));
        check(list(|id| id.to_string()), &[]).is_clean();
        for rounding in roundings {
            check(list(rounding), &[]).fails("f:").says("--allow rounded");
        }
    }
}

#[test]
fn what_the_command_prints_never_looks_rounded() {
    let next = |layout: &str, node: u32, count: u32| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_coreflake"));
        let args = format!("next --layout {layout} --node {node} -n {count}");
        let printed = Outcome::from(command.env_clear().args(args.split(' ')).output().unwrap());
        assert_eq!(printed.code, Some(0), "{printed:?}");
        printed.out
    };
    let low_node = "time=41,seq=14,node=8,epoch=1288834974657";
    let short_sequence = "time=41,node=14,seq=8,epoch=1288834974657";
    for layout in ["twitter", "instagram", "sonyflake", "sonyflake-v2", low_node, short_sequence] {
        for node in [0, 16, 128] {
            check(next(layout, node, 600), &[]).is_clean();
            check(String::from_iter((0..6).map(|_| next(layout, node, 1))), &[]).is_clean();
        }
    }
    check(String::from_iter([16, 32, 48, 64].map(|node| next("sonyflake", node, 50))), &[])
        .is_clean();
}

#[test]
fn a_damaged_id_is_explained_and_not_taken_for_a_title() {
    for (text, cure) in [
        ("1GAVH7G7W0W01", "give --format base32"),
        ("U_24ealwjA6j3", "give --format base62"),
        ("182b713c0fc07001", "give --format hex"),
        ("1741610183685074945.0", "as a float"),
        ("1.74161E+18", "digits were lost"),
        ("\"1,741,610,183,685\"", "thousands separators"),
    ] {
        for options in [&[][..], &["--column", "1"]] {
            let outcome = check(format!("id\n{text}"), options);
            assert!(!outcome.fails("f:2:").says(cure).err.contains("--skip"), "{outcome:?}");
        }
    }
}

#[test]
fn a_value_beyond_the_limits_is_refused_by_name_even_in_gzip() {
    let nested = |depth| format!("{}1{}", "[".repeat(depth), "]".repeat(depth));
    check(format!("{{\"_id\":{}}}", nested(100)), &[]).is_clean();
    let wide = format!("[{}1]", "1,".repeat(1 << 19));
    for (value, limit) in [(nested(101), "100 levels"), (nested(1 << 20), "1 MiB"), (wide, "1 MiB")]
    {
        for document in [format!("{{\"_id\":{value}}}"), format!("{{_id: {value}}}")] {
            check(gzip(document), &[]).fails("f:1:").says(limit);
        }
    }
    check(format!("{{\"a\":{}}}", nested(5000)), &["--field", "a.b"])
        .fails("f:1:")
        .says("100 levels");
    check(gzip("7".repeat(33 << 20)), &[]).fails("f:1:").says("32 MiB");
}

#[test]
fn many_comments_give_few_notes() {
    let comments: String = (0..5000).map(|n| format!("# comment {n}\n")).collect();
    let outcome = check(comments + A, &[]);
    outcome.is_clean().says("more lines of that sort at f:51 and 4949 other places");
    assert_eq!(outcome.err.lines().count(), 52);
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn running_out_of_memory_is_an_error() {
    use std::os::unix::process::CommandExt;

    let test_dir = TestDir::new().file("f", "7".repeat(30 << 20));
    let mut command = test_dir.command(&["--threads", "1", "f"]);
    let limit = libc::rlimit { rlim_cur: 16 << 20, rlim_max: 16 << 20 };
    // SAFETY: `setrlimit` may be called between `fork` and `exec`, and `limit` is a live value.
    unsafe { command.pre_exec(move || Ok(_ = libc::setrlimit(libc::RLIMIT_DATA, &limit))) };
    Outcome::from(command.output().unwrap()).fails("out of memory");
}

#[test]
fn nothing_that_is_printed_can_steer_a_terminal() {
    let steering = ['\u{1b}', '\u{7f}', '\u{9b}', '\u{202e}', '\u{2066}'];
    let document = "{\"_id\":\"\\u001b\u{7f}\u{9b}\u{202e}\u{2066}\"}\n";
    let name = "a\u{202e}b";
    let duplicate =
        TestDir::new().file(name, format!("# \u{202e}x\n{document}{document}")).check(&[name]);
    assert!(duplicate.out.starts_with(r#""\u001b\u007f\u009b\u202e\u2066""#), "{duplicate:?}");
    let damaged = check("7\n8\u{1b}[2J\u{202e}", &[]);
    let flag = check("7", &["--format", "\u{9b}\u{202e}"]);
    for Outcome { out, err, .. } in [duplicate, damaged, flag] {
        assert!(!err.is_empty() && !(out + &err).contains(steering), "{err:?}");
    }
}

#[test]
fn a_password_is_never_echoed() {
    let long = format!("postgres://app:sesame{}@db/x", "e".repeat(100));
    for url in
        ["postgres://app:sesame@db/x", "redis://:a/b_sesame@db", "host=db password=sesame", &long]
    {
        for outcome in [
            check(format!("{url}\n7"), &[]),
            check(format!("7\n{url}"), &[]),
            check("id\n7", &["--column", url]),
            check("{\"a\":1}", &["--field", url]),
            TestDir::new().check(&[url]),
        ] {
            assert!(!outcome.err.is_empty() && !outcome.err.contains("sesame"), "{outcome:?}");
        }
    }
}
