//! Tags that tell the runner how to run a test.

use std::sync::Arc;
use std::time::Duration;

use super::Controls;
use crate::syntax::Located;
use crate::{Diagnostic, Source};

const FORMS: [(&str, &str); 7] = [
    ("serial", "@serial"),
    ("lock", "@lock(NAME)"),
    ("allow.skipped", "@allow.skipped"),
    ("no-rerun", "@no-rerun"),
    ("retry", "@retry, @retry(3) or @retry(3).after(1s)"),
    ("timeout", "@timeout(10s)"),
    ("until", "@until(2m)"),
];

impl Controls {
    /// Later tags, which are nearer the test, override earlier ones.
    pub(super) fn from_tags<'t>(
        source: &Arc<Source>,
        tags: impl Iterator<Item = &'t Located>,
    ) -> Result<Self, Diagnostic> {
        let mut controls = Self::default();
        for tag in tags {
            let text = tag.text.trim_start_matches('@');
            let end = text.find('(').map_or(text.len(), |at| text[..at].strip_suffix(".after").map_or(at, str::len));
            let (name, rest) = text.split_at(end);
            let Some((name, form)) = FORMS.iter().find(|(known, _)| is_spelling_of(name, rest, known)) else {
                continue;
            };
            // A bare `@timeout` or `@lock` is an ordinary tag in many suites.
            if rest.is_empty() && matches!(*name, "lock" | "timeout" | "until") {
                continue;
            }
            if !text.starts_with(name) || controls.apply(name, rest, tag).is_none() {
                let error = Diagnostic::new(format!("`{}` is not a valid control tag", tag.text));
                return Err(error.at(source.place(tag.at.line, tag.at.column)).help(format!("write it as {form}")));
            }
        }
        Ok(controls)
    }

    fn apply(&mut self, name: &str, rest: &str, tag: &Located) -> Option<()> {
        fn inside(text: &str) -> Option<&str> {
            text.strip_prefix('(')?.strip_suffix(')').filter(|inner| !inner.is_empty() && !inner.contains(['(', ')']))
        }
        let duration = |text| parse_duration(inside(text)?).ok();
        match (name, rest) {
            ("serial", "") => self.serial = true,
            ("allow.skipped", "") => self.allow_skipped = true,
            ("no-rerun", "") => self.no_rerun = true,
            ("lock", _) => self.locks.push(tag.text.substr_from(inside(rest)?)),
            ("timeout", _) => self.step_timeout = Some(duration(rest).filter(|limit| !limit.is_zero())?),
            ("until", _) => self.until_timeout = Some(duration(rest)?),
            ("retry", _) => {
                let (count, after) =
                    rest.split_once(".after").map_or((rest, None), |(count, after)| (count, Some(after)));
                let count = if count.is_empty() { None } else { Some(inside(count)?.parse().ok()?) };
                let after = if let Some(after) = after { Some(duration(after)?) } else { None };
                self.retry = Some((count, after));
            }
            _ => return None,
        }
        Some(())
    }
}

/// A slip in a control tag would otherwise be an ordinary tag, which controls nothing.
fn is_spelling_of(name: &str, rest: &str, known: &str) -> bool {
    let letters =
        |text: &str| text.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_ascii_lowercase();
    name == known
        || name.len().abs_diff(known.len()) <= 1
            && (letters(name) == letters(known)
                || !rest.is_empty() && known.len() > 4 && strsim::osa_distance(name, known) == 1)
}

/// Reads a duration such as `500ms`, `1.5s` or `2m`.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let duration = text.parse::<jiff::SignedDuration>().ok().and_then(|signed| signed.try_into().ok());
    duration.ok_or_else(|| format!("`{text}` is not a duration such as 500ms, 2s or 5m"))
}
