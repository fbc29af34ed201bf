//! Generates well-formed lists, tables and JSON files. `coreflake check` must find exactly the IDs
//! that were written.

#![no_main]
#![allow(dead_code, unused_imports)]

include!("../src/check_modules.rs");

use base64::prelude::{BASE64_STANDARD, Engine};
use coreflake::uuid_v7::{Prefix, Uuid};
use coreflake::{Format, ObjectId, Snowflake};
use libfuzzer_sys::arbitrary::{self, Arbitrary};
use serde_json::json;

use self::any_uuid::{AnyUuid, Notation};
use self::input::{Found, Id};

#[derive(Arbitrary, Debug)]
struct File {
    form: Form,
    encoding: Encoding,
    line_end: u8,
    rows: Vec<Row>,
}

#[derive(Arbitrary, Clone, Copy, Debug)]
enum Form {
    List,
    Table { separator: u8, by_name: bool },
    Json { is_pretty: bool },
}

#[derive(Arbitrary, Debug)]
enum Encoding {
    Utf8 { has_mark: bool },
    Utf16 { is_big_endian: bool },
}

#[derive(Arbitrary, Debug)]
struct Row {
    id: Bits,
    style: u8,
    note: String,
}

#[derive(Arbitrary, Clone, Copy, Debug)]
enum Bits {
    Snowflake(u64),
    Object([u8; 12]),
    Uuid(u128),
    Ulid(u128),
    TypeId(u128),
}

libfuzzer_sys::fuzz_target!(|file: File| {
    let separator = |index: u8| [",", ";", "\t", "|"][usize::from(index % 4)];
    let (mut text, column) = match file.form {
        Form::Table { separator: index, by_name } => {
            (format!("note{}id\n", separator(index)), Some(if by_name { "id" } else { "2" }))
        }
        _ => ("Orders\n".into(), None),
    };
    let mut expected = Vec::new();
    for Row { id, style, note } in &file.rows {
        let (id, cell, value) = spell(*id, *style);
        let id = match (id, file.form) {
            (Id::Uuid(id), Form::Json { .. }) => Id::BinaryUuid(id.bits),
            (id, _) => id,
        };
        expected.push((text.matches('\n').count() as u32 + 1, id));
        let note = note.replace('\r', "");
        text += &match file.form {
            Form::List => cell,
            Form::Table { separator: index, .. } => {
                [quote(&note), quote(&cell)].join(separator(index))
            }
            Form::Json { is_pretty } => {
                let (inner, gap) = (json!({ "_id": note }), if is_pretty { "\n" } else { "" });
                format!("{{{gap}\"a\":{gap}{inner},{gap}\"_id\":{value}{gap}}}")
            }
        };
        text += if style & 0x80 == 0 { "\n" } else { "\n\n" };
    }

    let text = text.replace('\n', ["\n", "\r\n", "\r"][usize::from(file.line_end % 3)]);
    let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
    let bytes = match file.encoding {
        Encoding::Utf8 { has_mark: false } => text.into_bytes(),
        Encoding::Utf8 { has_mark: true } => format!("\u{feff}{text}").into_bytes(),
        Encoding::Utf16 { is_big_endian: true } => units.flat_map(u16::to_be_bytes).collect(),
        Encoding::Utf16 { is_big_endian: false } => units.flat_map(u16::to_le_bytes).collect(),
    };
    let mut found = Vec::new();
    let keep = |number, find: Found<'_>| match find {
        Found::Id(id) => found.push((number, id)),
        Found::Skipped(_) => assert_eq!(number, 1),
        Found::Note(what) | Found::Warning(what) => panic!("{what}"),
    };
    reader::read(Format::Decimal, column, &bytes, keep).unwrap();
    assert_eq!(found, expected);
});

/// Returns the ID, its text for a list or a table, and its text for JSON. `style` picks the
/// notation.
fn spell(id: Bits, style: u8) -> (Id, String, String) {
    let style = usize::from(style % 4);
    match id {
        Bits::Snowflake(bits) => {
            let id = Snowflake::from_u64(bits >> 1).unwrap();
            let cell = ["@", " \"@\" ", "=\"@\"", "NumberLong('@'),"][style];
            let is_exact = id.to_u64() < 1 << 53;
            let double = if is_exact { "@.0" } else { "@" };
            let value = ["@", r#"{"$numberLong":"@"}"#, r#"{"$numberDecimal":"@0E-1"}"#, double];
            let [cell, value] = [cell, value[style]].map(|it| it.replace('@', &id.to_string()));
            (Id::Snowflake(id), cell, value)
        }
        Bits::Object(bytes) => {
            let id = ObjectId::from_bytes(bytes);
            let hex = if style == 0 { id.to_string() } else { id.to_string().to_uppercase() };
            let cell = ["@", "'@'", "ObjectId(\"@\")", "ObjectId(@)"][style].replace('@', &hex);
            (Id::Object(id), cell, json!({ "$oid": hex }).to_string())
        }
        Bits::Uuid(bits) => spell_uuid(bits, Notation::Uuid, style),
        // With a first digit above 0, a ULID of hex digits is refused as a damaged ObjectId.
        Bits::Ulid(bits) => spell_uuid(bits >> 3, Notation::Ulid, style),
        Bits::TypeId(bits) => {
            let prefix = Prefix::new(["a", "user", "line_item", "uuid"][style]).unwrap();
            spell_uuid(bits, Notation::TypeId(Box::new(prefix)), style)
        }
    }
}

fn spell_uuid(bits: u128, notation: Notation, style: usize) -> (Id, String, String) {
    let bits = Uuid::from_u128(bits);
    let text = notation.display(bits).to_string();
    let cell = match (&notation, style) {
        (Notation::Uuid, 0) => text.replace('-', "").to_uppercase(),
        (Notation::Uuid, _) => ["{@}", "urn:uuid:@", "UUID(\"@\")"][style - 1].replace('@', &text),
        (Notation::Ulid, 0) => text.to_lowercase(),
        _ => ["@", "@", "'@'", " \"@\","][style].replace('@', &text),
    };
    let value = match style {
        0 | 1 => json!({ "$uuid": bits.to_string() }),
        _ => json!({ "$binary": { "base64": BASE64_STANDARD.encode(bits), "subType": "04" } }),
    };
    (Id::Uuid(AnyUuid { bits, notation }), cell, value.to_string())
}

fn quote(cell: &str) -> String {
    match cell.contains(['"', '\n', ',', ';', '\t', '|']) {
        true => format!("\"{}\"", cell.replace('"', "\"\"")),
        false => cell.into(),
    }
}
