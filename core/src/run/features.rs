//! Opens a feature or rule with its first test and closes it with its last, in whatever order tests run.

use std::sync::Arc;

use super::Run;
use super::scheduler::{Halt, Job, Task};
use crate::event::{EventKind, Node, NodeKind};
use crate::plan::{FeatureFile, Unit};
use crate::stepper::HookPoint;
use crate::{Failure, Outcome};

#[derive(Default)]
pub(super) struct Features(foldhash::HashMap<usize, Feature>);

#[derive(Default)]
struct Feature {
    group: Group,
    /// By their lines.
    rules: foldhash::HashMap<u32, Group>,
    /// Whether a test of it has been about to run, and so its hooks are due.
    is_set_up: bool,
    /// The tasks that wait while its before-hooks run.
    waiting: Option<Vec<Task>>,
    halt: Option<Halt>,
}

struct Group {
    node: Option<Arc<Node>>,
    units_left: usize,
    outcome: Outcome,
}

impl Default for Group {
    fn default() -> Self {
        Self { node: None, units_left: 0, outcome: Outcome::NOT_RUN }
    }
}

impl Group {
    fn add(&mut self, outcome: Outcome) {
        if outcome.status > self.outcome.status {
            self.outcome = outcome;
        }
    }

    fn finish(&mut self, run: &Run) {
        if let Some(node) = self.node.take() {
            run.emit(&node, EventKind::Finished(self.outcome.clone()));
        }
    }
}

pub(super) enum Readiness {
    Open,
    NeedsHooks(Job),
    SettingUp,
    Halted(Halt),
}

fn key(file: &Arc<FeatureFile>) -> usize {
    Arc::as_ptr(file).addr()
}

fn rule_line(unit: &Unit) -> Option<u32> {
    unit.members[0].0.rule.as_ref().map(|rule| rule.place.line)
}

impl Features {
    fn of(&mut self, unit: &Unit) -> &mut Feature {
        self.0.entry(key(unit.file())).or_default()
    }

    fn at(&mut self, node: &Node) -> Option<&mut Feature> {
        if let NodeKind::Feature(file) = &node.kind { self.0.get_mut(&key(file)) } else { None }
    }

    pub(super) fn expect(&mut self, unit: &Unit) {
        let feature = self.of(unit);
        feature.group.units_left += 1;
        if let Some(line) = rule_line(unit) {
            feature.rules.entry(line).or_default().units_left += 1;
        }
    }

    pub(super) fn open(&mut self, run: &Run, unit: &Unit, will_run: bool, is_diagnostic: bool) -> Readiness {
        let (feature, file) = (self.of(unit), unit.file());
        let node = feature.group.node.get_or_insert_with(|| {
            run.open(run.root.child_in(NodeKind::Feature(file.clone()), &run.options.trace, is_diagnostic))
        });
        if will_run && !std::mem::replace(&mut feature.is_set_up, true) {
            let hooks = run.plan.registry.hooks_at(HookPoint::BeforeFeature, &file.tags);
            if !hooks.is_empty() {
                feature.waiting = Some(Vec::new());
                return Readiness::NeedsHooks(Job::Hooks { hooks, parent: node.clone(), outcome: None });
            }
        }
        match (&feature.waiting, &feature.halt) {
            (Some(_), _) => Readiness::SettingUp,
            (None, Some(halt)) => Readiness::Halted(halt.clone()),
            (None, None) => Readiness::Open,
        }
    }

    pub(super) fn hold(&mut self, unit: &Unit, task: Task) {
        self.of(unit).waiting.get_or_insert_default().push(task);
    }

    /// Takes in the end of a feature's before-hooks, and gives back the tasks that waited.
    pub(super) fn set_up(&mut self, node: &Node, failure: Option<Failure>) -> Vec<Task> {
        let Some(feature) = self.at(node) else { return Vec::new() };
        feature.halt = failure.as_ref().map(Halt::by_hook);
        failure.into_iter().for_each(|failure| feature.group.add(failure.into()));
        feature.waiting.take().unwrap_or_default()
    }

    /// The open feature or rule that the attempts of `unit` stand under.
    pub(super) fn parent(&mut self, run: &Run, unit: &Unit) -> Arc<Node> {
        let Feature { group, rules, .. } = self.of(unit);
        let feature = group.node.as_ref().expect("a feature is opened before its tests");
        let Some(rule) = &unit.members[0].0.rule else { return feature.clone() };
        let open = || run.open(feature.child(NodeKind::Rule(rule.clone()), &run.options.trace));
        rules.entry(rule.place.line).or_default().node.get_or_insert_with(open).clone()
    }

    pub(super) fn add_outcome(&mut self, unit: &Unit, outcome: Outcome) {
        let feature = self.of(unit);
        if let Some(rule) = rule_line(unit).and_then(|line| feature.rules.get_mut(&line)) {
            rule.add(outcome.clone());
        }
        feature.group.add(outcome);
    }

    /// Notes that `unit` is over. After a feature's last, gives the job for its after-hooks, or closes it.
    pub(super) fn leave(&mut self, run: &Run, unit: &Unit) -> Option<Job> {
        let feature = self.of(unit);
        if let Some(rule) = rule_line(unit).and_then(|line| feature.rules.get_mut(&line)) {
            rule.units_left -= 1;
            if rule.units_left == 0 {
                rule.finish(run);
            }
        }
        feature.group.units_left -= 1;
        if feature.group.units_left > 0 {
            return None;
        }
        let parent = feature.group.node.clone()?;
        let hooks = run.plan.registry.hooks_at(HookPoint::AfterFeature, &unit.file().tags);
        if feature.is_set_up && !hooks.is_empty() {
            return Some(Job::Hooks { hooks, parent, outcome: Some(feature.group.outcome.clone()) });
        }
        self.close(run, &parent, None);
        None
    }

    pub(super) fn close(&mut self, run: &Run, node: &Node, failure: Option<Failure>) {
        let NodeKind::Feature(file) = &node.kind else { return };
        if let Some(mut feature) = self.0.remove(&key(file)) {
            failure.into_iter().for_each(|failure| feature.group.add(failure.into()));
            feature.group.finish(run);
        }
    }
}
