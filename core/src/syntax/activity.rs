//! `Activity:` blocks, and the narrative lines that they are made of in either dialect.

use std::sync::Arc;

use super::language::Language;
use super::line::{Line, ends_sentence, strip_stop_word};
use super::scanner::Scanner;
use super::{Activity, ActivityLine, DocStringBlock, Heading, Row, Step, StepArgument};

impl<'s> Scanner<'s> {
    /// Reads up to the last waypoint before the next heading.
    pub fn activity(&mut self, heading: Heading, language: &Language) -> Option<Activity> {
        let (mut lines, mut last_waypoint) = (Vec::new(), None);
        let mut before = self.lines;
        while let Some(line) = self.narrative_line() {
            let (title, content) = match self.markdown {
                true => (line.markdown_heading(), line.markdown_item()),
                false => (Some(line), Some(line)),
            };
            if title.is_some_and(|title| language.heading_in_any_case(title.text).is_some()) {
                break;
            }
            if let Some(line) = content {
                let mut step = self.narrative_step(line, language);
                if let Some(outcome) = waypoint(&step) {
                    step.text = step.text.substr_from(outcome);
                    lines.push(ActivityLine::Waypoint(step));
                    last_waypoint = Some((self.lines, lines.len(), self.errors.len()));
                } else {
                    lines.push(ActivityLine::Body(step));
                }
            }
            before = self.lines;
        }
        let Some((after_waypoint, length, errors)) = last_waypoint else {
            self.lines = before;
            let help = "end it with `waypoint OUTCOME` or `waypoint OUTCOME with PROOF`";
            self.fail(heading.at, "this activity has no waypoint, so nothing can run its steps", help);
            return None;
        };
        // What follows the last waypoint is read again, as part of the file.
        self.lines = after_waypoint;
        self.errors.truncate(errors);
        lines.truncate(length);
        Some(Activity { heading, lines })
    }

    /// The next line that is not blank, fenced or a `;;` comment.
    pub fn narrative_line(&mut self) -> Option<Line<'s>> {
        loop {
            let line = self.line()?.uncommented();
            match self.fence(line) {
                Some(delimiter) => drop(self.fenced(line, delimiter)),
                None if line.text.is_empty() => {}
                None => return Some(line),
            }
        }
    }

    /// A step or prose, with the table and doc string directly under it.
    pub fn narrative_step(&mut self, line: Line, language: &Language) -> Step {
        let keyword = language.step(line.text).unwrap_or_default();
        let mut step = self.step(line, keyword);
        if line.text.starts_with(['|', '#', '@']) {
            return step;
        }
        let mut argument = StepArgument::default();
        loop {
            let mut ahead = self.lines;
            let Some(next) = ahead.find(|next| !next.text.starts_with(";;")) else { break };
            if next.text.starts_with('|') && argument.table.is_none() {
                self.lines = ahead;
                let is_prose = keyword.0.is_empty() && is_prose(line.text);
                argument.table = Some(self.narrative_table(next, is_prose));
            } else if let Some(delimiter) = self.fence(next).filter(|_| argument.doc_string.is_none()) {
                self.lines = ahead;
                argument.doc_string = self.fenced(next, delimiter);
            } else {
                break;
            }
        }
        step.argument = (argument != StepArgument::default()).then(|| Arc::new(argument));
        step
    }

    /// Rows go on past comments, lest the later ones turn into prose. A table of prose may be ragged.
    fn narrative_table(&mut self, first: Line, is_prose: bool) -> Vec<Row> {
        let mut rows = vec![self.row(first)];
        let mut ahead = self.lines;
        let is_comment = |line: &Line| line.text.starts_with(";;") || line.text.starts_with('#');
        while let Some(line) = ahead.find(|line| !is_comment(line)).filter(|line| line.text.starts_with('|')) {
            self.lines = ahead;
            if !(self.markdown && line.is_markdown_rule()) {
                rows.push(self.row(line));
            }
        }
        if let Some(ragged) = rows.iter().find(|row| !is_prose && row.cells.len() != rows[0].cells.len()) {
            self.check_width(&rows[0], ragged);
        }
        rows
    }

    /// The delimiter, if `line` opens a fence. Prose may start with a quotation in triple quotes.
    pub fn fence(&self, line: Line) -> Option<&'static str> {
        self.delimiter(line).filter(|delimiter| !(delimiter.starts_with('"') && line.text[3..].contains('"')))
    }

    fn fenced(&mut self, open: Line, delimiter: &'static str) -> Option<DocStringBlock> {
        let block = self.doc_string(open, delimiter);
        if block.is_none() {
            let message = "this fence is never closed, so it would hide the rest of the file";
            self.fail(open.at, message, format!("close it with a line of {delimiter}"));
        }
        block
    }
}

fn is_prose(text: &str) -> bool {
    match text.chars().next() {
        Some('A'..='Z') => ends_sentence(text),
        first => !first.is_some_and(|c| c.is_ascii_lowercase()),
    }
}

/// What follows the word, if this is a `waypoint` line and not a sentence such as "A waypoint names a goal."
pub(super) fn waypoint(step: &Step) -> Option<&str> {
    if step.keyword.is_empty() && is_prose(&step.text) {
        return None;
    }
    let text = std::iter::successors(Some(step.text.as_str()), |text| strip_stop_word(text)).last()?;
    let (word, rest) = text.split_once(char::is_whitespace)?;
    word.eq_ignore_ascii_case("waypoint").then(|| rest.trim_start())
}
