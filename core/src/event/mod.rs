//! What a run tells its monitors: one flat stream of events about a tree of nodes.
//!
//! ```text
//! Run > Feature > Rule > Attempt > Scenario > Step > Step ...
//! ```
//!
//! Hooks stand under what they wrap, and custom spans under anything. In a narrative, what precedes a scenario and the
//! finalizers that follow it stand directly under the attempt; a file without scenarios has no `Scenario` node.
//!
//! A node's `Started` comes after its parent's and before its own other events. Events of different tests interleave.
//! Every selected test gets at least one attempt, even if it does not run, and then one `Concluded`.

mod attachment;
mod clock;
mod failure;
mod monitor;
mod node;
mod trace;
mod verdict;

use std::sync::Arc;

use crate::Masked;
pub use attachment::{Attachment, Snapshot};
pub use clock::Timestamp;
pub use failure::{Failure, FailureKind, Result};
pub use monitor::{Monitor, RunStart, Summary};
pub use node::{Attempt, CustomSpan, Node, NodeKind, SpanKind, StepId, StepNode};
pub use trace::{SpanContext, SpanId, TraceId, TraceLevel, TraceParent, TracePolicy, TraceRoot};
pub use verdict::{Outcome, Status, TestStatus, Verdict};

/// Something that happened to a node.
#[derive(Clone, Debug)]
pub struct Event {
    /// The node, which knows its ancestors.
    pub node: Arc<Node>,
    /// When.
    pub time: Timestamp,
    /// What.
    pub kind: EventKind,
}

/// What happened.
#[derive(Clone, Debug)]
pub enum EventKind {
    /// The node began.
    Started,
    /// The node ended. A custom span may end after its parent, but not after its test is concluded.
    Finished(Outcome),
    /// The node got an attribute, which replaces any of the same name.
    Attribute(Box<(Masked, AttributeValue)>),
    /// A message was logged under the node.
    Log(Box<Log>),
    /// A file or text was attached to the node.
    Attachment(Arc<Attachment>),
    /// State was recorded at the node.
    Snapshot(Arc<Snapshot>),
    /// A test has had all its attempts. The node is the last of them that was not diagnostic. After a diagnostic
    /// rerun, this comes later than the end of the test's feature.
    Concluded(Box<Verdict>),
}

/// The value of an attribute.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum AttributeValue {
    /// Text.
    Text(Masked),
    /// A whole number.
    Integer(i64),
    /// A real number.
    Float(f64),
    /// True or false.
    Bool(bool),
}

macro_rules! attribute_value_from {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for AttributeValue {
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
attribute_value_from!(&str => Text, String => Text, crate::Text => Text, Masked => Text, bool => Bool, f64 => Float);
attribute_value_from!(i64 => Integer, i32 => Integer, u32 => Integer, u16 => Integer);

impl From<usize> for AttributeValue {
    fn from(value: usize) -> Self {
        Self::Integer(value.try_into().unwrap_or(i64::MAX))
    }
}

/// A logged message.
#[derive(Clone, Debug)]
pub struct Log {
    /// How much it matters.
    pub level: Level,
    /// The message.
    pub message: Masked,
    /// The module that logged it, if it came through `tracing` or `log`.
    pub target: Option<String>,
}

/// How much a logged message matters, least first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Every detail.
    Trace,
    /// What helps to find a fault.
    Debug,
    /// The ordinary course of things.
    #[default]
    Info,
    /// Something odd.
    Warn,
    /// Something wrong.
    Error,
}

impl Level {
    /// The level's name, in lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Trace => "trace",
            Self::Debug => "debug",
            Self::Info => "info",
            Self::Warn => "warn",
            Self::Error => "error",
        }
    }
}

impl std::str::FromStr for Level {
    type Err = String;

    /// Haibun's `log` and `none` are taken as `info` and `error`.
    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_ascii_lowercase().as_str() {
            "trace" => Ok(Self::Trace),
            "debug" => Ok(Self::Debug),
            "info" | "log" => Ok(Self::Info),
            "warn" | "warning" => Ok(Self::Warn),
            "error" | "none" => Ok(Self::Error),
            _ => Err(format!("`{name}` is not a log level; use trace, debug, info, warn or error")),
        }
    }
}
