//! What is worth remembering of a run.

use haibun_core::event::{FailureKind, TestStatus};
use haibun_core::secret::mask;
use haibun_reports::diff;
use haibun_reports::record::{AttemptRecord, FailureRecord, RunInfo, TestRecord};
use haibun_reports::words::{clip, first_line};
use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::site::Site;

/// The most characters that are kept of a message or a value.
const KEPT: usize = 2_000;

pub(crate) struct Run {
    /// Its own id, and those of the shards that it was merged from.
    pub(crate) ids: Vec<String>,
    /// What the processes of one run have in common.
    pub(crate) group: String,
    pub(crate) profile: Option<String>,
    pub(crate) start_us: u64,
    pub(crate) commit: Option<String>,
    pub(crate) tests: Vec<Sighting>,
}

impl Run {
    pub(crate) fn new(info: &RunInfo, mut tests: Vec<Sighting>) -> Self {
        // A secret may have become known since a test ended.
        tests.iter_mut().for_each(Sighting::mask);
        Self {
            ids: std::iter::once(&info.id).chain(&info.merged_from).cloned().collect(),
            group: info.merged_from.iter().min().unwrap_or(&info.id).clone(),
            profile: info.profile.clone(),
            start_us: info.start_us,
            commit: info.commit.clone(),
            tests,
        }
    }
}

/// A test that was checked.
pub(crate) struct Sighting {
    pub(crate) id: String,
    pub(crate) status: TestStatus,
    pub(crate) duration_us: u64,
    /// A flaky test has one too.
    pub(crate) failure: Option<Box<Incident>>,
}

/// One failure, with all that a ticket tells of it.
#[derive(Deserialize, Serialize)]
pub(crate) struct Incident {
    /// The same for failures that seem to have one cause.
    pub(crate) cause: String,
    pub(crate) site: Site,
    pub(crate) message: String,
    /// Whether a retry or a rerun failed too.
    pub(crate) repeated: bool,
    /// Its place, its values and its diagnostics, as lines of text.
    pub(crate) account: String,
    pub(crate) trace_id: String,
    pub(crate) trace_urls: Vec<String>,
}

impl Sighting {
    /// `None` if the run says nothing about the test.
    pub(crate) fn of(run: &RunInfo, test: &TestRecord) -> Option<Self> {
        let is_cancelled =
            test.deciding_attempt()?.failure.as_ref().is_some_and(|it| it.kind == FailureKind::Cancelled);
        if run.dry_run || test.unchecked || test.status == TestStatus::Skipped || is_cancelled {
            return None;
        }
        let failure = test.failed_attempt().and_then(|attempt| Incident::of(test, attempt)).map(Box::new);
        Some(Self { id: test.id.clone(), status: test.status, duration_us: test.duration_us(), failure })
    }

    fn mask(&mut self) {
        let mut texts = vec![&mut self.id];
        if let Some(Incident { site, message, account, trace_urls, .. }) = self.failure.as_deref_mut() {
            site.mask();
            texts.extend([message, account].into_iter().chain(trace_urls));
        }
        texts.into_iter().for_each(|text| *text = mask(text).into());
    }
}

impl Incident {
    fn of(test: &TestRecord, attempt: &AttemptRecord) -> Option<Self> {
        let failure = attempt.failure.as_deref()?;
        let site = Site::recorded(attempt, failure);
        let mut lines = vec![format!("error: {}", clip(&failure.message, KEPT))];
        for (label, value) in [("expected", &failure.expected), ("  actual", &failure.actual)] {
            lines.extend(value.iter().map(|value| format!("{label}: {}", clip(value, KEPT))));
        }
        lines.extend(failure.chain.iter().map(|at| format!("at {}:{}  {}", at.path, at.line, first_line(&at.name))));
        lines.extend(test.diagnostics.iter().flat_map(|found| &found.sentences).map(|text| format!("- {text}")));
        let failed = test.attempts.iter().filter(|attempt| attempt.status.is_failure()).count();
        Some(Self {
            cause: cause(attempt, failure, &site),
            site,
            message: first_line(&failure.message),
            repeated: failed > 1 && test.status != TestStatus::Flaky,
            account: lines.join("\n"),
            trace_id: attempt.trace_id.clone(),
            trace_urls: test.attempts.iter().filter_map(|attempt| attempt.trace_url.clone()).collect(),
        })
    }
}

fn cause(attempt: &AttemptRecord, failure: &FailureRecord, site: &Site) -> String {
    let message = first_line(&failure.message);
    let (message, step) = match failure.kind {
        // A server that is down fails every step that reaches for it, at any path.
        FailureKind::NoAnswer => (message.split(' ').map(without_path).collect::<Vec<_>>().join(" "), String::new()),
        FailureKind::Error | FailureKind::Panic => (message, String::new()),
        // These messages are too general to stand alone.
        _ => (message, site.innermost().split('"').step_by(2).collect()),
    };
    let status = diff::last_http_status(attempt).filter(|&status| status >= 400).unwrap_or_default();
    digest(&format!("{} {status} {}", failure.kind.as_str(), diff::shape(attempt, &format!("{message}\n{step}"))))
}

fn without_path(word: &str) -> &str {
    let host = word.find("://").map(|at| at + "://".len());
    host.and_then(|host| Some(&word[..host + word[host..].find('/')?])).unwrap_or(word)
}

/// Sixteen hexadecimal digits that stand for `text`.
pub(crate) fn digest(text: &str) -> String {
    Sha256::digest(text)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The day, in UTC, of a time in microseconds since the Unix epoch.
pub(crate) fn day(time_us: u64) -> Date {
    let time = i64::try_from(time_us).ok().and_then(|time| Timestamp::from_microsecond(time).ok());
    jiff::tz::Offset::UTC.to_datetime(time.unwrap_or(Timestamp::MAX)).date()
}

pub(crate) fn today() -> Date {
    jiff::tz::Offset::UTC.to_datetime(Timestamp::now()).date()
}
