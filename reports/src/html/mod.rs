//! The report as one page that works offline.
//!
//! The run goes into the page as blocks of JSON, a record at a time, and the script in `page/` draws it. No text of the
//! run is ever markup, and the page's policy lets nothing run or load but that script and its style sheet.

mod assets;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::io::{self, Write};

use haibun_core::event::Status;
use serde::Serialize;
use serde_json::ser::Formatter;

use crate::link;
use crate::record::{Ending, HookRecord, RunInfo, TestRecord};
use crate::writer::{Out, Writer};

/// The writer of the page.
pub(crate) fn writer() -> Box<dyn Writer> {
    Box::new(Page::default())
}

/// A browser pauses at each block, and reads each as one string, so they should be neither many nor huge.
const RECORDS_IN_BLOCK: usize = 32;

#[derive(Default)]
struct Page {
    /// What the open block holds, and how many of them.
    block: Option<(&'static str, usize)>,
}

impl Page {
    fn add(&mut self, out: &mut Out, kind: &'static str, record: &impl Serialize) -> io::Result<()> {
        match &mut self.block {
            Some((open, records)) if *open == kind && *records < RECORDS_IN_BLOCK => {
                *records += 1;
                out.write_all(b",\n")?;
            }
            _ => {
                self.close(out)?;
                self.block = Some((kind, 1));
                write!(out, r#"<script type="application/json" data-holds="{kind}">["#)?;
            }
        }
        Ok(record.serialize(&mut serde_json::Serializer::with_formatter(out, Inert))?)
    }

    fn close(&mut self, out: &mut Out) -> io::Result<()> {
        self.block.take().map_or(Ok(()), |_| out.write_all(b"]</script>\n"))
    }
}

impl Writer for Page {
    fn start(&mut self, out: &mut Out, _: &RunInfo) -> io::Result<()> {
        let style = assets::style();
        let (script_digest, style_digest) = (assets::digest(&assets::script()), assets::digest(&style));
        write!(
            out,
            include_str!("../../page/head.html"),
            script_digest = script_digest,
            style_digest = style_digest,
            style = format_args!("<style>{style}</style>"),
        )
    }

    fn hook(&mut self, out: &mut Out, _: &RunInfo, hook: &HookRecord) -> io::Result<()> {
        self.add(out, "hook", hook)
    }

    fn test(&mut self, out: &mut Out, run: &RunInfo, test: &TestRecord) -> io::Result<()> {
        self.add(out, "test", &linked(run, test))
    }

    fn finish(&mut self, out: &mut Out, run: &RunInfo, ending: &Ending) -> io::Result<()> {
        self.add(out, "run", run)?;
        self.add(out, "ending", ending)?;
        self.close(out)?;
        writeln!(out, r#"<script type="module">{}</script>"#, assets::script())
    }
}

/// Other reports link only failures to their traces. The page has room for a link from each attempt that ran.
fn linked<'t>(run: &RunInfo, test: &'t TestRecord) -> Cow<'t, TestRecord> {
    let Some(template) = &run.trace_url else { return Cow::Borrowed(test) };
    let mut test = test.clone();
    for attempt in test.attempts.iter_mut().filter(|attempt| attempt.status != Status::NotRun) {
        attempt.trace_url = Some(link::to(template, attempt));
    }
    Cow::Owned(test)
}

/// Writes JSON without a `<`, so that nothing in it can end its block or start a comment.
struct Inert;

impl Formatter for Inert {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, mut text: &str) -> io::Result<()> {
        while let Some((before, after)) = text.split_once('<') {
            out.write_all(before.as_bytes())?;
            out.write_all(br"\u003c")?;
            text = after;
        }
        out.write_all(text.as_bytes())
    }
}
