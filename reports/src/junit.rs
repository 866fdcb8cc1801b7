//! JUnit XML, with attempts as Maven's Surefire writes them.

use std::collections::BTreeMap;
use std::io::{self, Write};

use haibun_core::event::{FailureKind, TestStatus};
use haibun_core::printable;
use haibun_core::secret::{LateSecrets, Moment};
use quick_xml::events::{BytesDecl, BytesEnd, BytesStart, BytesText, Event};

use crate::console::{Page, explain};
use crate::record::{AttemptRecord, Ending, ErrorRecord, RunInfo, TestRecord};
use crate::words::first_line;
use crate::writer::{Out, Writer};

/// A suite's counts stand before its cases, so these wait for the end of the run.
#[derive(Default)]
pub(crate) struct JUnit {
    /// By the key of their file.
    suites: BTreeMap<String, Vec<Case>>,
    started: Moment,
}

struct Case {
    /// All its attributes but `classname`, which is its suite's name.
    attributes: Vec<(&'static str, String)>,
    index: usize,
    duration_us: u64,
    /// The element that CI counts it by: `failure`, `error` or `skipped`.
    result: Option<&'static str>,
    children: Vec<Child>,
}

struct Child {
    tag: &'static str,
    attributes: Vec<(&'static str, String)>,
    text: String,
}

impl Writer for JUnit {
    fn start(&mut self, _: &mut Out, _: &RunInfo) -> io::Result<()> {
        self.started = Moment::now();
        Ok(())
    }

    fn test(&mut self, _: &mut Out, _: &RunInfo, test: &TestRecord) -> io::Result<()> {
        self.suites.entry(test.file.clone()).or_default().push(Case::of_test(test));
        Ok(())
    }

    fn finish(&mut self, out: &mut Out, run: &RunInfo, ending: &Ending) -> io::Result<()> {
        if let Some(secrets) = self.started.secrets_since() {
            self.suites.values_mut().flatten().for_each(|case| case.mask(&secrets));
        }
        let names: BTreeMap<_, _> = run.files.iter().map(|file| (&file.key, file.name.as_str())).collect();
        let mut suites: Vec<(&str, Vec<Case>)> = Vec::new();
        for (key, cases) in &mut self.suites {
            cases.sort_by_key(|case| case.index);
            suites
                .push((names.get(key).filter(|name| !name.is_empty()).unwrap_or(&key.as_str()), std::mem::take(cases)));
        }
        let is_red =
            suites.iter().flat_map(|(_, cases)| cases).any(|case| matches!(case.result, Some("failure" | "error")));
        let unexplained = (ending.exit_code != 0 && !is_red && ending.errors.is_empty()).then(|| ErrorRecord {
            message: format!("the run ended with exit code {}", ending.exit_code),
            ..Default::default()
        });
        let errors: Vec<_> = ending.errors.iter().chain(&unexplained).enumerate().map(Case::of_error).collect();
        suites.extend((!errors.is_empty()).then_some(("haibun", errors)));

        let xml = &mut quick_xml::Writer::new_with_indent(&mut *out, ' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        let started = jiff::Timestamp::from_second((run.start_us / 1_000_000) as i64).unwrap_or_default();
        let head = |name: &str, cases: &mut dyn Iterator<Item = &Case>, duration_us: u64| {
            let results: Vec<_> = cases.map(|case| case.result).collect();
            let count = |tag| results.iter().filter(|&&result| result == Some(tag)).count().to_string();
            vec![
                ("name", name.to_owned()),
                ("tests", results.len().to_string()),
                ("failures", count("failure")),
                ("errors", count("error")),
                ("skipped", count("skipped")),
                ("time", seconds(duration_us)),
                ("timestamp", started.to_string()),
            ]
        };
        let mut all = suites.iter().flat_map(|(_, cases)| cases);
        let root = head(&run.name, &mut all, ending.summary.duration_ms.saturating_mul(1000));
        xml.write_event(Event::Start(tag("testsuites", &root)))?;
        for (name, cases) in &suites {
            let mut attributes = head(name, &mut cases.iter(), cases.iter().map(|case| case.duration_us).sum());
            attributes.extend(run.host.clone().map(|host| ("hostname", host)));
            xml.write_event(Event::Start(tag("testsuite", &attributes)))?;
            write_properties(xml, run)?;
            cases.iter().try_for_each(|case| case.write(xml, name))?;
            xml.write_event(Event::End(BytesEnd::new("testsuite")))?;
        }
        xml.write_event(Event::End(BytesEnd::new("testsuites")))?;
        writeln!(out)
    }
}

type Xml<'a> = quick_xml::Writer<&'a mut Out>;

fn write_properties(xml: &mut Xml, run: &RunInfo) -> io::Result<()> {
    let shard = run.shard.as_ref().map(|shard| format!("{}/{}", shard.index, shard.count));
    let properties = [("profile", run.profile.clone()), ("commit", run.commit.clone()), ("shard", shard)];
    let properties: Vec<_> = properties.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
    if properties.is_empty() {
        return Ok(());
    }
    xml.write_event(Event::Start(BytesStart::new("properties")))?;
    for (name, value) in properties {
        xml.write_event(Event::Empty(tag("property", &[("name", name.to_owned()), ("value", value)])))?;
    }
    xml.write_event(Event::End(BytesEnd::new("properties")))
}

impl Case {
    fn of_test(test: &TestRecord) -> Self {
        let failed = test.failed_attempt();
        let result = match (test.fails_run, test.status) {
            (true, TestStatus::Skipped) => Some("error"),
            (true, TestStatus::Failed) if failed.is_some_and(is_error) => Some("error"),
            (true, _) => Some("failure"),
            (false, TestStatus::Passed | TestStatus::Flaky) => None,
            (false, _) => Some("skipped"),
        };
        let mut children = Vec::new();
        if let Some(tag) = result {
            let (kind, message) = reason(test, failed);
            let message =
                if test.status == TestStatus::Quarantined { format!("quarantined: {message}") } else { message };
            let mut attributes = vec![("message", message)];
            attributes.extend((tag != "skipped").then(|| ("type", kind.to_owned())));
            let has_story = tag != "skipped" || failed.is_some();
            let text = if has_story {
                Page::plain(|page| explain::test(page, test, &mut Default::default()))
            } else {
                String::new()
            };
            children.push(Child { tag, attributes, text });
        }
        let told = failed.filter(|_| result.is_some()).map(|attempt| attempt.number);
        for attempt in
            test.attempts.iter().filter(|attempt| attempt.status.is_failure() && Some(attempt.number) != told)
        {
            let tag = match (result.is_some(), is_error(attempt)) {
                (true, true) => "rerunError",
                (true, false) => "rerunFailure",
                (false, true) => "flakyError",
                (false, false) => "flakyFailure",
            };
            let (kind, message) = reason(test, Some(attempt));
            let text = Page::plain(|page| explain::attempt(page, attempt, &mut Default::default()));
            children.push(Child { tag, attributes: vec![("message", message), ("type", kind.to_owned())], text });
        }
        let logs = test.deciding_attempt().map(AttemptRecord::logs).unwrap_or_default();
        if !logs.is_empty() {
            let text = logs.iter().map(|log| format!("{}: {}\n", log.level.as_str(), log.message)).collect();
            children.push(Child { tag: "system-out", attributes: Vec::new(), text });
        }
        let attributes = vec![("name", test.id.clone()), ("file", test.path.clone()), ("line", test.line.to_string())];
        Self { attributes, index: test.index, duration_us: test.duration_us(), result, children }
    }

    fn of_error((index, error): (usize, &ErrorRecord)) -> Self {
        let mut attributes = vec![("name", format!("run error {}: {}", index + 1, first_line(&error.message)))];
        attributes.extend(error.place.iter().flat_map(|at| [("file", at.path.clone()), ("line", at.line.to_string())]));
        let child = Child {
            tag: "error",
            attributes: vec![("message", first_line(&error.message)), ("type", "run".to_owned())],
            text: Page::plain(|page| explain::error(page, error)),
        };
        Self { attributes, index, duration_us: 0, result: Some("error"), children: vec![child] }
    }

    fn mask(&mut self, secrets: &LateSecrets) {
        let mask = |text: &mut String| *text = secrets.mask(text).into();
        self.attributes.iter_mut().for_each(|(_, value)| mask(value));
        for child in &mut self.children {
            child.attributes.iter_mut().for_each(|(_, value)| mask(value));
            mask(&mut child.text);
        }
    }

    fn write(&self, xml: &mut Xml, suite: &str) -> io::Result<()> {
        let more = [("classname", suite.to_owned()), ("time", seconds(self.duration_us))];
        let start = tag("testcase", self.attributes.iter().chain(&more));
        if self.children.is_empty() {
            return xml.write_event(Event::Empty(start));
        }
        xml.write_event(Event::Start(start))?;
        for child in &self.children {
            let text = printable(&child.text);
            xml.write_event(Event::Start(tag(child.tag, &child.attributes)))?;
            if child.tag.starts_with("rerun") || child.tag.starts_with("flaky") {
                xml.create_element("stackTrace").write_text_content(BytesText::new(&text))?;
            } else {
                xml.write_event(Event::Text(BytesText::new(&text)))?;
            }
            xml.write_event(Event::End(BytesEnd::new(child.tag)))?;
        }
        xml.write_event(Event::End(BytesEnd::new("testcase")))
    }
}

/// JUnit's `failure` is a check that does not hold, and its `error` one that could not be made.
fn is_error(attempt: &AttemptRecord) -> bool {
    use FailureKind::{Cancelled, Error, NoAnswer, Timeout};
    attempt.failure.as_ref().is_some_and(|failure| matches!(failure.kind, NoAnswer | Error | Timeout | Cancelled))
}

/// The kind and the gist of what keeps a test from passing.
fn reason(test: &TestRecord, failed: Option<&AttemptRecord>) -> (&'static str, String) {
    match (failed.and_then(|attempt| attempt.failure.as_ref()), test.regressions.first()) {
        (Some(failure), _) => (failure.kind.as_str(), first_line(&failure.message)),
        (None, Some(regression)) => ("regression", first_line(regression)),
        (None, None) => {
            (if test.unchecked { "not_run" } else { test.status.as_str() }, first_line(explain::why_skipped(test)))
        }
    }
}

fn tag<'a>(
    name: &'static str,
    attributes: impl IntoIterator<Item = &'a (&'static str, String)>,
) -> BytesStart<'static> {
    let mut tag = BytesStart::new(name);
    attributes.into_iter().for_each(|(name, value)| tag.push_attribute((*name, &*printable(value))));
    tag
}

fn seconds(microseconds: u64) -> String {
    format!("{:.3}", microseconds as f64 / 1e6)
}
