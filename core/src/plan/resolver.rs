//! Turns the lines of one file into statements, along with the waypoints and backgrounds that they reach.

use std::sync::Arc;

use super::hints;
use super::matcher::{Found, Matcher, Meaning, Style};
use super::outcomes::Outcome;
use super::prose::{self, Doubt};
use super::{Captures, Library, Statement, Target, Waypoint};
use crate::stepper::{Definition, ParamKind};
use crate::syntax::{Item, KeywordType, Position, Step};
use crate::{Arg, Diagnostic, Failure, Masked, Place, Source, Text, limits, secret};

/// How many unmatched lines of a file get a search for what was meant.
const SUGGESTIONS: u32 = 20;

pub(super) struct Resolver<'a> {
    pub(super) matcher: Matcher<'a>,
    library: &'a Library,
    /// The waypoints that are reached, in the order of their indices.
    reached: Vec<&'a Outcome>,
    indices: foldhash::HashMap<*const Outcome, usize>,
    /// The lines of each background that is included at run time; `None` while they are being resolved.
    included: indexmap::IndexMap<usize, Option<Included>>,
    /// The compound steps that are open, and the most there have been in the innermost open background.
    depth: u32,
    deepest: u32,
    /// The steps that were counted towards the limit, in the file or in the innermost open background.
    steps: usize,
    suggestions: u32,
    notes: Vec<Masked>,
    pub(super) errors: Vec<Diagnostic>,
}

struct Included {
    lines: Vec<Arc<Statement>>,
    /// Its levels of nesting and its steps, with what it includes in turn.
    depth: u32,
    steps: usize,
}

impl<'a> Resolver<'a> {
    pub(super) fn new(matcher: Matcher<'a>, library: &'a Library, errors: Vec<Diagnostic>) -> Self {
        let (reached, indices, included, depth, deepest, steps, notes) = Default::default();
        Self {
            matcher,
            library,
            reached,
            indices,
            included,
            depth,
            deepest,
            steps,
            suggestions: SUGGESTIONS,
            notes,
            errors,
        }
    }

    /// A step of a Gherkin scenario.
    pub(super) fn scenario_step(&mut self, source: &Arc<Source>, step: &Step) -> Arc<Statement> {
        let style = Style { in_scenario: true, any_case: true, keyword_type: step.keyword_type, ..Style::BODY };
        let found = self.matcher.find(&step.text, style);
        self.build(source, step, found, style)
    }

    /// A line of a narrative or an activity: a step, or else prose. `above` is as in [`Style`].
    pub(super) fn line(&mut self, source: &Arc<Source>, step: &Step, above: u32) -> Arc<Statement> {
        let keyword_type = Some(step.keyword_type).filter(|kind| *kind != KeywordType::Conjunction).unwrap_or_default();
        let style = Style { above, keyword_type, ..Style::BODY };
        let first = step.keyword.chars().chain(step.text.chars()).next().unwrap_or('#');
        let is_sentence = step.text.ends_with(['.', '!', '?', ':', ';']);
        let may_be_prose = !first.is_ascii_alphabetic() || first.is_ascii_uppercase() && is_sentence;
        if !"#-|@".contains(first) {
            let found = self.matcher.find(&step.text, style);
            let reads_as_step = !is_sentence && (first.is_ascii_digit() || "\"`{$/".contains(first));
            let is_prose = may_be_prose && (matches!(found, Found::Nothing) || found.is_incidental() && !reads_as_step);
            let is_over_argument =
                matches!(found, Found::Nothing) && step.argument.is_some() && !step.keyword.is_empty();
            if is_over_argument {
                self.errors.push(prose::over_argument(&self.matcher, step).at(place(source, step)));
            } else if is_prose {
                match prose::doubt(&self.matcher, step) {
                    Some(Doubt::Error(error)) => self.errors.push(error.at(place(source, step))),
                    Some(Doubt::Note(note)) => self.notes.push(format!("{}: {note}", place(source, step)).into()),
                    None => {}
                }
            }
            if !is_prose {
                return self.build(source, step, found, style);
            }
        }
        let text =
            if step.keyword.is_empty() { step.text.clone() } else { format!("{}{}", step.keyword, step.text).into() };
        plain(source, step.at, text, Target::Prose)
    }

    fn build(&mut self, source: &Arc<Source>, step: &Step, found: Found<'a>, style: Style) -> Arc<Statement> {
        let unmatched = |failure: Failure| Target::Unmatched(failure.at(place(source, step)), Box::default());
        let (mut target, captures) = match found {
            Found::One { meaning: Meaning::Waypoint(outcome), captures, .. } => {
                (Target::Waypoint(self.reach(outcome), outcome.phrase.clone()), captures)
            }
            Found::One { meaning: Meaning::Step(definition), captures, nested } if definition.is_compound() => {
                (self.compound(source, step, definition, &captures, nested, style), captures)
            }
            Found::One { meaning: Meaning::Step(definition), captures, .. } => {
                (Target::Step(definition.clone()), captures)
            }
            Found::Several(rivals) => {
                let definition =
                    |rival: &Meaning<'_>| if let Meaning::Step(one) = rival { Some(Arc::clone(one)) } else { None };
                let failure = hints::ambiguous(&rivals).at(place(source, step));
                (Target::Unmatched(failure, rivals.iter().filter_map(definition).collect()), Captures::new())
            }
            Found::TooDeep => {
                let message = format!("statements are nested past the limit of {} levels", limits::DEPTH);
                (unmatched(Failure::error(message)), Captures::new())
            }
            Found::Nothing => {
                let suggest = self.suggestions.checked_sub(1).map(|left| self.suggestions = left).is_some();
                (unmatched(hints::undefined(&self.matcher, step, style, suggest)), Captures::new())
            }
        };
        learn_secrets(&step.text, &target, &captures);
        if let Some(fault) = hints::misfit(step, &target, &captures, style) {
            target = unmatched(fault);
        }
        let (text, argument) = (step.text.clone().into(), step.argument.clone());
        Arc::new(Statement { text, keyword: step.keyword, place: place(source, step), argument, target, captures })
    }

    /// What stands under the line belongs to its last statement.
    fn compound(
        &mut self,
        source: &Arc<Source>,
        step: &Step,
        definition: &Arc<Definition>,
        captures: &Captures,
        nested: Vec<Vec<(std::ops::Range<usize>, Found<'a>)>>,
        style: Style,
    ) -> Target {
        let keeps_argument = definition.takes_table || definition.takes_doc_string;
        let last = nested.iter().flatten().last().map(|(range, _)| range.start).filter(|_| !keeps_argument);
        let mut lists = Vec::new();
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        for ((kind, capture), parts) in definition.slots.iter().zip(captures).zip(nested) {
            let mut list = Vec::new();
            if *kind == ParamKind::Backgrounds {
                let names = step.text.get(capture.start as usize..capture.end as usize).unwrap_or_default();
                for background in self.backgrounds(names, &place(source, step)) {
                    list.extend(self.include(background, &place(source, step)));
                }
            }
            for (range, found) in parts {
                let column =
                    step.at.column + (step.keyword.chars().count() + step.text[..range.start].chars().count()) as u32;
                let argument = step.argument.clone().filter(|_| Some(range.start) == last);
                let inner = Step {
                    at: Position { column, ..step.at },
                    text: step.text.substr(range),
                    argument,
                    ..Step::default()
                };
                list.push(self.build(source, &inner, found, Style { depth: style.depth + 1, ..style }));
            }
            lists.push(list);
        }
        self.depth -= 1;
        Target::Compound(definition.clone(), lists.into())
    }

    /// The backgrounds that `names` lists, with commas between.
    pub(super) fn backgrounds(&mut self, names: &str, place: &Place) -> Vec<usize> {
        let found = names.split(',').map(|name| self.library.find(name.trim()));
        found.filter_map(|found| found.map_err(|error| self.errors.push(error.at(place.clone()))).ok()).collect()
    }

    /// Counts more steps, and gives whether the file is still within the limit.
    pub(super) fn admit(&mut self, steps: usize, from: &Place) -> bool {
        let before = self.steps;
        self.steps = before.saturating_add(steps);
        if (before..self.steps).contains(&limits::FILE_STEPS) && self.errors.is_empty() {
            let message = format!("with its backgrounds, this file is past the limit of {} steps", limits::FILE_STEPS);
            self.errors.push(Diagnostic::new(message).at(from.clone()).help("split it into several files"));
        }
        self.steps <= limits::FILE_STEPS
    }

    /// The lines of a background, or none if it cannot be included.
    pub(super) fn include(&mut self, background: usize, from: &Place) -> Vec<Arc<Statement>> {
        if !self.included.contains_key(&background) && self.depth <= limits::DEPTH {
            self.resolve_background(background);
        }
        let error = match self.included.get(&background) {
            Some(&Some(Included { depth, steps, .. })) if self.depth + depth <= limits::DEPTH => {
                self.deepest = self.deepest.max(self.depth + depth);
                let included = self.admit(steps, from).then(|| self.included[&background].as_ref()).flatten();
                return included.map(|included| included.lines.clone()).unwrap_or_default();
            }
            Some(None) => {
                let open = self.included.iter().filter(|(_, lines)| lines.is_none()).map(|(index, _)| *index);
                let cycle = open.skip_while(|index| *index != background).chain([background]);
                let cycle: Vec<_> = cycle.map(|index| self.library.files[index].source.path()).collect();
                Diagnostic::new(format!("backgrounds include each other without end: {}", cycle.join(" -> ")))
            }
            _ if !self.errors.is_empty() => return Vec::new(),
            _ => Diagnostic::new(format!("backgrounds are nested past the limit of {} levels", limits::DEPTH)),
        };
        self.errors.push(error.at(from.clone()).help("remove one of these `Backgrounds:` lines"));
        Vec::new()
    }

    /// Its headings are only prose to the file that includes it.
    fn resolve_background(&mut self, background: usize) {
        let outer = (std::mem::replace(&mut self.deepest, self.depth), std::mem::take(&mut self.steps));
        self.included.insert(background, None);
        let file = &self.library.files[background];
        let lines: Vec<_> = (file.narrative.items.iter())
            .map(|item| match item {
                Item::Line(step) => self.line(&file.source, step, u32::MAX),
                Item::Include(names) => {
                    let (at, text) =
                        (Position { column: 1, ..names.at }, format!("Backgrounds: {}", names.text).into());
                    self.line(&file.source, &Step { at, text, ..Step::default() }, u32::MAX)
                }
                Item::Feature(heading) | Item::Scenario(heading) => plain(
                    &file.source,
                    heading.at,
                    format!("{}: {}", heading.keyword, heading.name).into(),
                    Target::Prose,
                ),
            })
            .collect();
        let (depth, steps) = (self.deepest - self.depth, self.steps.saturating_add(lines.len()));
        self.included.insert(background, Some(Included { lines, depth, steps }));
        (self.deepest, self.steps) = outer;
    }

    pub(super) fn reach(&mut self, outcome: &'a Outcome) -> usize {
        *self.indices.entry(outcome).or_insert_with(|| {
            self.reached.push(outcome);
            self.reached.len() - 1
        })
    }

    /// Resolves the waypoints that were reached, and those that they reach in turn. Gives the notes for the summary too.
    pub(super) fn finish(mut self) -> Result<(Vec<Waypoint>, Vec<Masked>), Vec<Diagnostic>> {
        let mut waypoints = Vec::new();
        while let Some(&outcome) = self.reached.get(waypoints.len()) {
            let proof = outcome.proof.as_ref().map(|proof| {
                let before = outcome.line.keyword.chars().count()
                    + outcome.line.text[..outcome.line.text.len() - proof.len()].chars().count();
                let column = outcome.line.at.column + ("waypoint ".len() + before) as u32;
                let (at, argument) = (Position { column, ..outcome.line.at }, outcome.line.argument.clone());
                let step = Step { at, text: proof.clone(), argument, ..Step::default() };
                let style = Style { depth: 1, ..Style::BODY };
                self.build(&outcome.source, &step, self.matcher.find(proof, style), style)
            });
            let body = outcome.body().iter().map(|line| self.line(&outcome.source, line, u32::MAX)).collect();
            waypoints.push(Waypoint { proof, body, problem: None });
        }
        let mut is_spreading = true;
        while std::mem::take(&mut is_spreading) {
            for index in (0..waypoints.len()).rev() {
                let Waypoint { proof, body, problem: None } = &waypoints[index] else { continue };
                waypoints[index].problem = body.iter().chain(proof).find_map(|line| line.problem(&waypoints)).cloned();
                is_spreading |= waypoints[index].problem.is_some();
            }
        }
        if self.errors.is_empty() { Ok((waypoints, self.notes)) } else { Err(self.errors) }
    }
}

fn place(source: &Arc<Source>, step: &Step) -> Place {
    source.place(step.at.line, step.at.column)
}

/// A statement that is no step.
pub(super) fn plain(source: &Arc<Source>, at: Position, text: Text, target: Target) -> Arc<Statement> {
    let place = source.place(at.line, at.column);
    Arc::new(Statement { text: text.into(), keyword: "", place, argument: None, target, captures: Captures::new() })
}

/// Learns the secrets that a step spells out, so that they are masked even if it never runs.
fn learn_secrets(text: &str, target: &Target, captures: &Captures) {
    let capture =
        |index: usize| captures.get(index).and_then(|range| text.get(range.start as usize..range.end as usize));
    let learn =
        |name: &str, index| capture(index).and_then(Arg::constant).inspect(|value| secret::learn_named(name, value));
    match target {
        Target::Waypoint(_, outcome) => {
            outcome
                .slot_names()
                .enumerate()
                .filter(|(_, name)| secret::is_secret_name(name))
                .for_each(|(at, name)| _ = learn(name, at));
        }
        Target::Step(definition) | Target::Compound(definition, _) => {
            for &index in &definition.secret_slots {
                learn("secret", index);
            }
            let named =
                definition.slots.iter().position(|kind| *kind == ParamKind::Name).filter(|at| at + 1 < captures.len());
            let name =
                named.and_then(capture).map(|name| name.trim_matches('"')).filter(|name| secret::is_secret_name(name));
            if let Some(name) = name.filter(|_| captures.last().is_some_and(|last| last.end as usize == text.len())) {
                learn(name, captures.len() - 1);
            }
        }
        _ => {}
    }
}
