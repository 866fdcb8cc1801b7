//! The tree that a run unfolds into.

use std::fmt;
use std::sync::Arc;

use super::{SpanContext, SpanId, Timestamp, TraceId, TraceLevel, TracePolicy, TraceRoot};
use crate::plan::{FeatureFile, Statement, Test, Title};
use crate::stepper::Hook;
use crate::{Masked, Place};

/// A part of a run. All that is known of it when it starts is here; the rest comes as events.
#[derive(Debug)]
pub struct Node {
    /// What it is.
    pub kind: NodeKind,
    /// What it is part of. Only the run has no parent.
    pub parent: Option<Arc<Node>>,
    /// Its own id, which is also its span's.
    pub id: SpanId,
    /// The span that stands for it: its own if it is exported, else that of its nearest exported ancestor.
    pub context: SpanContext,
    /// The id of its span's parent. The root of a trace has none.
    pub parent_span: Option<SpanId>,
    /// Whether it is a span for exporters to send.
    pub exported: bool,
    /// Whether its failure is only an answer to its parent.
    pub speculative: bool,
    /// Whether it is part of a diagnostic rerun.
    pub diagnostic: bool,
    /// When it started.
    pub started: Timestamp,
}

/// What a node is.
#[derive(Debug)]
pub enum NodeKind {
    /// The whole run, by its name.
    Run(Masked),
    /// A file. A diagnostic rerun opens it again.
    Feature(Arc<FeatureFile>),
    /// A Gherkin rule.
    Rule(Arc<Title>),
    /// One try at a test, with its set-up and tear-down. Never a span.
    Attempt(Box<Attempt>),
    /// A scenario. In a narrative it may be an earlier one, which runs as set-up for the attempt's test.
    Scenario(Arc<Test>),
    /// A step, at any depth.
    Step(StepNode),
    /// A line of prose. Never a span.
    Prose(StepNode),
    /// A hook, or a stepper's `end` that failed.
    Hook(Arc<Hook>),
    /// A span that a step, the code under test or the system under test opened.
    Span(Box<CustomSpan>),
}

/// One try at a test.
#[derive(Debug)]
pub struct Attempt {
    /// The test.
    pub test: Arc<Test>,
    /// Which try it is, from 1.
    pub number: u32,
    /// The span of the test's first attempt, for later ones to link to.
    pub first: Option<SpanContext>,
}

/// A statement that is being run.
#[derive(Debug)]
pub struct StepNode {
    /// What runs.
    pub statement: Arc<Statement>,
    /// Its number; see [`Node::step_id`].
    pub id: StepId,
    /// What a quantifier binds at this step; then, at a call of a waypoint, the arguments that its text does not show.
    pub bindings: Box<[(Masked, Masked)]>,
    /// Whether the first binding is a quantifier's.
    pub has_item: bool,
}

/// A step's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepId {
    /// A top-level step, by file, scenario and step.
    Top([u32; 3]),
    /// A finalizer, by its turn.
    Finalizer(u32),
    /// A step under another, by its turn.
    Nested(u32),
}

/// A span that is no part of a feature file.
#[derive(Debug)]
pub struct CustomSpan {
    /// Its name.
    pub name: Masked,
    /// Its role.
    pub kind: SpanKind,
    /// The service that sent it, if it is the system's own. Such a span is for reports, and is not exported again.
    pub service: Option<Masked>,
}

/// A span's role, as OpenTelemetry has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SpanKind {
    /// Work inside one process.
    #[default]
    Internal,
    /// A request that was sent.
    Client,
    /// A request that was answered.
    Server,
}

impl Node {
    /// The root of a run.
    pub fn run(name: Masked, policy: &TracePolicy) -> Self {
        let (id, parent) = (SpanId::random(), policy.parent.as_ref());
        Self {
            kind: NodeKind::Run(name),
            parent: None,
            id,
            context: SpanContext { trace_id: parent.map_or_else(TraceId::random, |p| p.trace_id), span_id: id },
            parent_span: parent.and_then(|parent| parent.span_id),
            exported: policy.root == TraceRoot::Run || policy.level == TraceLevel::Plan || parent.is_some(),
            speculative: false,
            diagnostic: false,
            started: Timestamp::now(),
        }
    }

    /// A node under this one, starting now.
    pub fn child(self: &Arc<Self>, kind: NodeKind, policy: &TracePolicy) -> Self {
        self.child_in(kind, policy, self.diagnostic)
    }

    /// A diagnostic rerun is a trace of its own.
    pub(crate) fn child_in(self: &Arc<Self>, kind: NodeKind, policy: &TracePolicy, diagnostic: bool) -> Self {
        let level = if diagnostic { policy.rerun_level() } else { policy.level };
        let (exported, is_root) = match &kind {
            NodeKind::Run(_) | NodeKind::Attempt(_) | NodeKind::Prose(_) => (false, false),
            NodeKind::Feature(_) => (level >= TraceLevel::Feature, diagnostic || policy.root != TraceRoot::Run),
            NodeKind::Rule(_) => (level >= TraceLevel::Rule, false),
            NodeKind::Scenario(_) => (level >= TraceLevel::Scenario, !diagnostic && policy.root == TraceRoot::Scenario),
            NodeKind::Step(_) | NodeKind::Hook(_) => (level == TraceLevel::Step, false),
            NodeKind::Span(span) => (span.service.is_none(), false),
        };
        let id = SpanId::random();
        let is_root = is_root || !self.ancestry().any(|node| node.exported);
        let (context, parent_span) = match (exported, is_root) {
            (false, _) => (self.context, None),
            (true, true) => (SpanContext { trace_id: TraceId::random(), span_id: id }, None),
            (true, false) => (SpanContext { span_id: id, ..self.context }, Some(self.context.span_id)),
        };
        let (parent, speculative, started) = (Some(self.clone()), self.speculative, Timestamp::now());
        Self { kind, parent, id, context, parent_span, exported, speculative, diagnostic, started }
    }

    /// The same node, as no span: a step that does not run has no place on a timeline.
    pub fn unexported(self) -> Self {
        let context = self.parent.as_ref().map_or(self.context, |parent| parent.context);
        Self { context, exported: false, parent_span: None, ..self }
    }

    /// This node, then its parent, and so on up to the run.
    pub fn ancestry(&self) -> impl Iterator<Item = &Node> {
        std::iter::successors(Some(self), |node| node.parent.as_deref())
    }

    /// The attempt that it is part of.
    pub fn attempt(&self) -> Option<&Attempt> {
        self.ancestry().find_map(|node| match &node.kind {
            NodeKind::Attempt(attempt) => Some(&**attempt),
            _ => None,
        })
    }

    /// The step or prose that it is.
    pub fn step(&self) -> Option<&StepNode> {
        match &self.kind {
            NodeKind::Step(step) | NodeKind::Prose(step) => Some(step),
            _ => None,
        }
    }

    /// Where it stands in a feature file.
    pub fn place(&self) -> Option<&Place> {
        match &self.kind {
            NodeKind::Feature(file) => Some(&file.title.place),
            NodeKind::Rule(title) => Some(&title.place),
            NodeKind::Attempt(attempt) => Some(&attempt.test.title.place),
            NodeKind::Scenario(test) => Some(&test.title.place),
            NodeKind::Step(step) | NodeKind::Prose(step) => Some(&step.statement.place),
            NodeKind::Run(_) | NodeKind::Hook(_) | NodeKind::Span(_) => None,
        }
    }

    /// The word before the colon in its span's name. A custom span has none.
    pub fn label(&self) -> Option<&'static str> {
        Some(match self.kind {
            NodeKind::Run(_) => "run",
            NodeKind::Feature(_) => "feature",
            NodeKind::Rule(_) => "rule",
            NodeKind::Attempt(_) => "attempt",
            NodeKind::Scenario(_) => "scenario",
            NodeKind::Step(_) => "step",
            NodeKind::Prose(_) => "prose",
            NodeKind::Hook(_) => "hook",
            NodeKind::Span(_) => return None,
        })
    }

    /// Its name. A step's is its text without the keyword, and then what it binds: `variable item exists (item=Tea)`.
    pub fn name(&self) -> Masked {
        match &self.kind {
            NodeKind::Run(name) => name.clone(),
            NodeKind::Feature(file) => file.title.name.clone(),
            NodeKind::Rule(title) => title.name.clone(),
            NodeKind::Attempt(attempt) => attempt.test.title.name.clone(),
            NodeKind::Scenario(test) => test.title.name.clone(),
            NodeKind::Step(step) | NodeKind::Prose(step) => step.name(&step.bindings),
            NodeKind::Hook(hook) => hook.title().into(),
            NodeKind::Span(span) => span.name.clone(),
        }
    }

    /// Its name without a waypoint's arguments, which a span has as attributes.
    pub fn span_name(&self) -> Masked {
        self.step().map_or_else(|| self.name(), |step| step.name(&step.bindings[..usize::from(step.has_item)]))
    }

    /// A step's id, such as `[1.2.3.1]`. Ids do not depend on scheduling.
    pub fn step_id(&self) -> Option<impl fmt::Display> {
        fn write(node: &Node, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            match node.step().map(|step| step.id) {
                Some(StepId::Top([file, scenario, step])) => write!(f, "{file}.{scenario}.{step}"),
                Some(StepId::Finalizer(turn)) => write!(f, "998.{turn}"),
                Some(StepId::Nested(turn)) => {
                    let above = node.ancestry().skip(1).find(|node| node.step().is_some());
                    above.map_or(Ok(()), |above| write(above, f).and_then(|()| f.write_str(".")))?;
                    write!(f, "{turn}")
                }
                None => Ok(()),
            }
        }
        self.step()
            .map(|_| fmt::from_fn(|f| f.write_str("[").and_then(|()| write(self, f)).and_then(|()| f.write_str("]"))))
    }
}

impl StepNode {
    fn name(&self, bindings: &[(Masked, Masked)]) -> Masked {
        let text = &self.statement.text;
        if bindings.is_empty() {
            return text.clone();
        }
        let pairs: Vec<_> =
            bindings.iter().map(|(name, value)| format!("{}={}", name.expose(), value.expose())).collect();
        format!("{} ({})", text.expose(), pairs.join(", ")).into()
    }
}
