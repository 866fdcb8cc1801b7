//! Paths, lines, tags, names, order and run policies.

use crate::support::{Project, Ran};

const ROWS: &str = "\
Feature: Rows
  @smoke
  Scenario: Plain
    Given set a to 1

  Scenario Outline: Row <n>
    Given ends with \"<result>\"
    Examples:
      | n | result |
      | 1 | ok     |
      | 2 | no     |
";

fn names(project: &Project, args: &[&str]) -> Vec<String> {
    project.run(&[args, &["--jobs", "1", "--format", "json:out.json"]].concat());
    let tests = project.json("out.json")["tests"].as_array().unwrap().clone();
    tests.iter().map(|test| test["name"].as_str().unwrap().into()).collect()
}

#[test]
fn each_way_of_selecting_narrows_the_run() {
    let project = Project::with_feature(ROWS).file("features/other.feature", "Scenario: Other\nset a to 1\n");
    assert_eq!(names(&project, &["features/main.feature:10"]), ["Row 1"]);
    assert_eq!(names(&project, &["features/main.feature:4:11"]), ["Plain", "Row 2"]);
    assert_eq!(names(&project, &["features/main.feature:6", "./features/other.feature"]), ["Row 1", "Row 2", "Other"]);
    assert_eq!(names(&project, &["--tags", "@smoke"]), ["Plain"]);
    assert_eq!(names(&project, &["--name", "^Row"]), ["Row 1", "Row 2"]);
    assert_eq!(names(&project, &[".", "oth.r"]), ["Other"]);
    assert_eq!(names(&project, &["--failed"]), ["Row 2"]);
    assert_eq!(names(&project, &["--order", "reverse"]), ["Other", "Row 2", "Row 1", "Plain"]);
}

#[test]
fn whatever_selects_nothing_is_an_error() {
    let project = Project::with_feature(ROWS).file("empty/notes.txt", "");
    for args in [
        &["nowhere"][..],
        &["features", "empty"],
        &["features/main.feature:3", "features/main.feature:99"],
        &[".", "main,other"],
        &["--tags", "@smok"],
        &["--name", "Plain", "--name", "Missing"],
        &["--failed"],
    ] {
        project.run(args).exits(2);
    }
    Project::new().run(&[]).exits(2).says("haibun init");
}

#[test]
fn a_test_leaves_the_failed_list_only_by_passing() {
    let project = Project::with_feature(ROWS);
    project.run(&[]).exits(1);
    project.run(&["--tags", "@smoke"]).exits(0);
    project.write("features/main.feature", format!("# lines move\n{}", ROWS.replace("| no ", "| ok ")));
    project.run(&["--failed"]).exits(0).says("1 passed");
    project.run(&["--failed"]).exits(2);
}

#[test]
fn a_seed_repeats_a_random_order() {
    let scenarios: String = (0..20).map(|n| format!("  Scenario: S{n}\n    Given set a to 1\n")).collect();
    let project = Project::with_feature(&format!("Feature: F\n{scenarios}"));
    let shuffled = names(&project, &["--order", "random:7"]);
    assert_eq!(shuffled, names(&project, &["--order", "random:7"]));
    assert_ne!(shuffled, names(&project, &[]));
    project.run(&["--order", "random"]).says("--order random:");
}

#[test]
fn a_scenario_of_a_narrative_brings_what_stands_before_it() {
    let text = "set a to 1\nScenario: First\nincrement a\n@wanted\nScenario: Second\nvariable a is 2\nScenario: Third\nends with \"no\"\n";
    Project::with_feature(text).run(&["--tags", "@wanted"]).exits(0).says("1 test: 1 passed");
}

#[test]
fn a_path_inside_features_finds_its_base() {
    let project = Project::new()
        .file("tests/features/deep/a.feature", "Backgrounds: shared\nvariable a is colour\n")
        .file("tests/backgrounds/shared.feature", "set a to \"red\"\n")
        .file("tests/config.json", r#"{"variables": {"colour": "red"}}"#);
    project.run(&[]).exits(0);
    project.run(&["tests/features/deep/a.feature"]).exits(0);
    project.run(&["--cwd", "tests/features/deep"]).exits(0);
    project.run(&["--cwd", "tests/features/deep", "a.feature"]).exits(0);
    project.run(&[project.path("tests/features").to_str().unwrap()]).exits(0);
}

#[test]
fn bases_that_are_named_together_share_their_backgrounds() {
    let project = Project::new()
        .file("own/features/a.feature", "Backgrounds: shared\n")
        .file("common/backgrounds/shared.feature", "set a to 1\n");
    project.run(&["own,common"]).exits(0);
    project.run(&["own"]).exits(2);
}

#[test]
fn a_dry_run_matches_steps_and_runs_none() {
    let project = Project::with_feature(ROWS);
    project.run(&["--dry-run"]).exits(0).says("3 skipped");
    project.write("features/typo.feature", "sett a to 1\n");
    project.run(&["--dry-run"]).exits(1).says("typo.feature:1");
}

#[test]
fn a_malformed_control_tag_is_an_error() {
    for tag in
        ["@retry(x)", "@retry(2).after(soon)", "@Serial", "@lock()", "@timeout(0s)", "@allow_skipped", "@retri(2)"]
    {
        let project = Project::with_feature(&format!("Feature: F\n  {tag}\n  Scenario: S\n    Given set a to 1\n"));
        project.run(&[]).exits(2).says("main.feature:2").says("write it as");
    }
}

#[test]
fn allow_skipped_forgives_only_an_undefined_step() {
    let text = "@allow.skipped\nFeature: F\n  Scenario: S\n    Given set a to 1\n    And something new\n";
    Project::with_feature(text).run(&[]).exits(0).says("1 skipped");
    Project::with_feature(&text.replace("something new", "variable a is 2")).run(&[]).exits(1);
}

#[test]
fn a_run_policy_grants_folders_and_gives_parameters() {
    let schema = r#"{"properties": {"place": {"enum": ["dev", "prod"]}}, "deny": [{"place": "prod", "access": "w"}]}"#;
    let project = Project::new()
        .file("features/api/r_list.feature", "variable HOST is \"live\"\n")
        .file("features/api/w_wipe.feature", "ends with \"no\"\n")
        .file("features/api/plain.feature", "ends with \"no\"\n")
        .file("policy.json", schema)
        .file("config.json", r#"{"runPolicy": "policy.json", "appParameters": {"prod": {"HOST": "live"}}}"#);
    project.run(&["--run-policy", "prod", "api:a"]).exits(0).says("2 file(s) left out, by the run policy");
    Ran::of(project.command(&[]).env("HAIBUN_RUN_POLICY", "prod *:r")).exits(0);
    project.run(&["--run-policy", "prod", "api:w"]).exits(2).says("denies");
    project.run(&["--run-policy", "moon", "api:r"]).exits(2).says("/place");
    project.run(&["--run-policy", "dev", "web:w"]).exits(2).says("allows none");
    project.write("elsewhere/config.json", r#"{"runPolicy": "policy.json"}"#);
    project.run(&["-c", "elsewhere", "--run-policy", "prod", "api:w"]).exits(2).says("denies");
}
