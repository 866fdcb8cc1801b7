use haibun_core::Source;
use haibun_core::syntax::{self, Dialect, DialectChoice, Parsed, TagExpression};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{TwoSteps, document, lines, parse, pickles};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\nFeature: ", "\nScenario: ", "\nRule:", "\nBackground:", "\nExamples:", "\nActivity: ", "\nBackgrounds:",
    "\n## Scenario: ", "\n### Examples:", "\n# Activity:", "\n* Given ", "\nGiven ", "\nThen", "\nwaypoint ", "\n  |", "\n@",
    "\n\"\"\"", "\n```", "\n# language: ja", "\n", "\r", " ", "\t", "\u{a0}", "\u{feff}", "set a to b", "Gvien", "Scenaro",
    "|", "\\", "\"", "`", "`@", "@", "#", ";;", ":", "<a>", "<", ">", "a", "é", "İ", "😀", "-", "*", "前提", "機能:",
];

fn soup() -> impl Strategy<Value = String> {
    let start =
        select(&["", "Feature: F\n", "Feature: F\nScenario: S\nGiven <a>", "# F\n## Scenario: S\n* Given <a>"][..]);
    (start, prop::collection::vec(select(PIECES), 0..24)).prop_map(|(start, rest)| start.to_owned() + &rest.concat())
}

fn scenarios() -> impl Strategy<Value = Vec<(String, Vec<String>)>> {
    let text = "[a-zé#@|<\"]([a-z :;]{0,8}[a-z])?";
    prop::collection::vec((text, prop::collection::vec(text, 1..4)), 1..4)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_parses_or_has_errors_within_it(
        text in soup(),
        path in select(&["a.feature", "a.feature.md"][..]),
        forced in select(&[None, Some(Dialect::Gherkin), Some(Dialect::Narrative)][..]),
    ) {
        match syntax::parse(&Source::new(path, &text), DialectChoice { forced, haibun_project: false }, &TwoSteps) {
            Ok(Parsed::Gherkin(document)) => {
                for step in document.pickles().flat_map(|pickle| pickle.steps) {
                    let line = text.lines().nth(step.at.line as usize - 1).unwrap();
                    let rest: String = line.chars().skip(step.at.column as usize - 1).collect();
                    prop_assert!(rest.starts_with(step.keyword.trim_end()));
                }
            }
            Ok(Parsed::Narrative(_)) => {}
            Err(errors) => prop_assert!(lines(&errors).iter().all(|line| *line as usize <= text.lines().count() + 1)),
        }
    }

    #[test]
    fn how_a_file_is_saved_changes_nothing(
        scenarios in scenarios(),
        bom in select(&["", "\u{feff}"][..]),
        indent in select(&["", "  ", "\t", "\u{a0}\u{a0}"][..]),
        space in select(&[" ", "\t", "\u{a0}"][..]),
        end in select(&["\n", "\r\n", " \n\n"][..]),
    ) {
        let mut text = format!("{bom}Feature: F");
        for (name, steps) in &scenarios {
            text += &format!("{end}{indent}Scenario: {name}");
            text.extend(steps.iter().map(|step| format!("{end}{indent}Given{space}{step}")));
        }
        let Ok(Parsed::Gherkin(document)) = parse(&text) else { panic!("{text}") };
        let expected: Vec<_> = scenarios.iter().map(|(name, steps)| format!("{name}: {}", steps.join("; "))).collect();
        prop_assert_eq!(pickles(&document), expected);
    }

    #[test]
    fn an_escaped_cell_arrives_whole(value in r"[a-z]([a-z|\\\n #]{0,8}[a-z|\\\n])?") {
        let cell = value.replace('\\', r"\\").replace('|', r"\|").replace('\n', r"\n");
        let document = document(&format!("Feature: F\nScenario: S\n* <v>\nExamples:\n| v |\n| {cell} |"));
        prop_assert_eq!(pickles(&document), [format!("S: {value}")]);
    }

    #[test]
    fn a_printed_tag_expression_means_the_same(
        words in prop::collection::vec(select(&["@a", "@b", "not @a", "@a and", "@b or", "not", "(", ")"][..]), 0..6),
    ) {
        if let Ok(parsed) = words.join(" ").parse::<TagExpression>() {
            let again: TagExpression = parsed.to_string().parse().unwrap();
            for tags in [vec![], vec!["@a".into()], vec!["@b".into()], vec!["@a".into(), "@b".into()]] {
                prop_assert_eq!(parsed.matches(&tags), again.matches(&tags));
            }
        }
    }
}
