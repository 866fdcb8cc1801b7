//! The messages that describe a run's steps and hooks, and the runner itself.

use std::collections::HashMap;
use std::io;

use super::message::emit;
use super::object::{Json, object};
use crate::record::{HookPoint, PatternSyntax, RunInfo, StepDefinition};
use crate::writer::Out;

const PROTOCOL_VERSION: &str = "33.0.4";

/// Knows which definitions have been written. The user's come first, as they were registered; the others when they are first needed, so that no
/// tool lists them as unused.
#[derive(Default)]
pub(super) struct Definitions {
    steps_written: Vec<bool>,
    /// The ids of what has no definition of its own, by kind and name.
    improvised: HashMap<(&'static str, String), String>,
}

impl Definitions {
    pub fn start(out: &mut Out, run: &RunInfo) -> io::Result<Self> {
        let meta = object! {
            "protocolVersion": PROTOCOL_VERSION,
            "implementation": object! { "name": "haibun-rs", "version": run.haibun.as_str() },
            "runtime": object! { "name": "Rust" },
            "os": object! { "name": std::env::consts::OS },
            "cpu": object! { "name": std::env::consts::ARCH },
        };
        emit(out, "meta", meta)?;
        for (index, it) in run.parameter_types.iter().enumerate() {
            let message = object! {
                "id": format!("type{index}"),
                "name": it.name.as_str(),
                "regularExpressions": vec![&it.regex],
                "preferForRegularExpressionMatch": false,
                "useForSnippets": true,
                "sourceReference": reference(&it.path, it.line),
            };
            emit(out, "parameterType", message)?;
        }
        for (name, expression) in &run.unknown_parameter_types {
            emit(out, "undefinedParameterType", object! { "name": name.as_str(), "expression": expression.as_str() })?;
        }
        let mut definitions = Self { steps_written: vec![false; run.step_definitions.len()], ..Self::default() };
        let mut steps = (0..).zip(&run.step_definitions).filter(|(_, step)| !step.built_in).peekable();
        for (index, hook) in (0..).zip(&run.hook_definitions) {
            while let Some((earlier, _)) = steps.next_if(|(_, step)| step.turn < hook.turn) {
                definitions.step(out, run, earlier)?;
            }
            let message = object! {
                "id": hook_id(index),
                "type": hook_type(hook.point),
                "name": hook.name.as_deref(),
                "tagExpression": hook.tags.as_deref(),
                "sourceReference": reference(&hook.path, hook.line),
            };
            emit(out, "hook", message)?;
        }
        steps.try_for_each(|(index, _)| definitions.step(out, run, index).map(drop))?;
        Ok(definitions)
    }

    /// The id of a step definition.
    pub fn step(&mut self, out: &mut Out, run: &RunInfo, index: u32) -> io::Result<String> {
        let id = format!("step{index}");
        if let Some(written @ false) = self.steps_written.get_mut(index as usize) {
            *written = true;
            let StepDefinition { pattern, syntax, path, line, .. } = &run.step_definitions[index as usize];
            let message = object! { "id": id.as_str(), "pattern": step_pattern(pattern, *syntax), "sourceReference": reference(path, *line) };
            emit(out, "stepDefinition", message)?;
        }
        Ok(id)
    }

    /// The id of a definition that stands for a waypoint, which would otherwise look undefined.
    pub fn waypoint(&mut self, out: &mut Out, text: &str) -> io::Result<String> {
        let pattern = || step_pattern(&format!("^{}$", regex::escape(text)), PatternSyntax::Regex);
        self.improvise(out, "stepDefinition", text, || object! { "pattern": pattern() })
    }

    /// The id of a hook that stands for something which Cucumber lacks.
    pub fn other(&mut self, out: &mut Out, name: &str) -> io::Result<String> {
        self.improvise(out, "hook", name, || object! { "name": name })
    }

    fn improvise(
        &mut self,
        out: &mut Out,
        kind: &'static str,
        name: &str,
        message: impl Fn() -> Json,
    ) -> io::Result<String> {
        let (key, id) = ((kind, name.to_owned()), format!("own{}", self.improvised.len()));
        if let Some(known) = self.improvised.get(&key) {
            return Ok(known.clone());
        }
        emit(out, kind, message().with("id", &id).with("sourceReference", &object! {}))?;
        self.improvised.insert(key, id.clone());
        Ok(id)
    }
}

pub(super) fn hook_id(index: u32) -> String {
    format!("hook{index}")
}

fn reference(path: &str, line: u32) -> Json {
    object! { "uri": path, "location": object! { "line": line } }
}

/// A phrase reads most like an expression, and Messages have no third kind.
fn step_pattern(source: &str, syntax: PatternSyntax) -> Json {
    let kind = if syntax == PatternSyntax::Regex { "REGULAR_EXPRESSION" } else { "CUCUMBER_EXPRESSION" };
    object! { "type": kind, "source": source }
}

fn hook_type(point: HookPoint) -> Option<&'static str> {
    Some(match point {
        HookPoint::BeforeRun => "BEFORE_TEST_RUN",
        HookPoint::AfterRun => "AFTER_TEST_RUN",
        HookPoint::BeforeScenario => "BEFORE_TEST_CASE",
        HookPoint::AfterScenario => "AFTER_TEST_CASE",
        HookPoint::BeforeStep => "BEFORE_TEST_STEP",
        HookPoint::AfterStep => "AFTER_TEST_STEP",
        HookPoint::BeforeFeature | HookPoint::AfterFeature => return None,
    })
}
