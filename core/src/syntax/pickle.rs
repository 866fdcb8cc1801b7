//! From a document to the scenarios that it runs.

use super::outline::Outline;
use super::{Document, Examples, Feature, KeywordType, Located, Pickle, Row, Rule, Scenario, Step};

impl Document {
    /// The scenarios as they run: outlines expanded, backgrounds put first and tags inherited.
    pub fn pickles(&self) -> impl Iterator<Item = Pickle<'_>> {
        self.scenarios().flat_map(|placed| {
            let scenario = placed.scenario;
            let plain = scenario.examples.is_empty().then(|| placed.pickle(None));
            let examples = scenario.examples.iter().filter(|examples| examples.rows.len() > 1);
            plain.into_iter().chain(examples.flat_map(move |examples| {
                let outline = Outline::new(scenario, &examples.rows[0]);
                examples.rows[1..].iter().map(move |row| placed.pickle(Some((&outline, examples, row))))
            }))
        })
    }

    pub(super) fn scenarios(&self) -> impl Iterator<Item = Placed<'_>> {
        self.feature.iter().flat_map(|feature| {
            let rules = feature.rules.iter().map(|rule| (Some(rule), &rule.scenarios));
            std::iter::once((None, &feature.scenarios))
                .chain(rules)
                .flat_map(move |(rule, all)| all.iter().map(move |scenario| Placed { feature, rule, scenario }))
        })
    }
}

/// A scenario, and what it inherits from.
#[derive(Clone, Copy)]
pub(super) struct Placed<'d> {
    feature: &'d Feature,
    rule: Option<&'d Rule>,
    pub scenario: &'d Scenario,
}

impl<'d> Placed<'d> {
    /// The steps of the feature's and the rule's background. A scenario without steps runs neither.
    pub fn backgrounds(self) -> [&'d [Step]; 2] {
        [self.feature.background.as_ref(), self.rule.and_then(|rule| rule.background.as_ref())]
            .map(|background| background.filter(|_| !self.scenario.steps.is_empty()).map_or(&[][..], |it| &it.steps))
    }

    pub fn tags(self, examples: Option<&'d Examples>) -> [&'d [Located]; 4] {
        let (rule, examples) = (self.rule.map(|rule| &rule.heading), examples.map(|examples| &examples.heading));
        [Some(&self.feature.heading), rule, Some(&self.scenario.heading), examples]
            .map(|heading| heading.map_or(&[][..], |heading| &heading.tags))
    }

    fn pickle(self, example: Option<(&Outline<'d>, &'d Examples, &'d Row)>) -> Pickle<'d> {
        let Self { rule, scenario, .. } = self;
        let backgrounds = self.backgrounds();
        let mut steps = Vec::with_capacity(backgrounds[0].len() + backgrounds[1].len() + scenario.steps.len());
        backgrounds.iter().for_each(|background| steps.extend_from_slice(background));
        let name = match example {
            Some((outline, _, row)) => outline.expand(row, &mut steps),
            None => {
                steps.extend_from_slice(&scenario.steps);
                scenario.heading.name.clone()
            }
        };
        let mut previous = KeywordType::Unknown;
        for step in &mut steps {
            if step.keyword_type == KeywordType::Conjunction {
                step.keyword_type = previous;
            }
            previous = step.keyword_type;
        }
        let example = example.map(|(_, examples, row)| (examples, row));
        let tags = self.tags(example.map(|(examples, _)| examples)).into_iter().flatten().collect();
        Pickle { name, tags, steps, rule, scenario, example }
    }
}
