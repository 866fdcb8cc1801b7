//! An expected value beside the actual one.

use imara_diff::{Algorithm, BasicLineDiffPrinter, Diff, InternedInput, UnifiedDiffConfig};

use super::page::{DIM, GREEN, PLAIN, Page, RED};
use crate::words::{clip, count};

/// The longest value that is shown whole, on one line.
const SHORT: usize = 100;
const DIFF_LINES: usize = 60;

pub(super) fn compare(page: &mut Page, indent: usize, expected: &str, actual: &str) {
    let is_long = expected.len().max(actual.len()) > SHORT;
    match (is_long.then(|| unfolded(expected).zip(unfolded(actual))).flatten()).filter(|(left, right)| left != right) {
        Some((expected, actual)) => by_lines(page, indent, &expected, &actual),
        None if expected != actual && expected.contains('\n') && actual.contains('\n') => {
            by_lines(page, indent, expected, actual)
        }
        None => side_by_side(page, indent, expected, actual, is_long),
    }
}

/// JSON with a line for each field.
fn unfolded(text: &str) -> Option<String> {
    let mut json: serde_json::Value = serde_json::from_str(text).ok()?;
    json.sort_all_objects();
    (json.is_object() || json.is_array()).then(|| format!("{json:#}"))
}

/// Of long values, the part around their first difference.
fn side_by_side(page: &mut Page, indent: usize, expected: &str, actual: &str, is_long: bool) {
    let same = expected.chars().zip(actual.chars()).take_while(|(left, right)| left == right).count();
    let skipped = if is_long { same.saturating_sub(SHORT / 3) } else { 0 };
    for (label, style, value) in [("expected: ", GREEN, expected), ("  actual: ", RED, actual)] {
        let rest = &value[value.char_indices().nth(skipped).map_or(value.len(), |(at, _)| at)..];
        page.indent(indent).put(PLAIN, label).put(DIM, if skipped > 0 { "…" } else { "" });
        // Quotes show what would be invisible.
        let quote = if value.is_empty() || value.trim() != value { "\"" } else { "" };
        page.put(style, &format!("{quote}{}{quote}", clip(rest, SHORT))).end();
    }
    if is_long && expected != actual {
        page.indent(indent + "expected: ".len() + same - skipped + usize::from(skipped > 0));
        page.put(DIM, &format!("^ they differ from character {}", same + 1)).end();
    }
    // A non-breaking space, or an accent that is a character of its own, looks like what was expected.
    let differing = |value: &str| value.chars().skip(same).take(2).collect::<String>();
    let (expected, actual) = (differing(expected), differing(actual));
    if expected.chars().chain(actual.chars()).any(is_deceptive) {
        let (expected, actual) = (expected.escape_default(), actual.escape_default());
        page.line(indent, DIM, &format!("at character {}, `{expected}` was expected, and it is `{actual}`", same + 1));
    }
}

fn is_deceptive(c: char) -> bool {
    !c.is_ascii() && c.is_whitespace() || matches!(c, '\u{300}'..='\u{36f}' | '\u{200b}'..='\u{200f}' | '\u{feff}')
}

fn by_lines(page: &mut Page, indent: usize, expected: &str, actual: &str) {
    page.indent(indent).put(GREEN, "- expected").put(PLAIN, "  ").put(RED, "+ actual").end();
    let input = InternedInput::new(expected, actual);
    let (diff, printer) = (Diff::compute(Algorithm::Myers, &input), BasicLineDiffPrinter(&input.interner));
    let unified = diff.unified_diff(&printer, UnifiedDiffConfig::default(), &input).to_string();
    let lines: Vec<_> = unified.split_terminator('\n').skip(unified.starts_with("@@ -1,").into()).collect();
    for line in lines.iter().take(DIFF_LINES) {
        let (style, sign, text) = match line.split_at(1) {
            ("@", _) => (DIM, "…", ""),
            ("-", text) => (GREEN, "- ", text),
            ("+", text) => (RED, "+ ", text),
            (_, text) => (DIM, "  ", text),
        };
        page.indent(indent).put(style, sign).put(style, text).end();
    }
    if lines.len() > DIFF_LINES {
        page.line(indent, DIM, &format!("… {}", count(lines.len() - DIFF_LINES, "more line")));
    }
}
