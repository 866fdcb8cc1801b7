use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Project, Ran};
use crate::{scenarios, tests_of};

/// A project whose scenarios, each a name or tags and a name, run `step.sh` with their names.
fn scripted(tests: &[&str], script: &str) -> Project {
    let scenario = |test: &&str| {
        let (tags, name) = test.rsplit_once(' ').unwrap_or(("", test));
        format!("{tags}\nScenario: {name}\n  When I run command \"sh step.sh {name}\"\n")
    };
    Project::with_feature(&format!("Feature: Scripted\n{}", tests.iter().map(scenario).collect::<String>()))
        .file("step.sh", format!("echo $1 >>started\n{script}"))
        .file("config.json", r#"{ "steppers": ["process"] }"#)
}

fn pool(project: &Project, workers: usize, more: &[&str]) -> Ran {
    project.run(&[&["pool", "--hosts", &format!("{workers}/:"), "--format", "json:pool.json"], more].concat())
}

/// Each test's name and status, with a `?` if it is unchecked.
fn verdicts(project: &Project) -> String {
    let verdict = |test: &Value| {
        let [name, status] = ["name", "status"].map(|key| test[key].as_str().unwrap());
        format!("{name} {status}{}", if test["unchecked"] == true { "?" } else { "" })
    };
    tests_of(&project.json("pool.json")).iter().map(verdict).collect::<Vec<_>>().join(", ")
}

fn starts(project: &Project, name: &str) -> usize {
    project.read("started").lines().filter(|line| *line == name).count()
}

#[test]
fn a_pool_that_cannot_start_says_why_and_leaves_no_stale_report() {
    let project = Project::with_feature(&scenarios(1, "set n to 1"));
    for (hosts, complaint) in
        [("a,,b", "write [N/]"), ("0/a", "from 1 to"), ("a:b", "not a port"), ("ssh -v", "write [N/]")]
    {
        project.run(&["pool", "--hosts", hosts]).exits(2).says(complaint);
    }
    project.run(&["pool"]).exits(2).says("a pool needs hosts");
    for (flags, complaint) in [
        (["--shard", "1/2"], "takes no `--shard`"),
        (["--env", "UNSET_HERE"], "a variable that is not set"),
        (["--tags", "@none"], "selects no test"),
    ] {
        project.write("pool.json", "stale");
        pool(&project, 1, &flags).exits(2).says(complaint);
        assert_eq!(project.json("pool.json")["exit_code"], 2);
    }
    Ran::of(project.command(&["pool", "--hosts", ":"]).env("PATH", "/nowhere")).exits(2).says("needs GNU parallel");
}

#[test]
#[ignore = "needs GNU parallel"]
fn a_failed_test_runs_once_and_is_remembered_once() {
    let project = scripted(&["A", "B", "C", "D"], "[ $1 != B ]");
    pool(&project, 2, &["--jobs", "1", "--history"]).exits(1).says("4 of 4 are done");
    assert_eq!(verdicts(&project), "A passed, B failed, C passed, D passed");
    assert_eq!(starts(&project, "B"), 1);
    pool(&project, 2, &["--failed", "--history"]).exits(1);
    assert_eq!(verdicts(&project), "B failed");
    assert_eq!(tests_of(&project.json("pool.json"))[0]["history"].as_array().unwrap().len(), 1);
}

#[test]
#[ignore = "needs GNU parallel"]
fn locks_and_serial_hold_across_the_pool() {
    let script = r#"touch running/$1; sleep 0.2; seen=$(ls running | tr -d '\n'); rm running/$1
        case $1:$seen in L?:*L*L* | S?:???*) exit 1 ;; esac"#;
    let tests = ["@lock(a) L1", "@serial S1", "F1", "@lock(a) L2", "@serial S2", "F2", "@lock(a) L3", "F3"];
    pool(&scripted(&tests, script).file("running/.keep", ""), 3, &["--jobs", "2"]).exits(0).says("8 passed");
}

#[test]
#[ignore = "needs GNU parallel"]
fn a_failure_on_a_worker_that_is_then_lost_stands() {
    // All three share a piece. The second would pass if it ran again, and the third ends its runner.
    let script = "case $1 in B) [ -e failed ] || { touch failed; exit 1; } ;;
        C) [ -e killed ] || { touch killed; sleep 2; kill -$SIGNAL $PPID; sleep 1; } ;; esac";
    for signal in ["SIGNAL=KILL", "SIGNAL=TERM"] {
        let project = scripted(&["@lock(a) A", "@lock(a) B", "@lock(a) C"], script);
        pool(&project, 2, &["--env", signal]).exits(1).says("was lost; it may have begun 2 tests");
        assert_eq!(verdicts(&project), "A passed, B failed, C passed");
        assert_eq!(["A", "B", "C"].map(|name| starts(&project, name)), [2, 1, 2]);
    }
}

#[test]
#[ignore = "needs GNU parallel"]
fn a_crash_is_not_taken_for_a_lost_host() {
    let project = scripted(&["A", "B"], "[ $1 = A ] || kill -USR1 $PPID");
    pool(&project, 2, &[])
        .exits(2)
        .says("ended without a report")
        .says("1 test did not run: `features/main.feature::B`");
    assert_eq!((&*verdicts(&project), starts(&project, "B")), ("A passed, B skipped?", 1));
}

#[test]
#[ignore = "needs GNU parallel"]
fn failing_fast_hands_out_no_more() {
    let project = scripted(&["@serial A", "B"], "[ $1 != B ]");
    pool(&project, 2, &["--fail-fast"]).exits(1);
    assert_eq!(verdicts(&project), "A skipped?, B failed");
}

#[test]
#[ignore = "needs GNU parallel"]
fn a_stopped_worker_is_no_reason_to_fail_fast() {
    let project = scripted(&["A", "B"], "[ $1 = A ] || [ -e killed ] || { touch killed; kill $PPID; sleep 9; }");
    pool(&project, 2, &["--fail-fast"]).exits(0).says("was lost");
    assert_eq!(verdicts(&project), "A passed, B passed");
}

#[test]
#[ignore = "needs GNU parallel"]
fn a_pool_in_which_no_step_passes_is_not_green() {
    let project = Project::with_feature("Feature: Empty\nScenario: A\nScenario: B\n");
    pool(&project, 2, &[]).exits(2).says("nothing was checked");
    pool(&project, 2, &["--dry-run"]).exits(0).says("Dry run");
}

#[test]
#[ignore = "needs GNU parallel"]
fn a_flag_beats_the_file_which_beats_the_inherited_variables() {
    let project = scripted(&["A"], r#"echo "$OTEL_A $OTEL_B $OTEL_C $KEY" >seen; echo "$KEY"; exit 1"#).file(
        "config.json",
        r#"{ "steppers": ["process"], "secrets": ["KEY"], "pool": { "hosts": [":"], "env": { "OTEL_B": "file", "OTEL_C": "file" } } }"#,
    );
    let mut command = project.command(&["pool", "--env", "OTEL_C=flag", "--env", "KEY=only-for-workers"]);
    Ran::of(command.envs(["OTEL_A", "OTEL_B", "OTEL_C"].map(|name| (name, "own")))).exits(1).never_says("only-for");
    assert_eq!(project.read("seen"), "own file flag only-for-workers\n");
}

#[test]
#[ignore = "needs GNU parallel"]
fn the_workers_spans_come_back_as_one_trace() {
    let project = Project::with_feature(&scenarios(4, "set n to 1"));
    let (trace, parent) = ("0123456789abcdef0123456789abcdef", "0123456789abcdef");
    pool(&project, 2, &["--format", "otlp:spans.jsonl", "--otel-traceparent", &format!("00-{trace}-{parent}-01")])
        .exits(0);
    let items = |value: &Value, key: &str| value[key].as_array().cloned().unwrap_or_default();
    let requests: Vec<Value> = project.read("spans.jsonl").lines().map(|line| line.parse().unwrap()).collect();
    let scopes = requests.iter().flat_map(|all| items(all, "resourceSpans")).flat_map(|one| items(&one, "scopeSpans"));
    let spans: Vec<_> = scopes.flat_map(|scope| items(&scope, "spans")).collect();
    let ids: BTreeSet<_> = spans.iter().map(|span| span["spanId"].as_str()).collect();
    let roots: Vec<_> = spans.iter().map(|span| span["parentSpanId"].as_str()).filter(|id| !ids.contains(id)).collect();
    assert_eq!(roots, [Some(parent)]);
    assert!(spans.iter().all(|span| span["traceId"] == trace));
    assert_eq!(spans.iter().filter(|span| span["name"] == "step: set n to 1").count(), 4);
}

#[test]
#[ignore = "needs GNU parallel"]
fn telemetry_that_a_worker_cannot_deliver_is_saved_here() {
    let project = Project::with_feature(&scenarios(1, "set n to 1"));
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let ran = pool(&project, 1, &["--env", &format!("OTEL_EXPORTER_OTLP_ENDPOINT=http://{closed}")]);
    let saved = ran.exits(0).stdout.split("haibun send ").nth(1).unwrap().lines().next().unwrap();
    assert!(project.read(saved).contains("step: set n to 1"), "{saved}");
}
