//! The `json` report: a [`RunRecord`](crate::RunRecord), written a test at a time, one to a line.

use std::io::{self, Write};

use serde::Serialize;

use crate::record::{Ending, HookRecord, RunInfo, TestRecord, VERSION};
use crate::writer::{Out, Writer};

#[derive(Default)]
pub(crate) struct Json {
    has_tests: bool,
    hooks: Vec<HookRecord>,
}

/// All that follows the tests. The exit code is last, so that a stream which is cut off has none.
#[derive(Serialize)]
struct Rest<'a> {
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    hooks: &'a [HookRecord],
    run: &'a RunInfo,
    #[serde(flatten)]
    ending: &'a Ending,
}

impl Writer for Json {
    fn start(&mut self, out: &mut Out, _: &RunInfo) -> io::Result<()> {
        write!(out, r#"{{"version":{VERSION},"tests":["#)
    }

    fn hook(&mut self, _: &mut Out, _: &RunInfo, hook: &HookRecord) -> io::Result<()> {
        self.hooks.push(hook.clone());
        Ok(())
    }

    fn test(&mut self, out: &mut Out, _: &RunInfo, test: &TestRecord) -> io::Result<()> {
        out.write_all(if std::mem::replace(&mut self.has_tests, true) { b",\n" } else { b"\n" })?;
        Ok(serde_json::to_writer(out, test)?)
    }

    fn finish(&mut self, out: &mut Out, run: &RunInfo, ending: &Ending) -> io::Result<()> {
        let rest = serde_json::to_string(&Rest { hooks: &self.hooks, run, ending })?;
        writeln!(out, "\n],{}", &rest["{".len()..])
    }
}
