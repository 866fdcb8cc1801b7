//! What is known of a run before its first test and after its last.

use haibun_core::event::TestStatus;
use haibun_core::syntax::Dialect;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{LogRecord, NodeRecord, PlaceRecord, TestRecord, is_default, names};

/// A whole run of the haibun test runner.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunRecord {
    /// The version of this format.
    pub version: u32,
    /// The tests, in the order in which they were concluded.
    pub tests: Vec<TestRecord>,
    /// What ran outside any test.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<HookRecord>,
    /// What was run, where and when.
    pub run: RunInfo,
    /// How it ended.
    #[serde(flatten)]
    pub ending: Ending,
}

/// What is run, where and when.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunInfo {
    /// A random id, which no other run has.
    pub id: String,
    /// The run's name.
    pub name: String,
    /// When it started, in microseconds since the Unix epoch.
    pub start_us: u64,
    /// The version of haibun that ran it.
    pub haibun: String,
    /// The machine's name. A merged run has those of all its shards.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// The profile that was in use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    /// The git commit, if CI's variables name one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Whether steps were only matched, not run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dry_run: bool,
    /// The template for links to traces.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace_url: Option<String>,
    /// Which part of a larger run it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// The ids of the runs that it was merged from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub merged_from: Vec<String>,
    /// The feature files, even those without a selected test.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileRecord>,
    /// The step definitions. Steps refer to them by index.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub step_definitions: Vec<StepDefinition>,
    /// The hooks, in the order of their registration. Their nodes refer to them by index.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hook_definitions: Vec<HookDefinition>,
    /// The custom parameter types of Cucumber Expressions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameter_types: Vec<ParameterTypeDefinition>,
    /// Each parameter type that is not defined, and the expression that uses it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unknown_parameter_types: Vec<(String, String)>,
}

/// One of the parts into which a selection of tests is split.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    /// Which part it is, from 1.
    pub index: u32,
    /// How many parts there are.
    pub count: u32,
    /// A digest of the whole selection and of how it is split, the same in every part.
    pub fingerprint: String,
    /// How many tests the whole selection has.
    pub total: u64,
}

/// A feature file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileRecord {
    /// Its path from its base, the same on every machine. Tests and hooks refer to it by this.
    pub key: String,
    /// Its path as messages show it.
    pub path: String,
    /// The name of its feature.
    pub name: String,
    /// Its dialect.
    #[serde(with = "names::Dialect")]
    pub dialect: Dialect,
    /// The tags of its feature.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// The `index` of each of its tests that is selected, in the order in which they are to start.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub selected: Vec<usize>,
    /// Its text.
    pub source: String,
}

/// A pattern that steps can match.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct StepDefinition {
    /// The pattern, as written.
    pub pattern: String,
    /// How to read the pattern.
    #[serde(default, skip_serializing_if = "is_default")]
    pub syntax: PatternSyntax,
    /// The regular expression that does the matching, with an outermost group for each argument. A phrase has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub regex: Option<String>,
    /// The name between the braces of each placeholder. A regular expression's groups have none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub placeholders: Vec<Option<String>>,
    /// Its turn among all step definitions and hooks, in the order of registration.
    pub turn: usize,
    /// The stepper that defines it.
    pub stepper: String,
    /// The name of its action.
    pub action: String,
    /// Whether it comes with haibun.
    #[serde(default, skip_serializing_if = "is_default")]
    pub built_in: bool,
    /// The source file that defines it.
    pub path: String,
    /// The line that defines it.
    pub line: u32,
}

/// The notations for patterns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PatternSyntax {
    /// A phrase with `{name}` placeholders.
    #[default]
    Phrase,
    /// A Cucumber Expression.
    Expression,
    /// A regular expression.
    Regex,
}

/// Code that runs before or after something.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct HookDefinition {
    /// When it runs.
    pub point: HookPoint,
    /// Its turn among all step definitions and hooks, in the order of registration.
    pub turn: usize,
    /// The name that it was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The tag expression that limits it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tags: Option<String>,
    /// The source file that defines it.
    pub path: String,
    /// The line that defines it.
    pub line: u32,
}

/// When a hook runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names say it all")]
pub enum HookPoint {
    BeforeRun,
    AfterRun,
    BeforeFeature,
    AfterFeature,
    BeforeScenario,
    AfterScenario,
    BeforeStep,
    AfterStep,
}

/// A custom `{type}` in Cucumber Expressions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ParameterTypeDefinition {
    /// Its name.
    pub name: String,
    /// What it matches.
    pub regex: String,
    /// The source file that defines it.
    pub path: String,
    /// The line that defines it.
    pub line: u32,
}

/// A hook of the run or of a feature, or another span that is part of no test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HookRecord {
    /// The key of its feature's file. A hook of the run has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Whether it is part of a diagnostic rerun.
    #[serde(default, skip_serializing_if = "is_default")]
    pub diagnostic: bool,
    /// Its trace.
    pub trace_id: String,
    /// What happened.
    pub node: NodeRecord,
}

/// How a run ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ending {
    /// Faults that no test carries.
    pub errors: Vec<ErrorRecord>,
    /// What the user should know, though it changes no verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// Messages that were logged outside any test or hook.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub logs: Vec<LogRecord>,
    /// The totals.
    pub summary: Totals,
    /// The process's exit code.
    pub exit_code: u8,
}

/// A fault that no test carries.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ErrorRecord {
    /// What is wrong.
    pub message: String,
    /// Where, if it is in a file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<PlaceRecord>,
    /// Remedies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub help: Vec<String>,
}

/// How many tests ended in each way, and how long they took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Totals {
    /// Tests that passed at once.
    pub passed: u64,
    /// Tests that failed, or have a pending or ambiguous step.
    pub failed: u64,
    /// Tests that failed and then passed.
    pub flaky: u64,
    /// Tests whose failure the quarantine forgave.
    pub quarantined: u64,
    /// Tests that skipped themselves or did not run.
    pub skipped: u64,
    /// Tests with a step that no definition matches.
    pub undefined: u64,
    /// The top-level steps that passed, in the attempts that count.
    #[serde(default)]
    pub steps_passed: u64,
    /// The time of the run, diagnostic reruns aside.
    pub duration_ms: u64,
    /// The time of diagnostic reruns.
    pub rerun_ms: u64,
}

impl Totals {
    /// How many tests ended with `status`.
    pub fn of(mut self, status: TestStatus) -> u64 {
        *self.of_mut(status)
    }

    /// How many tests there are.
    pub fn tests(self) -> u64 {
        TestStatus::ALL.iter().map(|&status| self.of(status)).sum()
    }

    pub(crate) fn of_mut(&mut self, status: TestStatus) -> &mut u64 {
        match status {
            TestStatus::Passed => &mut self.passed,
            TestStatus::Failed => &mut self.failed,
            TestStatus::Flaky => &mut self.flaky,
            TestStatus::Quarantined => &mut self.quarantined,
            TestStatus::Skipped => &mut self.skipped,
            TestStatus::Undefined => &mut self.undefined,
        }
    }
}
