//! `coreflake layouts`.

use std::io::{self, Write};

use coreflake::Layout;

pub(crate) fn run(out: &mut impl Write) -> io::Result<()> {
    let mut row = |[name, nodes, ids, tick, from, until, fields]: [&str; 7]| {
        writeln!(out, "{name:<12} {nodes:>7} {ids:>8} {tick:>5}  {from:<10}  {until:<10}  {fields}")
    };
    row(["NAME", "NODES", "IDS/TICK", "TICK", "FROM", "UNTIL", "FIELDS"])?;
    for (name, layout) in Layout::PRESETS {
        let [from, until] = [layout.epoch(), layout.last_time()].map(|time| time.to_string());
        row([
            name,
            &(u64::from(layout.max_node()) + 1).to_string(),
            &layout.ids_per_tick().to_string(),
            &format!("{:?}", layout.tick()),
            date_of(&from),
            date_of(&until),
            &layout.to_string(),
        ])?;
    }
    Ok(())
}

fn date_of(time: &str) -> &str {
    time.split_once('T').map_or(time, |(date, _)| date)
}
