//! The phrases that `waypoint` lines define.

use std::cell::RefCell;
use std::sync::Arc;

use super::Library;
use super::matcher::{Matcher, Style};
use crate::pattern::{Index, Phrase, boundaries};
use crate::stepper::Registry;
use crate::syntax::{Activity, ActivityLine, Step, Vocabulary};
use crate::{Diagnostic, Place, Source, Text};

/// The waypoints of one file, or of all backgrounds.
#[derive(Default)]
pub(super) struct Outcomes {
    pub(super) all: Vec<Outcome>,
    pub(super) index: Index,
}

pub(super) struct Outcome {
    pub(super) phrase: Arc<Phrase>,
    pub(super) source: Arc<Source>,
    pub(super) line: Step,
    pub(super) proof: Option<Text>,
    /// Its activity's lines, of which the first `body` are its own.
    lines: Arc<[Step]>,
    body: usize,
}

impl Outcome {
    pub(super) fn place(&self) -> Place {
        self.source.place(self.line.at.line, self.line.at.column)
    }

    pub(super) fn body(&self) -> &[Step] {
        &self.lines[..self.body]
    }

    fn split_at(&mut self, at: usize) -> Result<(), String> {
        let text = &self.line.text;
        self.phrase = Arc::new(Phrase::parse(&text[..at], false)?);
        self.proof = (at < text.len()).then(|| text.substr_from(text[at..].trim_start()["with".len()..].trim_start()));
        Ok(())
    }
}

/// The offsets of the white space before each ` with ` that is not in quotes.
fn splits(text: &str) -> Vec<usize> {
    let is_with = |rest: &str| {
        let (word, after) = rest.trim_start().split_at_checked("with".len())?;
        Some(
            rest.starts_with(char::is_whitespace)
                && word.eq_ignore_ascii_case("with")
                && after.starts_with(char::is_whitespace),
        )
    };
    boundaries(text)
        .filter(|&at| !text[..at].ends_with(char::is_whitespace) && is_with(&text[at..]) == Some(true))
        .collect()
}

impl Outcomes {
    /// `shared` are the backgrounds' waypoints, which proofs may name and which may not be defined again.
    pub(super) fn declare<'a>(
        activities: impl Iterator<Item = (&'a Arc<Source>, &'a Activity)>,
        registry: &Registry,
        shared: &Self,
        errors: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut own = Self::default();
        for (source, activity) in activities {
            own.add(source, activity, errors);
        }
        if own.all.is_empty() {
            return own;
        }
        own.reindex();
        // An outcome and its proof may both have a `with`: the split is where a valid proof begins.
        for index in 0..own.all.len() {
            let text = own.all[index].line.text.clone();
            let matcher = Matcher { registry, own: &own, shared };
            let is_proof = |at: &usize| {
                matcher.find(text[*at..].trim_start()["with".len()..].trim_start(), Style::BODY).is_whole()
            };
            let splits = splits(&text);
            if let Some(at) = splits.iter().copied().take(if splits.len() > 1 { 20 } else { 0 }).find(is_proof) {
                _ = own.all[index].split_at(at);
            }
        }
        own.reindex();
        own.reject_twins(shared, errors);
        own
    }

    fn add(&mut self, source: &Arc<Source>, activity: &Activity, errors: &mut Vec<Diagnostic>) {
        let body_line =
            |line: &ActivityLine| if let ActivityLine::Body(step) = line { Some(step.clone()) } else { None };
        let (lines, mut body): (Arc<[Step]>, _) = (activity.lines.iter().filter_map(body_line).collect(), 0);
        for line in &activity.lines {
            let ActivityLine::Waypoint(line) = line else {
                body += 1;
                continue;
            };
            let (source, phrase) = (source.clone(), Arc::default());
            let mut outcome = Outcome { phrase, source, line: line.clone(), proof: None, lines: lines.clone(), body };
            match outcome.split_at(splits(&line.text).first().copied().unwrap_or(line.text.len())) {
                Ok(()) => self.all.push(outcome),
                Err(fault) => errors.push(
                    Diagnostic::new(format!("this waypoint's outcome is not valid: {fault}")).at(outcome.place()),
                ),
            }
        }
    }

    fn reindex(&mut self) {
        self.index = Index::new(self.all.iter().map(|outcome| outcome.phrase.words()));
    }

    fn reject_twins(&self, shared: &Self, errors: &mut Vec<Diagnostic>) {
        let mut first = foldhash::HashMap::default();
        for outcome in shared.all.iter().chain(&self.all) {
            if let Some(twin) = first.insert(outcome.phrase.shape(), outcome) {
                let error = Diagnostic::new(format!(
                    "the waypoint `{}` is already defined at {}",
                    outcome.phrase.text(),
                    twin.place()
                ));
                errors.push(error.at(outcome.place()).help("give one of them another outcome, or remove it"));
            }
        }
    }
}

/// The steps that the parser of one file must be able to tell from description.
pub(super) struct FileVocabulary<'a> {
    registry: &'a Registry,
    library: &'a Library,
    source: &'a Arc<Source>,
    /// The waypoints of this many activities.
    own: RefCell<(usize, Outcomes)>,
}

impl<'a> FileVocabulary<'a> {
    pub(super) fn new(registry: &'a Registry, library: &'a Library, source: &'a Arc<Source>) -> Self {
        Self { registry, library, source, own: RefCell::default() }
    }
}

impl FileVocabulary<'_> {
    fn ask(&self, activities: &[Activity], question: impl FnOnce(&Matcher<'_>) -> bool) -> bool {
        let (registry, shared, mut own) = (self.registry, &self.library.outcomes, self.own.borrow_mut());
        if own.0 != activities.len() {
            let declared = activities.iter().map(|activity| (self.source, activity));
            *own = (activities.len(), Outcomes::declare(declared, registry, shared, &mut Vec::new()));
        }
        question(&Matcher { registry, own: &own.1, shared })
    }
}

impl Vocabulary for FileVocabulary<'_> {
    fn resolves(&self, text: &str, activities: &[Activity]) -> bool {
        self.ask(activities, |matcher| {
            let found = matcher.find(text, Style::BODY);
            found.is_whole() && !found.is_incidental()
        })
    }

    fn nearly_resolves(&self, text: &str, activities: &[Activity]) -> bool {
        self.ask(activities, |matcher| super::prose::meant_step(matcher, text).is_some())
    }
}
