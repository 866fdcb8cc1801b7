//! The parser of Gherkin and of Markdown with Gherkin. Like the official one, it skips a line that does not fit and
//! goes on.

use std::mem;
use std::sync::Arc;

use super::language::{Language, Section};
use super::line::Line;
use super::scanner::{MOST_ERRORS, Scanner, error_at};
use super::{
    Background, Document, Examples, Feature, Heading, Located, Row, Rule, Scenario, Step, StepArgument, outline, slip,
};
use crate::{Diagnostic, Source};

/// All of a Gherkin file that can be read, and what is wrong or doubtful in it.
pub(super) struct Reading<'s> {
    pub document: Document,
    pub language: Language,
    pub free_text: Vec<FreeText<'s>>,
    pub errors: Vec<Diagnostic>,
}

/// The lines under one heading that the grammar passes over.
pub(super) struct FreeText<'s> {
    pub section: Section,
    /// None is blank. Markdown's bullets and heading marks are left off.
    pub lines: Vec<Line<'s>>,
    /// The line of the section's last step, or 0.
    pub last_step: u32,
}

pub(super) fn is_markdown(source: &Source) -> bool {
    source.path().ends_with(".md")
}

pub(super) fn read(source: &Arc<Source>) -> Reading<'_> {
    let mut parser = Parser {
        scanner: Scanner::new(source, is_markdown(source)),
        language: Language::ENGLISH,
        language_is_set: false,
        document: Document::default(),
        section: None,
        tags: Vec::new(),
        description: None,
        steps: Vec::new(),
        rows: Vec::new(),
        is_ragged: false,
        passed_over: Vec::new(),
        free_text: Vec::new(),
    };
    while let Some(line) = parser.scanner.line() {
        parser.take(line);
    }
    parser.finish()
}

struct Parser<'s> {
    scanner: Scanner<'s>,
    language: Language,
    language_is_set: bool,
    document: Document,
    /// What the last heading opened.
    section: Option<Section>,
    /// Tags that await their heading.
    tags: Vec<Located>,
    /// The section's description, from its first line or comment on.
    description: Option<Vec<&'s str>>,
    /// The section's steps.
    steps: Vec<Step>,
    /// The table being read.
    rows: Vec<Row>,
    is_ragged: bool,
    passed_over: Vec<Line<'s>>,
    free_text: Vec<FreeText<'s>>,
}

impl<'s> Parser<'s> {
    fn take(&mut self, line: Line<'s>) {
        if line.text.is_empty() {
            if self.is_describing() {
                self.description.iter_mut().for_each(|description| description.push(line.raw));
            }
        } else if !(self.step(line)
            || self.comment(line)
            || self.row(line)
            || self.doc_string(line)
            || self.heading(line)
            || self.tags(line))
        {
            self.other(line);
        }
    }

    fn is_describing(&self) -> bool {
        self.section.is_some_and(|section| section != Section::Activity)
            && self.steps.is_empty()
            && self.rows.is_empty()
            && self.tags.is_empty()
    }

    fn step(&mut self, line: Line<'s>) -> bool {
        let markdown = self.scanner.markdown;
        if self.tags.is_empty()
            && self.section.is_some_and(Section::has_steps)
            && let Some(line) = if markdown { line.markdown_item() } else { Some(line) }
            && let Some(keyword) = self.language.step(line.text).filter(|(keyword, _)| !markdown || *keyword != "* ")
        {
            self.end_data_table();
            self.steps.push(self.scanner.step(line, keyword));
            return true;
        }
        false
    }

    fn comment(&mut self, line: Line<'s>) -> bool {
        let markdown = self.scanner.markdown;
        if !(if markdown { line.is_markdown_rule() } else { line.text.starts_with('#') }) {
            return false;
        }
        if self.is_describing() {
            self.description.get_or_insert_default();
        }
        let may_set_language = self.document.feature.is_none() && self.tags.is_empty() && !self.language_is_set;
        if let Some(code) = line.directive("language").filter(|_| may_set_language) {
            self.set_language(line, code);
        } else if !markdown {
            let at = super::Position { column: 1, ..line.at };
            self.document.comments.push(Located { at, text: self.scanner.text(line.raw) });
        }
        true
    }

    fn set_language(&mut self, line: Line, code: &str) {
        match Language::named(code) {
            Some(language) => (self.language, self.language_is_set) = (language, true),
            None => self.scanner.errors.push(
                error_at(self.scanner.source, line.at, format!("language not supported: {code}"))
                    .suggest(code, Language::codes())
                    .help(format!("the languages are {}", Language::codes().collect::<Vec<_>>().join(", "))),
            ),
        }
    }

    /// In Markdown, only an indented table is Gherkin's.
    fn is_row(&self, line: Line) -> bool {
        line.text.starts_with('|') && (!self.scanner.markdown || (3..=6).contains(&line.at.column))
    }

    fn row(&mut self, line: Line<'s>) -> bool {
        let takes_table = match self.steps.last() {
            Some(step) => step.argument.as_ref().is_none_or(|argument| argument.table.is_none()),
            None => self.section == Some(Section::Examples),
        };
        if !(self.is_row(line) && takes_table && self.tags.is_empty()) {
            return false;
        }
        let row = self.scanner.row(line);
        match self.rows.first() {
            Some(first) if !self.is_ragged => {
                self.is_ragged = first.cells.len() != row.cells.len();
                self.scanner.check_width(first, &row);
            }
            Some(_) => {}
            None => self.is_ragged = false,
        }
        self.rows.push(row);
        true
    }

    fn end_data_table(&mut self) {
        if !self.rows.is_empty()
            && let Some(step) = self.steps.last_mut()
        {
            argument(step).table = Some(mem::take(&mut self.rows));
        }
    }

    fn doc_string(&mut self, line: Line<'s>) -> bool {
        let lacks_one = |step: &Step| step.argument.as_ref().is_none_or(|argument| argument.doc_string.is_none());
        let may_open = self.tags.is_empty() && self.steps.last().is_some_and(lacks_one);
        let Some(delimiter) = self.scanner.delimiter(line).filter(|_| may_open) else { return false };
        self.end_data_table();
        let block = self.scanner.doc_string(line, delimiter);
        if block.is_none() {
            let message = format!("unexpected end of file: the doc string on line {} is never closed", line.at.line);
            self.scanner.fail(self.scanner.lines.position(), message, format!("close it with a line of {delimiter}"));
        }
        if let Some(step) = self.steps.last_mut() {
            argument(step).doc_string = block;
        }
        true
    }

    fn tags(&mut self, line: Line<'s>) -> bool {
        if self.scanner.markdown {
            let before = self.tags.len();
            self.tags.extend(self.scanner.markdown_tags(line));
            return self.tags.len() > before;
        }
        match line.text.starts_with('@').then(|| self.scanner.tags(line)) {
            Some(Ok(tags)) => self.tags.extend(tags),
            Some(Err(at)) => {
                let help = "start each tag with `@`, and a comment after them with ` #`";
                self.scanner.fail(at, "a tag may not contain whitespace", help);
            }
            None => return false,
        }
        true
    }

    fn may_open(&self, section: Section) -> bool {
        let Some(feature) = &self.document.feature else {
            return matches!(section, Section::Feature | Section::Activity);
        };
        match section {
            Section::Feature => false,
            Section::Background => {
                let (background, scenarios) = match feature.rules.last() {
                    Some(rule) => (&rule.background, &rule.scenarios),
                    None => (&feature.background, &feature.scenarios),
                };
                self.tags.is_empty() && background.is_none() && scenarios.is_empty()
            }
            Section::Examples => matches!(self.section, Some(Section::Scenario | Section::Outline | Section::Examples)),
            Section::Rule | Section::Scenario | Section::Outline | Section::Activity => true,
        }
    }

    fn heading(&mut self, line: Line<'s>) -> bool {
        let markdown = self.scanner.markdown;
        let Some(title) = (if markdown { line.markdown_heading() } else { Some(line) }) else { return false };
        if markdown
            && self.document.feature.is_none()
            && self.language.headings(title.text).any(|(_, section)| !self.may_open(section))
        {
            self.open(Section::Feature, Heading { at: line.at, ..Heading::default() });
        }
        // Where one word names both, examples come before a scenario.
        let readings = self.language.headings(title.text).filter(|(_, section)| self.may_open(*section));
        let Some((keyword, section)) = readings.min_by_key(|(_, section)| *section != Section::Examples) else {
            return false;
        };
        let heading = self.scanner.heading(title, keyword, mem::take(&mut self.tags));
        self.open(section, heading);
        true
    }

    fn open(&mut self, section: Section, heading: Heading) {
        self.close();
        self.section = Some(section);
        match (section, &mut self.document.feature) {
            (Section::Activity, _) => self.document.activities.extend(self.scanner.activity(heading, &self.language)),
            (_, feature @ None) => {
                let language = self.language.code;
                *feature = Some(Feature { heading, language, background: None, scenarios: vec![], rules: vec![] });
            }
            (Section::Rule, Some(feature)) => feature.rules.push(Rule { heading, background: None, scenarios: vec![] }),
            (Section::Background, Some(feature)) => {
                *last_group(feature).1 = Some(Background { heading, steps: vec![] })
            }
            (Section::Examples, Some(feature)) => {
                if let Some(scenario) = last_group(feature).2.last_mut() {
                    scenario.examples.push(Examples { heading, rows: vec![] });
                }
            }
            (_, Some(feature)) => last_group(feature).2.push(Scenario { heading, steps: vec![], examples: vec![] }),
        }
    }

    /// Moves what was read under the last heading into the document.
    fn close(&mut self) {
        self.end_data_table();
        let (Some(section), Some(feature)) = (self.section, &mut self.document.feature) else { return };
        if !self.passed_over.is_empty() {
            let last_step = self.steps.last().map_or(0, |step| step.at.line);
            self.free_text.push(FreeText { section, lines: mem::take(&mut self.passed_over), last_step });
        }
        // Unlike the buffer, which is used again, this has no room to spare.
        let mut steps = Vec::with_capacity(self.steps.len());
        steps.append(&mut self.steps);
        let (group, background, scenarios) = last_group(feature);
        let heading = match (section, background, scenarios.last_mut()) {
            (Section::Background, Some(background), _) => {
                background.steps = steps;
                &mut background.heading
            }
            (Section::Scenario | Section::Outline | Section::Examples, _, Some(scenario)) => {
                if let Some(examples) = scenario.examples.last_mut() {
                    examples.rows = mem::take(&mut self.rows);
                    &mut examples.heading
                } else {
                    scenario.steps = steps;
                    &mut scenario.heading
                }
            }
            _ => group,
        };
        if let Some(lines) = self.description.take() {
            let length = lines.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1);
            heading.description = lines[..length].join("\n").into();
        }
    }

    /// A line that is nothing the grammar expects here.
    fn other(&mut self, line: Line<'s>) {
        let mut content = line;
        if self.scanner.markdown {
            if self.document.feature.is_none() {
                let (name, tags) = (self.scanner.text(line.text), mem::take(&mut self.tags));
                return self.open(Section::Feature, Heading { at: line.at, name, tags, ..Heading::default() });
            }
            content = line.markdown_item().or(line.markdown_heading()).unwrap_or(line);
            if !self.is_gherkin_in_markdown(line) && (self.description.is_none() || !self.is_describing()) {
                return self.passed_over.extend(Some(content).filter(|content| !content.text.is_empty()));
            }
        }
        if self.is_describing() {
            self.description.get_or_insert_default().push(line.raw);
            self.passed_over.extend(Some(content).filter(|content| !content.text.is_empty()));
        } else {
            let after_tags = !mem::take(&mut self.tags).is_empty();
            let error = slip::unexpected(self.scanner.source, content, &self.language, self.section, after_tags);
            self.scanner.errors.push(error);
        }
    }

    fn is_gherkin_in_markdown(&self, line: Line) -> bool {
        let is_heading = |title: Line| self.language.headings(title.text).any(|(_, kind)| kind != Section::Feature);
        self.is_row(line)
            || self.scanner.delimiter(line).is_some()
            || line.markdown_heading().is_some_and(is_heading)
            || line.markdown_item().and_then(|item| self.language.step(item.text)).is_some_and(|(word, _)| word != "* ")
    }

    fn finish(mut self) -> Reading<'s> {
        self.close();
        if let Some(tag) = self.tags.first().filter(|_| self.scanner.errors.len() < MOST_ERRORS) {
            let message = format!("unexpected end of file: the tags on line {} have no heading below", tag.at.line);
            self.scanner.fail(self.scanner.lines.position(), message, "move them above a heading, or remove them");
        }
        let mut errors = self.scanner.errors;
        if errors.is_empty() {
            errors.extend(outline::check_size(self.scanner.source, &self.document).err());
        }
        Reading { document: self.document, language: self.language, free_text: self.free_text, errors }
    }
}

fn argument(step: &mut Step) -> &mut StepArgument {
    Arc::make_mut(step.argument.get_or_insert_default())
}

/// The parts of the last rule, or of the feature while it has none.
fn last_group(feature: &mut Feature) -> (&mut Heading, &mut Option<Background>, &mut Vec<Scenario>) {
    match feature.rules.last_mut() {
        Some(rule) => (&mut rule.heading, &mut rule.background, &mut rule.scenarios),
        None => (&mut feature.heading, &mut feature.background, &mut feature.scenarios),
    }
}
