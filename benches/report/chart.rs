//! The bar chart. It has a background of its own, so it reads the same on light and dark pages.

use crate::table::Column;

const NAMES_WIDTH: usize = 270;
const PANEL_WIDTH: usize = 300;
const LONGEST_BAR: f64 = 230.0;
const TOP: usize = 88;
const ROW_HEIGHT: usize = 24;

/// Panels of the same subjects, side by side and on one scale.
pub fn render(panels: &[&Column], hardware: &str) -> String {
    let width = NAMES_WIDTH + PANEL_WIDTH * panels.len();
    let height = TOP + ROW_HEIGHT * panels[0].figures.len() + 14;
    let values = panels.iter().flat_map(|panel| &panel.figures).map(|figure| figure.value);
    let scale = LONGEST_BAR / values.fold(0.0, f64::max);

    let mut lines = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">"##
        ),
        format!(r##"<rect width="{width}" height="{height}" rx="8" fill="#f6f8fa"/>"##),
        text(20, 28, r#"font-size="16" font-weight="bold""#, "Time for an ID (shorter is better)"),
        text(20, 48, r##"fill="#59636e""##, &format!("Wall time divided by IDs. {hardware}.")),
    ];
    for (index, panel) in panels.iter().enumerate() {
        let left = NAMES_WIDTH + PANEL_WIDTH * index;
        lines.push(text(left, TOP - 10, r#"font-weight="bold""#, &panel.heading));
        for (row, figure) in panel.figures.iter().enumerate() {
            let top = TOP + ROW_HEIGHT * row;
            let length = (figure.value * scale).ceil() as usize;
            let color = if figure.name.starts_with("coreflake") { "#0969da" } else { "#8c959f" };
            if index == 0 {
                lines.push(text(left - 10, top + 13, r#"text-anchor="end""#, figure.name));
            }
            lines.push(format!(
                r#"<rect x="{left}" y="{top}" width="{length}" height="17" fill="{color}"/>"#
            ));
            lines.push(text(left + length + 6, top + 13, r#"font-size="12""#, &figure.to_string()));
        }
    }
    lines.join("\n") + "\n</svg>\n"
}

fn text(x: usize, y: usize, style: &str, content: &str) -> String {
    let content = content.replace('&', "&amp;").replace('<', "&lt;");
    format!(r#"<text x="{x}" y="{y}" {style}>{content}</text>"#)
}
