//! Plans a Gherkin file: each pickle is a test and a unit.

use std::sync::Arc;

use super::matcher::Matcher;
use super::outcomes::Outcomes;
use super::resolver::Resolver;
use super::{Controls, FeatureFile, Ids, Input, Line, Planned, Statement, Test, Title, Unit};
use crate::stepper::Registry;
use crate::syntax::{Dialect, Document, Heading, Pickle, Scenario, Step};
use crate::{Source, secret};

pub(super) fn plan(input: &Input, registry: &Registry, source: &Arc<Source>, document: &Document) -> Planned {
    let (mut errors, shared) = (Vec::new(), &input.library.outcomes);
    let own =
        Outcomes::declare(document.activities.iter().map(|activity| (source, activity)), registry, shared, &mut errors);
    let mut resolver = Resolver::new(Matcher { registry, own: &own, shared }, &input.library, errors);

    // A background's steps, and an outline's that have no placeholder, are matched once for all their tests.
    let mut repeated = foldhash::HashMap::<u32, (Step, Arc<Statement>)>::default();
    let (mut drafts, mut count) = (Vec::new(), 0);
    for (scenario, mut pickle) in (2..).zip(document.pickles()) {
        count += 1;
        let steps = std::mem::take(&mut pickle.steps).into_iter().map(|step| {
            let is_same = |(known, _): &&(Step, _)| {
                (&known.text, known.keyword_type, &known.argument) == (&step.text, step.keyword_type, &step.argument)
            };
            let statement = repeated.get(&step.at.line).filter(is_same).map(|(_, statement)| Arc::clone(statement));
            let statement = statement.unwrap_or_else(|| resolver.scenario_step(source, &step));
            if pickle.example.is_some() || step.at.line < pickle.scenario.heading.at.line {
                repeated.insert(step.at.line, (step, statement.clone()));
            }
            count += 1;
            Line { statement, id: [input.number, scenario, count + 1] }
        });
        let mut steps: Vec<_> = steps.collect();
        steps.shrink_to_fit();
        let controls = Controls::from_tags(source, pickle.tags.iter().copied());
        drafts.push((pickle, steps, controls.map_err(|error| resolver.errors.push(error)).unwrap_or_default()));
    }

    let scenarios =
        document.feature.iter().flat_map(|f| f.scenarios.iter().chain(f.rules.iter().flat_map(|rule| &rule.scenarios)));
    let is_rowless = |scenario: &&Scenario| {
        !scenario.examples.is_empty() && scenario.examples.iter().all(|examples| examples.rows.len() < 2)
    };
    let note = |outline: &Scenario| {
        format!("{}: this outline has no rows, so it runs nothing", source.place(outline.heading.at.line, 1))
    };
    let (waypoints, mut notes) = resolver.finish()?;
    notes.extend(scenarios.clone().filter(is_rowless).map(|outline| note(outline).into()));
    notes.extend(scenarios.flat_map(Scenario::misspelt_columns).map(|(at, written, column)| {
        let place = source.place(at.line, at.column);
        format!("{place}: `<{written}>` is no column, so it stays as it is; did you mean `<{column}>`?").into()
    }));

    let heading = document.feature.as_ref().map(|feature| &feature.heading);
    let file = Arc::new(FeatureFile::new(input, source, heading, Dialect::Gherkin, waypoints));
    let (mut ids, mut rule) = (Ids::default(), None::<Arc<Title>>);
    let units = drafts.into_iter().enumerate().map(|(index, (pickle, steps, controls))| {
        let heading = pickle.rule.map(|rule| &rule.heading);
        if rule.as_ref().map(|title| title.place.line) != heading.map(|heading| heading.at.line) {
            rule = heading.map(|heading| Arc::new(Title::of(source, heading)));
        }
        let at = pickle.example.map_or(pickle.scenario.heading.at, |(_, row)| row.at);
        let name = distinct_name(&pickle);
        let test = Test {
            id: ids.next(&file.key, heading.map(|rule| &*rule.name).into_iter().chain([&*name])),
            title: Title { name: pickle.name.clone().into(), place: source.place(at.line, at.column) },
            file: file.clone(),
            rule: rule.clone(),
            index,
            tags: pickle.tags.iter().map(|tag| tag.text.clone()).collect(),
            controls,
            steps,
            lead_in: Vec::new(),
            lead_out: Vec::new(),
            has_heading: true,
            lines: selecting_lines(&pickle),
        };
        Unit { members: [(Arc::new(test), true)].into() }
    });
    let units = units.collect();
    Ok((file, units, notes))
}

/// The rows of an outline whose name has no placeholder are told apart by their values, which survive reordering.
fn distinct_name(pickle: &Pickle<'_>) -> String {
    let Some((examples, row)) = pickle.example.filter(|_| pickle.name == pickle.scenario.heading.name) else {
        return pickle.name.to_string();
    };
    with_row(
        &pickle.name,
        examples.rows[0].cells.iter().zip(&row.cells).map(|(column, cell)| (&*column.text, &*cell.text)),
    )
}

pub(super) fn with_row<'r>(name: &str, row: impl Iterator<Item = (&'r str, &'r str)>) -> String {
    let cells = row.filter(|(column, _)| !secret::is_secret_name(column)).map(|(_, cell)| cell);
    format!("{name} [{}]", cells.collect::<Vec<_>>().join(", "))
}

/// The scenario from its tags to its last step; the heading and header of its examples; its rule's heading.
fn selecting_lines(pickle: &Pickle<'_>) -> smallvec::SmallVec<[std::ops::RangeInclusive<u32>; 2]> {
    let first = |heading: &Heading| heading.tags.first().map_or(heading.at.line, |tag| tag.at.line);
    let scenario = pickle.scenario;
    let own = first(&scenario.heading)..=scenario.steps.last().map_or(scenario.heading.at.line, |step| step.at.line);
    let examples = pickle.example.map(|(examples, _)| first(&examples.heading)..=examples.rows[0].at.line);
    let rule = pickle.rule.map(|rule| first(&rule.heading)..=rule.heading.at.line);
    std::iter::once(own).chain(examples).chain(rule).collect()
}
