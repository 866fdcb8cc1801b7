use haibun_core::Source;
use haibun_core::syntax::{self, DialectChoice};

use crate::{TwoSteps, assert_error, parse};

fn scenario_starting(line: &str) -> String {
    format!("Feature: F\nScenario: S\n  {line}\n  When b\n  Then c\n")
}

#[test]
fn a_first_step_with_a_slip_is_not_description() {
    for (line, remedy) in [
        ("Gvien set a to 1", "did you mean `Given`?"),
        ("Gvien an undefined step", "did you mean `Given`?"),
        ("Givn I set a to 1", "did you mean `Given`?"),
        ("given an undefined step", "case-sensitive"),
        ("GIVEN an undefined step", "case-sensitive"),
        ("Given: an undefined step", "one space"),
        ("Givenset a to 1", "one space"),
        ("*set a to 1", "one space"),
        ("set a to 1", "no keyword"),
        ("I set a to 1", "no keyword"),
        ("Set a to 1", "no keyword"),
    ] {
        assert_error(parse(&scenario_starting(line)), 3, remedy);
    }
    assert_error(parse("Feature: F\nBackground:\n set a to 1\nScenario: S\n Then b\n"), 3, "no keyword");
}

#[test]
fn ordinary_description_passes() {
    for line in [
        "They pay by card",
        "The clerk is away",
        "Andromeda is first.",
        "Give the clerk a minute",
        "Set the oven to hot first",
        "A refund is made only\n  when the clerk agrees\n  and signs",
        "Background light matters",
        "Note: slow",
        "**Bold** words",
    ] {
        assert!(parse(&scenario_starting(line)).is_ok(), "{line}");
    }
    let notes = "Feature: F\n Rules:\n * one\n Examples:\n * two\n When it rains, we close.\nScenario: S\n Given a\n";
    assert!(parse(notes).is_ok());
}

#[test]
fn steps_under_a_misspelt_heading_are_an_error() {
    for (heading, remedy) in [
        ("Scenaro: S", "did you mean `Scenario:`?"),
        ("Scenario S", "needs its colon"),
        ("Scenario : S", "`Scenario:`"),
        ("Scenario outline: S", "write `Scenario Outline:`"),
        ("Backgound:", "did you mean `Background:`?"),
    ] {
        assert_error(parse(&format!("Feature: F\n{heading}\n Given a\nScenario: T\n Given b\n")), 2, remedy);
    }
    assert_error(parse("Feature: F\nScenario: Empty\nScenaro: S\n Given a\n"), 3, "did you mean `Scenario:`?");
    assert_error(parse("Feature: F\nScenario: S\n Given a\nExamples:\nScenaro: T\n Given b\n"), 5, "`Scenario:`");
    assert_error(parse("Feature: F\nScenario: S\n Given a\nExampels:\n |a|\n"), 4, "did you mean `Examples:`?");
}

#[test]
fn steps_without_a_scenario_are_an_error() {
    assert_error(parse("Feature: F\n Given a\n Then b\n"), 2, "no scenario");
    assert_error(parse("Feature: F\nBackground:\n Given a\n"), 3, "no scenario");
    assert!(parse("Feature: F\n When it rains, we close.\n * a bullet\n").is_ok());
}

#[test]
fn markdown_is_guarded_between_steps_too() {
    let parse = |line: &str| {
        let text = format!("# Feature: F\n## Scenario: S\n* Given a\n{line}\n* Then b\n");
        syntax::parse(&Source::new("a.feature.md", &text), DialectChoice::default(), &TwoSteps)
    };
    assert_error(parse("* Wehn c"), 4, "did you mean `When`?");
    assert_error(parse("When set a to 1"), 4, "list item");
    assert_error(parse("## Scenaro: T"), 4, "did you mean `Scenario:`?");
    assert!(parse("When this is prose, it passes").is_ok());
}
