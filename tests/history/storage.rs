//! Stored files: at once, killed, newer, damaged, and free of secrets.

use std::process::{Child, Stdio};
use std::time::Instant;

use rusqlite::Connection;

use crate::support::{Project, Ran};
use crate::till::{BOTH, till};

const DATABASE: &str = ".haibun/history.db";

/// Every run of it writes both the history and the quarantine.
fn counting() -> Project {
    let rows: String = (0..100).map(|row| format!("| {row} |\n")).collect();
    let feature = format!("Feature: F\nScenario Outline: Row <n>\n* set x to \"<n>\"\nExamples:\n| n |\n{rows}");
    let project = Project::with_feature(&feature)
        .file("config.json", r#"{ "history": true, "quarantine": { "enabled": true, "releaseAfter": 1000 } }"#);
    project.run(&["quarantine", "add", "Row 7"]).exits(0);
    project
}

fn start(project: &Project) -> Child {
    project.command(&["--format", "summary"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The runs in the history and the passes in the quarantine, both of which must be whole.
fn counts(project: &Project) -> [u64; 2] {
    let runs = project.history(&[])["runs"].as_u64().unwrap();
    let database = Connection::open(project.path(DATABASE)).unwrap();
    assert_eq!(database.query_one("PRAGMA integrity_check", [], |row| row.get(0)), Ok("ok".to_owned()));
    assert_eq!(database.query_one("SELECT count(*) FROM results", [], |row| row.get(0)), Ok(100 * runs as i64));
    [runs, project.entries()[0]["passes"].as_u64().unwrap()]
}

#[test]
fn eight_runs_at_once_are_all_counted() {
    let project = counting();
    for expected in [8, 16] {
        for child in [(); 8].map(|()| start(&project)) {
            Ran::from(child.wait_with_output().unwrap()).exits(0);
        }
        assert_eq!(counts(&project), [expected; 2]);
    }
}

#[test]
fn kill_9_at_fifty_moments_loses_no_finished_run_and_damages_nothing() {
    let (project, mut random) = (counting(), fastrand::Rng::with_seed(7));
    let began = Instant::now();
    project.run(&[]).exits(0);
    let (mut delay, mut before, mut kills) = (began.elapsed(), counts(&project), 0);
    while kills < 50 {
        let mut child = start(&project);
        std::thread::sleep(delay.mul_f64(0.8 + 0.4 * random.f64()));
        child.kill().unwrap();
        let (status, after) = (child.wait().unwrap(), counts(&project));
        assert!(status.success() || status.code().is_none(), "{status}");
        for (before, after) in before.into_iter().zip(after) {
            assert!((before + u64::from(status.success())..=before + 1).contains(&after), "{before} to {after}");
        }
        // Whatever the machine's speed, the moments gather where the files are written.
        delay = delay.mul_f64(if after[1] > before[1] { 0.85 } else { 1.1 });
        (before, kills) = (after, kills + u32::from(!status.success()));
    }
    project.run(&[]).exits(0);
    assert_eq!(counts(&project), before.map(|count| count + 1));
}

/// Each command stops at the file before any test runs, and leaves it as it is.
#[track_caller]
fn refused(project: &Project, file: &str, commands: &[&[&str]], words: &str) {
    let before = std::fs::read(project.path(file)).unwrap();
    for command in commands {
        project.run(command).exits(2).says(file).says(words).never_says("passed");
        assert!(std::fs::read(project.path(file)).unwrap() == before, "{command:?} changed {file}");
    }
}

#[test]
fn a_newer_or_damaged_history_is_refused_and_left_alone() {
    let project = till(BOTH);
    project.run(&["--format", "json:run.json"]).exits(0);
    let commands: &[&[&str]] = &[&[], &["history"], &["history", "import", "run.json"], &["tickets", "--dry-run"]];
    let whole = std::fs::read(project.path(DATABASE)).unwrap();
    let change = |sql| Connection::open(project.path(DATABASE)).unwrap().execute_batch(sql).unwrap();
    change("PRAGMA user_version = 2");
    refused(&project, DATABASE, commands, "is of version 2");
    change("PRAGMA application_id = 0");
    refused(&project, DATABASE, commands, "another program's database");
    for damaged in [&whole[..whole.len() / 2], b"not a database at all"] {
        project.write(DATABASE, damaged);
        refused(&project, DATABASE, commands, "is damaged");
    }
}

#[test]
fn a_newer_or_damaged_quarantine_or_baseline_is_refused_and_left_alone() {
    let project = till(BOTH);
    let conflict = "{\n<<<<<<< HEAD\n";
    for (text, words) in
        [(r#"{ "version": 2 }"#, "version 2"), (conflict, "line 2"), ("", "damaged"), ("{}", "damaged")]
    {
        project.write("base.json", text);
        let commands: &[&[&str]] = &[&["--baseline", "base.json"], &["--save-baseline", "base.json"]];
        refused(&project, "base.json", commands, words);
        project.write("quarantine.json", text);
        refused(&project, "quarantine.json", &[&[], &["quarantine", "list"], &["quarantine", "add", "Pay"]], words);
        std::fs::remove_file(project.path("quarantine.json")).unwrap();
    }
}

#[test]
fn no_stored_file_has_a_secret() {
    let feature = r#"Feature: Till
  Scenario: Pay
    Given set password to "hunter2-on-file"
    And I run command "cat key"
    And I save output to copy
    And checkpoint "with hunter2-on-file"
    When I run command "sh step charge hunter2-on-file {copy}"

  Scenario: Refund with hunter2-on-file
    Given I run command "cat key"
    And I save output to copy
    Then variable copy is "hunter2-on-file"

  Scenario: Only now is the key known to be a secret
    Given I run command "cat key"
    And I save output to api token
"#;
    let project = till(BOTH).file("features/till.feature", feature).file("key", "hunter2-found-late");
    project.run_flaky("charge", &["--jobs", "1", "--retry", "1", "--save-baseline", "base.json"]).exits(1);
    project.run(&["tickets", "--out", "tickets"]).exits(0).says("1 cause");

    let ticket = std::fs::read_dir(project.path("tickets")).unwrap().next().unwrap().unwrap().path();
    for file in [DATABASE, ".haibun/failed.json", "quarantine.json", "base.json", ticket.to_str().unwrap()] {
        let text = String::from_utf8_lossy(&std::fs::read(project.path(file)).unwrap()).into_owned();
        assert!(text.contains("[masked]") && !text.contains("hunter2"), "{file}: {text}");
    }
}
