//! Markdown tables, and tables of figures that targets can look up.

use std::fmt;

use coreflake_benches::subject::Subject;

use crate::rounds;
use crate::target::Figure;

/// Its columns are padded, so that it also reads well on a terminal.
pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn new(headings: impl IntoIterator<Item = impl ToString>) -> Self {
        let mut table = Self(Vec::new());
        table.push(headings);
        table
    }

    pub fn push(&mut self, cells: impl IntoIterator<Item = impl ToString>) {
        self.0.push(cells.into_iter().map(|cell| cell.to_string()).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| self.0.iter().map(|row| row[column].chars().count()).max();
        let widths: Vec<usize> = (0..self.0[0].len()).filter_map(width).collect();
        let rule: Vec<String> = widths.iter().map(|&width| "-".repeat(width)).collect();
        for row in [&self.0[0], &rule].into_iter().chain(&self.0[1..]) {
            for (cell, width) in row.iter().zip(&widths) {
                write!(f, "| {cell:width$} ")?;
            }
            writeln!(f, "|")?;
        }
        Ok(())
    }
}

/// Three significant digits, or all those of a whole number.
pub fn number(value: f64) -> String {
    let decimals = match value.abs() {
        size if size >= 100.0 || size.fract() == 0.0 => 0,
        10.0.. => 1,
        1.0.. => 2,
        _ => 3,
    };
    format!("{value:.decimals$}")
}

pub fn on_threads(threads: usize) -> String {
    format!("{threads} thread{}", if threads == 1 { "" } else { "s" })
}

/// One figure for each subject.
#[derive(Clone)]
pub struct Column {
    pub heading: String,
    pub figures: Vec<Figure>,
}

impl Column {
    pub fn new(
        heading: impl Into<String>,
        unit: &'static str,
        figures: impl IntoIterator<Item = (&'static str, f64)>,
    ) -> Self {
        let figures = figures.into_iter().map(|(name, value)| Figure { name, value, unit });
        Self { heading: heading.into(), figures: figures.collect() }
    }

    /// Times a call of each subject.
    pub fn of_costs(subjects: &[Subject], threads: usize) -> Self {
        let names = subjects.iter().map(|subject| subject.name);
        Self::new(on_threads(threads), "ns", names.zip(rounds::costs(subjects, threads)))
    }

    pub fn get(&self, name: &str) -> Figure {
        let found = self.figures.iter().find(|figure| figure.name == name);
        *found.unwrap_or_else(|| panic!("no subject is named {name}"))
    }

    pub fn least(&self, names: &[&str]) -> Figure {
        let figures = names.iter().map(|name| self.get(name));
        figures.min_by(|a, b| a.value.total_cmp(&b.value)).expect("a name")
    }
}

/// Columns of the same subjects, side by side.
pub fn side_by_side<'a>(corner: &str, columns: impl IntoIterator<Item = &'a Column>) -> Table {
    let columns: Vec<&Column> = columns.into_iter().collect();
    let headings = columns.iter().map(|column| column.heading.as_str());
    let mut table = Table::new([corner].into_iter().chain(headings));
    for (row, first) in columns[0].figures.iter().enumerate() {
        let cells = columns.iter().map(|column| column.figures[row].to_string());
        table.push([first.name.to_owned()].into_iter().chain(cells));
    }
    table
}
