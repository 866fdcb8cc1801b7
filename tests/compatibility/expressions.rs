//! The official cases of tag expressions and Cucumber Expressions.

use std::path::Path;
use std::sync::{Arc, Mutex};

use haibun::Captures;
use haibun_core::syntax::TagExpression;
use yaml_rust2::{Yaml, YamlLoader};

use crate::kit::run_with_steps;
use crate::{Project, conformance, entries, read, tally};

fn yaml(path: impl AsRef<Path>) -> Yaml {
    YamlLoader::load_from_str(&read(path)).unwrap().remove(0)
}

fn text(value: &Yaml) -> &str {
    value.as_str().unwrap()
}

#[test]
#[ignore = "needs Cucumber's test data in $SHARED_DIR"]
fn tag_expressions() {
    let files =
        ["parsing", "evaluations", "errors"].map(|name| yaml(conformance(&format!("tag-expressions/{name}.yml"))));
    let check = |case: Yaml| {
        let agrees = match (text(&case["expression"]).parse::<TagExpression>(), case["tests"].as_vec()) {
            (Err(error), _) => case["error"].as_str() == Some(&error.message.get()),
            (Ok(parsed), None) => case["formatted"].as_str() == Some(&parsed.to_string()),
            (Ok(parsed), Some(tests)) => tests.iter().all(|test| {
                let tags: Vec<_> = test["variables"].as_vec().unwrap().iter().map(|tag| text(tag).into()).collect();
                test["result"].as_bool() == Some(parsed.matches(&tags))
            }),
        };
        agrees.then_some(()).ok_or(format!("{case:?}"))
    };
    tally("Tag expressions", files.into_iter().flatten().map(check), 45);
}

/// A case that expects an exception passes on any refusal: the wording of errors is our own.
#[test]
#[ignore = "needs Cucumber's test data in $SHARED_DIR"]
fn cucumber_expressions() {
    let check = |case: Yaml| {
        let step = case["text"].as_str().unwrap_or("anything");
        let project = Project::new(&[("a.feature", &format!("Feature: F\nScenario: S\nGiven {step}\n"))]);
        let (expression, taken) = (text(&case["expression"]).to_owned(), Arc::new(Mutex::new(None)));
        let sink = taken.clone();
        let (exit_code, stream) = run_with_steps(&project.path("a.feature"), "", move |steps| {
            steps.expression(&expression, move |Captures(all): Captures| *sink.lock().unwrap() = Some(all));
        });
        let taken = taken.lock().unwrap().take();
        let agrees = match (case["expected_args"].as_vec(), &taken) {
            (None, None) if case["exception"].is_badvalue() => exit_code == 1,
            (None, None) => exit_code == 2 || !stream.all("undefinedParameterType").is_empty(),
            (Some(expected), Some(taken)) => {
                let same = |(expected, taken): (&Yaml, &Option<haibun::Text>)| match (expected, taken.as_deref()) {
                    (Yaml::Integer(number), Some(taken)) => taken.parse() == Ok(*number),
                    (Yaml::Real(_), Some(taken)) => taken.parse().ok() == expected.as_f64(),
                    (expected, taken) => expected.as_str() == taken,
                };
                expected.len() == taken.len() && expected.iter().zip(taken).all(same)
            }
            _ => false,
        };
        agrees.then_some(()).ok_or(format!("{case:?}: exit {exit_code}, took {taken:?}"))
    };
    let cases = entries(&conformance("cucumber-expressions/matching"));
    tally("Cucumber Expressions", cases.iter().map(yaml).map(check), 65);
}
