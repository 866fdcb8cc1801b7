//! Tests and their attempts.

use haibun_core::event::{FailureKind, Status, TestStatus};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::node::walk;
use super::{AttachmentRecord, Evidence, FailureRecord, LogRecord, NodeRecord, is_default, names};

/// A scenario, a row of examples, or a narrative without scenarios.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TestRecord {
    /// Its unique name, which stays the same when lines move.
    pub id: String,
    /// Its name as written.
    pub name: String,
    /// Its file, as messages show it.
    pub path: String,
    /// The line of its heading, or of its row of examples.
    pub line: u32,
    /// The key of its file.
    pub file: String,
    /// Its index among its file's tests, which in Gherkin are the pickles.
    pub index: usize,
    /// The name of its rule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// Its own and inherited tags, each with its `@`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// How it ended.
    #[serde(with = "names::TestStatus")]
    pub status: TestStatus,
    /// Whether it makes the run fail.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fails_run: bool,
    /// Whether another test, a hook or a signal kept it from running.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unchecked: bool,
    /// Why it was skipped, or was not rerun.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// In a merged run, the machine that ran it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// Its tries, in order: the first, any retries, and then any diagnostic reruns.
    #[schemars(length(min = 1))]
    pub attempts: Vec<AttemptRecord>,
    /// What its diagnostic rerun showed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diagnostics: Option<Diagnostics>,
    /// How it ended in earlier runs, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<PastRun>,
    /// How it differs from its baseline, in sentences.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub regressions: Vec<String>,
}

impl TestRecord {
    /// The attempt that gave the verdict: the last that was not diagnostic.
    pub fn deciding_attempt(&self) -> Option<&AttemptRecord> {
        self.attempts.iter().rfind(|attempt| !attempt.diagnostic)
    }

    /// The last attempt that failed, diagnostic reruns aside. A flaky test has one too.
    pub fn failed_attempt(&self) -> Option<&AttemptRecord> {
        self.attempts.iter().rfind(|attempt| !attempt.diagnostic && attempt.status.is_failure())
    }

    /// The time of its attempts, diagnostic reruns aside.
    pub fn duration_us(&self) -> u64 {
        self.attempts.iter().filter(|attempt| !attempt.diagnostic).map(|attempt| attempt.duration_us).sum()
    }
}

/// One try at a test, with its set-up and tear-down.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AttemptRecord {
    /// Which try it is, from 1.
    pub number: u32,
    /// How it ended.
    #[serde(with = "names::Status")]
    pub status: Status,
    /// Whether it is a diagnostic rerun, which changes no verdict.
    pub diagnostic: bool,
    /// Its trace.
    pub trace_id: String,
    /// The span of its scenario, or the nearest above that.
    pub span_id: String,
    /// A link to its trace, if it failed or is a rerun, and `traceUrl` is set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace_url: Option<String>,
    /// When it started, in microseconds since the Unix epoch.
    pub start_us: u64,
    /// How long it took.
    pub duration_us: u64,
    /// Why it did not pass. The node that `span_id` in it names has the same failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Box<FailureRecord>>,
    /// What was recorded at the scenario itself.
    #[serde(flatten)]
    pub evidence: Evidence,
    /// How many of `steps` come before the scenario's heading, as they may in a narrative.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lead_in: usize,
    /// Its top-level steps, prose, hooks and spans, in the order in which they started.
    pub steps: Vec<NodeRecord>,
}

impl AttemptRecord {
    /// Every node in it, each before those under it.
    pub fn nodes(&self) -> impl Iterator<Item = &NodeRecord> {
        walk(&self.steps)
    }

    /// Each distinct failure, the deciding one first. A tear-down can fail after a step did, and several steps can be
    /// undefined.
    pub fn failures(&self) -> Vec<&FailureRecord> {
        let others =
            self.nodes().filter_map(|node| node.failure.as_deref()).filter(|failure| !failure.chain.is_empty());
        let mut origins = std::collections::HashSet::new();
        let all = self.failure.as_deref().into_iter().chain(others);
        all.filter(|failure| failure.kind != FailureKind::Skip && origins.insert(&failure.span_id)).collect()
    }

    /// What was logged anywhere in it, in order of time.
    pub fn logs(&self) -> Vec<&LogRecord> {
        let mut logs: Vec<_> = self.all_evidence().flat_map(|evidence| &evidence.logs).collect();
        logs.sort_by_key(|log| log.time_us);
        logs
    }

    /// What was attached anywhere in it, in order of time.
    pub fn attachments(&self) -> Vec<&AttachmentRecord> {
        let mut attachments: Vec<_> = self.all_evidence().flat_map(|evidence| &evidence.attachments).collect();
        attachments.sort_by_key(|attachment| attachment.time_us);
        attachments
    }

    /// What was recorded at the scenario, and then at each node.
    pub fn all_evidence(&self) -> impl Iterator<Item = &Evidence> {
        std::iter::once(&self.evidence).chain(self.nodes().map(|node| &node.evidence))
    }
}

/// What a diagnostic rerun showed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Diagnostics {
    /// How the rerun ended, beside the failure that it is to explain.
    pub outcome: RerunOutcome,
    /// The numbers of the two attempts that are compared: the failure, and the rerun.
    pub compared: [u32; 2],
    /// What differed, the most telling first.
    pub sentences: Vec<String>,
    /// If it passed alone, the ids of tests that ran at the same time as its failure, the likeliest culprits first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub overlapped: Vec<String>,
    /// What the rerun logged, in order of time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub logs: Vec<LogRecord>,
    /// The rerun's text attachments, such as HTTP exchanges and the output of commands.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub payloads: Vec<AttachmentRecord>,
}

/// How a diagnostic rerun ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RerunOutcome {
    /// It failed at the same step with the same error.
    FailedTheSameWay,
    /// It failed at another step or with another error.
    FailedDifferently,
    /// It passed.
    Passed,
}

/// How a test ended in an earlier run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PastRun {
    /// When that run started, in microseconds since the Unix epoch.
    pub start_us: u64,
    /// How the test ended.
    #[serde(with = "names::TestStatus")]
    pub status: TestStatus,
    /// How long the test took.
    pub duration_us: u64,
    /// That run's git commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
}
