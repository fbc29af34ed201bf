//! The readers of `coreflake check`. Each target plants duplicates, which must never go unnoticed.

use std::collections::BTreeSet;
use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use bson3::{Bson, doc};
use coreflake::ObjectId;
use coreflake::uuid_v7::{Prefix, Ulid, Uuid};
use flate2::{Compression, write::GzEncoder};
use serde_json::json;

use crate::command::{Outcome, run};
use crate::fuzz::{Choices, Result, damaged_bytes, text};

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "\n", "\r\n", ",", ";", "\t", "|", "│", "  ", "\"", "\"\"", "'", "\\", "{", "}", "[", "]", ":",
    "# ", "sep=;\n", "(2 rows)", "Time: 0.5 ms", "---", "NULL", "NaN", "1.5e-3", "USER_", "0x",
    "ObjectId(", "UUID(\"", "urn:uuid:", "\"_id\":", "{\"$oid\":", "{\"$numberDecimal\":\"1E+9\"}",
    "{\"$date\":\"2024-01-31T12:00:00Z\"}", "{\"$timestamp\":{\"t\":1,\"i\":2}}",
    "{\"$binary\":{\"base64\":\"AA==\",\"subType\":\"0\"}}", "a.b = [",
];

/// Any bytes end in one of the exit codes. A file that is read as holding IDs has them all in
/// common with its copy, and damage to the rows before an ID never hides it.
pub(crate) fn check_bytes(choices: &mut Choices<'_>) -> Result<()> {
    let [first, second] = [Id::new(choices, 1)?, Id::new(choices, 2)?];
    let planted = PLANTED;
    let [(a, a_json), (b, b_json)] = [first.spell(choices)?, second.spell(choices)?];
    let [plain_a, plain_b] = [first.plain(), second.plain()];
    let table: &[&str] = &["--column", "id"];
    let escaped: &[&str] = &["--column", "id", "--quotes", "backslash"];
    // The options, the start of the file, and a last row that stays whole.
    let samples: [(&[&str], Vec<u8>, String); 12] = [
        (&[], format!("id\n{a}\n{b}").into(), format!("\n{planted}\n")),
        (table, format!("n,id\n\"a,b\",{plain_a}\nc,{plain_b}").into(), format!("\nx,{planted}\n")),
        (table, format!(" n | id\n---+---\n a | {plain_a}").into(), format!("\n x | {planted}\n")),
        (table, format!("n    id\n---  ---\na b  {plain_a}").into(), format!("\nx    {planted}\n")),
        (
            escaped,
            format!("n,id\n\"a\\\",\",{plain_a}\nc\\,d,{plain_b}").into(),
            format!("\nx,{planted}\n"),
        ),
        (escaped, format!("id\tn\n{plain_a}\ta\\\nb\\\\").into(), format!("\n{planted}\tx\n")),
        (&[], format!("{{\"_id\":{a_json}}}").into(), format!("\n{{\"_id\":{planted}}}\n")),
        (&[], format!("[{{\"_id\":{a_json}}},\n{{\"_id\":{b_json}}}]").into(), String::new()),
        (&["--field", "a.b"], format!("{{\"a\":[{{\"b\":{a_json}}}]}}").into(), String::new()),
        (&[], format!("[\n  {{ _id: '{plain_a}', n: Long('5') }}\n]").into(), String::new()),
        (&[], doc! { "_id": plain_a, "n": [1.5, { "m": 2 }] }.to_vec().unwrap(), String::new()),
        (&[], gzip(format!("{a}\n{b}\n").as_bytes()), String::new()),
    ];
    let (options, start, last_row) = choices.choose(&samples)?;
    let bytes = [damaged_bytes(choices, start, WORDS)?, last_row.clone().into()].concat();
    let shown = bytes.escape_ascii();

    let outcome = check(options, &[("a", &bytes), ("b", &bytes)]);
    assert_eq!(outcome.code == 1, !outcome.out.is_empty(), "{shown}\n{outcome:?}");
    assert!(outcome.code != 0 || outcome.err.contains(" 0 IDs"), "{shown}\n{outcome:?}");
    let is_found = outcome.out.contains(planted);
    assert!(last_row.is_empty() || is_found || outcome.code == 2, "{shown}\n{outcome:?}");
    run(&["check", "--hosts", "a"], &[("a", &bytes)]);
    Ok(())
}

const PLANTED: &str = "1741610183685074945";

/// Two sound files, each in a form of its own, have some IDs in common. Exactly those are reported,
/// with their lines.
pub(crate) fn check_files(choices: &mut Choices<'_>) -> Result<()> {
    let ids = (1..=6).map(|serial| Id::new(choices, serial)).collect::<Result<Vec<_>>>()?;
    let end = choices.int_in_range(1..=6)?;
    let start = choices.int_in_range(0..=5)?;
    let has_columns = choices.arbitrary()?;
    let (a, lines_in_a) = write_file(choices, &ids[..end], has_columns)?;
    let (b, lines_in_b) = write_file(choices, &ids[start..], has_columns)?;
    let shared = lines_in_a.iter().skip(start).zip(lines_in_b);
    let expected = BTreeSet::from_iter(shared.map(|(a, b)| format!("a:{a}\tb:{b}")));

    let options: &[&str] = if has_columns { &["--column", "id"] } else { &[] };
    let files = [("a", &*a), ("b", &*b)];
    let mut outcome = check(options, &files);
    // A quoted line break may be refused as ambiguous. Then the error's advice must work.
    if outcome.code == 2 && outcome.err.contains("or else --quotes csv") {
        outcome = check(&[options, &["--quotes", "csv"]].concat(), &files);
    }
    let case = format!("{}\n{}\n{outcome:?}", a.escape_ascii(), b.escape_ascii());
    assert_eq!((outcome.code, places(&outcome)), (i32::from(start < end), expected), "{case}");
    Ok(())
}

/// Returns a file as some tool might save it, and the line on which each ID's row starts.
fn write_file(
    choices: &mut Choices<'_>,
    ids: &[Id],
    has_columns: bool,
) -> Result<(Vec<u8>, Vec<usize>)> {
    let (is_json, separator) = (choices.ratio(1, 3)?, *choices.choose(&[",", ";", "\t", "|"])?);
    let mut file = match (is_json, has_columns) {
        (true, _) => String::new(),
        (false, true) => format!("note{separator}id\n"),
        (false, false) => "Orders\n".into(),
    };
    let mut lines = Vec::new();
    for id in ids {
        lines.push(file.matches('\n').count() + 1);
        let (cell, value) = id.spell(choices)?;
        let note = text(choices, WORDS)?.replace(['\r', '\0'], "");
        file += &match (is_json, has_columns) {
            (true, _) => {
                let (inner, gap) = (json!({ "_id": note }), *choices.choose(&["", "\n"])?);
                format!("{{{gap}\"a\":{gap}{inner},{gap}\"_id\":{value}{gap}}}")
            }
            (false, true) => [quote(&note), quote(&cell)].join(separator),
            (false, false) => cell,
        };
        file += choices.choose(&["\n", "\n\n"])?;
    }

    let file = file.replace('\n', choices.choose(&["\n", "\r\n", "\r"])?);
    let marked = format!("\u{feff}{file}");
    let bytes = match choices.int_in_range(0..=4)? {
        0 => marked.into_bytes(),
        1 => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        3 => gzip(file.as_bytes()),
        _ => file.into_bytes(),
    };
    Ok((bytes, lines))
}

/// One `_id` of any type is the same as JSON, as mongosh prints it, and as BSON.
pub(crate) fn check_documents(choices: &mut Choices<'_>) -> Result<()> {
    let (id, other) = (Value::new(choices, 3, false)?, Value::new(choices, 3, true)?);
    let json = format!("[{{\"n\":{},\"_id\":{}}}]", other.json, id.json);
    let printed = format!("[\n{{ n: {},\n _id: {} }}\n]", other.printed, id.printed);
    let bson = doc! { "_id": id.bson, "n": other.bson }.to_vec().unwrap();

    let outcome = check(&[], &[("a", json.as_bytes()), ("b", printed.as_bytes()), ("c", &bson)]);
    let expected = BTreeSet::from(["a:1\tb:2\tc:1".into()]);
    assert_eq!((outcome.code, places(&outcome)), (1, expected), "{json}\n{printed}\n{outcome:?}");
    Ok(())
}

fn check(options: &[&str], files: &[(&str, &[u8])]) -> Outcome {
    let names = Vec::from_iter(files.iter().map(|(name, _)| *name));
    run(&[&["check"], options, &names].concat(), files)
}

/// Each line of the output, without its ID.
fn places(outcome: &Outcome) -> BTreeSet<String> {
    outcome.out.lines().map(|line| line.split_once('\t').unwrap().1.into()).collect()
}

#[derive(Clone, Copy)]
enum Id {
    Snowflake(u64),
    Object(ObjectId),
    Uuid(Uuid),
}

impl Id {
    /// IDs with different serial numbers differ.
    fn new(choices: &mut Choices<'_>, serial: u8) -> Result<Self> {
        let bits = choices.arbitrary::<u128>()? << 8 | u128::from(serial) << 1 | 1;
        Ok(match choices.int_in_range(0..=2)? {
            // It is odd, so it does not look rounded.
            0 => Self::Snowflake(bits as u64 & u64::MAX >> choices.int_in_range(1..=40)?),
            1 => Self::Object(ObjectId::from_bytes(*bits.to_be_bytes().last_chunk().unwrap())),
            _ => Self::Uuid(Uuid::from_u128(bits & u128::MAX >> 3)),
        })
    }

    fn plain(self) -> String {
        match self {
            Self::Snowflake(id) => id.to_string(),
            Self::Object(id) => id.to_string(),
            Self::Uuid(id) => id.to_string(),
        }
    }

    /// One of its spellings for a list or a table, and one for JSON.
    fn spell(self, choices: &mut Choices<'_>) -> Result<(String, String)> {
        let (cells, values): (Vec<String>, Vec<String>) = match self {
            Self::Snowflake(_) => (
                ["@", "USER_@", " \"@\" ", "=\"@\"", "NumberLong('@'),"].map(String::from).into(),
                ["@", r#"{"$numberLong":"@"}"#, r#"{"$numberDecimal":"@0E-1"}"#]
                    .map(String::from)
                    .into(),
            ),
            Self::Object(id) => (
                ["@", "'@'", "user_@", "0x@", "ObjectId(\"@\")", &id.to_string().to_uppercase()]
                    .map(String::from)
                    .into(),
                vec![r#"{"$oid":"@"}"#.into()],
            ),
            Self::Uuid(id) => {
                let binary = json!({ "base64": BASE64_STANDARD.encode(id), "subType": "04" });
                let digits = id.simple().to_string().to_uppercase();
                let ulid = Ulid::from(id).to_string();
                let type_id = Prefix::new("user").unwrap().display(id).to_string();
                (
                    ["@", "{@}", "urn:uuid:@", "UUID(\"@\")", &digits, &ulid, &type_id]
                        .map(String::from)
                        .into(),
                    vec![r#"{"$uuid":"@"}"#.into(), json!({ "$binary": binary }).to_string()],
                )
            }
        };
        let mut pick = |forms: &[String]| Ok(choices.choose(forms)?.replace('@', &self.plain()));
        Ok((pick(&cells)?, pick(&values)?))
    }
}

/// A value of a document, in each syntax.
struct Value {
    json: String,
    printed: String,
    bson: Bson,
}

impl Value {
    /// MongoDB allows no array as an `_id`, but allows one inside it.
    fn new(choices: &mut Choices<'_>, depth: u8, may_be_array: bool) -> Result<Self> {
        let last_kind = if depth == 0 { 2 } else { 3 + u8::from(may_be_array) };
        let (json, printed, bson) = match choices.int_in_range(0..=last_kind)? {
            0 => {
                let number = choices.arbitrary::<i64>()? >> choices.int_in_range(0..=63)? | 1;
                (number.to_string(), format!("Long('{number}')"), number.into())
            }
            1 => {
                let text = format!("({})", text(choices, WORDS)?);
                let json = json!(text).to_string();
                let printed = format!("'{}'", json[1..json.len() - 1].replace('\'', "\\'"));
                (json, printed, text.into())
            }
            2 => {
                let id = bson3::oid::ObjectId::from_bytes(choices.arbitrary()?);
                (format!("{{\"$oid\":\"{id}\"}}"), format!("ObjectId('{id}')"), id.into())
            }
            kind => {
                let (b, a) =
                    (Self::new(choices, depth - 1, true)?, Self::new(choices, depth - 1, true)?);
                match kind {
                    3 => (
                        format!("{{\"b\":{},\"a\":{}}}", b.json, a.json),
                        format!("{{ b: {}, a: {} }}", b.printed, a.printed),
                        doc! { "b": b.bson, "a": a.bson }.into(),
                    ),
                    _ => (
                        format!("[{},{}]", b.json, a.json),
                        format!("[ {},\n{} ]", b.printed, a.printed),
                        vec![b.bson, a.bson].into(),
                    ),
                }
            }
        };
        Ok(Self { json, printed, bson })
    }
}

fn quote(cell: &str) -> String {
    match cell.contains(['"', '\n', ',', ';', '\t', '|']) {
        true => format!("\"{}\"", cell.replace('"', "\"\"")),
        false => cell.into(),
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
