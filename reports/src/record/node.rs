//! Steps, hooks and spans, and what they leave behind.

use std::fmt;

use haibun_core::event::{FailureKind, Level, SpanKind, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{is_default, load, names};

/// A step, a line of prose, a hook or a span, with all that happened under it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NodeRecord {
    /// What it is; a step if left out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: Kind,
    /// A step's id, such as `[1.2.3.1]`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// A step's Gherkin keyword, with its trailing space.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub keyword: String,
    /// Its name. A step's is its text without the keyword, and then what it binds: `variable item exists (item=Tea)`.
    pub name: String,
    /// How it ended.
    #[serde(with = "names::Status")]
    pub status: Status,
    /// Whether its failure is only an answer to its parent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub speculative: bool,
    /// The file that a step stands in, if that is not its test's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// A step's line. Hooks and spans have none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub line: u32,
    /// Its span's id, even if no span was exported for it.
    pub span_id: String,
    /// When it started, in microseconds since the Unix epoch.
    pub start_us: u64,
    /// How long it took.
    #[serde(default, skip_serializing_if = "is_default")]
    pub duration_us: u64,
    /// For a step, the step definitions that match it: none if it is a waypoint or undefined, several if it is
    /// ambiguous. For a hook, its hook definition, if it has one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub definitions: Vec<u32>,
    /// Whether it is a call of a waypoint.
    #[serde(default, skip_serializing_if = "is_default")]
    pub waypoint: bool,
    /// The table under a step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub table: Vec<Vec<String>>,
    /// The doc string under a step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doc_string: Option<String>,
    /// A span's role.
    #[serde(default, skip_serializing_if = "is_default", with = "names::SpanKind")]
    pub span_kind: SpanKind,
    /// The service that sent a span, if it is the system's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub service: Option<String>,
    /// Why it did not pass. A nested node that only passes on the failure of one under it has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Box<FailureRecord>>,
    /// What was recorded at it.
    #[serde(flatten)]
    pub evidence: Evidence,
    /// The nodes under it, in the order in which they started.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "load::nested")]
    pub steps: Vec<NodeRecord>,
}

impl NodeRecord {
    /// A node that passed and has nothing else to say.
    pub fn new(kind: Kind, name: impl Into<String>) -> Self {
        Self {
            kind,
            id: String::new(),
            keyword: String::new(),
            name: name.into(),
            status: Status::Passed,
            speculative: false,
            path: None,
            line: 0,
            span_id: String::new(),
            start_us: 0,
            duration_us: 0,
            definitions: Vec::new(),
            waypoint: false,
            table: Vec::new(),
            doc_string: None,
            span_kind: SpanKind::Internal,
            service: None,
            failure: None,
            evidence: Evidence::default(),
            steps: Vec::new(),
        }
    }

    /// This node and all under it, each before those under it.
    pub fn nodes(&self) -> impl Iterator<Item = &NodeRecord> {
        walk(std::slice::from_ref(self))
    }

    /// Whether it is a real failure, and not just an answer to its parent.
    pub fn is_red(&self) -> bool {
        // Only the node in which a failure arose has it; the others pass it on.
        let is_error = || match &self.failure {
            Some(failure) => !failure.kind.is_recoverable(),
            None => self.steps.iter().any(Self::is_red),
        };
        self.status.is_failure() && (!self.speculative || self.kind != Kind::Span && is_error())
    }
}

pub(crate) fn walk(roots: &[NodeRecord]) -> impl Iterator<Item = &NodeRecord> {
    let mut levels = vec![roots.iter()];
    std::iter::from_fn(move || {
        loop {
            match levels.last_mut()?.next() {
                Some(node) => {
                    levels.push(node.steps.iter());
                    return Some(node);
                }
                None => drop(levels.pop()),
            }
        }
    })
}

/// What a node is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A step, at any depth.
    #[default]
    Step,
    /// A line of prose.
    Prose,
    /// A hook, or a stepper's `end` that failed.
    Hook,
    /// A span that a step, the code under test or the system under test opened.
    Span,
    /// An earlier scenario of a narrative, which ran as set-up.
    Scenario,
}

/// What was recorded at a node.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    /// The attributes that it was given.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub attributes: Map<String, Value>,
    /// What was logged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub logs: Vec<LogRecord>,
    /// What was attached.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<AttachmentRecord>,
    /// State that was recorded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub snapshots: Vec<SnapshotRecord>,
}

/// A logged message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LogRecord {
    /// When, in microseconds since the Unix epoch.
    pub time_us: u64,
    /// How much it matters.
    #[serde(with = "names::Level")]
    pub level: Level,
    /// The message.
    pub message: String,
    /// The module that logged it, if it came through `tracing` or `log`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
}

/// A file or a piece of text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AttachmentRecord {
    /// When it was attached, in microseconds since the Unix epoch.
    pub time_us: u64,
    /// Its file name or title.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// Its media type, such as `image/png`.
    pub media_type: String,
    /// Whether it was given as bytes, so that `body` is in base64.
    #[serde(default, skip_serializing_if = "is_default")]
    pub base64: bool,
    /// Its content.
    pub body: String,
}

/// State at one moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SnapshotRecord {
    /// `variables`, or the name of the stepper that offered it.
    pub source: String,
    /// The checkpoint that it belongs to, if a step asked for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<String>,
    /// The state.
    pub state: Value,
}

/// Why a step did not pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FailureRecord {
    /// In which way.
    #[serde(with = "names::FailureKind")]
    pub kind: FailureKind,
    /// What went wrong.
    pub message: String,
    /// The value that was expected.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    /// The value that was found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actual: Option<String>,
    /// Remedies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub help: Vec<String>,
    /// For an undefined step, Rust code that would define it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snippet: Option<String>,
    /// The node in which it arose.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span_id: Option<String>,
    /// The line to show.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<PlaceRecord>,
    /// The steps and hooks that led there, from the top-level one down. A span's failure has neither this nor a
    /// place, nor has one that was only an answer to a compound step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub chain: Vec<Frame>,
}

/// One level of the way to a failure.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Frame {
    /// The name of the step or hook, with what it binds.
    pub name: String,
    /// Its feature file, or a hook's source file.
    pub path: String,
    /// Its line.
    pub line: u32,
}

/// A line of a file. It displays as `path:line`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PlaceRecord {
    /// The file.
    pub path: String,
    /// The line, from 1.
    pub line: u32,
    /// The character in the line, from 1.
    pub column: u32,
    /// The whole line.
    pub text: String,
}

impl fmt::Display for PlaceRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line)
    }
}
