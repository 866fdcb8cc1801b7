//! Errors that a user can act on: what is wrong, where, and the remedy.

use std::borrow::Cow;
use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{Masked, Place};

/// A fault in what the user gave us.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    /// What is wrong.
    pub message: Masked,
    /// Where, if it is in a file.
    pub place: Option<Place>,
    /// Remedies, the most likely first.
    pub help: Vec<Masked>,
}

impl Diagnostic {
    /// A diagnostic with no place or remedy yet.
    pub fn new(message: impl Into<Masked>) -> Self {
        Self { message: message.into(), place: None, help: Vec::new() }
    }

    /// Says where the fault is.
    pub fn at(self, place: Place) -> Self {
        Self { place: Some(place), ..self }
    }

    /// Adds a remedy.
    pub fn help(mut self, help: impl Into<Masked>) -> Self {
        self.help.push(help.into());
        self
    }

    /// Adds "did you mean" if one of `known` is close to `written`.
    pub fn suggest<'a>(self, written: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match closest(written, known) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    /// The diagnostic as a compiler would print it, with ANSI styles that `anstream` can strip.
    pub fn render(&self) -> String {
        let excerpt = self.place.as_ref().map(|place| (place, place.excerpt()));
        let excerpt = excerpt.as_ref().map(|(place, text)| Excerpt {
            path: place.path(),
            line: place.line,
            column: place.column,
            text,
        });
        render_error(&self.message.get(), excerpt, self.help.iter().map(Masked::get))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        write!(f, "{}", self.message)?;
        self.help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}

impl std::error::Error for Diagnostic {}

/// One line of a file, to show under an error.
#[derive(Clone, Copy, Debug)]
pub struct Excerpt<'a> {
    /// The file.
    pub path: &'a str,
    /// The line's number.
    pub line: u32,
    /// The character at which the marker starts, from 1.
    pub column: u32,
    /// The line.
    pub text: &'a str,
}

/// Lays out an error, its source line and its remedies, with ANSI styles.
pub fn render_error<'a>(
    message: &'a str,
    excerpt: Option<Excerpt<'a>>,
    help: impl IntoIterator<Item = Cow<'a, str>>,
) -> String {
    let mut group = Group::with_title(Level::ERROR.primary_title(printable(message)));
    if let Some(Excerpt { path, line, column, text }) = excerpt {
        let (text, end) = (printable(text), printable(text).trim_end().len());
        let start = text.char_indices().nth(column.saturating_sub(1) as usize).map_or(end, |(at, _)| at.min(end));
        let marker = AnnotationKind::Primary.span(start..end);
        group = group.element(Snippet::source(text).path(printable(path)).line_start(line as usize).annotation(marker));
    }
    let help = help.into_iter().map(|help| Level::HELP.message(printable(&help).into_owned()));
    Renderer::styled().render(&[group.elements(help)])
}

/// Text that is safe on a terminal and legal in XML: control characters other than newline and tab become visible.
pub fn printable(text: &str) -> Cow<'_, str> {
    let harmful = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(harmful) {
        return text.into();
    }
    let picture = |c: char| char::from_u32(0x2400 + c as u32).filter(|_| c < ' ').unwrap_or('\u{fffd}');
    text.replace("\r\n", "\n").chars().map(|c| if harmful(c) { picture(c) } else { c }).collect()
}

/// The one of `known` that `written` is most likely a slip for.
pub fn closest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let written = written.to_lowercase();
    let allowed = (written.chars().count() / 3).clamp(1, 4);
    known
        .into_iter()
        .filter(|name| name.len().abs_diff(written.len()) <= allowed * 4)
        .map(|name| (strsim::osa_distance(&written, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}
