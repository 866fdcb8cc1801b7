//! Plans a narrative: its scenarios are its tests, and the whole file is one unit.

use std::sync::Arc;

use super::matcher::Matcher;
use super::outcomes::Outcomes;
use super::resolver::{Resolver, plain};
use super::{Controls, FeatureFile, Ids, Input, Line, Planned, Statement, Target, Test, Title, Unit};
use crate::stepper::Registry;
use crate::syntax::{Dialect, Heading, Item, Narrative};
use crate::{Diagnostic, Source};

/// A scenario, with the `Feature:` heading above it and the lines before it.
struct Part<'n> {
    feature: Option<&'n Heading>,
    scenario: Option<&'n Heading>,
    lead_in: Vec<Line>,
    steps: Vec<Line>,
    last_line: u32,
}

/// Sorts lines into parts, and numbers them as Haibun does.
#[derive(Default)]
struct Outline<'n> {
    parts: Vec<Part<'n>>,
    /// Lines that are in no scenario so far.
    loose: Vec<Line>,
    feature: Option<&'n Heading>,
    id: [u32; 3],
}

impl Outline<'_> {
    fn add(&mut self, statement: Arc<Statement>, line: u32) {
        self.id[2] += 1;
        match self.parts.last_mut().filter(|_| self.id[1] > 1 && !statement.is_heading()) {
            Some(part) => {
                part.last_line = line;
                &mut part.steps
            }
            None => &mut self.loose,
        }
        .push(Line { statement, id: self.id });
    }
}

pub(super) fn plan(input: &Input, registry: &Registry, source: &Arc<Source>, narrative: &Narrative) -> Planned {
    let (mut errors, shared) = (Vec::new(), &input.library.outcomes);
    let own = Outcomes::declare(
        narrative.activities.iter().map(|activity| (source, activity)),
        registry,
        shared,
        &mut errors,
    );
    let mut resolver = Resolver::new(Matcher { registry, own: &own, shared }, &input.library, errors);
    if !resolver.admit(narrative.items.iter().filter(|item| matches!(item, Item::Line(_))).count(), &source.place(1, 1))
    {
        return Err(resolver.errors);
    }
    own.all.iter().for_each(|outcome| _ = resolver.reach(outcome));
    let Outline { mut parts, mut loose, feature, .. } = outline(input, source, narrative, &mut resolver);
    if parts.is_empty() {
        let steps = std::mem::take(&mut loose);
        parts.push(Part { feature, scenario: None, lead_in: Vec::new(), steps, last_line: u32::MAX });
    }
    let lines = || parts.iter().flat_map(|part| part.lead_in.iter().chain(&part.steps)).chain(&loose);
    if resolver.errors.is_empty() && lines().all(|line| line.statement.is_prose()) {
        let error = Diagnostic::new("this narrative has no step, so it checks nothing").at(source.place(1, 1));
        resolver
            .errors
            .push(error.help("a step starts in lower case; a file of activities alone belongs in backgrounds/"));
    }
    let tags =
        |part: &Part<'_>| part.feature.iter().chain(&part.scenario).flat_map(|h| h.tags.clone()).collect::<Vec<_>>();
    let controls = parts.iter().map(|part| Controls::from_tags(source, tags(part).iter()));
    let controls: Vec<_> =
        controls.map(|read| read.map_err(|error| resolver.errors.push(error)).unwrap_or_default()).collect();

    let first_feature =
        narrative.items.iter().find_map(|item| if let Item::Feature(first) = item { Some(first) } else { None });
    let (waypoints, notes) = resolver.finish()?;
    let mut file = FeatureFile::new(input, source, first_feature, Dialect::Narrative, waypoints);
    let in_waypoints = || file.waypoints.iter().find_map(|waypoint| waypoint.problem.as_ref());
    file.problem = lines().find_map(|line| line.statement.problem(&file.waypoints)).or_else(in_waypoints).cloned();
    let (file, mut ids, count) = (Arc::new(file), Ids::default(), parts.len());
    let members = parts.into_iter().zip(controls).enumerate().map(|(index, (part, controls))| {
        let first_line =
            part.scenario.map_or(1, |scenario| scenario.tags.first().map_or(scenario.at, |tag| tag.at).line);
        let test = Test {
            id: ids.next(&file.key, part.scenario.map(|scenario| &*scenario.name).into_iter()),
            title: part.scenario.map_or_else(|| file.title.clone(), |scenario| Title::of(source, scenario)),
            file: file.clone(),
            rule: None,
            index,
            tags: tags(&part).into_iter().map(|tag| tag.text).collect(),
            controls,
            has_heading: part.scenario.is_some(),
            lines: [first_line..=part.last_line].into_iter().collect(),
            steps: part.steps,
            lead_in: part.lead_in,
            lead_out: if index + 1 == count { std::mem::take(&mut loose) } else { Vec::new() },
        };
        (Arc::new(test), true)
    });
    let unit = Unit { members: members.collect() };
    Ok((file, vec![unit], notes))
}

fn outline<'n>(
    input: &Input,
    source: &Arc<Source>,
    narrative: &'n Narrative,
    resolver: &mut Resolver<'_>,
) -> Outline<'n> {
    let mut outline = Outline { id: [input.number, 1, 0], ..Outline::default() };
    let heading = |heading: &Heading, target| {
        plain(source, heading.at, format!("{}: {}", heading.keyword, heading.name).into(), target)
    };
    for item in &narrative.items {
        match item {
            Item::Line(step) => outline.add(resolver.line(source, step, step.at.line), step.at.line),
            Item::Feature(feature) => {
                (outline.feature, outline.id[1]) = (Some(feature), 1);
                outline.add(heading(feature, Target::FeatureHeading), feature.at.line);
            }
            Item::Scenario(scenario) => {
                outline.id[1] += 1;
                outline.add(heading(scenario, Target::ScenarioHeading), scenario.at.line);
                let (feature, lead_in) = (outline.feature, std::mem::take(&mut outline.loose));
                outline.parts.push(Part {
                    feature,
                    scenario: Some(scenario),
                    lead_in,
                    steps: Vec::new(),
                    last_line: scenario.at.line,
                });
            }
            Item::Include(names) => {
                let place = source.place(names.at.line, names.at.column);
                for background in resolver.backgrounds(&names.text, &place) {
                    resolver.include(background, &place).into_iter().for_each(|line| outline.add(line, place.line));
                }
            }
        }
    }
    outline
}
