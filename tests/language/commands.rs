//! `init`, `check`, `steps`, `schema` and `completions`.

use crate::support::Project;

#[test]
fn init_makes_a_project_that_passes_and_overwrites_nothing() {
    let project = Project::new().file("config.json", "// mine\n{}");
    project.run(&["init"]).exits(0).says("kept    config.json");
    assert_eq!(project.read("config.json"), "// mine\n{}");
    project.run(&[]).exits(0);
    project.run(&["init", "fresh"]).exits(0);
    project.run(&["fresh"]).exits(0).says("1 passed");
}

#[test]
fn check_reports_every_fault_at_once_and_runs_nothing() {
    let project = Project::with_feature("ends with \"no\"\n");
    project.run(&["check"]).exits(0).says("1 test(s)");
    project.write("features/a.feature", "sett a to 1\nnot incremnt a\n");
    project.run(&["check"]).exits(1).says("a.feature:1").says("a.feature:2").says("steps.step(");
    project.write("features/b.feature", "Feature: F\n  Scenario: S\n    Given set a to 1\n  nonsense\n");
    project.run(&["check"]).exits(2).says("a.feature:2").says("b.feature:4");
}

#[test]
fn steps_lists_what_mentions_a_word() {
    let project = Project::new();
    project.run(&["steps", "random"]).exits(0).says("set {what} to {length} random characters").never_says("increment");
    project.run(&["steps", "WEBSERVERSTEPPER_PORT"]).exits(0).says("turn on `server`");
    project.run(&["steps", "zebra"]).exits(2);
}

#[test]
fn the_schema_accepts_what_the_runner_does() {
    let schema = Project::new().run(&["schema"]).exits(0).stdout.parse().unwrap();
    let accepts = |config: &str| jsonschema::is_valid(&schema, &config.parse().unwrap());
    assert!(accepts(
        r#"{"steppers": ["http"], "rerun": {"enabled": true}, "stepTimeout": "2s", "otel": {"traces": "rule"}}"#
    ));
    assert!(!accepts(r#"{"rerun": {"enable": true}}"#));
}

#[test]
fn completions_name_the_flags() {
    Project::new().run(&["completions", "bash"]).exits(0).says("--step-timeout");
}

#[test]
fn each_commands_help_starts_with_what_it_does() {
    let project = Project::new();
    let overview = project.run(&["--help"]).stdout;
    let commands = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let described: Vec<_> = commands.filter_map(|line| line.trim().split_once("  ")).collect();
    assert!(described.len() > 10, "{overview}");
    for (command, description) in described.into_iter().filter(|(command, _)| *command != "help") {
        let help = project.run(&[command, "-h"]).stdout;
        assert!(help.starts_with(description.trim()), "{command}: {help}");
    }
}
