//! `haibun history`: which tests misbehave, and how.

use std::cmp::Reverse;
use std::collections::HashMap;

use haibun_core::Diagnostic;
use haibun_core::event::TestStatus;
use haibun_reports::words::{clip, count, duration, list};
use serde::Serialize;

use super::{History, Timeline, Timelines};
use crate::file::Version;
use crate::sighting::day;
use crate::table::{line, table};

/// The latest passes, whose median time is set against that of all before them.
const RECENT_PASSES: usize = 5;
const FEWEST_PASSES: usize = 3;
const SLOWER_FACTOR: f64 = 1.5;
const SLOWER_BY_US: u64 = 50_000;

/// What the history of one profile shows, the worst first in each list.
#[derive(Serialize)]
pub struct Overview {
    version: Version,
    profile: Option<String>,
    runs: usize,
    tests: usize,
    flakiest: Vec<Flaky>,
    always_failing: Vec<Failing>,
    slowing: Vec<Slowing>,
    causes: Vec<Group>,
}

#[derive(Serialize)]
struct Flaky {
    id: String,
    flakes: usize,
    runs: usize,
}

#[derive(Serialize)]
struct Failing {
    id: String,
    runs: usize,
    since: String,
    since_commit: Option<String>,
    last_good_commit: Option<String>,
    last_run: String,
}

#[derive(Serialize)]
struct Slowing {
    id: String,
    before_us: u64,
    now_us: u64,
}

#[derive(Serialize)]
struct Group {
    cause: String,
    step: String,
    message: String,
    failures: usize,
    last_seen: String,
    tests: Vec<String>,
}

impl Overview {
    /// Reads all the runs of `profile` that are kept.
    pub fn of(history: &History, profile: Option<&str>) -> Result<Self, Diagnostic> {
        let all = history.timelines(profile, u32::MAX)?;
        let flaky = |test: &Timeline| Flaky { id: test.id.clone(), flakes: test.flakes(), runs: test.points.len() };
        let mut flakiest: Vec<_> = all.tests.iter().map(flaky).filter(|test| test.flakes > 0).collect();
        flakiest.sort_by(|one, other| (other.flakes * one.runs).cmp(&(one.flakes * other.runs)));
        let mut always_failing: Vec<_> = all.tests.iter().filter_map(|test| failing(&all, test)).collect();
        always_failing.sort_by_key(|test| Reverse(test.runs));
        let mut slowing: Vec<_> = all.tests.iter().filter_map(slowing).collect();
        slowing.sort_by_key(|test| Reverse(test.now_us - test.before_us));
        Ok(Self {
            version: Version::default(),
            profile: profile.map(Into::into),
            runs: all.runs.len(),
            tests: all.tests.len(),
            flakiest,
            always_failing,
            slowing,
            causes: groups(&all),
        })
    }

    /// Tables for people, each of at most `most` rows.
    pub fn tables(&self, most: usize) -> String {
        let profile = self.profile.as_ref().map(|name| format!(" with the profile {}", line(name))).unwrap_or_default();
        if self.runs == 0 {
            return format!("No run is recorded{profile}. Run with `--history`, or use `haibun history import`.\n");
        }
        let commit = |commit: &Option<String>| commit.as_ref().map_or("-".into(), |it| it.chars().take(12).collect());
        let flakiest = self.flakiest.iter().take(most).map(|Flaky { id, flakes, runs }| {
            [format!("{}%", (100 * flakes).div_ceil(*runs)), format!("{flakes} of {runs}"), id.clone()]
        });
        let failing = self.always_failing.iter().take(most).map(|test| {
            let [first, good] = [&test.since_commit, &test.last_good_commit].map(commit);
            [test.runs.to_string(), test.since.clone(), first, good, test.last_run.clone(), test.id.clone()]
        });
        let slowing = self
            .slowing
            .iter()
            .take(most)
            .map(|test| [duration(test.before_us), duration(test.now_us), test.id.clone()]);
        let causes =
            self.causes.iter().take(most).flat_map(|Group { step, message, failures, last_seen, tests, .. }| {
                let names = list(tests.iter().cloned(), tests.len(), 3);
                let under = |text| [String::new(), String::new(), String::new(), text];
                let counts = [tests.len().to_string(), failures.to_string(), last_seen.clone(), message.clone()];
                [counts, under(format!("  at `{}`", clip(step, 200))), under(format!("  in {names}"))]
            });
        let sections = [
            ("Flakiest", self.flakiest.len(), table(["rate", "runs", "test"], flakiest)),
            (
                "Always failing",
                self.always_failing.len(),
                table(["runs", "since", "commit", "last good", "last run", "test"], failing),
            ),
            ("Slowing down", self.slowing.len(), table(["before", "now", "test"], slowing)),
            ("Failures by cause", self.causes.len(), table(["tests", "failures", "last seen", "cause"], causes)),
        ];
        let section = |(title, rows, table): (&str, usize, String)| match rows {
            0 => format!("\n{title}: none\n"),
            rows if rows > most => format!("\n{title}\n{table}  and {} more; `--limit` shows them\n", rows - most),
            _ => format!("\n{title}\n{table}"),
        };
        format!(
            "{} of {}{profile}\n{}",
            count(self.runs, "run"),
            count(self.tests, "test"),
            sections.map(section).concat()
        )
    }
}

/// It failed in its last two runs, or has never passed.
fn failing(all: &Timelines, test: &Timeline) -> Option<Failing> {
    let streak = test.streak();
    let last_good = test.points[..test.points.len() - streak.len()].last();
    let (first, last) = (&all.runs[streak.first()?.run], &all.runs[streak.last()?.run]);
    (streak.len() > 1 || last_good.is_none()).then(|| Failing {
        id: test.id.clone(),
        runs: streak.len(),
        since: day(first.start_us).to_string(),
        since_commit: first.commit.clone(),
        last_good_commit: last_good.and_then(|point| all.runs[point.run].commit.clone()),
        last_run: day(last.start_us).to_string(),
    })
}

fn slowing(test: &Timeline) -> Option<Slowing> {
    let passes = test.points.iter().filter(|point| point.status == TestStatus::Passed);
    let mut times: Vec<_> = passes.map(|point| point.duration_us).collect();
    let recent = Some(RECENT_PASSES.min(times.len() / 2)).filter(|&recent| recent >= FEWEST_PASSES)?;
    let split = times.len() - recent;
    let median = |times: &mut [u64]| *times.select_nth_unstable(times.len() / 2).1;
    let (before_us, now_us) = (median(&mut times[..split]), median(&mut times[split..]));
    (now_us.saturating_sub(before_us) >= SLOWER_BY_US && now_us as f64 >= before_us as f64 * SLOWER_FACTOR)
        .then(|| Slowing { id: test.id.clone(), before_us, now_us })
}

/// The latest first, and then the most widespread.
fn groups(all: &Timelines) -> Vec<Group> {
    let mut found: HashMap<i64, (usize, usize, Vec<String>)> = HashMap::new();
    for test in &all.tests {
        for (cause, run) in test.points.iter().filter_map(|point| Some((point.cause?, point.run))) {
            let (failures, last, tests) = found.entry(cause).or_default();
            (*failures, *last) = (*failures + 1, run.max(*last));
            tests.extend((tests.last() != Some(&test.id)).then(|| test.id.clone()));
        }
    }
    let mut found: Vec<_> = found.into_iter().collect();
    found.sort_by_key(|(cause, (_, last, tests))| (Reverse((*last, tests.len())), *cause));
    let group = |(cause, (failures, last, tests)): (i64, (usize, usize, Vec<String>))| {
        let cause = all.causes.get(&cause)?;
        let (step, message, last_seen) = (cause.step.clone(), cause.message.clone(), day(all.runs[last].start_us));
        Some(Group { cause: cause.key.clone(), step, message, failures, last_seen: last_seen.to_string(), tests })
    };
    found.into_iter().filter_map(group).collect()
}
