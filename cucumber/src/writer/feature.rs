//! A feature of cucumber-rs's, and its rules and scenarios, while it runs.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use cucumber::event::{self, RetryableScenario};
use haibun_core::event::{Node, NodeKind};
use haibun_core::plan::{ForeignFile, Title};
use haibun_core::{Outcome, Source, Text};

use super::attempt::Attempts;
use super::{Export, worsen};
use crate::tree;

pub(super) struct OpenFeature {
    node: Arc<Node>,
    /// The rules' titles, and their nodes once they start, by line.
    rules: BTreeMap<usize, (Arc<Title>, Option<Arc<Node>>)>,
    /// By line.
    scenarios: BTreeMap<usize, Attempts>,
}

impl OpenFeature {
    pub(super) fn new<W>(export: &mut Export<W>, root: &Arc<Node>, feature: &gherkin::Feature, number: u32) -> Self {
        let path = feature.path.as_deref().unwrap_or(Path::new(&feature.name));
        let path = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path);
        // Reading it teaches the masker its secrets. A custom parser's feature may have no file.
        let source = Source::read(path).unwrap_or_else(|_| Source::new(path.display().to_string(), ""));
        let title = |name: &str, at: gherkin::LineCol| Title {
            name: name.into(),
            place: source.place(at.line as u32, at.col as u32),
        };
        let mut file = ForeignFile::new(title(&feature.name, feature.position), key(path), number, tags(&feature.tags));
        let (mut rules, mut scenarios, mut lines) = (BTreeMap::new(), BTreeMap::new(), 1);
        for (rule, group) in tree::groups(feature) {
            let rule_title = rule.map(|rule| Arc::new(title(&rule.name, rule.position)));
            rules.extend(rule.zip(rule_title.clone()).map(|(rule, title)| (rule.position.line, (title, None))));
            let backgrounds = feature.background.iter().chain(rule.and_then(|rule| rule.background.as_ref()));
            let background_steps: usize = backgrounds.map(|background| background.steps.len()).sum();
            for scenario in group {
                let tags =
                    tags(feature.tags.iter().chain(rule.into_iter().flat_map(|r| &r.tags)).chain(&scenario.tags));
                let own = title(&scenario.name, scenario.position);
                let test = file.test(own, rule_title.clone(), tags, &unnamed_row(scenario, &source));
                let heading = [number, scenarios.len() as u32 + 2, lines + 1];
                scenarios.insert(scenario.position.line, Attempts::new(Arc::new(test), heading));
                lines += 1 + (background_steps + scenario.steps.len()) as u32;
            }
        }
        Self { node: export.open(root, NodeKind::Feature(file.file), export.time), rules, scenarios }
    }

    /// After its last event, gives its outcome.
    pub(super) fn follow<W>(&mut self, export: &mut Export<W>, event: event::Feature<W>) -> Option<Outcome> {
        match event {
            event::Feature::Started => {}
            event::Feature::Scenario(scenario, event) => self.scenario(export, self.node.clone(), &scenario, event),
            event::Feature::Rule(rule, event) => {
                let (title, node) = self.rules.get_mut(&rule.position.line)?;
                let open = || export.open(&self.node, NodeKind::Rule(title.clone()), export.time);
                let node = node.get_or_insert_with(open).clone();
                match event {
                    event::Rule::Started => {}
                    event::Rule::Scenario(scenario, event) => self.scenario(export, node, &scenario, event),
                    event::Rule::Finished => {
                        let own = rule.scenarios.iter().filter_map(|it| self.scenarios.get(&it.position.line));
                        export.finish(&node, worst(own));
                    }
                }
            }
            event::Feature::Finished => {
                let outcome = worst(self.scenarios.values());
                export.finish(&self.node, outcome.clone());
                return Some(outcome);
            }
        }
        None
    }

    fn scenario<W>(
        &mut self,
        export: &mut Export<W>,
        parent: Arc<Node>,
        scenario: &gherkin::Scenario,
        event: RetryableScenario<W>,
    ) {
        let attempts = self.scenarios.get_mut(&scenario.position.line);
        attempts.expect("a scenario is one of its feature's").follow(export, &parent, event);
    }
}

fn worst<'a>(scenarios: impl Iterator<Item = &'a Attempts>) -> Outcome {
    let mut worst = Outcome::NOT_RUN;
    scenarios.for_each(|attempts| worsen(&mut worst, attempts.outcome.clone()));
    worst
}

/// The path from its base.
fn key(path: &Path) -> String {
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    parts[parts.iter().rposition(|part| part == "features").unwrap_or(0)..].join("/")
}

fn tags<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<Text> {
    names.into_iter().map(|name| format!("@{name}").into()).collect()
}

/// The columns and cells of an outline's row, if its name is still as the file has it.
fn unnamed_row<'a>(scenario: &'a gherkin::Scenario, source: &Source) -> Vec<(&'a str, &'a str)> {
    let heading = source.expose().get(scenario.span.start..).and_then(|rest| rest.lines().next());
    let is_as_written = heading.and_then(|line| line.split_once(':')).is_some_and(|(_, it)| it.trim() == scenario.name);
    match scenario.examples.first().and_then(|examples| examples.table.as_ref()).map(|table| &table.rows[..]) {
        Some([columns, cells]) if is_as_written => columns.iter().zip(cells).map(|(a, b)| (&**a, &**b)).collect(),
        _ => Vec::new(),
    }
}
