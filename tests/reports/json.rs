use haibun_reports::RunRecord;
use serde_json::{Value, json};

use crate::samples::{MIXED, NESTED, PASSING, test};
use crate::support::Project;

fn published() -> Value {
    serde_json::from_str(include_str!("../../reports/report.schema.json")).unwrap()
}

#[test]
fn the_report_has_the_promised_fields_and_meets_its_schema() {
    let project = Project::with_feature(MIXED).file("features/nested.feature", NESTED);
    let report: Value = serde_json::from_str(&project.ends("--rerun --format json", 1).stdout).unwrap();
    jsonschema::validate(&published(), &report).unwrap();
    assert!(!jsonschema::is_valid(&published(), &json!({ "version": 1, "tests": [] })));
    assert_eq!([&report["version"], &report["exit_code"], &report["errors"]], [&json!(1), &json!(1), &json!([])]);
    let counts = ["passed", "failed", "flaky", "quarantined", "skipped", "undefined"].map(|it| &report["summary"][it]);
    assert_eq!(counts, [1, 2, 0, 0, 0, 1]);
    assert!(report["summary"]["rerun_ms"].as_u64().unwrap() > 0);

    let grey = test(&report, "Grey");
    assert_eq!(
        [&grey["path"], &grey["line"], &grey["status"]],
        [&json!("features/main.feature"), &json!(6), &json!("failed")]
    );
    let [first, rerun] = &grey["attempts"].as_array().unwrap()[..] else { panic!("{grey:#}") };
    assert_eq!([&first["diagnostic"], &rerun["diagnostic"]], [false, true]);
    assert_ne!(first["trace_id"], rerun["trace_id"]);
    assert_eq!([0, 1, 2].map(|step| &first["steps"][step]["status"]), ["passed", "failed", "not_run"]);
    assert_eq!(grey["diagnostics"]["outcome"], "failed_the_same_way");
    assert!(
        test(&report, "Blue").get("diagnostics").is_none() && test(&report, "Unknown").get("diagnostics").is_none()
    );
}

#[test]
fn a_saved_run_gives_the_same_reports() {
    let project = Project::with_feature(MIXED).file("features/nested.feature", NESTED);
    project.ends("--rerun --format json:a.json --format junit:a.xml --format pretty:a.txt", 1);
    project.ends("report a.json --format json:b.json --format junit:b.xml --format pretty:b.txt", 1);
    for extension in ["json", "xml", "txt"] {
        assert_eq!(project.read(&format!("a.{extension}")), project.read(&format!("b.{extension}")));
    }
}

#[test]
fn steps_nested_as_deep_as_they_may_be_are_read_back() {
    let project = Project::with_feature("Activity: Loop\nAround\nwaypoint Around\n\nScenario: S\nset a to 1\nAround\n");
    let run = project.ends("--format json:run.json", 1);
    assert!(run.stdout.contains("more levels"), "{}", run.stdout);
    let record = RunRecord::load(project.path("run.json")).unwrap();
    assert!(record.tests[0].attempts[0].nodes().count() >= 100);
}

#[test]
fn a_newer_damaged_or_cut_off_report_is_refused() {
    let project = Project::with_feature(PASSING);
    let whole = project.ends("--format json", 0).stdout;
    let deep = format!(r#""steps":[{}{}"#, r#"{"steps":["#.repeat(100_000), "]}".repeat(100_000));
    for (text, complaint) in [
        (whole.replace(r#"{"version":1"#, r#"{"version":2"#), "version 2"),
        (r#"{"version":7,"suites":[]}"#.into(), "version 7"),
        (whole[..whole.len() - 3].into(), "is cut off"),
        (String::new(), "is cut off"),
        (whole.replace(r#""passed":1"#, r#""passed":2"#), "its summary says 2"),
        (whole.replace(r#""steps":["#, &deep), "nest deeper"),
        ("[]".into(), "is not a haibun report"),
    ] {
        project.write("run.json", &text);
        let run = project.ends("report run.json", 2);
        assert!(run.stderr.contains("run.json") && run.stderr.contains(complaint), "{complaint}: {}", run.stderr);
    }
}

#[test]
fn secrets_are_in_no_report() {
    let feature = "Feature: F\nScenario: S\n  Given set password to \"hunter2-xyz\"\n  And set copy to {password}\n  Then variable copy is \"other\"\n";
    let project = Project::with_feature(feature);
    let run = project.ends("--rerun --format json:run.json --format junit:junit.xml", 1);
    for text in [run.stdout, project.read("run.json"), project.read("junit.xml")] {
        assert!(text.contains("[masked]") && !text.contains("hunter2"), "{text}");
    }
}
