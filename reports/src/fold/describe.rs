//! What is known of a run before its first test.

use std::collections::HashMap;
use std::sync::Arc;

use haibun_core::event::{RunStart, TraceId};
use haibun_core::pattern::Syntax;
use haibun_core::plan::Plan;
use haibun_core::stepper::{self, Definition, Hook, Origin, Registry};
use haibun_core::{Text, secret};

use super::microseconds;
use crate::record::{
    FileRecord, HookDefinition, HookPoint, ParameterTypeDefinition, PatternSyntax, RunInfo, StepDefinition,
};

const COMMIT_VARIABLES: [&str; 9] = [
    "HAIBUN_COMMIT",
    "GITHUB_SHA",
    "CI_COMMIT_SHA",
    "BUILD_SOURCEVERSION",
    "BUILDKITE_COMMIT",
    "CIRCLE_SHA1",
    "BITBUCKET_COMMIT",
    "BUILD_VCS_NUMBER",
    "GIT_COMMIT",
];

/// The run without its sources and definitions.
pub(crate) fn outline(start: &RunStart) -> RunInfo {
    let mut selected: HashMap<_, Vec<_>> = HashMap::new();
    for unit in &start.plan.units {
        selected.entry(Arc::as_ptr(unit.file())).or_default().extend(unit.tests().map(|test| test.index));
    }
    let files = start.plan.files.iter().map(|file| FileRecord {
        key: file.key.clone(),
        path: file.title.place.path().into(),
        name: file.title.name.get().into(),
        dialect: file.dialect,
        tags: masked(&file.tags),
        selected: selected.remove(&Arc::as_ptr(file)).unwrap_or_default(),
        source: String::new(),
    });
    RunInfo {
        id: TraceId::random().to_string(),
        name: start.node.name().get().into(),
        start_us: microseconds(start.node.started),
        haibun: env!("CARGO_PKG_VERSION").into(),
        host: gethostname::gethostname().into_string().ok().filter(|host| !host.is_empty()),
        profile: start.profile.clone(),
        commit: COMMIT_VARIABLES.iter().find_map(|name| std::env::var(name).ok().filter(|commit| !commit.is_empty())),
        dry_run: start.dry_run,
        files: files.collect(),
        ..RunInfo::default()
    }
}

/// Gives each file its source, masked by what is known now.
pub(crate) fn add_sources(run: &mut RunInfo, plan: &Plan) {
    for (record, file) in run.files.iter_mut().zip(&plan.files) {
        record.name = file.title.name.get().into();
        record.source = file.title.place.source.masked().into();
    }
}

pub(crate) fn add_definitions(run: &mut RunInfo, registry: &Registry) {
    run.step_definitions = registry.definitions.iter().map(|definition| step_definition(definition)).collect();
    run.hook_definitions = registry.hooks.iter().filter_map(|hook| hook_definition(hook)).collect();
    run.unknown_parameter_types = registry.unknown_parameter_types.clone();
    run.parameter_types = (registry.parameter_types.iter().cloned())
        .map(|stepper::ParameterType { name, regex, location: (path, line), .. }| ParameterTypeDefinition {
            name,
            regex,
            path: path.into(),
            line,
        })
        .collect();
}

/// A hook's index in the run's `hook_definitions`.
pub(super) fn hook_index(registry: &Registry, hook: &Arc<Hook>) -> Option<u32> {
    let mut listed = registry.hooks.iter().filter(|listed| point(listed).is_some());
    listed.position(|listed| Arc::ptr_eq(listed, hook)).map(|index| index as u32)
}

pub(super) fn masked(texts: &[Text]) -> Vec<String> {
    texts.iter().map(|text| secret::mask(text).into()).collect()
}

fn step_definition(definition: &Definition) -> StepDefinition {
    let pattern = &definition.pattern;
    StepDefinition {
        pattern: secret::mask(&pattern.text).into(),
        syntax: match pattern.syntax {
            Syntax::Phrase => PatternSyntax::Phrase,
            Syntax::Expression => PatternSyntax::Expression,
            Syntax::Regex => PatternSyntax::Regex,
        },
        regex: pattern.regex().map(|regex| secret::mask(regex).into()),
        placeholders: (0..pattern.arity()).map(|index| pattern.placeholder(index).map(str::to_owned)).collect(),
        turn: definition.turn,
        stepper: definition.stepper.into(),
        action: secret::mask(&definition.action).into(),
        built_in: definition.origin != Origin::User,
        path: definition.location.0.into(),
        line: definition.location.1,
    }
}

fn hook_definition(hook: &Hook) -> Option<HookDefinition> {
    Some(HookDefinition {
        point: point(hook)?,
        turn: hook.turn,
        name: hook.name.as_deref().map(str::to_owned),
        tags: hook.tags.as_ref().map(|(written, _)| written.clone()),
        path: hook.location.0.into(),
        line: hook.location.1,
    })
}

fn point(hook: &Hook) -> Option<HookPoint> {
    Some(match hook.point {
        stepper::HookPoint::BeforeRun => HookPoint::BeforeRun,
        stepper::HookPoint::AfterRun => HookPoint::AfterRun,
        stepper::HookPoint::BeforeFeature => HookPoint::BeforeFeature,
        stepper::HookPoint::AfterFeature => HookPoint::AfterFeature,
        stepper::HookPoint::BeforeScenario => HookPoint::BeforeScenario,
        stepper::HookPoint::AfterScenario => HookPoint::AfterScenario,
        stepper::HookPoint::BeforeStep => HookPoint::BeforeStep,
        stepper::HookPoint::AfterStep => HookPoint::AfterStep,
        stepper::HookPoint::StepperEnd => return None,
    })
}
