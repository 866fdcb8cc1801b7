//! `haibun tickets`: one issue for each cause of persistent failures.

mod github;
mod markdown;

use std::collections::{BTreeMap, HashSet};
use std::num::NonZeroUsize;
use std::path::Path;

use haibun_core::Diagnostic;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::History;
use crate::file;
use crate::history::{Point, Timeline, Timelines};
use crate::sighting::digest;
use crate::table::line;
pub use github::GitHub;
use github::Issue;

/// How `haibun tickets` files persistent failures.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct TicketsConfig {
    /// OWNER/NAME [default: GITHUB_REPOSITORY].
    pub repository: Option<String>,
    /// The base of GitHub's REST API [default: GITHUB_API_URL, else api.github.com].
    pub api_url: Option<String>,
    /// The failed runs in a row that make a failure persistent [default: 3].
    pub after_runs: NonZeroUsize,
    /// The labels of new issues [default: haibun].
    labels: Vec<String>,
    /// The most issues that one call files [default: 20].
    max_new: usize,
}

impl Default for TicketsConfig {
    fn default() -> Self {
        let after_runs = const { NonZeroUsize::new(3).unwrap() };
        Self { repository: None, api_url: None, after_runs, labels: vec!["haibun".into()], max_new: 20 }
    }
}

struct Ticket {
    /// Stands for the cause and the profile.
    key: String,
    title: String,
    body: String,
    last_failed_us: u64,
}

/// What the history of one profile has to tell a tracker.
pub struct Tickets {
    config: TicketsConfig,
    /// The most widespread first.
    failing: Vec<Ticket>,
    /// The keys of causes whose tests have all passed since.
    recovered: HashSet<String>,
}

impl Tickets {
    /// Finds the persistent failures of `profile`.
    pub fn of(history: &History, profile: Option<&str>, config: TicketsConfig) -> Result<Self, Diagnostic> {
        let all = history.timelines(profile, u32::MAX)?;
        if all.runs.is_empty() {
            return Err(Diagnostic::new("the history has no run to make tickets from")
                .help("run with `--history` and the same `--profile`, or use `haibun history import`"));
        }
        let key =
            |cause: i64| Some(digest(&format!("{} {}", all.causes.get(&cause)?.key, profile.unwrap_or_default())));
        let mut by_cause: BTreeMap<i64, Vec<&Timeline>> = BTreeMap::new();
        for test in &all.tests {
            test.streak()
                .last()
                .and_then(|last| last.cause)
                .into_iter()
                .for_each(|it| by_cause.entry(it).or_default().push(test));
        }
        let mut persistent: Vec<_> = by_cause
            .into_iter()
            .filter(|(cause, tests)| tests.iter().any(|test| is_persistent(test, *cause, &config)))
            .collect();
        persistent.sort_by_key(|(_, tests)| std::cmp::Reverse(tests.len()));
        let mut failing = Vec::new();
        for (cause, tests) in persistent {
            let Some(key) = key(cause) else { continue };
            let told = tests.iter().take(markdown::TOLD_TESTS).map(|test| history.last_failure(profile, &test.id));
            let incidents: Vec<_> = told.collect::<Result<_, _>>()?;
            failing.push(Ticket {
                title: markdown::title(&all.causes[&cause], profile),
                body: markdown::body(&key, &all, &tests, &incidents),
                last_failed_us: tests.iter().map(|test| last_run_us(&all, test)).fold(0, u64::max),
                key,
            });
        }
        let unsettled: HashSet<_> = all.tests.iter().flat_map(since_clean_pass).filter_map(|it| it.cause).collect();
        let recovered =
            all.causes.keys().filter(|cause| !unsettled.contains(cause)).filter_map(|&it| key(it)).collect();
        Ok(Self { config, failing, recovered })
    }

    /// All the tickets as Markdown.
    pub fn markdown(&self) -> String {
        if self.failing.is_empty() {
            return "No failure is persistent.\n".into();
        }
        self.failing.iter().map(markdown::document).collect::<Vec<_>>().join("\n")
    }

    /// Writes a file for each ticket, and notes recovery in those written earlier.
    pub fn write(&self, folder: &Path, tell: &mut dyn FnMut(String)) -> Result<(), Diagnostic> {
        std::fs::create_dir_all(folder).map_err(|error| file::cannot("make", folder, error))?;
        let path = |key: &str| folder.join(format!("{key}.md"));
        let failing = self.failing.iter().map(|ticket| ("wrote", path(&ticket.key), markdown::document(ticket)));
        let recovered = self.recovered.iter().filter_map(|key| {
            let (text, ending) = (std::fs::read_to_string(path(key)).ok()?, format!("\n{}\n", markdown::RECOVERED));
            (!text.ends_with(&ending)).then(|| ("recovered", path(key), text + &ending))
        });
        for (what, path, text) in failing.chain(recovered) {
            std::fs::write(&path, text).map_err(|error| file::cannot("write", &path, error))?;
            tell(format!("{what} {}", path.display()));
        }
        Ok(())
    }

    /// Brings GitHub's issues up to date, and tells of each as it goes.
    pub fn file(&self, github: &mut GitHub, tell: &mut dyn FnMut(String)) -> Result<(), Diagnostic> {
        let mut issues: BTreeMap<String, Issue> = BTreeMap::new();
        for issue in github.issues(|body| markdown::key_of(body).is_some())? {
            // Of copies, the first that was filed counts.
            issues.entry(markdown::key_of(issue.body()).unwrap_or_default().into()).or_insert(issue);
        }
        let mut filed = 0;
        for ticket in &self.failing {
            let done = match issues.get(&ticket.key) {
                None if filed >= self.config.max_new => "not filed yet, because of `tickets.maxNew`".into(),
                None => {
                    filed += 1;
                    format!("filed #{}", github.create(&ticket.title, &ticket.body, &self.config.labels)?)
                }
                Some(issue) => format!("{} #{}", refresh(github, issue, ticket)?, issue.number),
            };
            tell(line(&format!("{done}: {}", ticket.title)));
        }
        for (_, issue) in issues.iter().filter(|(key, issue)| issue.is_open() && self.recovered.contains(*key)) {
            github.edit(issue, serde_json::json!({ "state": "closed", "state_reason": "completed" }))?;
            github.comment(issue, markdown::RECOVERED)?;
            tell(format!("closed #{}: it has recovered", issue.number));
        }
        Ok(())
    }

    /// How many causes are persistent.
    pub fn causes(&self) -> usize {
        self.failing.len()
    }
}

fn refresh(github: &mut GitHub, issue: &Issue, ticket: &Ticket) -> Result<&'static str, Diagnostic> {
    if issue.is_open() {
        if issue.body().trim_end() == ticket.body.trim_end() {
            return Ok("unchanged");
        }
        return github.edit(issue, serde_json::json!({ "body": ticket.body })).map(|()| "updated");
    }
    if !issue.is_disproved_at(ticket.last_failed_us) {
        return Ok("left closed");
    }
    github.edit(issue, serde_json::json!({ "state": "open", "body": ticket.body }))?;
    github.comment(issue, markdown::RETURNED).map(|()| "reopened")
}

fn is_persistent(test: &Timeline, cause: i64, config: &TicketsConfig) -> bool {
    let streak = test.streak();
    streak.len() >= config.after_runs.get() || streak.iter().any(|point| point.repeated && point.cause == Some(cause))
}

fn since_clean_pass(test: &Timeline) -> impl Iterator<Item = &Point> {
    test.points.iter().rev().take_while(|point| point.status != haibun_core::event::TestStatus::Passed)
}

fn last_run_us(all: &Timelines, test: &Timeline) -> u64 {
    test.points.last().map_or(0, |point| all.runs[point.run].start_us)
}
