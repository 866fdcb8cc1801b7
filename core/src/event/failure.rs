//! Why a step did not pass.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use super::{Node, Status};
use crate::{Masked, Place};

/// What a step returns.
pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

/// Why a step did not pass. `?` makes one from any error; [`check!`](crate::check) makes one from a condition.
#[derive(Clone)]
pub struct Failure(Arc<Details>);

#[derive(Clone)]
struct Details {
    kind: FailureKind,
    message: Masked,
    comparison: Option<(Masked, Masked)>,
    help: Vec<Masked>,
    snippet: Option<Masked>,
    place: Option<Place>,
    origin: Option<Arc<Node>>,
}

/// The ways of not passing. Only the first two can be an answer to a compound step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The check was made, and does not hold.
    False,
    /// The check could not be made, as when a connection is refused.
    NoAnswer,
    /// The test itself is wrong, as when it names an unknown domain.
    Error,
    /// The step panicked.
    Panic,
    /// The step ran past its time.
    Timeout,
    /// The run was interrupted.
    Cancelled,
    /// No definition matches the step.
    Undefined,
    /// Several definitions match the step.
    Ambiguous,
    /// The step's definition is not written yet.
    Pending,
    /// The step skipped the rest of its test.
    Skip,
}

impl FailureKind {
    /// Whether it can be an answer to a compound step.
    pub fn is_recoverable(self) -> bool {
        matches!(self, Self::False | Self::NoAnswer)
    }

    /// The kind's name in reports and in `error.type`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::False => "false",
            Self::NoAnswer => "no_answer",
            Self::Error => "error",
            Self::Panic => "panic",
            Self::Timeout => "timeout",
            Self::Cancelled => "cancelled",
            Self::Undefined => "undefined",
            Self::Ambiguous => "ambiguous",
            Self::Pending => "pending",
            Self::Skip => "skip",
        }
    }
}

impl Failure {
    /// A failure of any kind.
    pub fn of(kind: FailureKind, message: impl Into<Masked>) -> Self {
        let (message, help) = (message.into(), Vec::new());
        Self(Arc::new(Details { kind, message, help, comparison: None, snippet: None, place: None, origin: None }))
    }

    /// A check that does not hold. `not` turns it into a pass.
    pub fn new(message: impl Into<Masked>) -> Self {
        Self::of(FailureKind::False, message)
    }

    /// A check that could not be made. `until` tries again; `not` fails.
    pub fn no_answer(message: impl Into<Masked>) -> Self {
        Self::of(FailureKind::NoAnswer, message)
    }

    /// A fault in the test, which no compound step swallows.
    pub fn error(message: impl Into<Masked>) -> Self {
        Self::of(FailureKind::Error, message)
    }

    /// A step that is still to be written. It fails the run.
    pub fn pending(message: impl Into<Masked>) -> Self {
        Self::of(FailureKind::Pending, message)
    }

    /// Skips the rest of the test without failing it.
    pub fn skip(reason: impl Into<Masked>) -> Self {
        Self::of(FailureKind::Skip, reason)
    }

    /// Adds the values to show side by side.
    pub fn comparing(self, expected: impl Into<Masked>, actual: impl Into<Masked>) -> Self {
        self.with(|details| details.comparison = Some((expected.into(), actual.into())))
    }

    /// Adds a remedy.
    pub fn help(self, help: impl Into<Masked>) -> Self {
        self.with(|details| details.help.push(help.into()))
    }

    /// Puts `context` before the message.
    pub fn context(self, context: impl fmt::Display) -> Self {
        self.with(|details| details.message = format!("{context}: {}", details.message.expose()).into())
    }

    /// The same failure as another kind.
    pub fn as_kind(self, kind: FailureKind) -> Self {
        self.with(|details| details.kind = kind)
    }

    /// The same failure as the running step's own, where the step that gave it was only asked a question.
    pub fn restated(self) -> Self {
        self.with(|details| details.origin = None)
    }

    pub(crate) fn with_snippet(self, snippet: String) -> Self {
        self.with(|details| details.snippet = Some(snippet.into()))
    }

    pub(crate) fn at(self, place: Place) -> Self {
        self.with(|details| details.place = Some(place))
    }

    /// Only the first node that a failure passes through is its origin.
    pub fn arising_in(self, node: &Arc<Node>) -> Self {
        if self.0.origin.is_some() { self } else { self.with(|details| details.origin = Some(node.clone())) }
    }

    fn with(mut self, change: impl FnOnce(&mut Details)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    /// In which way the step did not pass.
    pub fn kind(&self) -> FailureKind {
        self.0.kind
    }

    /// Whether the check was made and does not hold.
    pub fn is_false(&self) -> bool {
        self.kind() == FailureKind::False
    }

    /// Whether a compound step may take it as "not this one" or "not yet", and go on.
    pub fn is_recoverable(&self) -> bool {
        self.kind().is_recoverable()
    }

    /// The status of a step that ends so.
    pub fn status(&self) -> Status {
        match self.kind() {
            FailureKind::Undefined => Status::Undefined,
            FailureKind::Ambiguous => Status::Ambiguous,
            FailureKind::Pending => Status::Pending,
            FailureKind::Skip => Status::Skipped,
            _ => Status::Failed,
        }
    }

    /// What went wrong.
    pub fn message(&self) -> &Masked {
        &self.0.message
    }

    /// The expected and the actual value.
    pub fn comparison(&self) -> Option<&(Masked, Masked)> {
        self.0.comparison.as_ref()
    }

    /// Remedies.
    pub fn remedies(&self) -> &[Masked] {
        &self.0.help
    }

    /// For an undefined step, Rust code that would define it.
    pub fn snippet(&self) -> Option<&Masked> {
        self.0.snippet.as_ref()
    }

    /// The deepest node that failed with it. That node's ancestors are the chain that led there.
    pub fn origin(&self) -> Option<&Arc<Node>> {
        self.0.origin.as_ref()
    }

    /// The failure as an error to print.
    pub fn diagnostic(&self) -> crate::Diagnostic {
        crate::Diagnostic { message: self.message().clone(), place: self.place().cloned(), help: self.0.help.clone() }
    }

    /// The line to show. An unmatched line in a waypoint's body is deeper than the step that it makes undefined.
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref().or_else(|| self.origin()?.ancestry().find_map(Node::place))
    }
}

/// An error that `?` passes on means that the step got no answer.
impl<E: Into<Box<dyn Error>>> From<E> for Failure {
    fn from(error: E) -> Self {
        let error = error.into();
        let mut message = error.to_string();
        for cause in std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string) {
            if !message.contains(&cause) {
                message = format!("{message}: {cause}");
            }
        }
        Self::no_answer(message)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message().fmt(f)
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {self}", self.kind().as_str())
    }
}

/// Ends a step as false unless a condition holds. A message in the style of `format!` may follow.
#[macro_export]
macro_rules! check {
    ($condition:expr $(,)?) => {
        $crate::check!($condition, "`{}` does not hold", stringify!($condition))
    };
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Failure::new(format!($($message)+)));
        }
    };
}

/// Ends a step as false unless the actual value, given first, equals the expected one. The failure shows both.
#[macro_export]
macro_rules! check_eq {
    ($actual:expr, $expected:expr $(,)?) => {
        $crate::check_eq!($actual, $expected, "`{}` is not as expected", stringify!($actual))
    };
    ($actual:expr, $expected:expr, $($message:tt)+) => {
        match (&$actual, &$expected) {
            (actual, expected) if *actual == *expected => {}
            (actual, expected) => {
                let failure = $crate::Failure::new(format!($($message)+));
                return Err(failure.comparing(format!("{expected:#?}"), format!("{actual:#?}")));
            }
        }
    };
}
