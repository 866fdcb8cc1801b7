//! The `message` report: Cucumber Messages, one to a line.

use std::io::{self, Write};
use std::mem;

use haibun_core::event::Status;
use haibun_core::syntax::Pickle;

use super::arguments::{Group, Matchers};
use super::case::{Case, Ran, Slot};
use super::definitions::{Definitions, hook_id};
use super::feature::{Feature, OpenFiles};
use super::object::{Json, any, list, object};
use crate::record::{Ending, HookPoint, HookRecord, Kind, NodeRecord, RunInfo, TestRecord};
use crate::writer::{Out, Writer};

const RUN_ID: &str = "run";

#[derive(Default)]
pub(super) struct Messages {
    files: OpenFiles,
    definitions: Definitions,
    matchers: Matchers,
    hooks_run: usize,
    hooks_failed: usize,
    /// Whether a before-run hook failed, so that no test started.
    is_aborted: bool,
    has_failure: bool,
    has_unchecked: bool,
    end_us: u64,
}

pub(super) fn emit(out: &mut Out, kind: &str, message: Json) -> io::Result<()> {
    write!(out, "{{\"{kind}\":")?;
    out.write_all(message.as_bytes())?;
    out.write_all(b"}\n")
}

impl Writer for Messages {
    fn start(&mut self, out: &mut Out, run: &RunInfo) -> io::Result<()> {
        (self.files, self.definitions) = (OpenFiles::new(run), Definitions::start(out, run)?);
        emit(out, "testRunStarted", object! { "id": RUN_ID, "timestamp": time(run.start_us) })
    }

    fn hook(&mut self, out: &mut Out, run: &RunInfo, hook: &HookRecord) -> io::Result<()> {
        let (node, ran) = (&hook.node, Ran::of(&hook.node));
        if hook.diagnostic || node.kind != Kind::Hook {
            return Ok(());
        }
        let hook_id = match node.definitions.first() {
            Some(&definition) => hook_id(definition),
            None => self.definitions.other(out, &node.name)?,
        };
        if node.is_red() {
            let definition = node.definitions.first().and_then(|&index| run.hook_definitions.get(index as usize));
            self.is_aborted |= definition.is_some_and(|hook| hook.point == HookPoint::BeforeRun);
            self.hooks_failed += 1;
        }
        self.hooks_run += 1;
        let (id, end) = (&*format!("{RUN_ID}.{}", self.hooks_run), self.end_of(ran.start_us, ran.duration_us));
        let started =
            object! { "id": id, "testRunStartedId": RUN_ID, "hookId": hook_id, "timestamp": time(ran.start_us) };
        emit(out, "testRunHookStarted", started)?;
        attachments(out, &ran, &[("testRunHookStartedId", id)])?;
        emit(
            out,
            "testRunHookFinished",
            object! { "testRunHookStartedId": id, "result": result(&ran), "timestamp": end },
        )
    }

    fn test(&mut self, out: &mut Out, run: &RunInfo, test: &TestRecord) -> io::Result<()> {
        self.has_unchecked |= test.unchecked;
        self.files.add(run, test)?.map_or(Ok(()), |feature| self.feature(out, run, &feature))
    }

    fn finish(&mut self, out: &mut Out, run: &RunInfo, ending: &Ending) -> io::Result<()> {
        for feature in mem::take(&mut self.files).rest(run) {
            self.feature(out, run, &feature)?;
        }
        for (error, place) in ending.errors.iter().filter_map(|error| Some((error, error.place.as_ref()?))) {
            let message = format!("({}:{}): {}", place.line, place.column, error.message);
            let location = object! { "line": place.line, "column": place.column };
            let source = object! { "uri": place.path, "location": location };
            emit(out, "parseError", object! { "source": source, "message": message })?;
        }
        let fault = self.fault(ending);
        let end_us = run.start_us.saturating_add(ending.summary.duration_ms.saturating_mul(1000));
        let finished = object! {
            "testRunStartedId": RUN_ID,
            "success": !self.has_failure && self.hooks_failed == 0 && fault.is_none() && ending.exit_code < 128,
            "message": fault.as_deref(),
            "exception": fault.as_deref().map(|message| exception("Error", message, &format!("Error: {message}"))),
            "timestamp": time(end_us.max(self.end_us)),
        };
        emit(out, "testRunFinished", finished)
    }
}

impl Messages {
    /// The run's errors, unless other messages carry them or Cucumber sees none: to it, a run that checks nothing is a
    /// success.
    fn fault(&self, ending: &Ending) -> Option<String> {
        let Ending { summary, errors, .. } = ending;
        let is_idle = summary.tests() > 0 && summary.steps_passed == 0 && !self.has_unchecked && !self.has_failure;
        let explained = self.hooks_failed.max(usize::from(is_idle && ending.exit_code == 2));
        let messages = errors.iter().map(|error| match &error.place {
            Some(place) => format!("{place}: {}", error.message),
            None => error.message.clone(),
        });
        (errors.len() > explained).then(|| messages.collect::<Vec<_>>().join("\n"))
    }

    /// The timestamp of an end, which the run's own must not precede.
    fn end_of(&mut self, start_us: u64, duration_us: u64) -> Json {
        let end = start_us.saturating_add(duration_us);
        self.end_us = self.end_us.max(end);
        time(end)
    }

    fn feature(&mut self, out: &mut Out, run: &RunInfo, feature: &Feature) -> io::Result<()> {
        emit(out, "source", feature.source_message())?;
        emit(out, "gherkinDocument", feature.document_message())?;
        let mut tests: Vec<_> = feature.tests().collect();
        for (test, pickle) in &tests {
            emit(out, "pickle", feature.pickle_message(test.index, pickle))?;
        }
        tests.retain(|(test, _)| !(self.is_aborted && test.unchecked));
        tests.sort_by_key(|(test, _)| test.attempts.first().map(|attempt| attempt.start_us));
        let mut cases = Vec::new();
        for (test, pickle) in tests {
            let (pickle_id, case) = (feature.pickle_id(test.index), Case::new(test, pickle.steps.len()));
            self.test_case(out, run, &pickle_id, &pickle, &case)?;
            cases.push((pickle_id, case));
        }
        cases.iter().try_for_each(|(pickle_id, case)| self.attempts(out, pickle_id, case))
    }

    fn test_case(
        &mut self,
        out: &mut Out,
        run: &RunInfo,
        pickle_id: &str,
        pickle: &Pickle,
        case: &Case,
    ) -> io::Result<()> {
        let mut steps = Vec::new();
        for (index, slot) in case.slots.iter().enumerate() {
            let step = match slot {
                Slot::Hook(definition) => object! { "hookId": hook_id(*definition) },
                Slot::Other(name) => object! { "hookId": self.definitions.other(out, name)? },
                Slot::Step(step) => {
                    let node = case.attempts.iter().find_map(|(_, results)| results[index].node);
                    self.test_step(out, run, format!("{pickle_id}.{step}"), &pickle.steps[*step].text, node)?
                }
            };
            steps.push(step.with("id", &format!("{pickle_id}c.{index}")));
        }
        let id = format!("{pickle_id}c");
        emit(
            out,
            "testCase",
            object! { "id": id, "pickleId": pickle_id, "testSteps": steps, "testRunStartedId": RUN_ID },
        )
    }

    fn test_step(
        &mut self,
        out: &mut Out,
        run: &RunInfo,
        id: String,
        text: &str,
        node: Option<&NodeRecord>,
    ) -> io::Result<Json> {
        let (mut ids, mut lists) = (Vec::new(), Vec::new());
        for &definition in node.iter().flat_map(|node| &node.definitions) {
            ids.push(self.definitions.step(out, run, definition)?);
            lists.push(self.matchers.arguments(run, definition, text));
        }
        if node.is_some_and(|node| node.waypoint) {
            ids.push(self.definitions.waypoint(out, text)?);
            lists.push(Vec::new());
        }
        let argument = |it: &Group| object! { "group": group(it), "parameterTypeName": it.parameter_type.as_deref() };
        let lists = list(&lists, |arguments| object! { "stepMatchArguments": list(arguments, argument) });
        Ok(object! { "pickleStepId": id, "stepDefinitionIds": ids, "stepMatchArgumentsLists": lists })
    }

    fn attempts(&mut self, out: &mut Out, pickle_id: &str, case: &Case) -> io::Result<()> {
        for (number, (attempt, results)) in case.attempts.iter().enumerate() {
            let (case_id, is_last) = (format!("{pickle_id}c"), number + 1 == case.attempts.len());
            let id = &*format!("{case_id}{number}");
            let started =
                object! { "id": id, "testCaseId": case_id, "attempt": number, "timestamp": time(attempt.start_us) };
            emit(out, "testCaseStarted", started)?;
            for (index, (slot, ran)) in case.slots.iter().zip(results).enumerate() {
                let step_id = &*format!("{pickle_id}c.{index}");
                let started =
                    object! { "testCaseStartedId": id, "testStepId": step_id, "timestamp": time(ran.start_us) };
                emit(out, "testStepStarted", started)?;
                attachments(out, ran, &[("testCaseStartedId", id), ("testStepId", step_id)])?;
                let snippet = ran.failure.and_then(|failure| failure.snippet.as_deref());
                if let (Slot::Step(step), Status::Undefined, Some(code)) = (slot, ran.status, snippet) {
                    let suggestion = object! {
                        "id": format!("{id}s{step}"),
                        "pickleStepId": format!("{pickle_id}.{step}"),
                        "snippets": vec![object! { "language": "rust", "code": code }],
                    };
                    emit(out, "suggestion", suggestion)?;
                }
                let finished = object! {
                    "testCaseStartedId": id,
                    "testStepId": step_id,
                    "testStepResult": result(ran),
                    "timestamp": self.end_of(ran.start_us, ran.duration_us),
                };
                emit(out, "testStepFinished", finished)?;
                self.has_failure |= is_last && ran.status.is_failure();
            }
            let end = self.end_of(attempt.start_us, attempt.duration_us);
            emit(
                out,
                "testCaseFinished",
                object! { "testCaseStartedId": id, "timestamp": end, "willBeRetried": !is_last },
            )?;
        }
        Ok(())
    }
}

fn attachments(out: &mut Out, ran: &Ran, owner: &[(&'static str, &str)]) -> io::Result<()> {
    ran.attachments().iter().try_for_each(|attachment| {
        let message = object! {
            "body": attachment.body.as_str(),
            "contentEncoding": if attachment.base64 { "BASE64" } else { "IDENTITY" },
            "mediaType": attachment.media_type.as_str(),
            "fileName": Some(attachment.name.as_str()).filter(|name| !name.is_empty()),
            "timestamp": time(attachment.time_us),
        };
        emit(out, "attachment", owner.iter().fold(message, |message, (key, id)| message.with(key, id)))
    })
}

fn result(ran: &Ran) -> Json {
    let problem = ran.problem();
    object! {
        "status": ran.status_name().to_ascii_uppercase(),
        "duration": time(ran.duration_us),
        "message": problem.as_ref().map(|problem| problem.message.as_str()),
        "exception": problem.as_ref().map(|problem| exception(problem.name, &problem.message, &problem.trace)),
    }
}

fn exception(name: &str, message: &str, trace: &str) -> Json {
    object! { "type": name, "message": message, "stackTrace": trace }
}

fn group(it: &Group) -> Json {
    let (start, value) = it.found.unzip();
    object! { "start": start, "value": value, "children": any(&it.children, group) }
}

fn time(microseconds: u64) -> Json {
    object! { "seconds": microseconds / 1_000_000, "nanos": microseconds % 1_000_000 * 1000 }
}
