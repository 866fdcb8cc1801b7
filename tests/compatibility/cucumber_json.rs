//! The `cucumber-json` report.

use haibun::{Context, DocString, Failure, Result, Table};
use serde_json::{Value, json};

use crate::kit::run_with_steps;
use crate::messages::OUTLINE;
use crate::{Project, read};

fn report(project: &Project) -> Value {
    serde_json::from_str(&read(project.path("out.json"))).unwrap()
}

fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item.pointer(field).cloned().unwrap_or_default()).collect()
}

#[test]
fn each_example_is_an_element_with_its_backgrounds_steps() {
    let project = Project::new(&[("a.feature", OUTLINE)]);
    assert_eq!(project.run("a.feature --format cucumber-json:out.json"), 1);
    let features = report(&project);
    assert_eq!(each(&features, "/uri"), json!(["a.feature"]));
    let elements = &features[0]["elements"];
    assert_eq!(each(elements, "/id"), json!(["tea-shop;pour-<tea>;teas;2", "tea-shop;pour-<tea>;teas;3"]));
    assert_eq!(each(elements, "/line"), json!([13, 14]));
    assert_eq!(elements[1]["tags"], json!([{ "name": "@shop", "line": 1 }]));
    let steps = &elements[1]["steps"];
    assert_eq!(each(steps, "/line"), json!([4, 7, 8, 9]));
    assert_eq!(each(steps, "/result/status"), json!(["passed", "passed", "failed", "skipped"]));
    assert!(steps[2]["result"]["error_message"].as_str().unwrap().contains("black"));
}

#[test]
fn hooks_arguments_and_evidence_have_their_places() {
    let text = "Feature: F\nScenario: S\n Given 3 cups\n  | a | b |\n  \"\"\"json\n  {}\n  \"\"\"\n";
    let project = Project::new(&[("a.feature", text)]);
    let flags = format!("--format cucumber-json:{}", project.path("out.json").display());
    run_with_steps(&project.path("a.feature"), &flags, |steps| {
        steps.before_scenario(|cx: Context| cx.info("warming"));
        steps.expression("{int} cups", |_: u8, _: Table, _: DocString, cx: Context| {
            cx.attach_text("n", "text/plain", "hi")
        });
        steps.after_scenario(|| -> Result { Err(Failure::new("dirty")) });
    });
    let scenario = &report(&project)[0]["elements"][0];
    assert_eq!(scenario["before"][0]["output"], json!(["warming"]));
    assert_eq!(scenario["after"][0]["result"]["status"], "failed");
    let step = &scenario["steps"][0];
    assert_eq!(step["match"]["arguments"], json!([{ "val": "3", "offset": 0 }]));
    assert_eq!(step["rows"], json!([{ "cells": ["a", "b"] }]));
    assert_eq!(step["doc_string"], json!({ "value": "{}", "content_type": "json", "line": 5 }));
    assert_eq!(step["embeddings"], json!([{ "mime_type": "text/plain", "data": "aGk=", "name": "n" }]));
}

#[test]
fn an_error_that_no_test_carries_is_a_failed_scenario() {
    let project = Project::new(&[("a.feature", OUTLINE), ("b.feature", "Feature: F\n Given a step\n")]);
    assert_eq!(project.run("b.feature --format cucumber-json:out.json"), 2);
    assert_eq!(each(&report(&project), "/elements/0/steps/0/result/status"), json!(["failed"]));
    let flags = format!("--name green --format cucumber-json:{}", project.path("out.json").display());
    run_with_steps(&project.path("a.feature"), &flags, |steps| {
        steps.after_run(|| -> Result { Err(Failure::new("dirty")) });
    });
    assert_eq!(each(&report(&project), "/elements/0/steps/0/result/status"), json!(["passed", "failed"]));
}
