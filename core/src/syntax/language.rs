//! Gherkin's keywords in each spoken language.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::KeywordType;

const TABLE: &str = include_str!("languages.tsv");

/// What a heading opens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Section {
    Feature,
    Rule,
    Background,
    Scenario,
    Outline,
    Examples,
    Activity,
}

impl Section {
    pub fn has_steps(self) -> bool {
        matches!(self, Self::Background | Self::Scenario | Self::Outline)
    }
}

/// The keywords of one language.
#[derive(Debug)]
pub(super) struct Language {
    pub code: &'static str,
    pub headings: Cow<'static, [(&'static str, Section)]>,
    /// Longest first, since one may start another.
    pub steps: Cow<'static, [(&'static str, KeywordType)]>,
}

/// A narrative knows the first seven.
const ENGLISH_HEADINGS: &[(&str, Section)] = &[
    ("Feature", Section::Feature),
    ("Rule", Section::Rule),
    ("Background", Section::Background),
    ("Scenario", Section::Scenario),
    ("Scenario Outline", Section::Outline),
    ("Scenario Template", Section::Outline),
    ("Activity", Section::Activity),
    ("Business Need", Section::Feature),
    ("Ability", Section::Feature),
    ("Example", Section::Scenario),
    ("Examples", Section::Examples),
    ("Scenarios", Section::Examples),
];

/// A narrative knows the first four.
const ENGLISH_STEPS: &[(&str, KeywordType)] = &[
    ("Given ", KeywordType::Context),
    ("When ", KeywordType::Action),
    ("Then ", KeywordType::Outcome),
    ("And ", KeywordType::Conjunction),
    ("But ", KeywordType::Conjunction),
    ("* ", KeywordType::Unknown),
];

impl Language {
    /// Written out, so that most runs never read the table.
    pub const ENGLISH: Self =
        Self { code: "en", headings: Cow::Borrowed(ENGLISH_HEADINGS), steps: Cow::Borrowed(ENGLISH_STEPS) };

    /// The keywords that a narrative gives a meaning to.
    pub const NARRATIVE: Self = Self {
        code: "en",
        headings: Cow::Borrowed(ENGLISH_HEADINGS.split_at(7).0),
        steps: Cow::Borrowed(ENGLISH_STEPS.split_at(4).0),
    };

    pub fn codes() -> impl Iterator<Item = &'static str> {
        rows().map(|(code, _)| code)
    }

    pub fn named(code: &str) -> Option<Self> {
        let (code, row) = rows().find(|(known, _)| *known == code)?;
        let mut fields = row.split('\t').map(|field| field.split_terminator('|'));
        let mut headings = Vec::new();
        use Section::*;
        for (section, keywords) in [Feature, Rule, Background, Scenario, Outline, Examples].into_iter().zip(&mut fields)
        {
            headings.extend(keywords.map(|keyword| (keyword, section)));
        }
        headings.push(("Activity", Activity));
        let mut steps: Vec<(&str, KeywordType)> = Vec::new();
        use KeywordType::*;
        for (meaning, keywords) in [Context, Action, Outcome, Conjunction, Conjunction].into_iter().zip(fields) {
            for keyword in keywords {
                match steps.iter_mut().find(|(known, _)| *known == keyword) {
                    Some((_, meaning)) => *meaning = Unknown,
                    None => steps.push((keyword, meaning)),
                }
            }
        }
        steps.sort_by_key(|(keyword, _)| Reverse(keyword.len()));
        Some(Self { code, headings: headings.into(), steps: steps.into() })
    }

    /// The code of a language in which `text` is a `Feature:` line.
    pub fn of_feature_line(text: &str) -> Option<&'static str> {
        let (word, _) = text.split_once(':')?;
        let has_word =
            |row: &str| row.split('\t').next().is_some_and(|all| all.split_terminator('|').any(|k| k == word));
        rows().find(|(_, row)| has_word(row)).map(|(code, _)| code)
    }

    /// The step keyword that `text` starts with. A tab or a non-breaking space may stand for the space at its end.
    pub fn step(&self, text: &str) -> Option<(&'static str, KeywordType)> {
        let starts = |keyword: &str| match keyword.strip_suffix(' ') {
            Some(word) => text.strip_prefix(word).is_some_and(|rest| rest.starts_with(char::is_whitespace)),
            None => text.starts_with(keyword),
        };
        let first = text.as_bytes().first();
        self.steps.iter().copied().find(|(keyword, _)| keyword.as_bytes().first() == first && starts(keyword))
    }

    /// Each way to read `text` as a heading. Some languages have one word for two sections.
    pub fn headings<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (&'static str, Section)> + 'a {
        let word = text.split_once(':').map(|(word, _)| word);
        self.headings.iter().copied().filter(move |(keyword, _)| word == Some(keyword))
    }

    /// `text` as a heading, in capitals or not.
    pub fn heading_in_any_case(&self, text: &str) -> Option<(&'static str, Section)> {
        let (word, _) = text.split_once(':')?;
        self.headings.iter().copied().find(|(keyword, _)| keyword.eq_ignore_ascii_case(word))
    }
}

fn rows() -> impl Iterator<Item = (&'static str, &'static str)> {
    TABLE.lines().filter_map(|row| row.split_once('\t'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn written_out_english_is_the_tables() {
        let table = Language::named("en").unwrap();
        assert_eq!((&*table.steps, table.headings.len()), (ENGLISH_STEPS, ENGLISH_HEADINGS.len()));
        assert!(table.headings.iter().all(|heading| ENGLISH_HEADINGS.contains(heading)));
    }
}
