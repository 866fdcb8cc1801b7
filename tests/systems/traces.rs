use serde_json::Value;

use crate::support::{Project, Ran};
use crate::{assert_verdicts, nodes, scenarios, service};

const ARGS: [&str; 6] = ["--with-steppers", "http,process,traces", "--format", "json:run.json", "--format", "pretty"];

/// `ask MANNER N` has the service make N queries, and send its spans in that manner.
fn project(feature: &str) -> Project {
    let activity = format!(
        "Activity: Asking\nsave trace endpoint to otlp\n\
         make an HTTP GET to \"{}/{{manner}}?queries={{n}}&to={{otlp}}\"\nHTTP status is 200\nwaypoint ask {{manner}} {{n}}\n",
        service::address()
    );
    Project::with_feature(feature).file("backgrounds/asking.feature", activity)
}

fn run(project: &Project, args: &[&str], variables: &[(&str, &str)]) -> (Ran, Value) {
    let mut command = project.command(&[&ARGS[..], args].concat());
    command.envs([("HAIBUN_O_TRACESTEPPER_BATCH_DELAY", "1s"), ("HAIBUN_O_TRACESTEPPER_TIMEOUT", "2s")]);
    (Ran::of(command.envs(variables.iter().copied())), project.json("run.json"))
}

/// Runs each list of steps as a scenario with a trace of its own, and checks its verdict.
#[track_caller]
fn verdicts(cases: &[(&[&str], &str)]) -> (Ran, Value) {
    let (steps, expected): (Vec<_>, Vec<_>) = cases.iter().copied().unzip();
    let args = ["--otel-root", "scenario", "--format", "otlp:spans.jsonl"];
    let (ran, report) = run(&project(&scenarios(&steps)), &args, &[]);
    assert_verdicts(&report, &expected);
    (ran, report)
}

const ASK: &str = r#"ask "plain" 3"#;

#[test]
fn each_check_passes_and_fails() {
    let tree = "the spans that arrived:\nGET\n└─ GET /orders/{id} [orders]\n   └─ load [orders]\n      └─ SELECT orders [orders]  × 3";
    let (ran, _) = verdicts(&[
        (
            &[
                ASK,
                r#"trace has span "GET /orders/{id}""#,
                r#"trace has span "SEL*ers""#,
                r#"trace has 3 spans named "SELECT *""#,
                r#"trace has 1 span named "load""#,
                r#"trace has no spans named "DELETE *""#,
                r#"trace has at most 5 spans named "*""#,
                r#"span "SELECT *" is under "GET *""#,
                r#"span "load" has attribute "queries" of 3"#,
                r#"span "load" has attribute cached of false"#,
                r#"span "load" has attribute "ratio" of 2"#,
                r#"span "load" has attribute "service.name" of "orders""#,
                r#"span "SELECT *" took less than 30.5ms"#,
                "trace has no failed spans",
                r#"not trace has span "GET""#,
                r#"every s observed in spans is variable {s}/service is "orders""#,
                r#"some s observed in spans is variable {s}/duration is more than 85"#,
                r#"every s observed in spans is variable {s}/queries is 3"#,
            ],
            "",
        ),
        (&[ASK, r#"trace has span "SELECT order""#], r#"did you mean \"SELECT orders\""#),
        (&[ASK, r#"trace has 1 spans named "SELECT *""#], tree),
        (&[ASK, r#"trace has at most 2 spans named "SELECT *""#], "which is more than 2"),
        (&[ASK, r#"span "load" is under "SELECT *""#], r#"no span "load" is under "SELECT *""#),
        (&[ASK, r#"span "load" is under "load""#], "is under"),
        (&[ASK, r#"span "load" has attribute "queries" of 4"#], r#"has queries of "3", not "4""#),
        (&[ASK, r#"span "load" has attribute "rows" of 4"#], "it has: queries, cached"),
        (&[ASK, r#"span "SELECT *" took less than 30ms"#], "took 30ms"),
        (&[ASK, r#"span "DELETE *" took less than 30ms"#], "no span is named"),
        (&[ASK, r#"every s observed in spans is variable {s}/duration is less than 85"#], "GET /orders/{id}/duration"),
        (&[ASK, r#"not trace has many spans named "x""#], "`many` is not set"),
        (&[ASK, "trace starts here", r#"ask "plain" 1"#, r#"trace has 1 span named "SELECT *""#], ""),
    ]);
    ran.says("SELECT orders [orders]  × 3");
}

#[test]
fn a_failure_under_not_shows_the_tree() {
    verdicts(&[(&[ASK, r#"not trace has span "load""#], "load")]).0.says("└─ load [orders]");
}

#[test]
fn every_protocol_is_received_and_a_repeat_counts_once() {
    let steps = ["json", "gzip", "grpc", "one-by-one", "twice"].map(|manner| format!(r#"ask "{manner}" 2"#));
    let steps: Vec<_> =
        steps.iter().map(String::as_str).chain([r#"trace has 10 spans named "SELECT orders""#]).collect();
    verdicts(&[(&steps, "")]);
}

#[test]
fn late_spans_are_waited_for() {
    let (late, count) = (r#"ask "failing-late" 1"#, r#"trace has 3 spans named "*""#);
    verdicts(&[
        (&[r#"ask "afterwards" 1"#, r#"trace has span "load""#], ""),
        (&[late, "trace has no failed spans"], "audit [orders] failed: the disk is full"),
        (&[late, r#"not trace has span "audit""#], "audit"),
        (&[late, count], "has 4 span(s)"),
        (&[late, r#"every s observed in spans is variable {s}/status is "ok""#], "audit/status"),
        (&[r#"ask "plain" 1"#, count, r#"ask "afterwards" 1"#, count], "has 6 span(s)"),
        (&[r#"ask "parent-very-late" 2"#, r#"trace has 0 spans named "SELECT *""#], "has 2 span(s)"),
    ]);
}

#[test]
fn missing_spans_are_never_a_pass() {
    let checks = [
        "trace has no failed spans",
        r#"trace has 0 spans named "x""#,
        r#"not trace has span "x""#,
        r#"maybe trace has span "x""#,
        r#"not span "x" took less than 1ms"#,
        "every s observed in spans is variable s exists",
    ];
    let silent = checks.map(|check| [r#"ask "silent" 0"#, check]);
    let cases: Vec<(&[&str], _)> =
        silent.iter().map(|steps| (&steps[..], "must export OTLP to http://127.0.0.1:")).collect();
    verdicts(&cases);
    verdicts(&[
        (&["not trace has span \"x\""], "passed no trace context on"),
        (&[r#"ask "unrelated" 2"#, checks[0]], "none that descends from this test"),
        (&[r#"ask "orphaned" 0"#, checks[0]], r#"the parent of "audit" [orders] never arrived"#),
        (&[r#"ask "orphaned" 0"#, r#"not trace has span "audit""#], "never arrived"),
    ]);
    verdicts(&[(&[r#"ask "garbled" 1"#, checks[0]], "an export was refused: the export is not OTLP")]);
}

#[test]
fn parallel_scenarios_see_only_their_own_spans_at_every_level() {
    let rows: String = (1..=64).map(|n| format!("| {} |\n", n % 8 + 1)).collect();
    let project = project(&format!(
        "Feature: Crowd\nScenario Outline: One\n* ask \"one-by-one\" <n>\n* trace has <n> spans named \"SELECT *\"\n\
         * every s observed in spans is variable {{s}}/queries is <n>\nExamples:\n| n |\n{rows}"
    ));
    let levels: [&[&str]; 3] = [&[], &["--otel-traces", "plan"], &["--otel-traces", "feature"]];
    for level in levels {
        let args = [level, &["--jobs", "64", "--format", "otlp:spans.jsonl"]].concat();
        let (_, report) = run(
            &project,
            &args,
            &[("HAIBUN_O_TRACESTEPPER_BATCH_DELAY", "0s"), ("HAIBUN_O_TRACESTEPPER_TIMEOUT", "30s")],
        );
        assert_verdicts(&report, &[""; 64]);
    }
}

#[test]
fn a_test_does_not_count_what_earlier_scenarios_or_the_whole_run_caused() {
    let count = r#"trace has 3 spans named "SELECT *""#;
    let narrative = format!("# dialect: narrative\nFeature: Story\nScenario: 1\n{ASK}\nScenario: 2\n{ASK}\n{count}\n");
    assert_verdicts(&run(&project(&narrative), &[], &[]).1, &["", ""]);
    let shared: &[&str] = &[r#"once per run, ask "plain" 1"#, ASK, count];
    verdicts(&[(shared, ""), (shared, "")]);
}

#[test]
fn spans_are_recorded_and_passed_on_without_a_check_and_without_secrets() {
    let project = project(&scenarios(&[&[r#"once per run, start command "sleep 600""#, r#"ask "afterwards" 2"#]]));
    let (ran, report) = run(&project, &["--format", "otlp:spans.jsonl"], &[]);
    ran.exits(0);
    let request = nodes(&report["tests"][0]["attempts"][0]).into_iter().find(|node| node["name"] == "GET").unwrap();
    let below: Vec<_> = nodes(request).iter().map(|span| format!("{} {}", span["name"], span["service"])).collect();
    let names = ["GET /orders/{id}", "load", "SELECT orders", "SELECT orders"];
    assert_eq!(below, names.map(|name| format!(r#""{name}" "orders""#)));
    assert_eq!(request["steps"][0]["duration_us"], 90_000);
    let exported = project.read("spans.jsonl");
    assert_eq!(exported.matches(r#""name":"SELECT orders""#).count(), 2);
    for output in [exported, report.to_string()] {
        assert!(
            output.contains("postgres://app:") && !output.contains("gooseberry-9") && !output.contains("damson-1234")
        );
    }
}

#[test]
fn a_command_is_pointed_at_the_receiver_and_at_nothing_else() {
    let project = project(&scenarios(&[&[
        "save trace endpoint to otlp",
        r#"commands run with OTEL_TRACES_SAMPLER set to "always_on""#,
        r#"run command "sh -c 'env | grep ^OTEL_'""#,
        r#"output contains "OTEL_EXPORTER_OTLP_ENDPOINT={otlp}""#,
        r#"output contains "OTEL_BSP_SCHEDULE_DELAY=50""#,
        r#"output contains "OTEL_TRACES_SAMPLER=always_on""#,
        r#"output contains "OTEL_RESOURCE_ATTRIBUTES=team=a""#,
        r#"not output contains "HEADERS""#,
        r#"not output contains "TRACES_ENDPOINT""#,
    ]]));
    let backend = format!("{}/no/backend", service::address());
    let inherited = [
        ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", backend.as_str()),
        ("OTEL_EXPORTER_OTLP_HEADERS", "x-team=medlar-5678"),
        ("OTEL_RESOURCE_ATTRIBUTES", "team=a"),
        ("OTEL_SDK_DISABLED", "true"),
    ];
    assert_verdicts(&run(&project, &[], &inherited).1, &[""]);
}

#[test]
fn another_runner_joins_the_trace_through_its_command() {
    let project = project(&scenarios(&[&[
        &format!(
            r#"run command "OTEL_SERVICE_NAME=inner-runner '{}' inner.feature --with-steppers traces""#,
            env!("CARGO_BIN_EXE_haibun")
        ),
        r#"span "step: set x to 1" is under "scenario: 1""#,
    ]]));
    project.write("inner.feature", scenarios(&[&["set x to 1", "show vars"]]));
    assert_verdicts(&run(&project, &["--format", "otlp:all.jsonl"], &[]).1, &[""]);
    let exported = project.read("all.jsonl");
    for signal in ["resourceSpans", "resourceLogs", "resourceMetrics"] {
        assert!(exported.lines().any(|line| line.contains(signal) && line.contains("inner-runner")), "{signal}");
    }
}

#[test]
fn a_port_that_is_taken_is_an_error() {
    let port = service::address().rsplit(':').next().unwrap();
    let (ran, _) = run(&project(&scenarios(&[&[ASK]])), &[], &[("HAIBUN_O_TRACESTEPPER_PORT", port)]);
    ran.exits(1).says("the OTLP receiver cannot listen");
}

#[test]
fn names_are_filled_in_unless_a_span_has_the_braces() {
    let (table, id) = (r#"set table to "orders""#, "set id to 7");
    verdicts(&[
        (&[table, ASK, r#"trace has no spans named "SELECT {table}""#], "has 3 span(s)"),
        (&[id, ASK, r#"trace has no spans named "GET /orders/{id}""#], "has 1 span(s)"),
        (&[table, id, ASK, r#"span "SELECT {table}" is under "GET /orders/{id}""#], ""),
        (&[r#"set o to "ord""#, ASK, r#"span "load" has attribute "service.name" of "{o}ers""#], ""),
    ]);
}

#[test]
fn a_request_without_spans_is_named() {
    let (ran, _) = verdicts(&[(&[ASK, r#"ask "silent" 1"#, "trace has no failed spans"], "")]);
    ran.says("says nothing of 1 request(s) that led to no span: `make an HTTP GET to");
    verdicts(&[(&[ASK, "trace has no failed spans"], "")]).0.never_says("led to no span");
}
