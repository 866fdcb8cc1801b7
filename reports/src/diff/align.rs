//! Walks two trees side by side.

use std::collections::{HashMap, HashSet};

use haibun_core::event::{Level, SpanKind, Status};

use super::noise::Noise;
use super::request::{self, Request};
use super::{Difference, Options, Topic, values};
use crate::record::{AttemptRecord, Evidence, FailureRecord, Kind, NodeRecord};
use crate::words::{clip, count, duration, first_line};

pub(super) const BACKGROUND: &str = "haibun.background";

/// A span that lasts as long as its test, as a server's does, is no cause of slowness.
pub(super) fn is_background(node: &NodeRecord) -> bool {
    node.evidence.attributes.contains_key(BACKGROUND)
}

pub(super) fn differences(attempts: [&AttemptRecord; 2], options: &Options) -> Vec<Difference> {
    let mut walk = Walk { options, noise: attempts.map(Noise::of), found: Vec::new(), said: HashSet::new() };
    walk.children(None, attempts.map(|attempt| &attempt.steps[..]), attempts.map(|attempt| attempt.status));
    walk.snapshots("the end", attempts.map(|attempt| &attempt.evidence));
    walk.warnings(attempts);
    walk.found
}

/// How sentences name a node: "`GET /cart`", "`SELECT orders` in shop".
pub(super) fn title(node: &NodeRecord) -> String {
    let service = node.service.as_ref().map(|service| format!(" in {service}")).unwrap_or_default();
    format!("`{}`{service}", clip(&first_line(&name(node)), 100))
}

/// A failure in a few words, with its values.
pub(super) fn gist(failure: &FailureRecord) -> String {
    let message = first_line(&failure.message).trim_end_matches('.').to_owned();
    let short = |value: &str| value.len() <= 60 && !value.contains('\n');
    match (failure.expected.as_deref(), failure.actual.as_deref()) {
        (Some(expected), Some(actual)) if short(expected) && short(actual) && !message.ends_with(actual) => {
            format!("{message} (expected {expected}, got {actual})")
        }
        _ => message,
    }
}

fn name(node: &NodeRecord) -> String {
    Request::of(node)
        .filter(|_| node.kind == Kind::Span)
        .map_or_else(|| node.name.clone(), |request| request.to_string())
}

struct Walk<'a> {
    options: &'a Options,
    noise: [Noise; 2],
    found: Vec<Difference>,
    said: HashSet<(Topic, String)>,
}

/// What the comparison of some nodes has already accounted for, and their parent need not repeat.
#[derive(Clone, Copy, Default)]
struct Explained {
    outcome: bool,
    /// The time by which the second side was slower, or faster if negative.
    time_us: i128,
}

impl Walk<'_> {
    fn say(&mut self, topic: Topic, key: String, sentence: String) {
        self.add(Difference { topic, key, sentence, times: None });
    }

    fn add(&mut self, difference: Difference) {
        if self.said.insert((difference.topic, difference.key.clone())) {
            self.found.push(difference);
        }
    }

    /// "A in the first attempt and B in the rerun."
    fn each_side(&self, [before, after]: [String; 2]) -> String {
        let [first, second] = &self.options.labels;
        format!("{before} in {first}, and {after} in {second}.")
    }

    fn key(&self, side: usize, node: &NodeRecord) -> String {
        let noise = &self.noise[side];
        match node.kind {
            Kind::Span => format!("{} {}", node.service.as_deref().unwrap_or("span"), noise.shape(&name(node))),
            _ => noise.steady(&node.name),
        }
    }

    /// Pairs nodes by name and then by turn, since spans that run at once start in any order.
    fn children(&mut self, parent: Option<&NodeRecord>, sides: [&[NodeRecord]; 2], ends: [Status; 2]) -> Explained {
        let mut groups: Vec<(String, [Vec<&NodeRecord>; 2])> = Vec::new();
        let mut indexes = HashMap::new();
        for (side, nodes) in sides.into_iter().enumerate() {
            for node in nodes.iter().filter(|node| node.kind != Kind::Prose) {
                let index = *indexes.entry(self.key(side, node)).or_insert_with_key(|key| {
                    groups.push((key.clone(), Default::default()));
                    groups.len() - 1
                });
                groups[index].1[side].push(node);
            }
        }
        let mut explained = Explained::default();
        for (key, [before, after]) in groups {
            let is_poll = before.iter().chain(&after).all(|node| node.speculative && node.kind == Kind::Step);
            // Of polls, only the last counts.
            let skipped = |nodes: &[_]| if is_poll { nodes.len().saturating_sub(1) } else { 0 };
            for (before, after) in before[skipped(&before)..].iter().zip(&after[skipped(&after)..]) {
                let part = self.pair(&key, [before, after]);
                explained =
                    Explained { outcome: explained.outcome || part.outcome, time_us: explained.time_us + part.time_us };
            }
            let (fewer, more) = if before.len() < after.len() { (0, &after) } else { (1, &before) };
            let is_cut_short = ends[fewer] != Status::Passed && more[0].kind != Kind::Span;
            if before.len() != after.len() && !is_poll && !is_cut_short {
                self.unpaired(parent, &key, more[0], [before.len(), after.len()]);
            }
        }
        explained
    }

    fn unpaired(&mut self, parent: Option<&NodeRecord>, key: &str, node: &NodeRecord, times: [usize; 2]) {
        let under = parent.map(|parent| format!(" under {}", title(parent))).unwrap_or_default();
        let key = parent.map_or(key.into(), |parent| format!("{} > {key}", self.key(0, parent)));
        let [first, second] = &self.options.labels;
        let (topic, rest) = match times {
            [_, 0] => (Topic::Missing, format!("ran{under} in {first}, and not in {second}.")),
            [0, 1] => (Topic::Extra, format!("ran{under} in {second}, and not in {first}.")),
            [0, times] => (Topic::Extra, format!("ran {times} times{under} in {second}, and not in {first}.")),
            [before, after] => (
                Topic::Count,
                format!("ran {}", self.each_side([count(before, "time") + &under, count(after, "time")])),
            ),
        };
        self.add(Difference { topic, key, sentence: format!("{} {rest}", title(node)), times: Some(times) });
    }

    fn pair(&mut self, key: &str, nodes: [&NodeRecord; 2]) -> Explained {
        if nodes.iter().any(|node| node.status == Status::NotRun) {
            return Explained::default();
        }
        let has_status = self.http_status(key, nodes);
        let under = self.children(Some(nodes[0]), nodes.map(|node| &node.steps[..]), nodes.map(|node| node.status));
        self.snapshots(&title(nodes[0]), nodes.map(|node| &node.evidence));
        let is_span = nodes[0].kind == Kind::Span;
        if is_span && !has_status {
            self.outcome(Topic::Outage, key, nodes);
        }
        let outcome = under.outcome || (!is_span && !nodes[0].speculative && self.outcome(Topic::Outcome, key, nodes));
        Explained { outcome, time_us: self.timing(key, nodes, under.time_us) }
    }

    fn http_status(&mut self, key: &str, nodes: [&NodeRecord; 2]) -> bool {
        let [Some(before), Some(after)] = nodes.map(request::status) else { return false };
        if before != after {
            let topic = if request::is_outage(before) { Topic::Outage } else { Topic::HttpStatus };
            // The server's span repeats what its client's has said.
            let key = if nodes[0].span_kind == SpanKind::Internal {
                key.into()
            } else {
                self.noise[0].shape(&name(nodes[0]))
            };
            let answers = self.each_side([before, after].map(|status| status.to_string()));
            self.say(topic, key, format!("{} answered {answers}", title(nodes[0])));
        }
        before != after
    }

    fn outcome(&mut self, topic: Topic, key: &str, nodes: [&NodeRecord; 2]) -> bool {
        let why = |side: usize| nodes[side].failure.as_ref().map(|failure| self.noise[side].shape(&failure.message));
        let failed = nodes.map(|node| node.status.is_failure());
        if failed == [false; 2] || (failed == [true; 2] && why(0) == why(1)) {
            return false;
        }
        let ends = self.each_side(nodes.map(|node| match &node.failure {
            _ if !node.status.is_failure() => node.status.as_str().into(),
            Some(failure) => format!("failed with \"{}\"", gist(failure)),
            None => "failed".into(),
        }));
        let place = nodes.iter().find_map(|node| node.failure.as_ref()?.place.as_ref());
        let place = place.map(|place| format!(" ({place})")).unwrap_or_default();
        let (topic, sentence) = match topic {
            Topic::Outcome => (topic, format!("They parted at {}{place}, which {ends}", title(nodes[0]))),
            _ => (if failed[0] { topic } else { Topic::HttpStatus }, format!("{} {ends}", title(nodes[0]))),
        };
        self.say(topic, key.into(), sentence);
        true
    }

    /// Names the deepest node that accounts for most of a change, and gives how much is accounted for.
    fn timing(&mut self, key: &str, nodes: [&NodeRecord; 2], explained_us: i128) -> i128 {
        let [before, after] = nodes.map(|node| node.duration_us);
        let (quick, slow, change) = (before.min(after), before.max(after), i128::from(after) - i128::from(before));
        let is_notable = slow - quick >= self.options.slower_by_us.max(1)
            && slow as f64 >= quick as f64 * self.options.slower_factor;
        // A step that failed at once was not quick, but cut short.
        let is_cut_short = nodes[usize::from(after < before)].status != Status::Passed;
        if !is_notable || is_cut_short || is_background(nodes[0]) || explained_us * change.signum() * 2 >= change.abs()
        {
            return explained_us;
        }
        let sentence = format!("{} took {}", title(nodes[0]), self.each_side([before, after].map(duration)));
        self.say(if change > 0 { Topic::Slower } else { Topic::Faster }, key.into(), sentence);
        change
    }

    fn snapshots(&mut self, at: &str, [before, after]: [&Evidence; 2]) {
        for old in &before.snapshots {
            let Some(new) =
                after.snapshots.iter().find(|new| (&new.source, &new.checkpoint) == (&old.source, &old.checkpoint))
            else {
                continue;
            };
            let mut changes = Vec::new();
            values::changes("", [Some(&old.state), Some(&new.state)], &self.noise, &mut changes);
            let at = old.checkpoint.as_ref().map_or(at.into(), |name| format!("checkpoint `{name}`"));
            for (path, sides) in changes {
                let what = match (old.source.as_str(), path.as_str()) {
                    (source, "") => format!("the state of {source}"),
                    ("variables", _) => format!("variable `{path}`"),
                    (source, _) => format!("`{path}` in {source}"),
                };
                let key = if old.source == "variables" { path } else { format!("{}.{path}", old.source) };
                self.say(Topic::Value, key, format!("At {at}, {what} was {}", self.each_side(sides)));
            }
        }
    }

    fn warnings(&mut self, attempts: [&AttemptRecord; 2]) {
        let warnings = [0, 1].map(|side| {
            let logs = attempts[side].logs().into_iter().filter(|log| log.level >= Level::Warn);
            logs.map(|log| (self.noise[side].shape(&log.message), log)).collect::<Vec<_>>()
        });
        for side in [0, 1] {
            let others: HashSet<_> = warnings[1 - side].iter().map(|(shape, _)| shape).collect();
            for (shape, log) in warnings[side].iter().filter(|(shape, _)| !others.contains(shape)) {
                let (label, level) =
                    (&self.options.labels[side], if log.level == Level::Warn { "warning" } else { "error" });
                let sentence = format!("Only {label} logged the {level} \"{}\".", first_line(&log.message));
                self.say(Topic::Warning, shape.clone(), sentence);
            }
        }
    }
}
