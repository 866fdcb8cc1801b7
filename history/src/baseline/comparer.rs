//! `--baseline`.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use haibun_core::Diagnostic;
use haibun_core::event::Summary;
use haibun_reports::Reviewer;
use haibun_reports::diff::{self, Difference, Topic};
use haibun_reports::record::{AttemptRecord, Kind, NodeRecord, RunInfo, TestRecord};
use haibun_reports::words::{count, list};

use super::load::Load;
use super::{Document, Samples, Tolerance, sample};
use crate::file;

/// The most regressions that are told of one test.
const TOLD: usize = 20;

/// Fails each test that passes, but differs from its baseline.
pub struct BaselineComparer {
    path: PathBuf,
    document: Document,
    samples: Samples,
    tolerance: Tolerance,
    is_whole_run: bool,
    compared: usize,
    unknown: Vec<String>,
    load: Load,
    /// The tests whose slowdown was put down to a busy machine.
    excused: Vec<String>,
}

impl BaselineComparer {
    /// Reads the file. A whole run, unlike a shard or one process of many, must have some test in it.
    pub fn new(path: PathBuf, tolerance: Tolerance, is_whole_run: bool) -> Result<Self, Diagnostic> {
        if tolerance.slower_factor < 1.0 {
            let error = Diagnostic::new(format!("`baseline.slowerFactor` is {}", tolerance.slower_factor));
            return Err(error.help("it must be at least 1: with 1.5, a step may take half as long again"));
        }
        let absent = || Diagnostic::new(format!("there is no baseline {}", path.display()));
        let document = file::read(&path)?.ok_or_else(|| absent().help("make one with `--save-baseline`"))?;
        let (samples, compared, unknown, load, excused) = Default::default();
        Ok(Self { path, document, samples, tolerance, is_whole_run, compared, unknown, load, excused })
    }
}

impl Reviewer for BaselineComparer {
    fn start(&mut self, run: &RunInfo) -> Result<(), Diagnostic> {
        let profile = run.profile.as_deref();
        self.samples = self.document.profiles.remove(profile.unwrap_or_default()).ok_or_else(|| {
            let which = profile.map_or("without a profile".into(), |name| format!("with the profile `{name}`"));
            Diagnostic::new(format!("the baseline {} has no run {which}", self.path.display()))
                .help("use `--save-baseline` with the same `--profile`")
        })?;
        Ok(())
    }

    fn review(&mut self, run: &RunInfo, test: &mut TestRecord) {
        let Some(now) = sample::of(run, test) else { return };
        let Some(samples) = self.samples.get(&test.id).filter(|samples| !samples.is_empty()) else {
            return self.unknown.push(format!("`{}`", test.id));
        };
        self.compared += 1;
        let mut found = regressions(test, samples, &now, &self.tolerance);
        let is_slower = |found: &[Difference]| found.iter().any(|it| it.topic == Topic::Slower);
        // A merged run took place at another time, or on other machines.
        if is_slower(&found) && run.merged_from.is_empty() {
            let slower_by = self.tolerance.slower_by.mul_f64(self.load.stretch());
            found = regressions(test, samples, &now, &Tolerance { slower_by, ..self.tolerance.clone() });
            self.excused.extend((!is_slower(&found)).then(|| format!("`{}`", test.id)));
        }
        let mut found: Vec<_> = found.into_iter().map(|it| it.sentence).collect();
        if found.len() > TOLD {
            let more = found.drain(TOLD..).count();
            found.push(format!("And {more} more."));
        }
        if !found.is_empty() {
            (test.fails_run, test.regressions) = (true, found);
        }
    }

    fn conclude(&mut self, _: &RunInfo, summary: &mut Summary) {
        let (path, unknown) = (self.path.display(), self.unknown.len());
        if unknown > 0 {
            let names = list(self.unknown.drain(..), unknown, 5);
            summary.notes.push(format!("the baseline {path} lacks {}: {names}", count(unknown, "test")).into());
        }
        if let slower @ 1.. = self.excused.len() {
            let names = list(self.excused.drain(..), slower, 5);
            summary.notes.push(format!("the machine was too busy to judge a small slowdown of {names}").into());
        }
        if self.compared == 0 && unknown > 0 && self.is_whole_run {
            let error = Diagnostic::new(format!("nothing was compared with the baseline {path}"));
            summary.fail(2, error.help("add these tests to it with `--save-baseline`"));
        }
    }
}

/// The ways in which `now` differs from every one of `samples`, and in which they do not differ among themselves.
fn regressions(
    test: &TestRecord,
    samples: &[AttemptRecord],
    now: &AttemptRecord,
    tolerance: &Tolerance,
) -> Vec<Difference> {
    let tagged = test.tags.iter().filter_map(|tag| tag.strip_prefix("@varies(")?.strip_suffix(')'));
    let varying: Vec<_> = tolerance.varying.iter().map(String::as_str).chain(tagged).collect();
    let is_marked = |name: &str| varying.iter().any(|pattern| fits(pattern, name));
    // One node around all the steps shows a slowdown that is spread over them.
    let whole = |attempt: &AttemptRecord| {
        let attempt = sample::reduced(attempt, &is_marked);
        let (duration_us, steps) = (attempt.duration_us, attempt.steps);
        AttemptRecord {
            steps: vec![NodeRecord { duration_us, steps, ..NodeRecord::new(Kind::Scenario, &test.name) }],
            ..attempt
        }
    };
    let (samples, now): (Vec<_>, _) = (samples.iter().map(whole).collect(), whole(now));
    let options = diff::Options {
        labels: ["the baseline".into(), "this run".into()],
        slower_factor: tolerance.slower_factor,
        slower_by_us: tolerance.slower_by.as_micros().try_into().unwrap_or(u64::MAX),
    };
    let against = |sample, other| diff::compare(sample, other, &options);
    let unsteady: HashSet<_> =
        samples[1..].iter().flat_map(|other| against(&samples[0], other)).map(|it| subject(&it)).collect();
    let counts = |difference: &Difference| match (difference.topic, difference.times) {
        (Topic::Faster, _) => false,
        (Topic::Slower, _) => true,
        (Topic::Value, _) if is_marked_value(&difference.key, &is_marked) => false,
        // A number of calls that wavers may still have grown far past anything seen.
        (_, Some([before, after])) if after > 2 * before.max(1) => true,
        _ => !unsteady.contains(&subject(difference)),
    };
    let mut each: Vec<Vec<_>> =
        samples.iter().map(|it| against(it, &now).into_iter().filter(counts).collect()).collect();
    let mut votes: HashMap<_, usize> = HashMap::new();
    for subject in each.iter().flat_map(|found| found.iter().map(subject).collect::<HashSet<_>>()) {
        *votes.entry(subject).or_default() += 1;
    }
    let latest = each.pop().unwrap_or_default().into_iter();
    latest.filter(|difference| votes[&subject(difference)] == samples.len()).collect()
}

/// What a difference is about, whichever way it goes. A slowdown may be laid to another node in each comparison.
fn subject(difference: &Difference) -> (Topic, String) {
    match difference.topic {
        Topic::Slower | Topic::Faster => (Topic::Slower, String::new()),
        Topic::Missing | Topic::Extra => (Topic::Count, difference.key.clone()),
        Topic::Outage => (Topic::HttpStatus, difference.key.clone()),
        topic => (topic, difference.key.clone()),
    }
}

/// Marking `cart` also marks `cart.items[0]`.
fn is_marked_value(path: &str, is_marked: &dyn Fn(&str) -> bool) -> bool {
    is_marked(path) || path.match_indices(['.', '[']).any(|(end, _)| is_marked(&path[..end]))
}

/// `*` stands for any text.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    between.and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_star_stands_for_any_text() {
        let name = "Shop.orders[2].total";
        for pattern in [name, "*", "Shop.*", "*.total", "Shop.orders[*].total", "*orders*tot*"] {
            assert!(super::fits(pattern, name), "{pattern}");
        }
        for pattern in ["", "Shop", "orders*", "*total*orders*", "Shop.orders[2].total*l"] {
            assert!(!super::fits(pattern, name), "{pattern}");
        }
    }
}
