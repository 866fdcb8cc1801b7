//! The `message` report, where the compatibility kit is silent.

use haibun::Context;

use crate::kit::run_with_steps;
use crate::stream::Stream;
use crate::{Project, read};

pub const OUTLINE: &str = r#"@shop
Feature: Tea shop
  Background:
    Given set pot to "é"

  Scenario Outline: Pour <tea>
    When set cup to "<tea>"
    Then variable cup is "green"
    And variable pot is "é"

    Examples: Teas
      | tea   |
      | green |
      | black |
"#;

const NARRATIVE: &str = r#"Feature: Harbour
Activity: Open
set lock to "open"
waypoint Lock is open with variable lock is "open"

@day
Scenario: Morning
The tide is in.
Backgrounds: crew
finalizer variable lock is "shut"
Given Lock is open

Scenario: Evening
Backgrounds: crew
"#;

fn harbour() -> Project {
    let crew = "set crew to \"aboard\"\n";
    Project::new(&[
        ("features/a.feature", NARRATIVE),
        ("features/b.feature", OUTLINE),
        ("backgrounds/crew.feature", crew),
    ])
}

fn run(project: &Project, flags: &str) -> (i32, Stream) {
    (project.run(&format!("{flags} --format message:out.ndjson")), Stream::of_ours(project.path("out.ndjson")))
}

fn statuses(stream: &Stream) -> String {
    stream.texts("testStepFinished", "/testStepResult/status").join(" ")
}

fn success(stream: &Stream) -> bool {
    stream.0.last().unwrap()["testRunFinished"]["success"].as_bool().unwrap()
}

#[test]
fn a_selected_example_gets_its_pickle_arguments_and_results() {
    let (exit_code, stream) = run(&Project::new(&[("a.feature", OUTLINE)]), "a.feature:14");
    assert_eq!((exit_code, success(&stream)), (1, false));
    assert_eq!(stream.texts("pickle", "/name"), ["Pour black"]);
    assert_eq!(statuses(&stream), "PASSED PASSED FAILED SKIPPED");
    assert_eq!(stream.all("stepDefinition").len(), 2, "only the built-in steps that are used");
    let arguments = "/testSteps/1/stepMatchArgumentsLists/0/stepMatchArguments";
    assert_eq!(stream.texts("testCase", &format!("{arguments}/1/group/value")), ["\"black\""]);
    assert!(stream.texts("testStepFinished", "/testStepResult/exception/stackTrace")[0].contains("a.feature:8"));
}

#[test]
fn a_narrative_is_told_as_scenarios_and_its_failed_finalizer_shows() {
    let (exit_code, stream) = run(&harbour(), "features/a.feature");
    assert_eq!((exit_code, success(&stream)), (1, false));
    assert_eq!(stream.texts("source", "/data"), [NARRATIVE]);
    assert_eq!(stream.texts("pickle", "/name"), ["Morning", "Evening"]);
    assert_eq!(stream.texts("gherkinDocument", "/feature/children/0/scenario/description"), ["The tide is in."]);
    assert_eq!(statuses(&stream), "PASSED PASSED PASSED PASSED FAILED");
    assert_eq!(stream.texts("hook", "/name"), ["finalizer: variable lock is \"shut\""]);
    assert!(stream.texts("stepDefinition", "/pattern/source").contains(&"^Lock is open$"));
}

#[test]
fn retries_are_attempts_and_diagnostic_reruns_are_not() {
    let (_, stream) = run(&Project::new(&[("a.feature", OUTLINE)]), "a.feature:14 --retry 1 --rerun");
    let retried: Vec<_> = stream.all("testCaseFinished").iter().map(|it| it["willBeRetried"].as_bool()).collect();
    assert_eq!(retried, [Some(true), Some(false)]);
}

#[test]
fn a_run_that_cannot_start_is_no_success() {
    let project = Project::new(&[("a.feature", &OUTLINE.replace("Then", "Tehn")), ("b.feature", OUTLINE)]);
    let (exit_code, stream) = run(&project, "a.feature");
    assert_eq!((exit_code, success(&stream)), (2, false));
    assert_eq!(stream.all("parseError")[0]["source"]["location"]["line"], 8);
    let (exit_code, stream) = run(&project, "b.feature --tags @none");
    assert_eq!((exit_code, success(&stream)), (2, false));
}

#[test]
fn a_saved_run_gives_the_same_reports() {
    let project = harbour();
    project.run(". --format json:run.json --format message:live.ndjson --format cucumber-json:live.json");
    assert_eq!(project.run("report run.json --format message:saved.ndjson --format cucumber-json:saved.json"), 1);
    for extension in ["ndjson", "json"] {
        let [live, saved] = ["live", "saved"].map(|name| read(project.path(&format!("{name}.{extension}"))));
        assert!(live.contains("Pour black"));
        assert_eq!(live, saved);
    }
}

#[test]
fn a_secret_that_a_later_scenario_marks_is_in_no_message() {
    let text = "Feature: F\nScenario: A\n Given set pin to \"zq81x7\"\nScenario: B\n Given \"zq81x7\" is private\n";
    let project = Project::new(&[("a.feature", text)]);
    let (exit_code, stream) = run_with_steps(&project.path("a.feature"), "", |steps| {
        steps.expression("{string} is private", |pin: String, cx: Context| cx.mark_secret(&pin));
    });
    assert_eq!((exit_code, statuses(&stream).as_str()), (0, "PASSED PASSED"));
    assert!(stream.0.iter().all(|envelope| !envelope.to_string().contains("zq81x7")));
}

#[test]
fn a_secret_that_is_a_keyword_loses_no_test() {
    let text = "Feature: F\nScenario: S\n Given set password to \"Scenario\"\n Then variable password is \"other\"\n";
    let (_, stream) = run(&Project::new(&[("a.feature", text)]), "a.feature");
    assert_eq!(statuses(&stream), "PASSED FAILED");
}

#[test]
#[ignore = "needs Cucumber's test data in $SHARED_DIR"]
fn what_cucumber_lacks_still_fits_the_schema() {
    run(&harbour(), ".").1.validate().unwrap();
    let invalid = Stream(vec![serde_json::json!({ "pickle": { "id": "1" } })]);
    assert!(invalid.validate().is_err());
}
