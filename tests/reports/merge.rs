use serde_json::Value;

use crate::samples::{MIXED, PASSING};
use crate::support::{Project, Ran};

/// A project of twelve passing tests and `more`, run in thirds as `1.json`, `2.json` and `3.json`.
fn sharded(more: &str) -> Project {
    let scenarios: String = (0..12).map(|n| format!("Scenario: S{n}\n  Given set n to {n}\n")).collect();
    let project = Project::with_feature(&format!("Feature: Many\n{scenarios}")).file("features/more.feature", more);
    for index in 1..=3 {
        project.run(&["--shard", &format!("{index}/3"), "--format", &format!("json:{index}.json")]);
    }
    project
}

fn verdicts(report: &Value) -> Vec<String> {
    let mut all: Vec<_> =
        report["tests"].as_array().unwrap().iter().map(|it| format!("{} {}", it["id"], it["status"])).collect();
    all.sort();
    all
}

#[test]
fn shards_merge_into_the_whole_run_with_the_worst_verdict() {
    for (more, code) in [(PASSING, 0), (MIXED, 1)] {
        let project = sharded(more);
        project.ends("--format json:whole.json", code);
        project.ends("merge 3.json 1.json 2.json --format json:merged.json", code);
        project.ends("merge 1.json 2.json 3.json --format json:again.json", code);
        let [whole, merged, again] = ["whole.json", "merged.json", "again.json"].map(|name| project.json(name));
        assert_eq!(verdicts(&merged), verdicts(&whole));
        assert_eq!(merged["summary"]["steps_passed"], whole["summary"]["steps_passed"]);
        assert_eq!(merged["run"]["files"], whole["run"]["files"]);
        assert_eq!(merged["run"]["id"], again["run"]["id"]);
    }
}

#[test]
fn reports_that_are_no_shards_can_be_counted() {
    let project = sharded(PASSING);
    project.ends("--name S1 --format json:a.json", 0);
    project.ends("--name S2 --format json:b.json", 0);
    project.ends("merge a.json b.json", 0).says("a missing one would not be noticed");
    project.ends("merge a.json b.json --expect-tests 4", 0).never_says("noticed");
    project.ends("merge a.json --expect-tests 4", 2).says("hold 3 tests, and --expect-tests asks for 4");
    project.ends("merge 1.json 2.json 3.json", 0).never_says("noticed");
}

#[test]
fn reports_in_which_nothing_was_checked_do_not_merge_into_a_pass() {
    let project = sharded(PASSING);
    project.ends("--skip feature --format json:empty.json", 0);
    project.ends("merge empty.json", 2).says("nothing was checked");
}

#[test]
fn the_receipts_of_shards_add_up() {
    let project = sharded(PASSING);
    for (name, amounts) in [("1.json", "1 span"), ("2.json", "4 spans, 1 log record"), ("3.json", "1 span")] {
        let mut report = project.json(name);
        report["notes"] = vec![format!("otel: {amounts} accepted by the collector")].into();
        project.write(name, report.to_string());
    }
    project.ends("merge 1.json 2.json 3.json", 0).says("otel: 6 spans, 1 log record accepted by the collector");
}

#[test]
fn an_incomplete_set_of_shards_is_named_and_never_green() {
    let project = sharded(PASSING);
    project.ends("--format json:whole.json", 0);
    let third = project.read("3.json");
    let project = project.file("cut.json", &third[..third.len() / 2]);
    let project = project.file("stopped.json", third.replace(r#""exit_code":0"#, r#""exit_code":143"#));
    project.ends("--shard 3/4 --format json:quarter.json", 0);
    project.ends("--shard 3/3 --name S --format json:other.json", 0);
    project.write(
        "twin.json",
        project
            .read("2.json")
            .replace(r#""index":2,"count""#, r#""index":3,"count""#)
            .replace(r#""run":{"id":""#, r#""run":{"id":"0"#),
    );
    for (reports, complaint) in [
        ("1.json 2.json twin.json", "twin.json repeats 4 tests"),
        ("1.json 2.json twin.json", "the shards hold 9 tests, but their suite has 13"),
        ("1.json 3.json", "shard 2/3 is missing"),
        ("1.json 2.json 3.json 2.json", "are both shard 2/3"),
        ("1.json 2.json cut.json", "cut.json is cut off"),
        ("1.json 2.json stopped.json", "stopped.json is of a run that was interrupted"),
        ("quarter.json 1.json 2.json", "quarter.json is not of the same suite"),
        ("1.json 2.json other.json", "other.json is not of the same suite"),
        ("1.json 2.json 3.json whole.json", "it is no shard"),
        ("whole.json whole.json", "are both the same run"),
    ] {
        project.write("junit.xml", "<testsuites/>");
        let run = project.ends(&format!("merge {reports} --format junit:junit.xml"), 2);
        assert!(run.stderr.contains(complaint), "{complaint}: {}", run.stderr);
        assert!(!project.path("junit.xml").exists() || project.read("junit.xml").contains("<error "), "{reports}");
    }
}

#[test]
fn shards_of_different_commits_are_refused() {
    let project = Project::with_feature(PASSING);
    for (index, commit) in [(1, "aaa"), (2, "bbb")] {
        let args = ["--shard", &format!("{index}/2"), "--format", &format!("json:{index}.json")];
        Ran::of(project.command(&args).env("HAIBUN_COMMIT", commit)).exits(0);
    }
    project.ends("merge 1.json 2.json", 2).says("1.json tested aaa").says("2.json tested bbb");
}

#[test]
fn a_shard_that_checks_nothing_does_not_spoil_the_whole() {
    let project = Project::with_feature("Feature: F\nScenario: Empty\nScenario: Full\n  Given set n to 1\n");
    let shard = |index| project.command(&[&format!("--shard={index}/2"), &format!("--format=json:{index}.json")]);
    assert_eq!([1, 2].map(|index| shard(index).output().unwrap().status.code()), [Some(2), Some(0)]);
    project.ends("merge 1.json 2.json", 0);
}
