//! The `cucumber-json` report: an array of features, each with the last attempt of its tests.

use std::io::{self, Write};
use std::mem;

use base64::prelude::{BASE64_STANDARD, Engine};
use haibun_core::syntax::{Heading, Located, Pickle, Step};

use super::arguments::Matchers;
use super::case::{Case, LOG_MEDIA_TYPE, Ran, Slot};
use super::feature::{Feature, OpenFiles};
use super::object::{Json, any, list, object};
use crate::record::{Ending, RunInfo, TestRecord};
use crate::writer::{Out, Writer};

#[derive(Default)]
pub(super) struct CucumberJson {
    files: OpenFiles,
    matchers: Matchers,
    has_features: bool,
}

impl Writer for CucumberJson {
    fn start(&mut self, out: &mut Out, run: &RunInfo) -> io::Result<()> {
        self.files = OpenFiles::new(run);
        out.write_all(b"[")
    }

    fn test(&mut self, out: &mut Out, run: &RunInfo, test: &TestRecord) -> io::Result<()> {
        self.files.add(run, test)?.map_or(Ok(()), |feature| self.feature(out, run, &feature))
    }

    fn finish(&mut self, out: &mut Out, run: &RunInfo, ending: &Ending) -> io::Result<()> {
        for feature in mem::take(&mut self.files).rest(run) {
            self.feature(out, run, &feature)?;
        }
        if let Some(errors) = run_errors(ending) {
            self.write(out, &errors)?;
        }
        out.write_all(b"\n]\n")
    }
}

impl CucumberJson {
    fn write(&mut self, out: &mut Out, feature: &Json) -> io::Result<()> {
        out.write_all(if mem::replace(&mut self.has_features, true) { b",\n" } else { b"\n" })?;
        out.write_all(feature.as_bytes())
    }

    fn feature(&mut self, out: &mut Out, run: &RunInfo, feature: &Feature) -> io::Result<()> {
        let Some(Heading { at, keyword, name, description, tags }) =
            feature.document.feature.as_ref().map(|it| &it.heading)
        else {
            return Ok(());
        };
        let id = slug(name);
        let Some(elements) = any(feature.tests(), |(test, pickle)| self.scenario(run, &id, test, &pickle)) else {
            return Ok(());
        };
        let feature = object! {
            "uri": feature.uri(),
            "id": id,
            "keyword": *keyword,
            "name": name.as_str(),
            "description": description.as_str(),
            "line": at.line,
            "tags": list(tags, tag),
            "elements": elements,
        };
        self.write(out, &feature)
    }

    fn scenario(&mut self, run: &RunInfo, feature_id: &str, test: &TestRecord, pickle: &Pickle) -> Json {
        let (case, heading) = (Case::new(test, pickle.steps.len()), &pickle.scenario.heading);
        let (mut before, mut steps, mut after) = (Vec::new(), Vec::new(), Vec::new());
        for (slot, ran) in case.slots.iter().zip(case.attempts.last().iter().flat_map(|(_, results)| results)) {
            let location = match slot {
                Slot::Step(index) => {
                    steps.push(self.step(run, &pickle.steps[*index], ran));
                    continue;
                }
                Slot::Hook(index) => {
                    run.hook_definitions.get(*index as usize).map(|it| format!("{}:{}", it.path, it.line))
                }
                Slot::Other(name) => Some(name.clone()),
            };
            let hooks = if steps.is_empty() { &mut before } else { &mut after };
            hooks.push(with_result(object! { "match": object! { "location": location } }, ran));
        }
        let started = case.attempts.last().and_then(|(attempt, _)| i64::try_from(attempt.start_us).ok());
        let started = started.and_then(|start| jiff::Timestamp::from_microsecond(start).ok());
        // An example is known by its block and its row, of which the header is the first.
        let example = pickle.example.map(|(examples, row)| {
            format!(
                ";{};{}",
                slug(&examples.heading.name),
                examples.rows.partition_point(|it| it.at.line <= row.at.line)
            )
        });
        object! {
            "id": format!("{feature_id};{}{}", slug(&heading.name), example.unwrap_or_default()),
            "type": "scenario",
            "keyword": heading.keyword,
            "name": pickle.name.as_str(),
            "description": heading.description.as_str(),
            "line": test.line,
            "start_timestamp": started.map(|start| format!("{start:.3}")),
            "tags": list(pickle.tags.iter().copied(), tag),
            "before": any(before, |hook| hook),
            "steps": steps,
            "after": any(after, |hook| hook),
        }
    }

    fn step(&mut self, run: &RunInfo, step: &Step, ran: &Ran) -> Json {
        let only_definition = ran.node.and_then(|node| <[u32; 1]>::try_from(&node.definitions[..]).ok());
        let matched = only_definition.and_then(|[index]| {
            let definition = run.step_definitions.get(index as usize)?;
            let arguments = any(self.matchers.arguments(run, index, &step.text), |group| {
                let (offset, value) = group.found.unzip();
                object! { "val": value, "offset": offset }
            });
            Some(object! { "location": format!("{}:{}", definition.path, definition.line), "arguments": arguments })
        });
        let argument = step.argument.as_deref();
        let rows = argument
            .and_then(|it| it.table.as_ref())
            .map(|rows| list(rows, |row| object! { "cells": list(&row.cells, |cell| cell.text.as_str()) }));
        let doc_string = argument.and_then(|it| it.doc_string.as_ref()).map(|block| {
            object! { "value": block.content.as_str(), "content_type": block.media_type.as_deref(), "line": block.at.line }
        });
        let step = object! {
            "keyword": step.keyword,
            "name": step.text.as_str(),
            "line": step.at.line,
            "rows": rows,
            "doc_string": doc_string,
            "match": matched.unwrap_or_else(|| object! {}),
        };
        with_result(step, ran)
    }
}

fn with_result(step: Json, ran: &Ran) -> Json {
    let failure = ran.failure.filter(|_| ran.status.is_failure()).map(|failure| failure.message.clone());
    let result = object! {
        "status": ran.status_name(),
        "duration": ran.duration_us.saturating_mul(1000),
        "error_message": ran.problem().map(|problem| problem.trace).or(failure),
    };
    let (logs, files): (Vec<_>, Vec<_>) = ran.attachments().into_iter().partition(|it| it.media_type == LOG_MEDIA_TYPE);

    let embeddings = any(files, |file| {
        let data = if file.base64 { file.body.clone() } else { BASE64_STANDARD.encode(&file.body) };
        let name = Some(file.name.as_str()).filter(|name| !name.is_empty());
        object! { "mime_type": file.media_type.as_str(), "data": data, "name": name }
    });
    step.with("result", &result).with("output", &any(&logs, |log| &log.body)).with("embeddings", &embeddings)
}

/// The format has no place for errors that no test carries, and must not look green without them.
fn run_errors(ending: &Ending) -> Option<Json> {
    let elements = any((1..).zip(&ending.errors), |(line, error): (u32, _)| {
        let name = error.message.lines().next().unwrap_or_default();
        let place = error.place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
        let result = object! { "status": "failed", "duration": 0, "error_message": place + &error.message };
        object! {
            "id": format!("run;error-{line}"),
            "type": "scenario",
            "keyword": "Scenario",
            "name": name,
            "description": "",
            "line": line,
            "steps": vec![object! { "keyword": "* ", "name": name, "line": line, "match": object! {}, "result": result }],
        }
    })?;
    let name = "Errors of the run";
    Some(
        object! { "uri": "run", "id": "run", "keyword": "Feature", "name": name, "description": "", "line": 1, "elements": elements },
    )
}

fn tag(tag: &Located) -> Json {
    object! { "name": tag.text.as_str(), "line": tag.at.line }
}

fn slug(name: &str) -> String {
    name.to_lowercase().replace(char::is_whitespace, "-")
}
