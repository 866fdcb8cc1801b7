//! Lists tests under their features, in the order of their files although they end in any order.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::time::{Duration, Instant};

use haibun_core::syntax::Dialect;

use super::page::{BOLD, DIM, Page};
use super::tree;
use crate::record::{FileRecord, HookRecord, RunInfo, TestRecord};
use crate::writer::Out;

/// How long, and how many, finished tests wait for a slow one before them.
const PATIENCE: Duration = Duration::from_secs(2);
const WAITING: usize = 1_000;

#[derive(Default)]
pub(super) struct Listing {
    styled: bool,
    /// Each file's index in the run, and each selected test's turn.
    turns: HashMap<String, (usize, HashMap<usize, usize>)>,
    next: usize,
    waiting: BTreeMap<usize, Entry>,
    /// The file and rule under whose headings the last test stands.
    under: Option<(usize, Option<String>)>,
}

struct Entry {
    file: Option<usize>,
    rule: Option<String>,
    text: String,
    since: Instant,
}

impl Listing {
    pub(super) fn new(styled: bool) -> Self {
        Self { styled, ..Self::default() }
    }

    pub(super) fn start(&mut self, run: &RunInfo) {
        let mut turns = 0..;
        for (index, file) in run.files.iter().enumerate() {
            self.turns.insert(file.key.clone(), (index, file.selected.iter().copied().zip(&mut turns).collect()));
        }
    }

    pub(super) fn hook(&mut self, out: &mut Out, hook: &HookRecord) -> io::Result<()> {
        let mut page = Page::new(self.styled);
        tree::node(&mut page, 0, &hook.node);
        out.write_all(page.text.as_bytes())
    }

    pub(super) fn test(&mut self, out: &mut Out, run: &RunInfo, test: &TestRecord) -> io::Result<()> {
        let (file, turn) =
            self.turns.get_mut(&test.file).map(|(file, turns)| (*file, turns.remove(&test.index))).unzip();
        let is_whole_file =
            |file: &FileRecord| file.dialect == Dialect::Narrative && file.name == test.name && file.selected == [0];
        let mut page = Page::new(self.styled);
        tree::test(&mut page, test, !file.is_some_and(|file| is_whole_file(&run.files[file])));
        let entry = Entry { file, rule: test.rule.clone(), text: page.text, since: Instant::now() };
        match turn.flatten().filter(|&turn| turn >= self.next) {
            Some(turn) => drop(self.waiting.insert(turn, entry)),
            None => self.show(out, run, entry)?,
        }
        self.release(out, run, PATIENCE)
    }

    pub(super) fn idle(&mut self, out: &mut Out, run: &RunInfo) -> io::Result<()> {
        self.release(out, run, PATIENCE)
    }

    pub(super) fn finish(&mut self, out: &mut Out, run: &RunInfo) -> io::Result<()> {
        self.release(out, run, Duration::ZERO)
    }

    fn release(&mut self, out: &mut Out, run: &RunInfo, patience: Duration) -> io::Result<()> {
        loop {
            let is_full = self.waiting.len() > WAITING;
            let Some(first) = self.waiting.first_entry() else { return Ok(()) };
            if *first.key() != self.next && !is_full && first.get().since.elapsed() < patience {
                return Ok(());
            }
            let (turn, entry) = first.remove_entry();
            self.next = turn + 1;
            self.show(out, run, entry)?;
        }
    }

    fn show(&mut self, out: &mut Out, run: &RunInfo, entry: Entry) -> io::Result<()> {
        let mut page = Page::new(self.styled);
        let under = entry.file.map(|file| (file, entry.rule));
        if let Some((index, rule)) = under.as_ref().filter(|_| under != self.under) {
            if self.under.as_ref().is_none_or(|(last, _)| last != index) {
                let file = &run.files[*index];
                if self.under.is_some() {
                    page.end();
                }
                page.put(BOLD, "Feature: ").put(BOLD, &file.name);
                if file.name != file.path {
                    page.indent(2).put(DIM, &file.path);
                }
                page.end();
            }
            if let Some(rule) = rule {
                page.end().indent(1).put(BOLD, "Rule: ").put(BOLD, rule).end();
            }
        }
        self.under = under;
        out.write_all((page.text + &entry.text).as_bytes())
    }
}
