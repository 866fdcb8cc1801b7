//! A real collector, Jaeger and Prometheus, on the ports of the stack that `.ci/run` starts.

use std::process::Command;
use std::time::Duration;

use base64::Engine;
use serde_json::Value;

use crate::project::{FAILING, Project};
use crate::telemetry::{Attributes, Telemetry, hex};

const JAEGER: &str = "http://127.0.0.1:23016";
const PROMETHEUS: &str = "http://127.0.0.1:23021";

fn get(url: &str, query: &str) -> Option<Value> {
    let output = Command::new("curl").args(["-sG", "--noproxy", "*", url, "--data-urlencode", query]).output().unwrap();
    serde_json::from_slice(&output.stdout).ok()
}

/// Backends take their time to store what they accepted.
#[track_caller]
fn eventually<T>(what: &str, look: impl Fn() -> Option<T>) -> T {
    let mut looks = (0..300).map(|_| look().ok_or_else(|| std::thread::sleep(Duration::from_millis(200))));
    looks.find_map(Result::ok).unwrap_or_else(|| panic!("{what} never came"))
}

fn a_run_arrives_through(endpoint: &str) {
    let service = format!("haibun-{}", fastrand::u64(..));
    let project = Project::new(FAILING).endpoint(endpoint).env("OTEL_SERVICE_NAME", &service);
    let run = project.env("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip");
    assert_eq!(run.run(&["--format", "otlp:sent.jsonl"]).exits(1).says("accepted by").span_counts(), [5, 0, 0, 0]);
    let sent = Telemetry::of_file(&run.path("sent.jsonl"));
    let failed = sent.span(r#"step: variable total is "13""#);

    let stored = eventually("the trace", || {
        let found = get(&format!("{JAEGER}/api/traces/{}", hex(&failed.trace_id)), "")?;
        found["data"][0]["spans"].as_array().filter(|spans| spans.len() == 5).cloned()
    });
    for span in &sent.spans {
        let stored = stored.iter().find(|stored| stored["spanID"] == hex(&span.span_id)).unwrap();
        assert_eq!(stored["operationName"], span.name);
        assert_eq!(stored["references"][0]["spanID"].as_str().unwrap_or_default(), hex(&span.parent_span_id));
        let is_red = stored["tags"].as_array().unwrap().iter().any(|tag| tag["key"] == "error" && tag["value"] == true);
        assert_eq!(is_red, span.status.is_some(), "{}", span.name);
    }

    let instance = sent.resources["metrics"].get_text("service.instance.id").unwrap();
    for (metric, status, value) in
        [("haibun_tests_total", "failed", "1"), ("haibun_step_duration_seconds_count", "passed", "1")]
    {
        let labels = format!(r#"service_instance_id="{instance}", haibun_status="{status}""#);
        let query = format!("query=sum(last_over_time({metric}{{{labels}}}[1d]))");
        let found = || {
            get(&format!("{PROMETHEUS}/api/v1/query"), &query)?["data"]["result"][0]["value"][1]
                .as_str()
                .map(String::from)
        };
        assert_eq!(eventually(metric, found), value);
    }

    // The stack writes the logs that its collector passes on to a file, with ids in base64.
    let home = std::env::var("STACK_HOME").unwrap_or_else(|_| std::env::var("HOME").unwrap() + "/.cache/otel-stack");
    let ids = [&failed.trace_id, &failed.span_id].map(|id| base64::engine::general_purpose::STANDARD.encode(id));
    eventually("the log record", || {
        let logs = std::fs::read_to_string(format!("{home}/run/logs.jsonl")).ok()?;
        logs.lines().any(|line| ids.iter().all(|id| line.contains(id)) && line.contains(&service)).then_some(())
    });
}

#[test]
#[ignore = "needs the backend stack"]
fn over_http() {
    a_run_arrives_through("http://127.0.0.1:23018");
}

#[test]
#[ignore = "needs the backend stack"]
fn over_grpc() {
    a_run_arrives_through("127.0.0.1:23017");
}
