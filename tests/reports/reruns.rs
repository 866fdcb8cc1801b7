//! Reruns and retries, with steps that fail as they are told.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use haibun::{Context, Failure, Result, Runner, Stepper, Steps, async_trait, check, check_eq};
use haibun_reports::record::{RerunOutcome, RunInfo, TestRecord};
use haibun_reports::{ReportOptions, Reports, Reviewer, RunRecord};

use crate::samples::{PASSING, in_order};
use crate::support::Project;

struct Mill;

#[async_trait(?Send)]
impl Stepper for Mill {
    const NAME: &str = "Mill";

    fn steps(steps: &mut Steps<Self>) {
        steps.step("the sacks are weighed", async |cx: Context| {
            cx.attach_text("scale", "text/plain", "gross 12 kg");
            cx.attach("photo", "image/png", [0, 1, 2]);
            cx.warn("the scale is off level");
            Ok(())
        });
        steps.step("the tally agrees", async || {
            check_eq!(["rye", "oats", "spelt"], ["rye", "wheat", "spelt"], "the tally is off");
            Ok(())
        });
        steps.after_scenario(async || Err(Failure::new("the floor is not swept"))).tagged("@untidy");
        steps.before_feature(async || Err(Failure::new("no water"))).tagged("@dry").named("open the sluice");
    }

    async fn start(_: &Context) -> Result<Self> {
        Ok(Self)
    }
}

/// How often each step has run.
type Counts = Arc<Mutex<HashMap<String, u32>>>;

/// Runs `project` in this process, into `run.json`, `junit.xml` and `console.txt`.
fn run(project: &Project, flags: &[&str]) -> (u8, HashMap<String, u32>) {
    let counts = Counts::default();
    let counter = counts.clone();
    let runner = Runner::new().stepper_with::<Mill>(move |steps| {
        let counter = counter.clone();
        steps.step("grind {grain}, jamming {times} times", move |cx: Context, grain: String, jams: u32| {
            cx.debug(format!("grinding {grain}"));
            if cx.collects_payloads() {
                cx.attach_text("hopper", "text/plain", format!("full of {grain}"));
            }
            let mut counts = counter.lock().unwrap();
            let count = counts.entry(grain).or_default();
            *count += 1;
            check!(*count > jams, "the stones jam");
            Ok(())
        });
    });
    let formats = [("json", "run.json"), ("junit", "junit.xml"), ("summary", "console.txt")];
    let formats = formats.map(|(name, file)| format!("--format={name}:{}", project.path(file).display()));
    let arguments = [project.root().to_str().unwrap()].into_iter().chain(formats.iter().map(String::as_str));
    let code = runner.run(arguments.chain(flags.iter().copied()));
    (code, counts.lock().unwrap().clone())
}

#[test]
fn of_a_hundred_tests_only_the_two_failures_and_their_set_up_run_again() {
    let jams = |n| [(17, 1), (60, 9)].into_iter().find(|(test, _)| *test == n).map_or(0, |(_, jams)| jams);
    let scenario = |n| format!("Scenario: S{n}\n  When grind \"g{n}\", jamming {} times\n", jams(n));
    let background = "Feature: Mill\nBackground:\n  Given grind \"set-up\", jamming 0 times\n";
    let project = Project::with_feature(&format!("{background}{}", (0..100).map(scenario).collect::<String>()));
    let (code, counts) = run(&project, &["--rerun"]);
    assert_eq!((code, counts["set-up"]), (1, 102));

    let record = RunRecord::load(project.path("run.json")).unwrap();
    let totals = record.ending.summary;
    assert_eq!([totals.passed, totals.flaky, totals.failed], [98, 1, 1]);
    for test in &record.tests {
        let grain = format!("g{}", test.index);
        assert!(test.attempts[0].logs().is_empty() && test.attempts[0].attachments().is_empty());
        let Some(diagnostics) = &test.diagnostics else {
            assert_eq!((jams(test.index), counts[&grain], test.attempts.len()), (0, 1, 1));
            continue;
        };
        let outcome = if test.index == 17 { RerunOutcome::Passed } else { RerunOutcome::FailedTheSameWay };
        assert_eq!((counts[&grain], diagnostics.outcome), (2, outcome));
        assert_eq!(diagnostics.logs.last().unwrap().message, format!("grinding {grain}"));
        assert_eq!(diagnostics.payloads.last().unwrap().body, format!("full of {grain}"));
    }
    let console = project.read("console.txt");
    in_order(
        &console,
        &["FLAKY S17", "passed on its rerun", "diagnostics, from the rerun:", "debug: grinding g17", ", reruns "],
    );
    assert!(!console.contains("`--rerun`"));
    assert_eq!(project.read("junit.xml").matches("<failure ").count(), 2, "a pass on a rerun forgives nothing");
}

#[test]
fn a_pass_on_a_retry_is_no_failure_in_junit_unless_flaky_tests_fail() {
    let project = Project::with_feature("Feature: Mill\nScenario: S\n  When grind \"rye\", jamming 2 times\n");
    let elements =
        || ["<failure ", "<flakyFailure ", "<rerunFailure "].map(|tag| project.read("junit.xml").matches(tag).count());
    assert_eq!((run(&project, &["--retry=3"]).0, elements()), (0, [0, 2, 0]));
    in_order(
        &project.read("console.txt"),
        &["FLAKY S", "passed on attempt 3", "the stones jam", "✓ Passed. 1 test: 1 flaky"],
    );
    assert_eq!((run(&project, &["--retry=3", "--fail-on-flaky"]).0, elements()), (1, [1, 0, 1]));
}

#[test]
fn a_failure_comes_with_a_diff_its_evidence_and_a_failed_tear_down() {
    let project = Project::with_feature(
        "Feature: Mill\n@untidy\nScenario: S\n  When the sacks are weighed\n  Then the tally agrees\n",
    );
    assert_eq!(run(&project, &[]).0, 1);
    let console = project.read("console.txt");
    in_order(
        &console,
        &["the tally is off", "-     \"wheat\",", "+     \"oats\",", "the floor is not swept", "reruns.rs:"],
    );
    in_order(&console, &["scale:", "gross 12 kg", "photo: image/png, 3 bytes", "warn: the scale is off level"]);
}

#[test]
fn a_failed_feature_hook_is_placed_and_leaves_its_tests_unchecked() {
    let project = Project::with_feature(&format!("@dry\n{PASSING}"));
    assert_eq!(run(&project, &[]).0, 1);
    in_order(
        &project.read("console.txt"),
        &["FAILED before feature (open the sluice)", "no water", "reruns.rs:", "NOT RUN 1 test"],
    );
    in_order(&project.read("junit.xml"), &["<skipped ", "<error ", "no water"]);
    assert_eq!(project.json("run.json")["hooks"][0]["node"]["status"], "failed");
}

#[test]
fn a_reviewer_can_fail_a_test_that_passed() {
    struct Strict;
    impl Reviewer for Strict {
        fn review(&mut self, _: &RunInfo, test: &mut TestRecord) {
            test.regressions.push("It is slower.".into());
            test.fails_run = true;
        }
    }

    let project = Project::with_feature(PASSING);
    project.ends("--format json:run.json", 0);
    let formats = ["junit", "summary"].map(|name| format!("{name}:{}", project.path(name).display()).parse().unwrap());
    let mut reports = Reports::open(formats.into(), ReportOptions::default()).unwrap();
    reports.reviewer(Box::new(Strict));
    assert_eq!(reports.replay(RunRecord::load(project.path("run.json")).unwrap()).unwrap(), 1);
    in_order(&project.read("summary"), &["REGRESSED Blue", "It is slower.", "✗ Failed."]);
    assert!(project.read("junit").contains(r#"<failure message="It is slower." type="regression">"#));
}

#[test]
fn a_later_attempt_that_stumbles_over_the_first_does_not_hide_its_failure() {
    let feature = "Feature: F\nScenario: A\nrun command \"mkdir made\"\nScenario: B\nrun command \"false\"\n";
    let retried = Project::with_feature(feature).ends("--with-steppers process --format summary --retry 1", 1);
    in_order(&retried.stdout, &["main.feature:3", "the first attempt failed elsewhere:", "main.feature:5"]);
    let rerun = Project::with_feature(feature).ends("--with-steppers process --format summary --rerun", 1);
    rerun.says("but differently, at `run command \"mkdir made\"` (features/main.feature:3)");
}
