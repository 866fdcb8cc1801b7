//! Lines up two attempts at a test, and says in plain sentences what differed. It explains reruns, and compares a run
//! with its baseline.

mod align;
mod diagnose;
mod noise;
mod request;
#[cfg(test)]
mod tests;
mod values;

pub(crate) use diagnose::{Neighbour, diagnose};
pub(crate) use request::Request;

use crate::record::AttemptRecord;

/// What to call the two sides, and when a change in time matters.
#[derive(Clone, Debug)]
pub struct Options {
    /// The names of the two sides, which follow the word "in".
    pub labels: [String; 2],
    /// How many times as long a node must take on one side.
    pub slower_factor: f64,
    /// How much longer it must take, too.
    pub slower_by_us: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { labels: ["the first attempt".into(), "the rerun".into()], slower_factor: 3.0, slower_by_us: 200_000 }
    }
}

/// One way in which two attempts differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// What kind of difference it is.
    pub topic: Topic,
    /// What it is about, without ids and measured values, so that it is the same in another comparison.
    pub key: String,
    /// The difference, for people.
    pub sentence: String,
    /// How often the node ran on each side, if that is the difference.
    pub times: Option<[usize; 2]>,
}

/// The kinds of difference, the most telling of a failure first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Topic {
    /// A request or another span failed on one side for a reason of its own, such as status 503.
    Outage,
    /// A node took much longer on the first side.
    Faster,
    /// A request got another status.
    HttpStatus,
    /// A step passed on one side only, or failed with another error.
    Outcome,
    /// A variable or a snapshot has another value.
    Value,
    /// A step or span is only on the first side.
    Missing,
    /// A step or span ran another number of times.
    Count,
    /// A warning or an error was logged on one side only.
    Warning,
    /// A step or span is only on the second side.
    Extra,
    /// A node took much longer on the second side.
    Slower,
}

/// How `after` differs from `before`, the most telling first. Ids, times of day and random values are ignored, as are
/// the number of polls and whatever follows a failure.
pub fn compare(before: &AttemptRecord, after: &AttemptRecord, options: &Options) -> Vec<Difference> {
    let mut differences = align::differences([before, after], options);
    differences.sort_by_key(|difference| difference.topic);
    differences
}

/// `text` of `attempt` without its ids, times, random values and numbers, so that it is the same in another attempt.
pub fn shape(attempt: &AttemptRecord, text: &str) -> String {
    noise::Noise::of(attempt).shape(text)
}

/// The status of the last HTTP request in `attempt`.
pub fn last_http_status(attempt: &AttemptRecord) -> Option<u64> {
    attempt.nodes().filter_map(request::status).last()
}

/// Whether [`compare`] reads the attribute of this name.
pub fn reads_attribute(name: &str) -> bool {
    name == align::BACKGROUND || request::ATTRIBUTES.iter().any(|names| names.contains(&name))
}
