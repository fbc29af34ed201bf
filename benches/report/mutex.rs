//! `report -- mutex`: coreflake beside a mutex, at the rate and on the threads that the user chooses.

use std::iter;
use std::time::Duration;

use coreflake::{Generator, Layout};
use coreflake_benches::paced::Pace;
use coreflake_benches::{classic, ours};

use crate::page;
use crate::rounds::{PACED_ROUNDS, and_all_cores, cores, paced_costs};
use crate::table::{Table, number, on_threads};

pub const NAME: &str = "mutex";

const USAGE: &str = "usage: report mutex [--rate CALLS_A_MILLISECOND] [--threads COUNT,COUNT,...]";
/// All the rounds together last this long, however many thread counts there are.
const TOTAL_TIME: Duration = Duration::from_secs(15);
/// These limits keep a run under a minute.
const RATES: std::ops::RangeInclusive<f64> = 0.1..=100_000.0;
const MOST_THREADS: usize = 1024;
const MOST_COUNTS: usize = 16;

#[derive(Debug, PartialEq)]
struct Options {
    /// The calls of each thread in a millisecond.
    rate: f64,
    threads: Vec<usize>,
}

impl Options {
    fn parse(arguments: &[String]) -> Result<Self, String> {
        let powers = iter::successors(Some(1), |count| Some(count * 2));
        let powers = Vec::from_iter(powers.take_while(|&count| count < cores()));
        let mut options = Self { rate: 100.0, threads: and_all_cores(&powers) };
        let mut words = arguments.iter().flat_map(|argument| argument.splitn(2, '='));
        while let Some(flag) = words.next() {
            match (flag, words.next()) {
                ("--rate", Some(rate)) => options.rate = parse_rate(rate)?,
                ("--threads", Some(counts)) => options.threads = parse_threads(counts)?,
                ("--rate" | "--threads", None) => {
                    return Err(format!("{flag} needs a value\n{USAGE}"));
                }
                _ => return Err(format!("{flag} is not an option\n{USAGE}")),
            }
        }
        Ok(options)
    }
}

fn parse_rate(text: &str) -> Result<f64, String> {
    let (least, most) = RATES.into_inner();
    let rate = text.parse().ok().filter(|rate| RATES.contains(rate));
    rate.ok_or(format!(
        "--rate {text}: give each thread's calls in a millisecond, from {least} to {most}"
    ))
}

fn parse_threads(text: &str) -> Result<Vec<usize>, String> {
    let count =
        |word: &str| word.trim().parse().ok().filter(|count| (1..=MOST_THREADS).contains(count));
    let counts: Option<Vec<usize>> = text.split(',').map(count).collect();
    counts.filter(|counts| counts.len() <= MOST_COUNTS).ok_or(format!(
        "--threads {text}: give up to {MOST_COUNTS} counts from 1 to {MOST_THREADS}, as in 1,2,8"
    ))
}

pub fn run(arguments: &[String]) -> Result<(), String> {
    let Options { rate, threads: counts } = Options::parse(arguments)?;
    let fixed = || Generator::builder().node(0);
    let subjects = [
        classic::std_mutex(Layout::TWITTER),
        classic::parking_lot_mutex(Layout::TWITTER),
        ours::shared("Generator::next_id", fixed()),
        ours::handle("a handle on each thread", fixed()),
        ours::handle("the same, cached clock", fixed().cached_clock()),
    ];
    let round = TOTAL_TIME / (counts.len() * subjects.len() * PACED_ROUNDS) as u32;
    println!(
        "{}. Each thread asks for {rate} Snowflakes a millisecond, evenly spaced.\n",
        page::hardware()
    );
    for threads in counts {
        let costs = paced_costs(&subjects, threads, Pace::even(rate), round);
        let better_mutex = costs[0].mean_ns.min(costs[1].mean_ns);
        let mut table =
            Table::new([&on_threads(threads), "Mean", "p99.9", "Speed against the better mutex"]);
        for (subject, cost) in subjects.iter().zip(costs) {
            let in_ns = |time: f64| format!("{} ns", number(time));
            let tail = cost.tail_ns.map_or("too few calls".into(), in_ns);
            // The timer cannot tell less than about half a nanosecond from nothing.
            let speed = format!("{}x", number(better_mutex / cost.mean_ns.max(0.5)));
            table.push([subject.name.into(), in_ns(cost.mean_ns), tail, speed]);
        }
        println!("{table}");
        cautions(rate, threads, cores()).for_each(|caution| println!("{caution}\n"));
    }
    Ok(())
}

/// What a reader must know so as not to misread the table for `threads`.
fn cautions(rate: f64, threads: usize, cores: usize) -> impl Iterator<Item = String> {
    let asked = rate * threads as f64;
    let cap = Layout::TWITTER.ids_per_tick();
    let over_cap = (asked > cap as f64).then(|| {
        format!(
            "That is {asked} IDs a millisecond, which is over the node's cap of {cap}. So this table shows \
             waits for the next tick. Lower --rate, or give a service this busy a node for each thread."
        )
    });
    let over_cores = (threads > cores).then(|| {
        format!(
            "The threads take turns on {cores} cores, so each makes fewer calls than it asks for."
        )
    });
    over_cap.into_iter().chain(over_cores)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Options, String> {
        Options::parse(&Vec::from_iter(line.split_whitespace().map(String::from)))
    }

    #[test]
    fn the_options_are_a_rate_and_thread_counts() {
        let expected = Ok(Options { rate: 2.5, threads: vec![3, 1] });
        assert_eq!(parse("--rate 2.5 --threads 3,1"), expected);
        assert_eq!(parse("--threads=3,1 --rate=2.5"), expected);
        let Options { rate, threads } = parse("").unwrap();
        assert_eq!((rate, threads[0], threads.last()), (100.0, 1, Some(&cores())));
    }

    #[test]
    fn a_wrong_option_is_named() {
        for line in ["--rate 0", "--rate NaN", "--rate", "--threads 0", "--threads 1,,2", "100"] {
            assert!(parse(line).unwrap_err().starts_with(line), "{line}");
        }
    }

    #[test]
    fn a_load_over_the_cap_is_pointed_out() {
        assert_eq!(cautions(1024.0, 4, 4).count(), 0);
        assert!(cautions(1025.0, 4, 4).next().unwrap().contains("4100 IDs a millisecond"));
    }
}
