//! The pieces of work that a pool hands out.

use std::collections::{HashMap, HashSet};

use haibun_core::Diagnostic;
use haibun_core::plan::Plan;
use haibun_core::run::Options;
use serde::{Deserialize, Serialize};

use super::groups::{Group, runs_alone};

/// How many scenarios a process runs at once when `--jobs` is not given.
const USUAL_JOBS: usize = 64;
/// No piece is below this fraction of a worker's share of the whole, since each costs a process and its set-up.
const OF_WHOLE: u64 = 32;

/// Tests for one process to run.
#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Piece {
    /// Each test's file and its index there, in the order in which they start. An id could be masked differently.
    pub(super) tests: Vec<(String, usize)>,
}

/// Deals `groups` into pieces in their order, and gives the units of each.
///
/// A piece is a fraction of a worker's share of what is left. So pieces shrink, and the workers end together.
pub(super) fn cut(plan: &Plan, groups: &[Group], options: &Options, workers: usize, is_timed: bool) -> Vec<Vec<usize>> {
    // Jobs stand idle until a piece's longest test ends. Timings put like with like; without them, longer pieces help.
    let (of_rest, turns) = if is_timed { (3, 1) } else { (2, 3) };
    let jobs = options.jobs.unwrap_or(USUAL_JOBS);
    // A piece keeps all of a worker's jobs busy, unless that would leave another worker idle.
    let seats = (jobs - 1).saturating_mul(turns).saturating_add(1).min(groups.len().div_ceil(workers));
    let whole: u64 = groups.iter().map(|group| group.weight).sum();
    let (mut rest, mut groups, mut pieces) = (whole, groups.iter().peekable(), Vec::new());
    while groups.peek().is_some() {
        let wanted = (rest / of_rest).max(whole / OF_WHOLE) / workers as u64;
        let (mut units, mut weight, mut seated) = (Vec::new(), 0, 0);
        while let Some(group) = groups.next_if(|group| seated < seats || weight + group.weight <= wanted) {
            seated += if runs_alone(&plan.units[group.units[0]], options) { seats } else { 1 };
            weight += group.weight;
            units.extend(&group.units);
        }
        rest -= weight;
        units.sort_unstable();
        pieces.push(units);
    }
    pieces
}

impl Piece {
    pub(super) fn of(plan: &Plan, units: &[usize]) -> Self {
        let tests = units.iter().flat_map(|&unit| plan.units[unit].tests());
        Self { tests: tests.map(|test| (test.file.key.clone(), test.index)).collect() }
    }

    /// Narrows a worker's plan to this piece.
    pub(super) fn apply(&self, plan: &mut Plan, options: &mut Options) -> Result<(), Diagnostic> {
        let turns: HashMap<_, _> = self.tests.iter().map(|(key, index)| (key.as_str(), *index)).zip(0..).collect();
        plan.select(|test| turns.contains_key(&(test.file.key.as_str(), test.index)));
        if plan.tests().count() != turns.len() {
            return Err(Diagnostic::new("a worker does not find the tests that it was given")
                .help("did a feature file change during the run, or is it in `pool.exclude`?"));
        }
        plan.units.sort_by_key(|unit| unit.tests().next().map(|test| turns[&(test.file.key.as_str(), test.index)]));
        // The pool has the other files and the notes, and judges whether anything was checked.
        let keys: HashSet<_> = turns.keys().map(|(key, _)| *key).collect();
        plan.files.retain(|file| keys.contains(file.key.as_str()));
        plan.notes.clear();
        options.may_check_nothing = true;

        // The process that started this one closes the stream to stop it, or by dying.
        let interrupt = options.interrupt.clone();
        std::thread::spawn(move || {
            _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
            interrupt.raise(143);
        });
        Ok(())
    }
}
