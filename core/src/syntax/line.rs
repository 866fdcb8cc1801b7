//! One line of a file, and what can be told from it alone.

use super::Position;

/// A line without its line end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line<'s> {
    /// Where `text` starts.
    pub at: Position,
    /// The whole line.
    pub raw: &'s str,
    /// The line without the space around it.
    pub text: &'s str,
}

impl<'s> Line<'s> {
    pub fn new(number: u32, raw: &'s str) -> Self {
        let spaces = raw.bytes().take_while(|byte| *byte == b' ').count();
        let line =
            Self { at: Position { line: number, column: 1 + spaces as u32 }, raw, text: raw[spaces..].trim_end() };
        // Text that is pasted from a page may start with a mark that has no width, which would turn a step into prose.
        let is_unseen = |c: char| c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
        line.after(line.text.len() - line.text.trim_start_matches(is_unseen).len())
    }

    /// The rest of the line after `bytes` of its text and any space.
    pub fn after(self, bytes: usize) -> Self {
        let text = self.text[bytes..].trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        Self { at: self.position_of(self.text.len() - text.len()), text, ..self }
    }

    /// Where a byte of the text is.
    pub fn position_of(self, byte: usize) -> Position {
        Position { column: self.at.column + self.text[..byte].chars().count() as u32, ..self.at }
    }

    /// The whole line without up to `columns` of its indentation.
    pub fn outdented(self, columns: u32) -> &'s str {
        let mut rest = self.raw.chars();
        rest.by_ref().take(columns.min(self.at.column - 1) as usize).for_each(drop);
        rest.as_str()
    }

    /// The line without its `;;` comment, which cannot start inside quotes.
    pub fn uncommented(self) -> Self {
        let bytes = self.text.as_bytes();
        let mut from = 0;
        while let Some(found) = memchr::memchr2(b';', b'"', &bytes[from..]) {
            from += found + 1;
            if bytes[from - 1] == b'"' {
                from += memchr::memchr(b'"', &bytes[from..]).map_or(0, |close| close + 1);
            } else if bytes.get(from) == Some(&b';') {
                return Self { text: self.text[..from - 1].trim_end(), ..self };
            }
        }
        self
    }

    /// The value, if this is a comment such as `# language: fr`.
    pub fn directive(self, name: &str) -> Option<&'s str> {
        let value =
            self.text.strip_prefix('#')?.trim_start().strip_prefix(name)?.trim_start().strip_prefix(':')?.trim();
        let is_word = value.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-' || byte == b'_');
        (is_word && !value.is_empty()).then_some(value)
    }

    /// What follows the marks of a Markdown heading.
    pub fn markdown_heading(self) -> Option<Self> {
        let marks = self.text.bytes().take_while(|byte| *byte == b'#').count();
        ((1..=6).contains(&marks) && self.text[marks..].starts_with(char::is_whitespace)).then(|| self.after(marks))
    }

    /// What follows a Markdown bullet.
    pub fn markdown_item(self) -> Option<Self> {
        self.text.starts_with(['*', '+', '-']).then(|| self.after(1))
    }

    /// Whether this is the `| --- |` line under the header of a Markdown table.
    pub fn is_markdown_rule(self) -> bool {
        self.text.starts_with('|')
            && self.text.contains('-')
            && self.text.chars().all(|c| matches!(c, '|' | '-' | ':') || c.is_whitespace())
    }
}

/// Whether `text` ends as a sentence of prose does.
pub(super) fn ends_sentence(text: &str) -> bool {
    text.ends_with(['.', '!', '?', ':', ';'])
}

/// Whether `text`, if it is description, leaves a sentence for the next line to finish.
pub(super) fn leaves_sentence_open(text: &str) -> bool {
    !ends_sentence(text) && !text.starts_with(['#', '@', '|'])
}

pub(super) fn starts_lower_case(text: &str) -> bool {
    text.starts_with(char::is_lowercase)
}

/// `text` without its first word, if that is one of the narrative language's stop words.
pub fn strip_stop_word(text: &str) -> Option<&str> {
    const STOP_WORDS: [&str; 11] = ["given", "when", "then", "and", "should", "the", "it", "i'm", "i", "an", "a"];
    let (word, rest) = text.split_once(char::is_whitespace)?;
    let rest = rest.trim_start();
    match rest.split_once(char::is_whitespace) {
        Some((am, rest)) if word.eq_ignore_ascii_case("i") && am.eq_ignore_ascii_case("am") => Some(rest.trim_start()),
        _ => STOP_WORDS.iter().any(|stop| stop.eq_ignore_ascii_case(word)).then_some(rest),
    }
}
