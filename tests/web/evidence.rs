//! What a run records of its requests, and what it keeps out.

use serde_json::{Value, json};

use crate::project;
use crate::service::{Service, closed_port};
use crate::support::Project;

fn spans(project: &Project) -> Vec<Value> {
    let items = |value: &Value, key: &str| value[key].as_array().cloned().unwrap_or_default();
    let lines: Vec<Value> =
        project.read("otlp.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let descend = |level: Vec<Value>, key| level.iter().flat_map(|value| items(value, key)).collect();
    ["resourceSpans", "scopeSpans", "spans"].into_iter().fold(lines, descend)
}

/// The attributes that are not the runner's own, as text.
fn attributes(span: &Value) -> Value {
    let text = |value: &Value| value.as_object().unwrap().values().next().unwrap().to_string().replace('"', "");
    let all =
        span["attributes"].as_array().unwrap().iter().map(|pair| (pair["key"].as_str().unwrap(), text(&pair["value"])));
    all.filter(|(key, _)| !key.starts_with("haibun.") && !key.starts_with("code.")).collect()
}

#[test]
fn each_hop_is_a_client_span_whose_context_the_server_gets() {
    let (service, (_socket, closed)) = (Service::start(), closed_port());
    let project = service.narrative(&format!(
        "make an HTTP GET to /a?status=302&location=/b?status=503\nmake an HTTP PURGE to /c\nmake an HTTP POST to {closed}"
    ));
    project.run(&["--format", "otlp:otlp.jsonl"]).exits(1);
    let spans = spans(&project);
    let clients: Vec<_> = spans.iter().filter(|span| span["kind"] == 3).collect();
    assert_eq!(clients.iter().map(|span| &span["name"]).collect::<Vec<_>>(), ["GET", "GET", "HTTP", "POST"]);
    assert_eq!(clients.iter().map(|span| span["status"]["code"] == 2).collect::<Vec<_>>(), [false, true, false, true]);
    for (span, request) in clients.iter().zip(service.received()) {
        let (trace, id) = (span["traceId"].as_str().unwrap(), span["spanId"].as_str().unwrap());
        assert!(request.header("traceparent").unwrap().starts_with(&format!("00-{trace}-{id}-")));
        let parent = spans.iter().find(|parent| parent["spanId"] == span["parentSpanId"]).unwrap();
        assert!(parent["name"].as_str().unwrap().starts_with("step: make an HTTP"));
    }
    let expected = json!({
        "http.request.method": "GET", "url.full": format!("{}/b?status=503", service.url),
        "server.address": "127.0.0.1", "server.port": service.address.port().to_string(),
        "http.request.resend_count": "1", "http.response.status_code": "503", "error.type": "503",
        "network.protocol.version": "1.1",
    });
    assert_eq!(attributes(clients[1]), expected);
    let (unknown, refused) = (attributes(clients[2]), attributes(clients[3]));
    assert_eq!([&unknown["http.request.method"], &unknown["http.request.method_original"]], ["_OTHER", "PURGE"]);
    assert_eq!(refused["error.type"], "connection");
}

#[test]
fn a_failure_shows_the_last_exchange_capped_and_a_rerun_keeps_it_whole() {
    let service = Service::start();
    let project = service.narrative(
        r#"make an HTTP GET to /order
        make an HTTP POST to /bytes?count=20000 with {"asked": "for-much"}
        variable nothing exists"#,
    );
    let ran = project.run(&["--rerun", "--format", "pretty", "--format", "json:report.json"]);
    ran.exits(1).says(&format!("POST {}/bytes", service.url)).says(r#"{"asked": "for-much"}"#).says("HTTP/1.1 200 OK");
    let attempts = &project.json("report.json")["tests"][0]["attempts"];
    let (first, rerun) = (attempts[0].to_string(), attempts[1].to_string());
    assert!(first.contains("xxx... (20003 bytes in all)") && !first.contains("xEND") && !first.contains("London"));
    assert!(rerun.contains(&("x".repeat(20000) + "END")) && rerun.contains("London"));
}

/// The secrets come from files, under names that say nothing: only the request shows what they are.
#[test]
fn secrets_that_the_server_echoes_appear_in_no_output() {
    let service = Service::start();
    let steps = [
        ("bearer", "use Authorization Bearer header with value\n* make an HTTP GET to /echo".into()),
        ("header", "use header X-Api-Key with value\n* make an HTTP GET to /echo".into()),
        ("url", format!("make an HTTP GET to http://ada:{{value}}@{}/echo", service.address)),
        ("json", r#"make an HTTP POST to /echo with {"user": {"password": "{value}"}}"#.into()),
        ("query", "make an HTTP GET to /echo?access_token={value}".into()),
        ("form", "add form field client_secret with value\n* make an HTTP POST to /echo".into()),
        ("multipart", "add multipart field password with value\n* make an HTTP POST to /echo".into()),
        ("cookie", "use cookie sid with value\n* make an HTTP GET to /echo".into()),
    ];
    let literal = format!(
        r#"use Authorization Bearer header with "Zq7literal-bearer"
        * make an HTTP POST to "http://ada:Zq7literal-url@{}/echo" with {{"password": "Zq7literal-json"}}"#,
        service.address
    );
    let read = steps
        .iter()
        .map(|(name, steps): &(_, String)| (*name, format!("read file \"{name}.txt\" into value\n* {steps}")));
    let scenarios =
        read.chain([("literal", literal), ("issued", "make an HTTP GET to /token".into())]).map(|(name, steps)| {
            format!(
                "Scenario: {name}\n* {}\n* {steps}\n* show HTTP response\n* JSON response is []\n",
                service.as_base()
            )
        });
    let project = project(&format!("Feature: Secrets\n{}", scenarios.collect::<String>()));
    steps.iter().for_each(|(name, _)| project.write(&format!("{name}.txt"), format!("Zq7{name}+/@é")));
    let formats = ["summary", "junit", "json", "message", "cucumber-json", "html", "otlp"];
    let flags: Vec<_> = formats.iter().map(|format| format!("--format={format}:out/{format}")).collect();
    let mut command = project.command(&["--rerun", "--format=pretty"]);
    let ran = crate::support::Ran::of(command.args(flags).env("HAIBUN_LOG_LEVEL", "debug"));
    ran.exits(1).says("[masked]").says("\"saw\"");

    let sent = format!("{:?}", service.received());
    assert!(
        ["Zq7bearer", "Zq7json", "Zq7query", "Zq7form", "Zq7cookie", "Zq7literal-json"]
            .iter()
            .all(|s| sent.contains(s))
    );
    assert!(project.read("out/otlp").contains("resourceLogs") && project.read("out/otlp").contains("url.full"));
    let stored = walkdir::WalkDir::new(project.root()).into_iter().map(Result::unwrap).filter(|entry| {
        entry.file_type().is_file() && entry.path().extension().is_none_or(|kind| kind != "txt" && kind != "feature")
    });
    let stored = stored.map(|entry| (entry.path().display().to_string(), std::fs::read(entry.path()).unwrap()));
    for (name, bytes) in stored.chain([("the console".into(), ran.output().into())]) {
        let text = String::from_utf8_lossy(&bytes);
        // The third is how Basic credentials that start `ada:Zq7` are encoded.
        for leak in ["Zq7", "issued-5f1c9", "YWRhOlpxN"] {
            let line =
                text.find(leak).map(|at| &text[text.floor_char_boundary(at.saturating_sub(200))..at + leak.len()]);
            assert_eq!(line, None, "in {name}");
        }
    }
}
