//! The line scanner, and the pieces that both dialects share: headings, tags, steps, tables and doc strings.

use std::borrow::Cow;
use std::sync::Arc;

use super::line::Line;
use super::{DocStringBlock, Heading, KeywordType, Located, Position, Row, Step};
use crate::{Diagnostic, Source, Text, limits};

/// Past this many, a file's errors have one cause and more would only hide it.
pub(super) const MOST_ERRORS: usize = 100;

/// The lines of a text. A copy is a bookmark.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lines<'s> {
    rest: &'s str,
    number: u32,
}

impl<'s> Lines<'s> {
    pub fn of(source: &'s Source) -> Self {
        Self { rest: source.expose(), number: 0 }
    }

    /// The start of the line after the last one read.
    pub fn position(&self) -> Position {
        Position { line: self.number + 1, column: 1 }
    }
}

impl<'s> Iterator for Lines<'s> {
    type Item = Line<'s>;

    fn next(&mut self) -> Option<Line<'s>> {
        if self.rest.is_empty() {
            return None;
        }
        let end = memchr::memchr(b'\n', self.rest.as_bytes()).unwrap_or(self.rest.len());
        let raw = &self.rest[..end];
        self.rest = self.rest.get(end + 1..).unwrap_or_default();
        self.number += 1;
        Some(Line::new(self.number, raw.strip_suffix('\r').unwrap_or(raw)))
    }
}

/// An error at a position in `source`.
pub(super) fn error_at(source: &Arc<Source>, at: Position, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(message.into()).at(source.place(at.line, at.column))
}

/// `value`, unless there are errors: then the first of each line, in the file's order.
pub(super) fn unless_errors<T>(value: T, mut errors: Vec<Diagnostic>) -> Result<T, Vec<Diagnostic>> {
    let line = |error: &Diagnostic| error.place.as_ref().map(|place| place.line);
    errors.sort_by_key(line);
    errors.dedup_by_key(|error| line(error));
    errors.truncate(MOST_ERRORS);
    if errors.is_empty() { Ok(value) } else { Err(errors) }
}

/// Reads a source line by line, and keeps the errors found on the way.
pub(super) struct Scanner<'s> {
    pub source: &'s Arc<Source>,
    pub lines: Lines<'s>,
    pub markdown: bool,
    pub errors: Vec<Diagnostic>,
}

impl<'s> Scanner<'s> {
    pub fn new(source: &'s Arc<Source>, markdown: bool) -> Self {
        let mut scanner = Self { source, lines: Lines::of(source), markdown, errors: Vec::new() };
        if let Some(first) = Lines::of(source).next().filter(|line| line.text.contains('\r')) {
            scanner.fail(first.at, "the lines of this file end in a bare carriage return", "save it with LF or CRLF");
        }
        scanner
    }

    /// The next line, unless there are too many errors to go on.
    pub fn line(&mut self) -> Option<Line<'s>> {
        if self.errors.len() < MOST_ERRORS { self.lines.next() } else { None }
    }

    pub fn fail(&mut self, at: Position, message: impl Into<String>, help: impl Into<String>) {
        self.errors.push(error_at(self.source, at, message).help(help.into()));
    }

    /// `part`, which must be a slice of the source, without a copy.
    pub fn text(&self, part: &str) -> Text {
        self.source.expose().substr_from(part)
    }

    pub fn located(&self, line: Line) -> Located {
        Located { at: line.at, text: self.text(line.text) }
    }

    /// The heading on a line that starts with `keyword` and a colon.
    pub fn heading(&self, line: Line, keyword: &'static str, tags: Vec<Located>) -> Heading {
        let name = self.text(line.text[keyword.len() + 1..].trim_start());
        Heading { at: line.at, keyword, name, description: Text::new(), tags }
    }

    /// The step on a line that starts with `keyword`.
    pub fn step(&mut self, line: Line, (keyword, keyword_type): (&'static str, KeywordType)) -> Step {
        let (at, text) = (line.at, line.text[keyword.trim_end().len()..].trim_start());
        if text.len() > limits::STEP_BYTES {
            self.errors.push(step_too_long(self.source, at));
        }
        Step { at, keyword, keyword_type, text: self.text(text), argument: None }
    }

    /// The tags on a line that starts with `@`, or the place of one that has a space in it.
    pub fn tags(&self, line: Line) -> Result<Vec<Located>, Position> {
        let is_comment = |at: &usize| line.text[..*at].ends_with(char::is_whitespace);
        let end = memchr::memchr_iter(b'#', line.text.as_bytes()).find(is_comment).unwrap_or(line.text.len());
        let (mut tags, mut rest) = (Vec::new(), Line { text: &line.text[..end], ..line });
        while !rest.text.is_empty() {
            let length = rest.text[1..].find('@').map_or(rest.text.len(), |next| next + 1);
            let tag = rest.text[..length].trim_end();
            if tag.contains(char::is_whitespace) {
                return Err(rest.at);
            }
            if tag != "@" {
                tags.push(Located { at: rest.at, text: self.text(tag) });
            }
            rest = rest.after(length);
        }
        Ok(tags)
    }

    /// The `` `@tags` `` anywhere on a line of Markdown.
    pub fn markdown_tags(&self, mut line: Line) -> Vec<Located> {
        let mut tags = Vec::new();
        while let Some(open) = line.text.find("`@") {
            line = line.after(open + 1);
            match line.text.split_once('`') {
                Some(("@", _)) => {}
                Some((tag, _)) => {
                    tags.push(Located { at: line.at, text: self.text(tag) });
                    line = line.after(tag.len() + 1);
                }
                None => break,
            }
        }
        tags
    }

    /// The row on a line that starts with `|`. What follows the last `|` is no part of it.
    pub fn row(&self, line: Line) -> Row {
        let mut cells = Vec::with_capacity(memchr::memchr_iter(b'|', line.text.as_bytes()).count() - 1);
        let mut rest = line.after(1);
        while let Some(end) = cell_end(rest.text) {
            let cell = rest.text[..end].trim_end();
            let text = if cell.contains('\\') { unescape_cell(cell).into() } else { self.text(cell) };
            cells.push(Located { at: rest.at, text });
            rest = rest.after(end + 1);
        }
        Row { at: line.at, cells }
    }

    /// Reports `row` if it is not as wide as the first of its table.
    pub fn check_width(&mut self, first: &Row, row: &Row) {
        let (expected, found) = (first.cells.len(), row.cells.len());
        if expected != found {
            let message =
                format!("inconsistent cell count within the table: {found} here, {expected} in its first row");
            self.fail(row.at, message, "end every cell with `|`, and write `\\|` for a bar inside one");
        }
    }

    /// The delimiter, if `line` opens a doc string.
    pub fn delimiter(&self, line: Line) -> Option<&'static str> {
        const BACKTICKS: &str = "````````````````````````````````";
        match line.text.bytes().take_while(|byte| *byte == b'`').count() {
            count @ 3.. => BACKTICKS.get(..if self.markdown { count } else { 3 }),
            _ => (!self.markdown && line.text.starts_with("\"\"\"")).then_some("\"\"\""),
        }
    }

    /// Reads the doc string that `open` starts. `None` if the file ends first.
    pub fn doc_string(&mut self, open: Line, delimiter: &'static str) -> Option<DocStringBlock> {
        let escaped = if delimiter.starts_with('"') { r#"\"\"\""# } else { r"\`\`\`" };
        let mut content: Vec<Cow<str>> = Vec::new();
        loop {
            let line = self.lines.next()?;
            if line.text.strip_prefix(delimiter).is_some_and(|rest| !self.markdown || rest.is_empty()) {
                break;
            }
            let text = line.outdented(open.at.column - 1);
            let has_escape = !self.markdown && text.contains(escaped);
            content.push(if has_escape { text.replace(escaped, delimiter).into() } else { text.into() });
        }
        let media_type = Some(open.after(delimiter.len()).text).filter(|word| !word.is_empty());
        let media_type = media_type.map(|word| self.text(word));
        Some(DocStringBlock { at: open.at, delimiter, media_type, content: content.join("\n").into() })
    }
}

pub(super) fn step_too_long(source: &Arc<Source>, at: Position) -> Diagnostic {
    error_at(source, at, format!("this makes a step longer than the limit of {} KiB", limits::STEP_BYTES >> 10))
        .help("put long text in a doc string under the step")
}

pub(super) fn too_many_scenarios(source: &Arc<Source>, at: Position) -> Diagnostic {
    error_at(source, at, format!("this file passes the limit of {} scenarios", limits::FILE_SCENARIOS))
        .help("split it into several files")
}

/// The first `|` that is not escaped.
fn cell_end(text: &str) -> Option<usize> {
    let mut escaped = false;
    text.bytes().position(|byte| {
        let ends = byte == b'|' && !escaped;
        escaped = byte == b'\\' && !escaped;
        ends
    })
}

fn unescape_cell(cell: &str) -> String {
    let (mut text, mut chars) = (String::with_capacity(cell.len()), cell.chars().peekable());
    while let Some(c) = chars.next() {
        text.push(match chars.next_if(|next| c == '\\' && matches!(next, 'n' | '|' | '\\')) {
            Some('n') => '\n',
            Some(escaped) => escaped,
            None => c,
        });
    }
    text
}
