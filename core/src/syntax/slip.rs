//! Telling what a line that is not Gherkin was meant to be.

use std::sync::Arc;

use super::dialect::ADD_NARRATIVE_LINE;
use super::language::{Language, Section};
use super::line::{Line, ends_sentence};
use super::narrative::INCLUDE;
use super::scanner::error_at;
use crate::{Diagnostic, Source};

/// The words and names that are one letter from `Given`, `When` or `Then`.
const NEAR_WORDS: [&str; 26] = [
    "chen", "give", "giver", "gives", "hen", "liven", "riven", "shen", "teen", "ten", "than", "the", "thea", "thee",
    "them", "then", "theo", "they", "thin", "wen", "when", "whet", "whew", "whey", "wren", "zhen",
];

/// The start of a line that is nearly a keyword.
pub(super) struct Slip<'s> {
    pub keyword: &'static str,
    pub written: &'s str,
    pub rest: &'s str,
    pub kind: SlipKind,
}

/// How a [`Slip`] differs from its keyword, the surest sign of a mistake first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SlipKind {
    /// The keyword itself, out of place or with punctuation after it.
    Separator,
    Case,
    /// Two letters swapped.
    Swap,
    Spelling,
    /// No space after a step's keyword, or no colon after a heading's.
    Joined,
}

impl SlipKind {
    fn between(written: &str, keyword: &str) -> Option<Self> {
        if written == keyword {
            return Some(Self::Separator);
        }
        if written.len() > keyword.len() + 8 {
            return None;
        }
        let (written, keyword) = (written.to_lowercase(), keyword.to_lowercase());
        let allowed = match keyword.chars().count() {
            ..3 => 0,
            3..8 => 1,
            _ => 2,
        };
        match strsim::osa_distance(&written, &keyword) {
            0 => Some(Self::Case),
            distance if distance > allowed => None,
            distance if strsim::levenshtein(&written, &keyword) > distance => Some(Self::Swap),
            _ => Some(Self::Spelling),
        }
    }
}

impl<'s> Slip<'s> {
    /// Each step keyword that `text` nearly starts with.
    pub fn of_step(text: &'s str, language: &Language) -> impl Iterator<Item = Self> {
        let is_separator = |c: char| c.is_whitespace() || matches!(c, ':' | ',');
        language.steps.iter().filter_map(move |(keyword, _)| {
            let keyword = keyword.trim_end();
            let end = text.match_indices(is_separator).nth(keyword.matches(' ').count()).map(|(end, _)| end);
            let near = end.and_then(|end| Some((end, SlipKind::between(&text[..end], keyword)?)));
            let (end, kind) = near.or(text.starts_with(keyword).then_some((keyword.len(), SlipKind::Joined)))?;
            Some(Self { keyword, written: &text[..end], rest: text[end..].trim_start_matches(is_separator), kind })
        })
    }

    /// The step keyword that is two slips from the first word of `text`, as `Given` is from `Gvn`.
    pub fn of_garbled_step(text: &'s str, language: &Language) -> Option<Self> {
        let (written, rest) = text.split_once(char::is_whitespace).filter(|(written, _)| written.len() < 64)?;
        let is_near = |keyword: &&str| {
            let (written, keyword) = (written.to_lowercase(), keyword.to_lowercase());
            let starts_alike = keyword.chars().take(2).any(|letter| written.starts_with(letter));
            let is_long = keyword.chars().count() > 3 && written.chars().count() > 2;
            starts_alike && is_long && strsim::osa_distance(&written, &keyword) == 2
        };
        let keyword = language.steps.iter().map(|(keyword, _)| keyword.trim_end()).find(is_near)?;
        Some(Self { keyword, written, rest: rest.trim_start(), kind: SlipKind::Spelling })
    }

    /// Whether what is written is no word, and so can only be its keyword. This is known of English alone.
    pub fn is_no_word(&self) -> bool {
        self.kind == SlipKind::Spelling
            && ["Given", "When", "Then"].contains(&self.keyword)
            && !NEAR_WORDS.iter().any(|word| word.eq_ignore_ascii_case(self.written))
    }

    /// Whether what is written starts too many English sentences to be taken for a slip on that ground alone.
    pub fn opens_prose(&self) -> bool {
        ["the", "they", "an", "any"].iter().any(|word| word.eq_ignore_ascii_case(self.written))
    }

    /// The heading that `text` is nearest to, among the `wanted`.
    pub fn of_heading(text: &'s str, language: &Language, wanted: impl Fn(Section) -> bool) -> Option<Self> {
        let slips = language.headings.iter().filter(|(_, section)| wanted(*section)).filter_map(|&(keyword, _)| {
            let near = text.split_once(':').and_then(|(written, rest)| {
                Some(Self { keyword, written, rest, kind: SlipKind::between(written, keyword)? })
            });
            let rest = text.strip_prefix(keyword).filter(|rest| !rest.starts_with(char::is_alphanumeric));
            let rest = rest.filter(|_| !ends_sentence(text));
            near.or(rest.map(|rest| Self { keyword, written: keyword, rest, kind: SlipKind::Joined }))
        });
        slips.min_by_key(|slip| (slip.kind, slip.keyword.len().abs_diff(slip.written.len()), slip.rest.len()))
    }

    pub fn step_help(&self, line: Line) -> String {
        let Self { keyword, written, .. } = self;
        match (self.kind, line.text[written.len()..].chars().next()) {
            (SlipKind::Separator, Some(c)) if c.is_whitespace() => {
                format!("in Markdown a step is a list item: write `* {keyword} ...`")
            }
            (SlipKind::Separator | SlipKind::Joined, _) => format!("write `{keyword}`, one space, and then the step"),
            (SlipKind::Case, _) => format!("keywords are case-sensitive: write `{keyword}`, not `{written}`"),
            _ => format!("did you mean `{keyword}`?"),
        }
    }

    pub fn heading_help(&self) -> String {
        let Self { keyword, written, .. } = self;
        match self.kind {
            SlipKind::Separator => {
                format!("`{keyword}:` cannot stand here; the order is feature, background, scenarios")
            }
            SlipKind::Case => format!("keywords are case-sensitive: write `{keyword}:`, not `{written}:`"),
            SlipKind::Joined => format!("a heading needs its colon: write `{keyword}:`"),
            _ if written.contains('\u{a0}') => format!("it has a non-breaking space (U+00A0): retype `{keyword}:`"),
            _ => format!("did you mean `{keyword}:`?"),
        }
    }
}

/// The error for a line that the grammar does not allow where it stands.
pub(super) fn unexpected(
    source: &Arc<Source>,
    line: Line,
    language: &Language,
    section: Option<Section>,
    after_tags: bool,
) -> Diagnostic {
    let expected = match section {
        None => "`Feature:`",
        _ if after_tags => "a scenario, examples or a rule under the tags above",
        Some(Section::Examples) => "a row of examples, tags or a heading",
        Some(Section::Activity) => "tags or a heading after the activity's last waypoint",
        Some(_) => "a step, a table, a doc string, tags or a heading",
    };
    let error = error_at(source, line.at, format!("expected {expected}"));
    let text = line.text;
    if text.starts_with('|') || text.starts_with("\"\"\"") || text.starts_with("```") {
        error.help("a step takes at most one table and one doc string, directly under it").help(ADD_NARRATIVE_LINE)
    } else if text.starts_with(['“', '”']) {
        error.help("these are curly quotes: a doc string opens and closes with three straight ones")
    } else if text.starts_with(INCLUDE) || text.starts_with(";;") {
        error.help("`Backgrounds:` and `;;` belong to narratives").help(ADD_NARRATIVE_LINE)
    } else if language.step(text).is_some() {
        error.help("a step belongs under `Scenario:` or `Background:`, with no tags or examples between")
    } else if section.is_some() && language.headings(text).any(|(_, section)| section == Section::Feature) {
        error.help("a Gherkin file has one feature: move this one to a file of its own").help(ADD_NARRATIVE_LINE)
    } else if let Some(code) = Language::of_feature_line(text).filter(|_| section.is_none()) {
        error.help(format!("for the keywords of that language, make `# language: {code}` the first line"))
    } else if let Some(slip) = Slip::of_heading(text, language, |_| true) {
        error.help(slip.heading_help())
    } else {
        let slip = Slip::of_step(text, language).min_by_key(|slip| slip.kind);
        let error = match slip.filter(|slip| slip.kind <= SlipKind::Swap || !ends_sentence(text)) {
            Some(slip) => error.help(slip.step_help(line)),
            None => error,
        };
        error
            .help("in Gherkin a step starts with a keyword such as `Given`, and a comment with `#`")
            .help(ADD_NARRATIVE_LINE)
    }
}
