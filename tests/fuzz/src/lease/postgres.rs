//! Fuzzes the PostgreSQL store's row decoding. A row must be accepted if and only if it has our
//! format version and all its values are valid.

#[path = "../../../../src/lease/stores/postgres/tables.rs"]
mod tables;

#[path = "../../../../src/lease/stores/postgres/statement.rs"]
mod statement;

use coreflake::Layout;
use libfuzzer_sys::arbitrary::{self, Arbitrary};

use self::tables::Tables;
use crate::error::ErrorKind;

#[derive(Arbitrary, Debug)]
pub struct Input(Vec<Cell>);

#[derive(Arbitrary, Debug)]
enum Cell {
    Small(i8),
    Large(i64),
    Flag(bool),
    Preset(u8),
    Text(String),
}

pub fn check(Input(cells): Input) {
    let spell = |cell| match cell {
        Cell::Small(number) => number.to_string(),
        Cell::Large(number) => number.to_string(),
        Cell::Flag(flag) => flag.to_string(),
        Cell::Preset(n) => Layout::PRESETS[usize::from(n) % Layout::PRESETS.len()].1.to_string(),
        Cell::Text(text) => text,
    };
    let row: Vec<String> = cells.into_iter().map(spell).collect();
    let (tables, name) = (Tables::in_schema("public"), "orders".parse().unwrap());
    let number = |index: usize, max: u64| {
        let value: u128 = row.get(index)?.parse().ok()?;
        u64::try_from(value).ok().filter(|value| *value <= max)
    };
    let node = |index| number(index, u32::MAX.into()).map(|node| node as u32);
    let is_ours = |index| number(index, 1).filter(|format| *format == 1);

    let expected = || {
        is_ours(1)?;
        Some((node(0)?, number(2, u64::MAX)?, row.get(3)?.clone(), row.get(4)? == "true"))
    };
    let read =
        tables.record(&name, &row).map(|it| (it.node, it.mark.unix_ms(), it.holder, it.live));
    assert_eq!(read.map_err(|error| error.kind()), expected().ok_or(ErrorKind::StoreRefused));

    let expected = || {
        is_ours(0)?;
        let nodes = Some(node(2)?..=node(3)?).filter(|nodes| !nodes.is_empty())?;
        Some((row[1].parse::<Layout>().ok()?, nodes))
    };
    let read = tables.namespace(&name, &row).map(|it| (it.layout, it.nodes));
    assert_eq!(read.map_err(|error| error.kind()), expected().ok_or(ErrorKind::StoreRefused));
}
