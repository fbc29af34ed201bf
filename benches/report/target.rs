//! What the project aims for, judged from the figures of a run.

use std::fmt;

use crate::table::{Table, number};

#[derive(Clone, Copy)]
pub struct Figure {
    pub name: &'static str,
    pub value: f64,
    pub unit: &'static str,
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(format!("{} {}", number(self.value), self.unit).trim_end())
    }
}

/// How our figure must stand to the other.
#[derive(Clone, Copy)]
pub enum Goal {
    /// The other is at least this many times ours.
    Faster(f64),
    /// Ours is at most this many times the other.
    AtMost(f64),
    /// Ours is at least this many times the other.
    AtLeast(f64),
    /// Ours is at most this much above the other.
    Within(f64),
}

pub struct Target {
    measure: String,
    ours: Figure,
    other: Figure,
    goal: Goal,
}

impl Target {
    pub fn new(measure: impl Into<String>, ours: Figure, other: Figure, goal: Goal) -> Self {
        Self { measure: measure.into(), ours, other, goal }
    }

    /// A figure that must not pass a fixed limit.
    pub fn limit(measure: impl Into<String>, ours: Figure, limit: f64) -> Self {
        Self::new(measure, ours, Figure { name: "limit", value: limit, ..ours }, Goal::AtMost(1.0))
    }

    pub fn is_met(&self) -> bool {
        let (ours, other) = (self.ours.value, self.other.value);
        match self.goal {
            Goal::Faster(times) => other >= ours * times,
            Goal::AtMost(times) => ours <= other * times,
            Goal::AtLeast(times) => ours >= other * times,
            Goal::Within(margin) => ours <= other + margin,
        }
    }

    fn ratio_and_goal(&self) -> (String, String) {
        let (ours, other, unit) = (self.ours.value, self.other.value, self.ours.unit);
        let share = if other == 0.0 { "-".into() } else { format!("{}x", number(ours / other)) };
        match self.goal {
            Goal::Faster(times) => {
                (format!("{}x faster", number(other / ours)), format!("{times}x faster"))
            }
            Goal::AtMost(_) if other == 0.0 => (share, "none".into()),
            Goal::AtMost(times) => (share, format!("at most {times}x")),
            Goal::AtLeast(times) => (share, format!("at least {times}x")),
            Goal::Within(margin) => {
                (format!("{:+.2} {unit}", ours - other), format!("within {margin} {unit}"))
            }
        }
    }
}

pub fn table<'a>(targets: impl IntoIterator<Item = &'a Target>) -> Table {
    let mut table = Table::new(["Measure", "Ours", "Against", "Ratio", "Target", "Result"]);
    for target in targets {
        let (ratio, goal) = target.ratio_and_goal();
        table.push([
            target.measure.clone(),
            target.ours.to_string(),
            format!("{} ({})", target.other, target.other.name),
            ratio,
            goal,
            if target.is_met() { "met" } else { "**missed**" }.into(),
        ]);
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_goal_is_met_on_one_side_only() {
        let is_met = |ours, goal| {
            let figure = |value| Figure { name: "", value, unit: "ns" };
            Target::new("", figure(ours), figure(10.0), goal).is_met()
        };
        for (goal, met, missed) in [
            (Goal::Faster(2.0), 5.0, 5.1),
            (Goal::AtMost(1.5), 15.0, 15.1),
            (Goal::AtLeast(0.5), 5.0, 4.9),
            (Goal::Within(1.0), 11.0, 11.1),
        ] {
            assert!(is_met(met, goal) && !is_met(missed, goal));
        }
    }
}
