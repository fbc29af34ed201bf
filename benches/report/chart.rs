//! The chart of cost against rate. It has a background of its own, so it reads the same on light and
//! dark pages.

use crate::table::Column;

const PLOT_WIDTH: f64 = 270.0;
const PLOT_HEIGHT: f64 = 190.0;
const LEFT: f64 = 60.0;
const TOP: f64 = 92.0;
/// The distances from one panel to the next.
const ACROSS: f64 = PLOT_WIDTH + 60.0;
const DOWN: f64 = PLOT_HEIGHT + 70.0;
const LEGEND_WIDTH: f64 = 210.0;

/// Both axes are logarithmic, and start at 1.
const HIGHEST_RATE: f64 = 4096.0;
const HIGHEST_NS: f64 = 3000.0;

const OUR_COLORS: [&str; 4] = ["#0969da", "#8250df", "#1a7f37", "#bc4c00"];
const OTHERS_DASHES: [&str; 3] = ["7 3", "2 3", "9 3 2 3"];
const GREY: &str = "#59636e";

/// One kind of ID on one number of threads.
pub struct Panel {
    pub title: String,
    /// Each rate, with every subject's mean at that rate.
    pub points: Vec<(u32, Column)>,
    /// So many of the first subjects are coreflake's.
    pub our_count: usize,
}

/// Two panels of the same subjects to a row, with their legend beside them.
pub fn render(panels: &[&Panel], hardware: &str) -> String {
    let width = LEFT + 2.0 * ACROSS + LEGEND_WIDTH - 30.0;
    let height = TOP + DOWN * panels.len().div_ceil(2) as f64 - 20.0;
    let mut lines = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#1f2328">"##
        ),
        format!(r##"<rect width="{width}" height="{height}" rx="8" fill="#f6f8fa"/>"##),
        text(
            20.0,
            28.0,
            r#"font-size="16" font-weight="bold""#,
            "Nanoseconds for an ID (lower is better)",
        ),
        text(
            20.0,
            48.0,
            &format!(r#"fill="{GREY}""#),
            &format!("Coloured lines are coreflake's. {hardware}."),
        ),
    ];
    for (row, pair) in panels.chunks(2).enumerate() {
        let top = TOP + DOWN * row as f64;
        for (column, panel) in pair.iter().enumerate() {
            let left = LEFT + ACROSS * column as f64;
            lines.push(format!(r#"<g transform="translate({left} {top})">"#));
            lines.extend(axes(&panel.title));
            lines.extend(curves(panel));
            lines.push("</g>".into());
        }
        lines.extend(legend(pair[0], LEFT + 2.0 * ACROSS - 40.0, top));
    }
    lines.join("\n") + "\n</svg>\n"
}

fn x_of(rate: f64) -> f64 {
    PLOT_WIDTH * rate.log(HIGHEST_RATE)
}

fn y_of(nanos: f64) -> f64 {
    PLOT_HEIGHT * (1.0 - nanos.clamp(1.0, HIGHEST_NS).log(HIGHEST_NS))
}

fn axes(title: &str) -> Vec<String> {
    let centred = format!(r#"text-anchor="middle" fill="{GREY}""#);
    let grid = r##"stroke="#d1d9e0""##;
    let mut lines = vec![
        text(0.0, -10.0, r#"font-weight="bold""#, title),
        text(PLOT_WIDTH / 2.0, PLOT_HEIGHT + 32.0, &centred, "Calls a millisecond on each thread"),
    ];
    for mark in [1.0, 10.0, 100.0, 1000.0] {
        let x = x_of(mark);
        let y = y_of(mark);
        lines.push(line(&[(x, 0.0), (x, PLOT_HEIGHT)], grid));
        lines.push(line(&[(0.0, y), (PLOT_WIDTH, y)], grid));
        lines.push(text(x, PLOT_HEIGHT + 16.0, &centred, &mark.to_string()));
        lines.push(text(
            -6.0,
            y + 4.0,
            &format!(r#"text-anchor="end" fill="{GREY}""#),
            &mark.to_string(),
        ));
    }
    lines
}

fn curves(panel: &Panel) -> impl Iterator<Item = String> {
    (0..panel.points[0].1.figures.len()).map(|subject| {
        let place = |(rate, means): &(u32, Column)| {
            (x_of((*rate).into()), y_of(means.figures[subject].value))
        };
        line(&Vec::from_iter(panel.points.iter().map(place)), &stroke(panel, subject))
    })
}

fn legend(panel: &Panel, left: f64, top: f64) -> impl Iterator<Item = String> {
    panel.points[0].1.figures.iter().enumerate().flat_map(move |(subject, figure)| {
        let y = top + 10.0 + 20.0 * subject as f64;
        let sample = line(&[(left, y), (left + 28.0, y)], &stroke(panel, subject));
        [sample, text(left + 34.0, y + 4.0, "", figure.name)]
    })
}

fn stroke(panel: &Panel, subject: usize) -> String {
    match subject.checked_sub(panel.our_count) {
        None => format!(r#"stroke="{}" stroke-width="2.5""#, OUR_COLORS[subject]),
        Some(other) => {
            format!(
                r#"stroke="{GREY}" stroke-width="1.5" stroke-dasharray="{}""#,
                OTHERS_DASHES[other]
            )
        }
    }
}

fn line(points: &[(f64, f64)], style: &str) -> String {
    let points = Vec::from_iter(points.iter().map(|(x, y)| format!("{x:.1},{y:.1}"))).join(" ");
    format!(r#"<polyline points="{points}" fill="none" {style}/>"#)
}

fn text(x: f64, y: f64, style: &str, content: &str) -> String {
    let content = content.replace('&', "&amp;").replace('<', "&lt;");
    format!(r#"<text x="{x:.1}" y="{y:.1}" {style}>{content}</text>"#)
}
