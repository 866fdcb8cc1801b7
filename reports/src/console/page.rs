//! Styled text in which users' words cannot act as terminal codes.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use haibun_core::printable;

use crate::words::{clip, count};

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const ITALIC: Style = Style::new().italic();
pub(super) const GREEN: Style = AnsiColor::Green.on_default();
pub(super) const RED: Style = AnsiColor::Red.on_default();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(super) const CYAN: Style = AnsiColor::Cyan.on_default();

const LINE_CHARACTERS: usize = 1_000;

/// Text being laid out.
pub(crate) struct Page {
    pub(super) text: String,
    styled: bool,
}

impl Page {
    pub(super) fn new(styled: bool) -> Self {
        Self { text: String::new(), styled }
    }

    /// What `write` lays out, without styles.
    pub(crate) fn plain(write: impl FnOnce(&mut Self)) -> String {
        let mut page = Self::new(false);
        write(&mut page);
        page.text
    }

    pub(super) fn indent(&mut self, columns: usize) -> &mut Self {
        self.text.extend(std::iter::repeat_n(' ', columns));
        self
    }

    /// Adds words to the line. A line break in them is shown as a sign.
    pub(super) fn put(&mut self, style: Style, words: &str) -> &mut Self {
        let words = clip(words, LINE_CHARACTERS);
        let is_tame = words.bytes().all(|byte| matches!(byte, b' '..=b'~'));
        let words = if is_tame { words } else { printable(&words).replace('\n', "␊").into() };
        if self.styled && !style.is_plain() {
            let _ = write!(self.text, "{style}{words}{style:#}");
        } else {
            self.text.push_str(&words);
        }
        self
    }

    pub(super) fn end(&mut self) -> &mut Self {
        self.text.push('\n');
        self
    }

    pub(super) fn line(&mut self, indent: usize, style: Style, words: &str) -> &mut Self {
        self.indent(if words.is_empty() { 0 } else { indent }).put(style, words).end()
    }

    /// Adds up to `most` lines of `text`: of a longer one, its start and its end.
    pub(super) fn block(&mut self, indent: usize, style: Style, text: &str, most: usize) -> &mut Self {
        let hidden = text.lines().count().saturating_sub(most);
        let gap = most - most / 3;
        for (number, line) in text.lines().enumerate() {
            if hidden > 1 && number == gap {
                self.line(indent, DIM, &format!("… {}", count(hidden, "more line")));
            } else if hidden <= 1 || !(gap..gap + hidden).contains(&number) {
                self.line(indent, style, line);
            }
        }
        self
    }

    /// Adds `label: text`, with further lines of the text under its first.
    pub(super) fn labelled(
        &mut self,
        indent: usize,
        (style, label): (Style, &str),
        text: &str,
        most: usize,
    ) -> &mut Self {
        let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
        self.indent(indent).put(style, label).put(style, ": ").put(PLAIN, first.trim_end_matches('\r')).end();
        self.block(indent + label.chars().count() + 2, PLAIN, rest, most)
    }

    /// Adds lines that are already safe and styled.
    pub(super) fn rendered(&mut self, indent: usize, styled: &str) -> &mut Self {
        for line in styled.lines() {
            self.indent(indent);
            if self.styled {
                self.text.push_str(line);
            } else {
                self.text.extend(anstream::adapter::strip_str(line));
            }
            self.end();
        }
        self
    }
}
