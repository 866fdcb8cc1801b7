//! The formats for people: `summary` tells what went wrong and the totals, and `pretty` lists every step before that.

mod compare;
pub(crate) mod explain;
mod listing;
mod page;
mod progress;
mod tree;

use std::collections::BTreeMap;
use std::io::{self, Write};

use haibun_core::event::{Status, TestStatus};
use haibun_core::secret::Moment;

use crate::record::{Ending, ErrorRecord, HookRecord, Kind, RunInfo, TestRecord};
use crate::words::{count, duration, first_line, list};
use crate::writer::{Out, Writer};
use listing::Listing;
pub(crate) use page::Page;
use page::{BOLD, CYAN, DIM, GREEN, PLAIN, RED};
pub(crate) use progress::Progress;

/// Past this many, a failure gets only its message and its place.
const EXPLAINED: usize = 100;
/// How many of the tests that did not run are named for each reason.
const NAMED: usize = 10;

/// What a console format knows of where it is shown.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Screen {
    pub(crate) styled: bool,
    /// Whether it is a standard stream, beside which errors appear on their own.
    pub(crate) is_standard: bool,
    pub(crate) suggest_rerun: bool,
}

/// A failure's file and index, by which it is sorted, and its text.
type Failure = (String, usize, String);

pub(crate) struct Console {
    screen: Screen,
    listing: Option<Listing>,
    /// Under a listing, failures wait for the end, where the eye goes.
    failures: Vec<Failure>,
    failure_count: usize,
    told: explain::Told,
    /// The tests that were kept from running, by the reason: how many, and the first few.
    unchecked: BTreeMap<String, (usize, Vec<String>)>,
    could_rerun: bool,
    /// The messages of the failed hooks that are told as failures. Each is also one of the run's errors.
    failed_hooks: Vec<String>,
    started: Moment,
}

impl Console {
    pub(crate) fn pretty(screen: Screen) -> Self {
        Self { listing: Some(Listing::new(screen.styled)), ..Self::summary(screen) }
    }

    pub(crate) fn summary(screen: Screen) -> Self {
        let (failures, told, unchecked, failed_hooks, started) =
            (Vec::new(), Default::default(), BTreeMap::new(), Vec::new(), Moment::now());
        Self {
            screen,
            listing: None,
            failures,
            failure_count: 0,
            told,
            unchecked,
            could_rerun: false,
            failed_hooks,
            started,
        }
    }

    fn failure(&mut self, test: &TestRecord) -> String {
        let mut page = Page::new(self.screen.styled);
        let is_regression = test.status == TestStatus::Passed;
        let (style, word) =
            if is_regression { (RED, "regressed") } else { (tree::style_of(test.status), test.status.as_str()) };
        page.put(style.bold(), &word.to_uppercase()).indent(1).put(BOLD, &test.name);
        page.indent(2).put(DIM, &format!("{}:{}", test.path, test.line));
        if let Some(host) = &test.host {
            page.put(DIM, &format!(" on {host}"));
        }
        let tries = test.attempts.iter().filter(|attempt| !attempt.diagnostic).count();
        if test.status == TestStatus::Flaky {
            let passed = test.attempts.iter().find(|attempt| attempt.status == Status::Passed);
            let when = passed.filter(|passed| !passed.diagnostic).map(|passed| format!("attempt {}", passed.number));
            page.put(PLAIN, &format!("  passed on {}", when.as_deref().unwrap_or("its rerun")));
        } else if tries > 1 {
            page.put(PLAIN, &format!("  after {tries} attempts"));
        }
        page.end();
        self.failure_count += 1;
        match test.failed_attempt().and_then(|attempt| attempt.failure.as_ref()) {
            Some(failure) if self.failure_count > EXPLAINED => {
                let place = failure.place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
                page.indent(2).put(DIM, &place).put(PLAIN, &first_line(&failure.message)).end();
            }
            _ => explain::test(&mut page, test, &mut self.told),
        }
        page.end();
        page.text
    }

    fn tell(&mut self, out: &mut Out, failure: Failure) -> io::Result<()> {
        match self.listing {
            Some(_) => self.failures.push(failure),
            None => out.write_all(failure.2.as_bytes())?,
        }
        Ok(())
    }

    fn is_of_failed_hook(&self, error: &ErrorRecord) -> bool {
        let gives = |message: &String| error.message.strip_suffix(message).is_some_and(|it| it.ends_with(" failed: "));
        self.failed_hooks.iter().any(gives)
    }

    fn closing(&self, page: &mut Page, run: &RunInfo, ending: &Ending) {
        ending.logs.iter().filter(|_| self.listing.is_some()).for_each(|log| explain::log(page, 0, log));
        for (reason, (total, first)) in &self.unchecked {
            page.put(CYAN.bold(), "NOT RUN ").put(PLAIN, &format!("{}: {reason}", count(*total, "test"))).end();
            page.line(2, DIM, &list(first.iter().cloned(), *total, NAMED)).end();
        }
        if self.failure_count > EXPLAINED {
            note(page, &format!("only {EXPLAINED} failures are told in full; the other reports have them all"));
        }
        ending.notes.iter().for_each(|text| note(page, text));
        if self.could_rerun && self.screen.suggest_rerun && ending.exit_code == 1 && !run.dry_run {
            let help =
                "`--rerun` runs each failed test again, alone and with everything logged, and says what differed";
            page.labelled(0, (CYAN.bold(), "help"), help, 0);
        }
        if !self.screen.is_standard {
            ending
                .errors
                .iter()
                .filter(|error| !self.is_of_failed_hook(error))
                .for_each(|error| explain::error(page, error));
        }
        if ending.summary.tests() > 0 || ending.errors.is_empty() {
            totals(page, run, ending);
        }
    }
}

impl Writer for Console {
    fn start(&mut self, _: &mut Out, run: &RunInfo) -> io::Result<()> {
        self.listing.iter_mut().for_each(|listing| listing.start(run));
        Ok(())
    }

    fn hook(&mut self, out: &mut Out, _: &RunInfo, hook: &HookRecord) -> io::Result<()> {
        if hook.node.kind == Kind::Hook && hook.node.is_red() && !hook.diagnostic {
            let mut page = Page::new(self.screen.styled);
            page.put(RED.bold(), "FAILED ").put(BOLD, &hook.node.name).end();
            explain::hook(&mut page, &hook.node, &mut self.told);
            page.end();
            self.failed_hooks.extend(hook.node.failure.iter().map(|failure| failure.message.clone()));
            self.tell(out, (hook.file.clone().unwrap_or_default(), 0, page.text))?;
        }
        self.listing.as_mut().map_or(Ok(()), |listing| listing.hook(out, hook))
    }

    fn test(&mut self, out: &mut Out, run: &RunInfo, test: &TestRecord) -> io::Result<()> {
        let has_failed = test.failed_attempt().is_some() && test.status != TestStatus::Skipped;
        if test.unchecked && !has_failed {
            let (total, first) = self.unchecked.entry(first_line(explain::why_skipped(test))).or_default();
            *total += 1;
            first.extend((*total <= NAMED).then(|| format!("{}:{}", test.path, test.line)));
        } else if has_failed || test.fails_run || !test.regressions.is_empty() {
            self.could_rerun |= test.fails_run && test.deciding_attempt().is_some_and(|it| it.status == Status::Failed);
            let text = self.failure(test);
            self.tell(out, (test.file.clone(), test.index, text))?;
        }
        self.listing.as_mut().map_or(Ok(()), |listing| listing.test(out, run, test))
    }

    fn idle(&mut self, out: &mut Out, run: &RunInfo) -> io::Result<()> {
        self.listing.as_mut().map_or(Ok(()), |listing| listing.idle(out, run))
    }

    fn has_shown(&self, error: &ErrorRecord) -> bool {
        self.screen.is_standard && self.is_of_failed_hook(error)
    }

    fn finish(&mut self, out: &mut Out, run: &RunInfo, ending: &Ending) -> io::Result<()> {
        let mut page = Page::new(self.screen.styled);
        if let Some(listing) = self.listing.as_mut().filter(|_| ending.summary.tests() > 0) {
            listing.finish(out, run)?;
            page.end();
        }
        self.failures.sort();
        page.text.extend(self.failures.drain(..).map(|(_, _, text)| text));
        self.closing(&mut page, run, ending);
        match self.started.secrets_since() {
            Some(secrets) => out.write_all(secrets.mask(&page.text).as_bytes()),
            None => out.write_all(page.text.as_bytes()),
        }
    }
}

/// Prints a run's errors on standard error, and its notes too if no console format shows them.
pub(crate) fn complain(ending: &Ending, with_notes: bool) {
    let mut page = Page::new(true);
    ending.notes.iter().filter(|_| with_notes).for_each(|text| note(&mut page, text));
    for error in &ending.errors {
        explain::error(&mut page, error);
        page.end();
    }
    if !page.text.is_empty() {
        // There is nowhere left to say that this failed.
        let _ = writeln!(anstream::stderr(), "{}", page.text.trim_end());
    }
}

fn note(page: &mut Page, text: &str) {
    page.labelled(0, (BOLD, "note"), text, 40);
}

fn totals(page: &mut Page, run: &RunInfo, ending: &Ending) {
    let totals = ending.summary;
    let (style, verdict) = match ending.exit_code {
        0 if run.dry_run => (GREEN, "✓ Dry run."),
        0 => (GREEN, "✓ Passed."),
        130 | 143 => (RED, "✗ Interrupted."),
        _ => (RED, "✗ Failed."),
    };
    page.put(style.bold(), verdict).indent(1).put(PLAIN, &count(totals.tests(), "test"));
    let mut separator = ": ";
    for status in TestStatus::ALL.into_iter().filter(|&status| totals.of(status) > 0) {
        page.put(PLAIN, std::mem::replace(&mut separator, ", "));
        page.put(tree::style_of(status), &format!("{} {}", totals.of(status), status.as_str()));
    }
    let mut details = vec![format!("{} passed", count(totals.steps_passed, "step"))];
    let time = |milliseconds: u64| {
        if milliseconds == 0 { "<1 ms".to_owned() } else { duration(milliseconds.saturating_mul(1000)) }
    };
    details.push(time(totals.duration_ms));
    details.extend((totals.rerun_ms > 0).then(|| format!("reruns {}", time(totals.rerun_ms))));
    details.extend(run.profile.iter().map(|profile| format!("profile {profile}")));
    details.extend(run.shard.iter().map(|shard| format!("shard {}/{}", shard.index, shard.count)));
    page.put(DIM, &format!(" ({})", details.join(", "))).end();
}
