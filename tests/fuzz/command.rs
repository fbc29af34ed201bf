//! The command's small parsers: pasted IDs in `inspect`, and times in `range`.

use std::fs;
use std::process::Command;

use coreflake::Timestamp;
use serde_json::Value;
use tempfile::TempDir;

use crate::fuzz::{Choices, Result, damaged, text};

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) code: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

/// Runs the command in a directory that holds `files`, and checks what must hold for any input: it
/// ends with one of its exit codes, explains a failure, and prints nothing that steers a terminal.
pub(crate) fn run(arguments: &[&str], files: &[(&str, &[u8])]) -> Outcome {
    let directory = TempDir::new().unwrap();
    for (name, content) in files {
        fs::write(directory.path().join(name), content).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_coreflake"));
    let output = command.args(arguments).env_clear().current_dir(&directory).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let outcome = Outcome { code: output.status.code().unwrap_or(-1), out, err };

    let input = files.iter().map(|(name, content)| format!("{name}: {}\n", content.escape_ascii()));
    let case = format!("{arguments:?}\n{}{outcome:?}", String::from_iter(input));
    assert!(matches!(outcome.code, 0..=2), "{case}");
    assert!(outcome.code != 2 || outcome.err.contains("error: "), "{case}");
    let steers = |it: char| it.is_control() && !"\t\n".contains(it) || it == '\u{202e}';
    assert!(!outcome.out.contains(steers) && !outcome.err.contains(steers), "{case}");
    outcome
}

impl Outcome {
    /// A field of the first JSON line, if the run succeeded.
    fn field(&self, name: &str) -> Option<String> {
        let record: Value = serde_json::from_str(self.out.lines().next()?).unwrap();
        (self.code == 0).then(|| record[name].as_str().unwrap().into())
    }
}

/// The ID is found in each form that people paste, and no error shows a URL's password.
pub(crate) fn pasted(choices: &mut Choices<'_>) -> Result<()> {
    const WORDS: &[&str] = &["/", "?", "<", ">", "@", ":", "\"", "{", "}", "(", ")", ".", "_"];
    // An argument cannot hold a NUL.
    let inspect = |text: &str| run(&["inspect", "--json", "--", &text.replace('\0', "")], &[]);
    let id = choices.int_in_range(1_u64 << 57..=1 << 60)?.to_string();
    let word = text(choices, &[])?.replace(|found: char| !found.is_alphanumeric(), "");
    let forms = [
        format!("https://example.com/{word}/x/{id}?{word}"),
        format!("<:{word}:{id}>."),
        format!("{{\"$numberLong\": \"{id}\"}}"),
        format!("NumberLong('{id}'),"),
    ];
    let form = choices.choose(&forms)?;
    assert_eq!(inspect(form).field("id"), Some(id), "{form}");
    inspect(&damaged(choices, form, WORDS)?);

    let url = format!("redis://app:{}hunter@db", text(choices, WORDS)?);
    let Outcome { out, err, .. } = inspect(&url);
    assert!(!out.contains("hunter") && !err.contains("hunter"), "{url:?}: {out}{err}");
    Ok(())
}

/// `--from` and `--to` read what the library prints, and agree with its parser on damaged text.
pub(crate) fn times(choices: &mut Choices<'_>) -> Result<()> {
    const DAY: u64 = 86_400_000;
    let ends = |text: &str| {
        let (from, to) = (format!("--from={text}"), format!("--to={text}"));
        let outcome = run(&["range", "--json", "--kind=uuid", &from, &to], &[]);
        let end = |name| Some(outcome.field(name)?.parse::<Timestamp>().unwrap().unix_ms());
        end("from").zip(end("to"))
    };
    // From 1970-01-02 to the end of 9999.
    let unix_ms = choices.int_in_range(DAY..=253_402_300_799_999)?;
    let (sound, midnight) = (Timestamp::from_unix_ms(unix_ms).to_string(), unix_ms / DAY * DAY);
    let forms = [
        (sound.clone(), (unix_ms, unix_ms)),
        (sound.replace('Z', "+01:30"), (unix_ms - 5_400_000, unix_ms - 5_400_000)),
        (sound[..10].into(), (midnight, midnight + DAY - 1)),
    ];
    let (form, expected) = choices.choose(&forms)?;
    assert_eq!(ends(form), Some(*expected), "{form}");

    let text = damaged(choices, form, &["-", ":", ".", "T", "Z", "+", "[UTC]"])?.replace('\0', "");
    if let Some((first, last)) = ends(&text) {
        assert!(last == first || last == first + DAY - 1, "{text:?}");
        assert!(text.parse().map_or(true, |time: Timestamp| time.unix_ms() == first), "{text:?}");
    }
    Ok(())
}
