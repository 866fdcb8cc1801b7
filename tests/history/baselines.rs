//! `--save-baseline` and `--baseline`. `.ci/checks/history.sh` tries them on the shop, and on a busy machine.

use crate::support::{Project, Ran};

/// So that no test here depends on how busy the machine is.
const PATIENT: &str = r#""baseline": { "slowerBy": "1h" }"#;
const SAVE: [&str; 2] = ["--save-baseline", "base.json"];
const COMPARE: [&str; 2] = ["--baseline", "base.json"];
const PRICE: &str = "set price to $VALUE$\nset total to \"10\"\ncheckpoint \"priced\"\nunset price";

fn project(settings: &str, steps: &str) -> Project {
    let steps: String = steps.lines().map(|step| format!("    * {step}\n")).collect();
    Project::with_feature(&format!("Feature: Till\n  Scenario: Pay\n{steps}"))
        .file("config.json", format!(r#"{{ "steppers": ["process", "files"], {settings} }}"#))
}

fn run(project: &Project, value: &str, args: &[&str]) -> Ran {
    Ran::of(project.command(args).env("HAIBUN_ENV", format!("VALUE={value}")))
}

#[test]
fn a_changed_value_fails_the_run_in_every_report() {
    let project = project(PATIENT, PRICE);
    run(&project, "4", &SAVE).exits(0).says("saved 1 test");
    run(&project, "4", &COMPARE).exits(0);

    let formats = ["junit", "json", "message", "cucumber-json", "html"];
    let flags = formats.map(|format| format!("--format={format}:{format}"));
    run(&project, "5", &[&COMPARE[..], &flags.each_ref().map(String::as_str)].concat())
        .exits(1)
        .says(r#"At checkpoint `priced`, variable `price` was "4" in the baseline, and "5" in this run."#);
    formats.iter().for_each(|format| assert!(project.read(format).contains("variable `price` was"), "{format}"));
    assert!(project.read("junit").contains("<failure ") && project.read("message").contains(r#""success":false"#));
    assert_eq!(project.json("cucumber-json")[0]["elements"][0]["after"][0]["result"]["status"], "failed");
}

#[test]
fn debug_mode_makes_every_step_a_checkpoint() {
    for (mode, exit_code) in [("explicit", 0), ("debug", 1)] {
        let settings = format!(r#"{PATIENT}, "checkpointMode": "{mode}""#);
        let project = project(&settings, "set price to $VALUE$\nunset price");
        run(&project, "4", &SAVE).exits(0);
        run(&project, "5", &COMPARE).exits(exit_code);
    }
}

#[test]
fn a_new_or_missing_span_is_a_regression() {
    let project = project(PATIENT, "I run command \"{VALUE}\"");
    run(&project, "true", &SAVE).exits(0);
    let ran = run(&project, "echo", &COMPARE);
    ran.exits(1).says("`command: true` ran under").says("in the baseline, and not in this run");
    ran.says("`command: echo` ran under").says("in this run, and not in the baseline");
}

/// The times come from edited reports, which `merge` compares as a run would.
#[test]
fn a_slowdown_must_pass_both_thresholds_and_every_run_of_the_baseline() {
    let project = project("", "set total to \"10\"");
    project.run(&["--format", "json:run.json"]).exits(0);
    let taking = |milliseconds: u64, flag: &str| {
        let mut report = project.json("run.json");
        let attempt = &mut report["tests"][0]["attempts"][0];
        attempt["duration_us"] = (milliseconds * 1000).into();
        attempt["steps"][0]["duration_us"] = (milliseconds * 1000).into();
        project.write("run.json", report.to_string());
        project.run(&["merge", "run.json", flag, "base.json"])
    };
    for (before, after, exit_code) in [(10, 100, 0), (2000, 3000, 0), (900, 100, 0), (200, 600, 1)] {
        taking(before, "--save-baseline").exits(0);
        taking(after, "--baseline").exits(exit_code);
    }
    taking(500, "--add-to-baseline").exits(0);
    taking(600, "--baseline").exits(0);
    taking(1500, "--baseline").exits(1).says("took 500 ms in the baseline, and 1.50 s in this run");
}

#[test]
fn a_value_may_vary_if_it_is_marked_or_has_varied() {
    let configured = project(r#""baseline": { "slowerBy": "1h", "varying": ["pri*"] }"#, PRICE);
    let (tagged, learnt) = (project(PATIENT, PRICE), project(PATIENT, PRICE));
    tagged.edit("features/main.feature", "  Scenario", "  @varies(price)\n  Scenario");
    run(&learnt, "3", &SAVE).exits(0);
    for project in [configured, tagged, learnt] {
        run(&project, "4", &["--add-to-baseline", "base.json"]).exits(0);
        run(&project, "5", &COMPARE).exits(0);
        project.edit("base.json", r#""total": "10""#, r#""total": "9""#);
        run(&project, "5", &COMPARE).exits(1).says("variable `total`").never_says("variable `price`");
    }
}

#[test]
fn what_differs_in_every_run_raises_no_alarm() {
    let steps = "set name to 12 random characters\nI save a free port to port\nI create temporary directory as out\n\
                 I run command \"date -u +%Y-%m-%dT%H:%M:%S\"\nI save output to now\ncheckpoint \"set up\"";
    let project = project(PATIENT, steps);
    project.run(&SAVE).exits(0);
    project.run(&COMPARE).exits(0);
}

#[test]
fn it_does_not_matter_which_test_does_the_shared_work() {
    let scenario = |name| format!("  Scenario: {name}\n    Given once per run, run command \"true\"\n");
    let project = project(PATIENT, "");
    project.write("features/main.feature", format!("Feature: Till\n{}{}", scenario("Pay"), scenario("Refund")));
    project.run(&[&SAVE[..], &["--jobs", "1"]].concat()).exits(0);
    project.run(&[&COMPARE[..], &["--name", "Refund"]].concat()).exits(0);
}

#[test]
fn a_comparison_of_nothing_is_not_green() {
    let project = project(&format!(r#"{PATIENT}, "profiles": {{ "live": {{}} }}"#), PRICE);
    run(&project, "4", &COMPARE).exits(2).says("there is no baseline base.json");
    run(&project, "4", &SAVE).exits(0);
    let live = |flags: &[&str]| run(&project, "5", &[flags, &["--profile", "live"]].concat());
    live(&COMPARE).exits(2).says("has no run with the profile `live`");
    live(&SAVE).exits(0);
    live(&COMPARE).exits(0);
    run(&project, "4", &COMPARE).exits(0);

    project.edit("features/main.feature", "Pay", "Settle");
    run(&project, "4", &COMPARE).exits(2).says("nothing was compared");
}

#[test]
fn a_regression_counts_as_a_failure_of_last_time() {
    let project = project(PATIENT, PRICE);
    run(&project, "1073741824", &SAVE).exits(0);
    run(&project, "2147483648", &COMPARE).exits(1);
    run(&project, "1073741824", &["--failed"]).exits(0).says("1 passed");
}

#[test]
fn no_report_replaces_a_baseline() {
    let project = project(PATIENT, PRICE);
    run(&project, "4", &["--save-baseline", "base.json", "-f", "json:./base.json"]).exits(2).says("would replace");
    run(&project, "4", &SAVE).exits(0);
    run(&project, "4", &["--baseline", "base.json", "-f", "json:base.json"]).exits(2).says("would replace");
    run(&project, "4", &COMPARE).exits(0);
}
