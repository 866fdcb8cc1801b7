use haibun_core::Source;
use haibun_core::syntax::Dialect::{self, Gherkin, Narrative};
use haibun_core::syntax::{self, Activity, DialectChoice, Parsed, Vocabulary};

use crate::{TwoSteps, assert_error, parse};

const PLAIN: &str = "Feature: F\n  Scenario: S\n    Given set a to 1\n    Then variable a is 1\n";

#[track_caller]
fn dialect_with(text: &str, forced: Option<Dialect>, haibun_project: bool) -> Dialect {
    let choice = DialectChoice { forced, haibun_project };
    match syntax::parse(&Source::new("a.feature", text), choice, &TwoSteps).unwrap() {
        Parsed::Gherkin(_) => Gherkin,
        Parsed::Narrative(_) => Narrative,
    }
}

#[track_caller]
fn dialect(text: &str) -> Dialect {
    dialect_with(text, None, false)
}

#[test]
fn the_files_own_line_beats_the_runs_choice() {
    assert_eq!(dialect_with(PLAIN, Some(Narrative), false), Narrative);
    assert_eq!(dialect_with(&format!("# dialect: gherkin\n{PLAIN}"), Some(Narrative), true), Gherkin);
    assert_eq!(dialect_with(&format!("#dialect:narrative\n{PLAIN}"), Some(Gherkin), false), Narrative);
    assert_eq!(dialect(&format!("{PLAIN}\"\"\"\n# dialect: narrative\n\"\"\"\n")), Gherkin);
    assert_error(parse(&format!("# dialect: gerkin\n{PLAIN}")), 1, "no dialect `gerkin`");
}

#[test]
fn what_only_gherkin_has_beats_a_haibun_project() {
    assert_eq!(dialect_with(PLAIN, None, true), Narrative);
    let marked = [format!("# language: en\n{PLAIN}"), format!("{PLAIN}Examples:\n"), format!("{PLAIN}Rule: R\n")];
    for text in marked.iter().map(String::as_str).chain(["", "# parked\n", "Feature: F\nBackground:\n"]) {
        assert_eq!(dialect_with(text, None, true), Gherkin, "{text}");
    }
}

#[test]
fn a_narrative_is_known_by_its_shape_or_its_steps() {
    for text in [
        "Scenario: S\nGiven set a to 1\n",
        "Feature: F\nBackgrounds: a\nScenario: S\nGiven set a to 1\n",
        "Feature: F\nScenario: S\nan unknown step\n",
        "Feature: F\nThe tide turns.\nset a to 1\n",
        "Feature: F\n3 tugs wait\nset a to 1\nvariable a is 1\n",
        "Feature: F\nScenario: S\nGiven set a to 1\nvariable a is 1\n",
        "feature: F\nscenario: S\nset a to 1\n\n```\nBackground:\n```\n",
    ] {
        assert_eq!(dialect(text), Narrative, "{text}");
    }
}

#[test]
fn description_activities_and_doc_strings_do_not_make_a_narrative() {
    for text in [
        "Feature: F\n  As a cook I want to\n  set the oven to hot\n  Scenario: S\n    Given a\n",
        "Feature: F\n  as a cook I want to\n  set the oven to hot\n  Scenario: S\n    Given a\n",
        "Ability: F\n  lower case\n  Example: S\n    more of it\n    * a\n",
        "Feature: F\n  lower case\nActivity: A\n  set a to 1\n  waypoint W\nScenario: S\n  Given W\n",
        "Feature: F\n  lower case\nScenario: S\n  Given a\n\n  \"\"\"\n  set a to 1\n  Backgrounds: b\n  \"\"\"\n",
    ] {
        assert_eq!(dialect(text), Gherkin, "{text}");
    }
}

#[test]
fn one_step_without_a_keyword_among_many_is_an_error() {
    assert_error(parse(&format!("{PLAIN}    set b to 2\n")), 5, "# dialect: narrative");
    assert_error(parse(&PLAIN.replace("F\n", "F\n  set b to 2\n")), 2, "no keyword");
    assert_error(parse(&format!("{PLAIN}    Some prose.\n")), 5, "# dialect: narrative");
}

#[test]
fn plain_gherkin_never_consults_the_vocabulary() {
    struct Unused;
    impl Vocabulary for Unused {
        fn resolves(&self, text: &str, _: &[Activity]) -> bool {
            panic!("asked about {text}")
        }
    }
    assert!(syntax::parse(&Source::new("a.feature", PLAIN), DialectChoice::default(), &Unused).is_ok());
}

#[test]
fn a_file_saved_oddly_gets_its_cause_named() {
    assert_error(parse(&PLAIN.replace("Feature", "feature")), 1, "write `Feature:`, not `feature:`");
    assert_error(parse(&PLAIN.replace("Scenario", "scenario")), 2, "write `Scenario:`");
    assert_error(parse(&PLAIN.replace('\n', "\r")), 1, "carriage return");
    assert_error(parse(&format!("{PLAIN}“””\nText.\n”””\n")), 5, "curly quotes");
    assert_error(parse("Функция: Чай\n Сценарий: Чашка\n  Дано чай\n"), 1, "# language: ru");
}
