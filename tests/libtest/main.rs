//! The binary as a `harness = false` test target, called as cargo and nextest call one.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

use std::os::unix::process::CommandExt;
use std::process::Command;

use support::{Project, Ran};

const CART: &str = r#"Feature: Cart
  Scenario: Add
    Given set a to "1"
  Scenario: Add more
    Given set a to "2"
  Scenario: Broken
    Then variable a exists
  Scenario Outline: init
    Given set a to "x"
    Examples:
      | text |
      | a\nb |
"#;
const STORY: &str = "Feature: Story\nScenario: One\nset a to \"1\"\nScenario: Two\nvariable a is \"1\"\n";

fn project() -> Project {
    Project::new().file("tests/features/cart.feature", CART).file("tests/features/story.feature", STORY)
}

fn target(project: &Project, args: &[&str]) -> Command {
    let mut command = project.command(args);
    command.arg0("target/debug/deps/suite-0123456789abcdef").env_remove("RUST_TEST_THREADS");
    command
}

fn cargo_test(project: &Project, args: &[&str]) -> Ran {
    Ran::of(&mut target(project, args))
}

fn nextest(project: &Project, name: &str, more: &[&str]) -> Ran {
    Ran::of(target(project, &["--exact", name, "--nocapture"]).args(more).env("NEXTEST", "1"))
}

fn listed(project: &Project, args: &[&str]) -> Vec<String> {
    let ran = Ran::of(target(project, args).args(["--list", "--format", "terse"]));
    ran.exits(0).stdout.lines().map(|line| line.strip_suffix(": test").unwrap().into()).collect()
}

#[test]
fn each_scenario_and_each_narrative_is_listed_on_one_line_and_runs_under_that_name() {
    let project = project();
    let names = listed(&project, &[]);
    let cart = ["Add", "Add more", "Broken", r"init [a\nb]"].map(|name| format!("features/cart.feature::{name}"));
    assert_eq!(names, [&cart[..], &["features/story.feature".into()]].concat());
    for (name, (exit_code, tests)) in names.iter().zip([(0, 1), (0, 1), (1, 1), (0, 1), (0, 2)]) {
        let ran = nextest(&project, name, &["--format", "json"]);
        let report: serde_json::Value = serde_json::from_str(&ran.exits(exit_code).stdout).unwrap();
        assert_eq!(report["tests"].as_array().unwrap().len(), tests, "{name}");
    }
}

#[test]
fn filters_select_as_libtest_does() {
    let project = project();
    for (args, count) in [
        (&["Add"][..], 2),
        (&["Add", "story"], 3),
        (&["Add", "--skip", "more"], 1),
        (&["--exact", "Add"], 0),
        (&["--exact", "features/cart.feature::Add"], 1),
        (&["--ignored"], 0),
        (&["--include-ignored", "--show-output", "--nocapture", "--test-threads=1", "--color", "never"], 5),
        (&["tests"], 0),
        (&["init"], 1),
        (&["tests/features/cart.feature:4"], 1),
        (&["tests/features", "Add"], 2),
        (&["--name", "Two"], 1),
    ] {
        assert_eq!(listed(&project, args).len(), count, "{args:?}");
    }
}

#[test]
fn a_filter_that_matches_nothing_passes_only_in_a_test_target_and_leaves_no_stale_report() {
    let project = project().file("out.json", "stale");
    cargo_test(&project, &["no_such_test", "--format", "json:out.json"]).exits(0);
    assert_eq!(project.json("out.json")["tests"], serde_json::json!([]));
    project.run(&["no_such_test"]).exits(2);
    cargo_test(&project, &["--tags", "@none"]).exits(2);
    nextest(&project, "features/cart.feature::Gone", &[]).exits(2).says("there is none of that name");
}

#[test]
fn a_test_target_keeps_its_verdict_and_its_commands() {
    let project = project();
    cargo_test(&project, &["--quiet"]).exits(1).says("Broken").never_says("Add more");
    cargo_test(&project, &["steps", "set"]).exits(0).says("VariablesStepper");
    project.write("tests/features/bad.feature", "Feature: F\nScenario: S\nGiven set a to 1\nBackground:\n");
    cargo_test(&project, &["--list"]).exits(2).says("bad.feature:4");
}

#[test]
fn no_process_of_nextest_overwrites_anothers_report() {
    let project =
        Project::with_feature("Feature: F\nScenario: a b\nGiven set a to 1\nScenario: A-B\nGiven set a to 1\n");
    for name in listed(&project, &[]) {
        nextest(&project, &name, &["--format", "junit:out/junit.xml", "--format", "summary:/dev/stdout"]).exits(0);
    }
    let files: Vec<_> = project.path("out").read_dir().unwrap().map(|file| file.unwrap().file_name()).collect();
    let is_own = |name: &str| name.starts_with("junit.features-main-feature-a-b.") && name.ends_with(".xml");
    assert!(files.len() == 2 && files.iter().all(|name| is_own(name.to_str().unwrap())), "{files:?}");
}

#[test]
fn a_name_that_another_files_secret_masks_still_runs() {
    let project = Project::new()
        .file("features/a.feature", "Feature: A\nScenario: Set\nGiven set password to \"librarian\"\n")
        .file("features/b.feature", "Feature: B\nScenario: The librarian leaves\nGiven set a to 1\n");
    let names = listed(&project, &["leaves"]);
    assert_eq!(names, ["features/b.feature::The [masked] leaves"]);
    nextest(&project, &names[0], &[]).exits(0).says("1 passed");
}

#[test]
fn no_hook_runs_for_a_target_that_has_nothing_to_run() {
    use haibun::prelude::*;

    struct Costly;

    #[async_trait(?Send)]
    impl Stepper for Costly {
        const NAME: &str = "Costly";

        fn steps(steps: &mut Steps<Self>) {
            steps.before_run(|| Err(Failure::error("the hook ran")));
        }

        async fn start(_: &Context) -> Result<Self> {
            Ok(Self)
        }
    }

    let project = project();
    let run = |name| {
        let report = format!("--format=summary:{}", project.path("summary.txt").display());
        Runner::new().stepper::<Costly>().path(project.path("tests")).run(["--exact", name, &report])
    };
    assert_eq!([run("features/story.feature"), run("nothing")], [1, 0]);
}
