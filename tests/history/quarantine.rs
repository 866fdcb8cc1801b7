//! What the quarantine forgives, and above all what it does not.

use serde_json::{Value, json};

use crate::support::Project;
use crate::till::{BOTH, PAY, QUARANTINE, till};

/// `Pay` is in quarantine for its step `charge`.
fn quarantined(project: Project) -> Project {
    project.run_flaky("charge", &["--retry", "1"]).exits(0).says("has entered");
    project
}

#[test]
fn a_flaky_test_goes_all_the_way_round() {
    let project = till(QUARANTINE);
    let passes = || project.entries()[0]["passes"].clone();
    // A pass on a rerun forgives nothing in the run that found it.
    project.run_flaky("charge", &["--rerun"]).exits(1).says("1 flaky");
    let entry = &project.entries()[0];
    assert_eq!(json!([entry["test"], entry["step"]["text"]]), json!([PAY, r#"I run command "sh step charge""#]));
    assert!(entry["reason"].as_str().unwrap().contains("status 1"), "{entry}");

    (0..4).for_each(|_| _ = project.run(&[]).exits(0));
    assert_eq!(passes(), 4);
    project.run_broken(&["charge"], &[]).exits(0).says("1 quarantined");
    assert_eq!(passes(), 0);
    for expected in 1..5 {
        project.run(&[]).exits(0);
        assert_eq!(passes(), expected);
    }
    project.run(&[]).exits(0).says("is released from quarantine");
    assert!(project.entries().is_empty());
    project.run_broken(&["charge"], &[]).exits(1).says("1 failed");
}

#[test]
fn every_report_and_the_span_say_quarantined() {
    let project = quarantined(till(QUARANTINE));
    let formats = ["junit", "json", "message", "cucumber-json", "html", "otlp"].map(|it| format!("--format={it}:{it}"));
    project.run_broken(&["charge"], &formats.each_ref().map(String::as_str)).exits(0).says("QUARANTINED Pay");

    let junit = project.read("junit");
    assert!(junit.contains(r#"<skipped message="quarantined: "#) && !junit.contains("<failure"), "{junit}");
    assert_eq!(project.json("json")["summary"]["quarantined"], 1);
    assert!(project.read("html").contains(r#""status":"quarantined""#));
    assert!(project.read("otlp").contains(r#""haibun.test.status","value":{"stringValue":"quarantined"}"#));

    let result = &project.json("cucumber-json")[0]["elements"][0]["steps"][1]["result"];
    assert!(result["status"] == "skipped" && result["error_message"].to_string().starts_with("\"quarantined: "));
    let messages: Vec<Value> = project.read("message").lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let mut results = messages.iter().map(|message| &message["testStepFinished"]["testStepResult"]);
    assert!(results.any(|it| it["status"] == "SKIPPED" && it["message"].to_string().starts_with("\"quarantined: ")));
    assert_eq!(messages.last().unwrap()["testRunFinished"]["success"], true);
}

#[test]
fn only_the_recorded_step_of_that_test_is_forgiven_wherever_it_moves() {
    let project = quarantined(till(QUARANTINE));
    project.edit("features/till.feature", "Pay\n", "Pay\n\n    Given set door to \"open\"\n");
    project.run_broken(&["charge", "refund"], &[]).exits(1).says("1 failed, 1 quarantined");
    project.run(&[]).exits(0);
    project
        .run_broken(&["scan"], &[])
        .exits(1)
        .says("its entry is for a failure at `I run command \"sh step charge\"`");
    project.run_broken(&["charge"], &["--no-quarantine"]).exits(1);
}

#[test]
fn another_use_of_the_step_or_another_step_of_its_waypoint_is_not_forgiven() {
    let feature = r#"Feature: Till
  Activity: Paying
    run command "sh step charge"
    run command "sh step print"
    waypoint it is paid

  Scenario: Pay
    Given it is paid
    And I run command "sh -c '[ ! -e broken-second ] || touch once-charge'"
    Then it is paid
"#;
    let project = quarantined(till(QUARANTINE).file("features/till.feature", feature));
    project.write("features/other.feature", "Feature: Other\n  Scenario: Open\n    * set door to \"open\"\n");
    for (step, exit_code) in [("print", 1), ("second", 1), ("charge", 0)] {
        project.run_broken(&[step], &[]).exits(exit_code);
        project.run(&[]).exits(0);
    }
}

#[test]
fn the_third_failure_in_a_row_is_red_and_flaking_again_renews_nothing() {
    let project = quarantined(till(QUARANTINE));
    for exit_code in [0, 0, 1, 1] {
        project.run_broken(&["charge"], &[]).exits(exit_code);
    }
    project.run_flaky("charge", &["--retry", "1"]).exits(0);
    project.run_broken(&["charge"], &[]).exits(1).says("it failed 3 runs in a row");
    project.run(&["quarantine", "list"]).exits(0).says("lapsed");
}

#[test]
fn an_expired_entry_forgives_nothing_and_only_a_person_renews_it() {
    let project = quarantined(till(BOTH));
    project.edit("quarantine.json", project.entries()[0]["since"].as_str().unwrap(), "2020-01-01");
    project.run_flaky("charge", &["--retry", "1"]).exits(0);
    project.run_broken(&["charge"], &[]).exits(1).says("its entry expired on 2020-01-31");

    project.run(&["quarantine", "add", "Pay"]).exits(0).says("sh step charge");
    project.run_broken(&["charge"], &[]).exits(0);
}

#[test]
fn an_undefined_step_is_never_forgiven() {
    let project = quarantined(till(QUARANTINE));
    project.edit("features/till.feature", "charge\"\n", "charge\"\n    Then nobody has defined this\n");
    project.run_broken(&["charge"], &[]).exits(1).never_says("1 quarantined");

    project.run(&["quarantine", "add", "Pay", "--step", "nobody has defined this"]).exits(0);
    project.run(&[]).exits(1).says("1 undefined");
}

#[test]
fn a_tear_down_does_not_hide_behind_a_forgiven_failure() {
    let project = quarantined(till(QUARANTINE));
    project.edit("features/till.feature", "Pay\n", "Pay\n    Given finalizer run command \"sh step close\"\n");
    project.run_broken(&["charge", "close"], &["--format", "otlp:spans"]).exits(1).says("1 failed");
    assert!(project.read("spans").contains(r#""haibun.test.status","value":{"stringValue":"failed"}"#));
}

#[test]
fn a_narrative_that_is_cut_short_is_not_green() {
    let story = "Feature: Till\nScenario: Open\nset door to \"open\"\nScenario: Pay\nrun command \"sh step charge\"\n\
                 Scenario: Refund\nrun command \"sh step refund\"\n";
    let project = quarantined(till(QUARANTINE).file("features/till.feature", story));
    project.run_broken(&["charge"], &[]).exits(1).says("1 quarantined").says("were not checked");
    project.run(&[]).exits(0);
    project.run_broken(&["charge"], &["--shard", "1/1", "--format", "json:1.json"]).exits(1);
    project.run(&["merge", "1.json"]).exits(1);
    project.run_broken(&["charge"], &["--name", "Refund"]).exits(1);
}

#[test]
fn an_entry_holds_only_in_its_profile() {
    let project = quarantined(till(&format!(r#"{QUARANTINE}, "profiles": {{ "live": {{}} }}"#)));
    let before = project.read("quarantine.json");
    project.run_broken(&["charge"], &["--profile", "live"]).exits(1);
    assert_eq!(project.read("quarantine.json"), before);
    project.run(&["quarantine", "list", "--profile", "live"]).exits(0).says("Other profiles have 1 more");
}

#[test]
fn people_add_list_and_release() {
    let project = till(QUARANTINE);
    project.run(&["quarantine", "add", "Refund", "--reason", "the bank's sandbox is down"]).exits(0);
    project.run(&["quarantine", "add", "features/till.feature:3"]).exits(0);
    project.run(&["quarantine", "add", "Payy"]).exits(2).says("there is no test `Payy`");
    assert_eq!(project.entries()[0]["test"], PAY, "the file is sorted");

    // The first failure gives the entry its step.
    project.run_broken(&["charge"], &[]).exits(0);
    project.run_broken(&["scan"], &[]).exits(1);

    project.run(&["quarantine", "list"]).exits(0).says("the bank's sandbox is down").never_says("gone");
    project.edit("features/till.feature", "Refund", "Give back");
    project.run(&["quarantine", "list"]).exits(0).says("there is no such test any more");
    project.run(&["quarantine", "release", "Refund"]).exits(0);
    project.run(&["quarantine", "release", "Refund"]).exits(2);
    assert_eq!(project.entries().len(), 1);
}

#[test]
fn a_narrative_without_headings_is_quarantined_in_its_trace_too() {
    let project = quarantined(
        till(QUARANTINE).file("features/till.feature", "run command \"true\"\nrun command \"sh step charge\"\n"),
    );
    project.run_broken(&["charge"], &["--format", "otlp:spans"]).exits(0).says("1 quarantined");
    let spans = project.read("spans");
    assert!(spans.lines().any(|line| line.contains("resourceSpans") && line.contains("quarantined")), "{spans}");
}

#[test]
fn a_merge_can_take_forgiveness_back() {
    let project = quarantined(till(QUARANTINE));
    project.run_broken(&["charge"], &["--shard", "1/1", "--format", "json:1.json"]).exits(0);
    project.run(&["merge", "1.json", "--no-quarantine"]).exits(1).says("1 failed");
    project.run(&["merge", "1.json"]).exits(0).says("1 quarantined");
}

#[test]
fn an_entry_dated_ahead_forgives_nothing() {
    let project = quarantined(till(QUARANTINE));
    let since = project.entries()[0]["since"].as_str().unwrap().to_owned();
    project.write("quarantine.json", project.read("quarantine.json").replace(&since, "2972-01-05"));
    project.run_broken(&["charge"], &[]).exits(1).says("still to come");
}
