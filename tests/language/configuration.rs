//! `config.json` and the `HAIBUN_*` variables.

use crate::support::{Project, Ran};

fn project(config: &str) -> Project {
    Project::with_feature("variable HOST is \"wanted\"\n").file("config.json", config)
}

#[test]
fn a_haibun_project_runs_as_it_stands() {
    let config = r#"{"steppers": ["haibun", "variables-stepper", "@haibun/monitor-browser/build/index", "./build/own"],
        "unused": ["debugger-stepper"], "options": {}, "mode": "all"}"#;
    let project = Project::new().file("config.json", config).file(
        "tests/features/a.feature",
        "Feature: F\nScenario: S\nGiven set a to A\nScenario: T\nThen variable a is \"x=y\"\n",
    );
    let mut command = project.command_for(env!("CARGO_BIN_EXE_haibun-cli"), &["-c", "config.json", "tests"]);
    let ran = Ran::of(command.env("HAIBUN_ENV", "A=x=y").env("HAIBUN_STAY", "failure").env("HAIBUN_O_OWN_PORT", "1"));
    ran.exits(0).says("there is no @haibun/monitor-browser/build/index").says("there is no ./build/own");
}

#[test]
fn later_sources_of_a_value_win() {
    let project =
        project(r#"{"variables": {"HOST": "file"}, "profiles": {"staging": {"variables": {"HOST": "wanted"}}},}"#);
    project.run(&[]).exits(1);
    project.run(&["--profile", "staging", "--format", "json:out.json"]).exits(0);
    assert_eq!(project.json("out.json")["run"]["profile"], "staging");
    Ran::of(project.command(&["--profile", "staging"]).env("HAIBUN_ENV", "HOST=other")).exits(1);
    project.run(&["--profile", "stagin"]).exits(2).says("did you mean `staging`?");
}

#[test]
fn listed_process_variables_come_whole_and_must_be_there() {
    let project = Project::with_feature("variable LIST is \"a,b=c\"\nshow env\n");
    project.write("config.json", r#"{"env": ["LIST"], "secrets": ["DEPLOY"]}"#);
    let run = |deploy: &str| Ran::of(project.command(&[]).env("LIST", "a,b=c").env("DEPLOY", deploy));
    run("quince-jelly").exits(0).says("DEPLOY = [masked]").never_says("quince-jelly");
    run("").exits(2).says("DEPLOY is missing or empty");
}

#[test]
fn a_fault_in_the_file_has_a_place_and_a_hint() {
    project("{\n  \"concurency\": 2\n}").run(&[]).exits(2).says("config.json:2").says("did you mean `concurrency`?");
    project("{\n  \"dialect\": \"gerkin\"\n}").run(&[]).exits(2).says("config.json:2").says("`gherkin`");
    project("{\n  \"stepTimeout\": \"soon\"\n}").run(&[]).exits(2).says("config.json:2").says("such as 500ms");
    project("{\n  \"steppers\": [\"htpp\"]\n}").run(&[]).exits(2).says("did you mean `http`?");
    project("{\n  \"env\": [\n").run(&[]).exits(2).says("config.json:");
}

#[test]
fn a_fault_in_a_variable_is_explained() {
    let with = |name, value| Ran::of(project("{}").command(&[]).env(name, value));
    with("HAIBUN_LOGLEVEL", "debug").exits(2).says("did you mean `LOG_LEVEL`?");
    with("HAIBUN_CONTINUE_AFTER_ERROR", "maybe").exits(2).says("is not valid");
    with("HAIBUN_O_NOBODY_PORT", "1").exits(2).says("no stepper that is on has the setting");
    with("HAIBUN_ENV", "A=1,A=2").exits(2).says("twice");
    with("HAIBUN_ENV", "password=first,second-half").exits(2).says("entry 2").never_says("second-half");
}

#[test]
fn a_step_of_a_stepper_that_is_off_says_which_to_turn_on() {
    Project::with_feature("create directory at \"out\"\n").run(&[]).exits(1).says("--with-steppers files");
}

#[test]
fn an_error_before_the_run_leaves_no_stale_report() {
    let project = project(r#"{"variables": {"HOST": "wanted"}}"#);
    project.run(&["--format", "json:out.json"]).exits(0);
    project.write("config.json", "{ nonsense");
    project.run(&["--format", "json:out.json"]).exits(2);
    assert_eq!(project.json("out.json")["exit_code"], 2);
}
