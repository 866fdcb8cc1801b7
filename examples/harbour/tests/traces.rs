//! The example's runs, as trees of spans.

use std::process::Command;
use std::time::Duration;

use serde_json::Value;

const PASSING: &str = "\
feature: Evening at the harbour
  scenario: The fleet comes home
    step: ensure Boats can enter
      step: Boats can enter
        step: the gate is open [speculative]
        step: open the gate
        step: the gate is open
    step: set of fleet is [Petrel, Skua]
    step: every boat in fleet is moor {boat}
      step: moor {boat} (boat=Petrel)
      step: moor {boat} (boat=Skua)
    step: some boat in [Tern, Skua] is the harbour has {boat}
      step: the harbour has {boat} (boat=Tern) [speculative]
      step: the harbour has {boat} (boat=Skua)
";

const FAILING: &str = "\
feature: Regatta [red]
  scenario: Too many visitors [red]
    step: ensure Boats can enter
      step: Boats can enter
        step: the gate is open [speculative]
        step: open the gate
        step: the gate is open
    step: set of visitors is [Petrel, Skua, Tern, Auk]
    step: some boat in visitors is not the harbour has {boat}
      step: not the harbour has {boat} (boat=Petrel)
        step: the harbour has {boat} [speculative]
    step: every boat in visitors is moor {boat} [red]
      step: moor {boat} (boat=Petrel)
      step: moor {boat} (boat=Skua)
      step: moor {boat} (boat=Tern)
      step: moor {boat} (boat=Auk) [red]
";

const RUNS: [(&str, i32, &str); 2] = [(".", 0, PASSING), ("failing", 1, FAILING)];

struct Span {
    id: String,
    parent: String,
    name: String,
    /// Jaeger keeps only microseconds, so steps are ordered by their ids.
    order: Vec<u32>,
    is_red: bool,
    is_speculative_failure: bool,
}

fn tree(spans: &[Span], parent: &str, depth: usize) -> String {
    let mut children: Vec<_> = spans.iter().filter(|span| span.parent == parent).collect();
    children.sort_by_key(|span| &span.order);
    let line = |span: &Span| {
        let marks = [(span.is_red, " [red]"), (span.is_speculative_failure, " [speculative]")];
        let marks: String = marks.into_iter().filter_map(|(is_set, mark)| is_set.then_some(mark)).collect();
        format!("{}{}{marks}\n{}", "  ".repeat(depth), span.name, tree(spans, &span.id, depth + 1))
    };
    children.into_iter().map(line).collect()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

fn order(id: &Value) -> Vec<u32> {
    text(id).split(['[', '.', ']']).filter_map(|number| number.parse().ok()).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn attribute<'a>(list: &'a Value, key: &str) -> &'a Value {
    items(list).find(|attribute| attribute["key"] == key).map_or(&Value::Null, |attribute| &attribute["value"])
}

/// Runs the example, and gives what it wrote in `format`.
fn run(base: &str, exit_code: i32, format: &str, flags: &[&str]) -> String {
    let folder = env!("CARGO_TARGET_TMPDIR");
    let path = format!("{folder}/harbour-{exit_code}.{format}");
    let mut command = Command::new(env!("CARGO_BIN_EXE_harbour"));
    command.env_clear().args([base, "--state-dir", folder, "--format", &format!("{format}:{path}")]).args(flags);
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(exit_code), "{output:?}");
    std::fs::read_to_string(path).unwrap()
}

#[test]
fn the_exported_spans_unfold_each_step() {
    for (base, exit_code, expected) in RUNS {
        let requests: Vec<Value> = run(base, exit_code, "otlp", &[]).lines().map(|l| l.parse().unwrap()).collect();
        let scopes = requests.iter().flat_map(|r| items(&r["resourceSpans"])).flat_map(|r| items(&r["scopeSpans"]));
        let spans = scopes.flat_map(|scope| items(&scope["spans"])).map(|span| Span {
            id: text(&span["spanId"]),
            parent: text(&span["parentSpanId"]),
            name: text(&span["name"]),
            order: order(&attribute(&span["attributes"], "haibun.event.id")["stringValue"]),
            is_red: span["status"]["code"] == 2,
            is_speculative_failure: attribute(&span["attributes"], "haibun.speculative.failed")["boolValue"] == true,
        });
        assert_eq!(tree(&spans.collect::<Vec<_>>(), "", 0), expected);
    }
}

#[test]
#[ignore = "needs a collector at $COLLECTOR_URL that feeds the Jaeger at $JAEGER_URL"]
fn jaeger_shows_the_same_trees() {
    let (collector, jaeger) = (std::env::var("COLLECTOR_URL").unwrap(), std::env::var("JAEGER_URL").unwrap());
    for (base, exit_code, expected) in RUNS {
        let report: Value = run(base, exit_code, "json", &["--otel-endpoint", &collector]).parse().unwrap();
        let url = format!("{jaeger}/api/traces/{}", text(&report["tests"][0]["attempts"][0]["trace_id"]));
        let fetch = |_| {
            std::thread::sleep(Duration::from_millis(200));
            let body = Command::new("curl").args(["--silent", &url]).output().unwrap().stdout;
            let trace: Value = serde_json::from_slice(&body).unwrap();
            let spans = items(&trace["data"][0]["spans"]).map(|span| Span {
                id: text(&span["spanID"]),
                parent: text(&span["references"][0]["spanID"]),
                name: text(&span["operationName"]),
                order: order(attribute(&span["tags"], "haibun.event.id")),
                is_red: attribute(&span["tags"], "error") == true,
                is_speculative_failure: attribute(&span["tags"], "haibun.speculative.failed") == true,
            });
            spans.collect::<Vec<_>>()
        };
        let spans = (0..150).map(fetch).find(|spans| spans.len() >= expected.lines().count());
        assert_eq!(tree(&spans.unwrap_or_default(), "", 0), expected);
    }
}
