//! `--history`, `haibun history` and `haibun history import`.

use serde_json::{Value, json};

use crate::support::{Project, Ran};
use crate::till::{BOTH, HISTORY, PAY, till};

fn column(rows: &Value, name: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[name].clone()).collect()
}

#[test]
fn nothing_is_stored_unless_it_is_asked_for() {
    let project = till("");
    project.run_flaky("charge", &["--retry", "1"]).exits(0);
    project.run(&["history"]).exits(0).says("No run is recorded");
    assert!(!project.path(".haibun/history.db").exists() && !project.path("quarantine.json").exists());

    project.run(&["--history", "--dry-run"]).exits(0);
    project.run(&["--history"]).exits(0);
    assert_eq!(project.history(&[])["runs"], 1);
}

#[test]
fn it_names_the_flakiest_and_the_commit_since_which_a_test_fails() {
    let project = till(HISTORY);
    let at = |commit: &str| Ran::of(project.command(&["--retry", "1"]).env("HAIBUN_COMMIT", commit));
    at("aaa111").exits(0);
    project.write("once-charge", "");
    at("bbb222").exits(0);
    project.write("broken-refund", "");
    ["ccc333", "ddd444"].into_iter().for_each(|commit| _ = at(commit).exits(1));

    let history = project.history(&[]);
    assert_eq!(history["flakiest"], json!([{ "id": PAY, "flakes": 1, "runs": 4 }]));
    let failing = ["id", "runs", "since_commit", "last_good_commit"].map(|it| column(&history["always_failing"], it));
    assert_eq!(json!(failing), json!([["features/till.feature::Refund"], [2], ["ccc333"], ["bbb222"]]));
    project.run(&["history"]).exits(0).says("4 runs of 2 tests").says("25%   1 of 4").says("ccc333  bbb222");
}

#[test]
fn failures_are_grouped_by_cause_across_tests() {
    let feature = r#"Feature: Causes
  Scenario: One
    When I run command "no-such-program --one"
  Scenario: Two
    Given set colour to "red"
    When I run command "no-such-program --two"
  Scenario: Three
    Then variable colour exists
"#;
    let project = till(HISTORY).file("features/till.feature", feature);
    (0..2).for_each(|_| _ = project.run(&[]).exits(1));
    let causes = &project.history(&[])["causes"];
    let id = |name| format!("features/till.feature::{name}");
    assert_eq!(column(causes, "tests"), json!([[id("One"), id("Two")], [id("Three")]]));
    assert_eq!(column(causes, "failures"), json!([4, 2]));
}

#[test]
fn a_test_is_slowing_when_its_latest_passes_are_slow_and_not_after_one_hiccup() {
    let project = till("");
    project.run(&["--format", "json:run.json"]).exits(0);
    let mut report = project.json("run.json");
    for (turn, milliseconds) in (0..).zip([[100, 100], [100, 100], [100, 100], [400, 100], [400, 100], [400, 9000]]) {
        report["run"]["id"] = format!("{turn:032x}").into();
        report["run"]["start_us"] = (1_800_000_000_000_000_u64 + turn).into();
        for test in report["tests"].as_array_mut().unwrap() {
            test["attempts"][0]["duration_us"] = (1000 * milliseconds[usize::from(test["id"] != PAY)]).into();
        }
        project.write("run.json", report.to_string());
        project.run(&["history", "import", "run.json"]).exits(0);
    }
    assert_eq!(project.history(&[])["slowing"], json!([{ "id": PAY, "before_us": 100_000, "now_us": 400_000 }]));
}

#[test]
fn a_test_keeps_its_past_when_lines_move_and_rows_are_reordered() {
    let outline = |rows| format!("  Scenario Outline: Sell\n    * I run command \"sh step <item>\"\n{rows}");
    let other = "  Scenario: Open\n    * set door to \"open\"\n";
    let feature = format!("Feature: Till\n{}{other}", outline("Examples:\n| item |\n| tea |\n| cocoa |\n"));
    let project = till(HISTORY).file("features/till.feature", feature);
    project.run_broken(&["tea"], &[]).exits(1);

    let moved = format!("Feature: Till\n\n\n{other}{}", outline("Examples:\n| item |\n| cocoa |\n| tea |\n"));
    project.write("features/till.feature", moved);
    project.run(&["--format", "json:run.json", "--format", "html:run.html"]).exits(0);
    for test in project.json("run.json")["tests"].as_array().unwrap() {
        let was = if test["id"] == "features/till.feature::Sell [tea]" { "failed" } else { "passed" };
        assert_eq!(column(&test["history"], "status"), json!([was]), "{}", test["id"]);
    }
    assert_eq!(project.history(&[])["tests"], 3);
}

#[test]
fn each_profile_keeps_its_own_latest_runs() {
    let project = till(r#""history": true, "historyRuns": 3, "profiles": { "staging": {} }"#);
    project.run_broken(&["scan"], &["--profile", "staging"]).exits(1);
    project.run_broken(&["refund"], &[]).exits(1);
    (0..3).for_each(|_| _ = project.run(&[]).exits(0));

    let (usual, staging) = (project.history(&[]), project.history(&["--profile", "staging"]));
    assert_eq!(json!([usual["runs"], usual["causes"], usual["always_failing"]]), json!([3, [], []]));
    assert_eq!(json!([staging["runs"], column(&staging["always_failing"], "id")]), json!([1, [PAY]]));
}

#[test]
fn the_state_folder_can_be_set_and_carried_to_another_checkout() {
    let (first, second) = (till(HISTORY), till(r#""history": true, "stateDir": "cache""#));
    first.run(&["--state-dir", "cache"]).exits(0);
    assert!(!first.path(".haibun").exists());
    second.write("cache/history.db", std::fs::read(first.path("cache/history.db")).unwrap());
    second.run(&[]).exits(0);
    assert_eq!(second.history(&[])["runs"], 2);
}

#[test]
fn import_takes_each_run_once_in_order_of_time_and_updates_the_quarantine() {
    let (ci, desk) = (till(""), till(BOTH));
    ci.run_flaky("charge", &["--retry", "1", "--format", "json:1.json"]).exits(0);
    ci.run(&["--format", "json:2.json"]).exits(0);
    ["1.json", "2.json"].into_iter().for_each(|name| desk.write(name, ci.read(name)));

    desk.run(&["history", "import", "2.json", "missing.json"]).exits(2).says("missing.json");
    assert_eq!(desk.history(&[])["runs"], 0);
    desk.run(&["history", "import", "2.json", "1.json", "2.json"]).exits(0).says("has entered");
    desk.run(&["history", "import", "1.json", "2.json"]).exits(0).says("1.json: already imported");
    assert_eq!(json!([desk.history(&[])["runs"], desk.entries()[0]["passes"]]), json!([2, 1]));
}

fn run_shards(project: &Project) {
    for shard in [1, 2] {
        let (part, report) = (format!("{shard}/2"), format!("json:{shard}.json"));
        project.run(&["--retry", "1", "--shard", &part, "--format", &report]).exits(0);
    }
}

#[test]
fn shards_write_nothing_and_their_merge_counts_once() {
    let project = till(BOTH);
    project.write("once-charge", "");
    run_shards(&project);
    project.run(&["merge", "1.json"]).exits(2);
    assert!(!project.path("quarantine.json").exists() && project.history(&[])["runs"] == 0);
    project.run(&["merge", "1.json", "2.json"]).exits(0).says("has entered");

    run_shards(&project);
    assert_eq!(project.entries()[0]["passes"], 0);
    project.run(&["merge", "1.json", "2.json", "--format", "json:all.json"]).exits(0);
    project.run(&["merge", "2.json", "1.json"]).exits(0);
    project.run(&["merge", "2.json", "1.json", "--no-history"]).exits(0);
    project.run(&["history", "import", "all.json", "1.json"]).exits(0).never_says("imported 1");
    assert_eq!(json!([project.history(&[])["runs"], project.entries()[0]["passes"]]), json!([2, 1]));

    project.write("broken-charge", "");
    run_shards(&project);
    project.run(&["merge", "1.json", "2.json"]).exits(0).says("1 quarantined");
    assert_eq!(project.entries()[0]["failures"], 1);
}

#[test]
fn a_pool_counts_once_and_its_workers_forgive() {
    let (project, pool) = (till(BOTH), ["pool", "--hosts", "2/:", "--retry", "1"]);
    project.run_flaky("charge", &pool).exits(0).says("has entered");
    project.run(&pool).exits(0);
    assert_eq!(json!([project.history(&[])["runs"], project.entries()[0]["passes"]]), json!([2, 1]));
    project.run_broken(&["charge"], &pool).exits(0).says("1 quarantined");
    assert_eq!(json!([project.history(&[])["runs"], project.entries()[0]["failures"]]), json!([3, 1]));
}

#[test]
fn the_processes_of_one_nextest_run_are_one_run() {
    let project = till(HISTORY);
    for test in [PAY, "features/till.feature::Refund"] {
        Ran::of(project.command(&["--exact", test]).envs([("NEXTEST", "1"), ("NEXTEST_RUN_ID", "7")])).exits(0);
    }
    let history = project.history(&[]);
    assert_eq!(json!([history["runs"], history["tests"]]), json!([1, 2]));
}
