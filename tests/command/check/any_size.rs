//! `--memory`, threads and temporary files.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::process::{Child, Stdio};

use bson3::doc;
use fastrand::Rng;

use super::containers::{bson, gzip};
use super::{Outcome, TestDir};

/// Long enough that a few thousand rows make a file of several pieces.
const PADDING: usize = 250;

/// Writes rows in one of the formats, and returns the line of each.
fn write(rows: &[(String, u8)], format: usize, rng: &mut Rng) -> (Vec<u8>, Vec<usize>) {
    let pad = "x".repeat(PADDING);
    if format == 0 {
        let documents =
            rows.iter().map(|(id, n)| doc! { "id": id, "n": i32::from(*n), "pad": &pad });
        return (bson(&Vec::from_iter(documents)), (1..=rows.len()).collect());
    }
    let mut text = String::from(["", "", "[\n", "pad,id,n\r\n", "pad,id,n\n", "[\r\n"][format - 1]);
    let (mut line, mut lines) = (1 + text.matches('\n').count(), Vec::new());
    for (id, n) in rows {
        let row = match format {
            1 => format!("{{\"id\":\"{id}\",\"n\":{n},\"pad\":\"{pad}\"}}\n"),
            // A cut before an inner document is wrong.
            2 => format!("{{\"n\":{n},\"id\":\"{id}\",\"pad\":\n{{\"id\":\"{pad}\"}}\n}}\n"),
            3 => format!("{{\"id\":\"{id}\",\"n\":{n},\"pad\":\"{pad}\"}},\n"),
            4 => format!("{pad},{id},{n}\r\n{}", "\r\n".repeat(rng.usize(..2))),
            6 => {
                format!("  {{\r\n    \"id\": \"{id}\",\r\n    \"n\": [{n}, \"{pad}\"]\r\n  }},\r\n")
            }
            // A cut inside a quoted cell is wrong too.
            _ => format!("\"{}{pad}\",{id},{n}\n", "\n".repeat(rng.usize(..2))),
        };
        lines.push(line);
        line += row.matches('\n').count();
        text += &row;
    }
    ((text + if matches!(format, 3 | 6) { "]" } else { "" }).into(), lines)
}

#[test]
fn the_output_is_the_same_for_any_memory_and_any_threads() {
    for seed in 0..7 {
        let (mut rng, mut test_dir) = (Rng::with_seed(seed), TestDir::new());
        let mut places = BTreeMap::<String, String>::new();
        let distinct = [2, 3000, 1_000_000][seed as usize % 3];
        for (name, count, format) in [("a", 3500, seed as usize), ("b", 300, rng.usize(..7))] {
            let rows =
                (0..count).map(|_| (format!("post_{:024x}", rng.u32(..distinct)), rng.u8(..2)));
            let rows = Vec::from_iter(rows);
            let (bytes, lines) = write(&rows, format, &mut rng);
            for ((id, _), line) in rows.into_iter().zip(lines) {
                *places.entry(id).or_default() += &format!("\t{name}:{line}");
            }
            test_dir = test_dir.file(name, if name == "b" { gzip(bytes) } else { bytes });
        }
        places.retain(|_, places| places.matches('\t').count() > 1);
        let expected = Vec::from_iter(places.iter().map(|(id, places)| format!("{id}{places}")));

        let run = |memory: &str, threads: &str| {
            let options =
                ["--column", "id", "--remap", "out", "--memory", memory, "--threads", threads];
            let outcome = test_dir.check(&[&options[..], &["a", "b"]].concat());
            outcome.finds(&expected.join("\n"));
            (outcome.err, fs::read(test_dir.path("out")).unwrap())
        };
        let memory = format!("{}KiB", rng.u32(1..18_000));
        let plain = run("1GiB", "1");
        for (memory, threads) in [("1KB", "1"), (&memory, "2"), ("1GiB", "5")] {
            assert!(run(memory, threads) == plain, "seed {seed}, {memory}, {threads} threads");
        }
    }
}

#[test]
fn an_error_in_a_later_piece_has_its_own_line() {
    let row = format!("7,{}\n", "x".repeat(PADDING));
    let test_dir = TestDir::new().file("f", row.repeat(4000) + "?,x\n" + &row.repeat(2000) + "!,x");
    test_dir.check(&["--column", "1", "f"]).fails("f:4001:");
}

/// Starts a check, and returns once it has read its files and most of 20,000 IDs from a pipe.
fn start_with_pipe(test_dir: &TestDir, args: &[&str]) -> Child {
    fs::create_dir_all(test_dir.path("tmp")).unwrap();
    let mut command = test_dir.command(&[args, &["--threads", "1", "-"]].concat());
    command.env("TMPDIR", test_dir.path("tmp")).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let ids: String = (0..20_000).map(|n| format!("{n:024x}\n")).collect();
    child.stdin.as_mut().unwrap().write_all(ids.as_bytes()).unwrap();
    child
}

#[test]
fn a_file_that_changes_between_the_passes_is_an_error() {
    for (after, keeps_its_time) in [("id,n\n7,a\n7,b\n", false), ("id,n\n7,a\n8,a", true)] {
        let test_dir = TestDir::new().file("f", "id,n\n7,a\n7,a");
        let modified = fs::metadata(test_dir.path("f")).unwrap().modified().unwrap();
        let child = start_with_pipe(&test_dir, &["--column", "1", "f"]);
        let mut file = fs::File::create(test_dir.path("f")).unwrap();
        file.write_all(after.as_bytes()).unwrap();
        if keeps_its_time {
            file.set_modified(modified).unwrap();
        }
        Outcome::from(child.wait_with_output().unwrap()).fails("f changed during the check");
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::io::Read;
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::{CommandExt, ExitStatusExt};

    use super::*;

    #[test]
    fn temporary_files_are_private_and_gone_after_a_signal() {
        let test_dir = TestDir::new();
        let mut child = start_with_pipe(&test_dir, &["--memory", "1KB"]);
        let (open, tmp) = (fs::read_dir(format!("/proc/{}/fd", child.id())), test_dir.path("tmp"));
        let open = open.unwrap().filter_map(|entry| Some(entry.ok()?.path()));
        let temporary = open.filter(|it| it.read_link().is_ok_and(|it| it.starts_with(&tmp)));
        let modes = Vec::from_iter(
            temporary.filter_map(|it| Some(it.metadata().ok()?.permissions().mode())),
        );
        // The newest file may not have had its mode set yet, and then has nothing in it.
        assert!(modes.len() > 1 && modes.iter().filter(|mode| *mode & 0o77 != 0).count() <= 1);
        let _still_open = child.stdin.take();
        // SAFETY: the child has not been waited for, so the ID is still its own.
        unsafe { libc::kill(child.id() as i32, libc::SIGTERM) };
        assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
        assert_eq!(fs::read_dir(tmp).unwrap().count(), 0);
    }

    #[test]
    fn a_full_disk_gets_an_error_with_the_room_that_is_needed() {
        let ids: String = (0..50_000).map(|id| format!("{id}\n")).collect();
        let test_dir = TestDir::new().file("f", ids);
        let mut command = test_dir.command(&["--memory", "1KB", "f"]);
        let limit = libc::rlimit { rlim_cur: 1000, rlim_max: 1000 };
        // SAFETY: both calls may be made between `fork` and `exec`, and `limit` is a live value.
        unsafe {
            command.pre_exec(move || {
                libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
                Ok(_ = libc::setrlimit(libc::RLIMIT_FSIZE, &limit))
            })
        };
        // 50,000 keys take 586 KiB.
        Outcome::from(command.output().unwrap()).fails("cannot use the temporary").says("needs 6");
        let mut command = test_dir.command(&["--memory", "1KB", "f"]);
        Outcome::from(command.env("TMPDIR", "none").output().unwrap())
            .fails("cannot use")
            .says("name another in TMPDIR, or raise --memory");
        for (directory, memory) in [(".", "1KB"), ("none", "64MiB")] {
            let mut command = test_dir.command(&["--memory", memory, "f"]);
            Outcome::from(command.env("TMPDIR", directory).output().unwrap()).is_clean();
        }
    }

    #[test]
    fn the_peak_is_bounded_even_if_every_id_is_a_duplicate() {
        const LIMIT_KIB: u32 = 24 << 10;
        // In memory, these rows would take 30 MiB.
        for distinct in [1, 100_000] {
            let ids: String = (0..200_000).map(|n| format!("USER_{}\n", n % distinct)).collect();
            let test_dir = TestDir::new().file("f", ids);
            let mut command = test_dir.command(&["--memory", &format!("{LIMIT_KIB}KiB"), "f"]);
            let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
            let (mut out, mut peak_kib) = (child.stdout.take().unwrap(), 0);
            while out.read(&mut [0; 1 << 16]).unwrap() > 0 {
                let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
                let peak =
                    status.split("VmHWM:").nth(1).and_then(|it| it.split_whitespace().next());
                peak_kib = peak.map_or(peak_kib, |it| it.parse().unwrap());
            }
            assert_eq!(child.wait().unwrap().code(), Some(1));
            assert!((1..=LIMIT_KIB).contains(&peak_kib), "{peak_kib} KiB");
        }
    }
}
