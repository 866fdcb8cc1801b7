//! The parts of a plan that cannot be split between machines, and how long each takes.

use std::collections::HashMap;
use std::path::Path;

use haibun_core::Diagnostic;
use haibun_core::plan::{Plan, Unit};
use haibun_core::run::Options;
use haibun_core::syntax::Dialect;
use haibun_reports::RunRecord;

/// A test that waits for nothing still costs something, so such tests are spread too.
const LEAST_US: u64 = 100;
/// Keeps the sum of any report's durations from overflowing.
const MOST_US: u64 = 30 * 24 * 3600 * 1_000_000;

/// How long tests took in an earlier run. Without one, they all weigh the same.
#[derive(Default)]
pub(super) struct Timings {
    by_id: HashMap<String, u64>,
    /// What a test that was not timed is taken to need.
    mean: u64,
}

impl Timings {
    pub(super) fn load(report: Option<&Path>) -> Result<Self, Diagnostic> {
        let Some(report) = report else { return Ok(Self::default()) };
        let RunRecord { tests, run, .. } = RunRecord::load(report)?;
        let timed = tests.into_iter().filter(|test| !test.unchecked && !run.dry_run);
        let by_id: HashMap<_, _> = timed.map(|test| (test.id.clone(), test.duration_us().min(MOST_US))).collect();
        Ok(Self { mean: by_id.values().sum::<u64>() / by_id.len().max(1) as u64, by_id })
    }

    pub(super) fn knows_any_of(&self, plan: &Plan) -> bool {
        plan.tests().any(|test| self.by_id.contains_key(&test.id))
    }

    fn of(&self, unit: &Unit) -> u64 {
        unit.tests().map(|test| self.by_id.get(&test.id).unwrap_or(&self.mean).max(&LEAST_US)).sum()
    }
}

/// A unit, with every other that a chain of shared locks ties to it.
pub(super) struct Group {
    /// Indexes into the plan's units.
    pub(super) units: Vec<usize>,
    /// The expected time, in microseconds.
    pub(super) weight: u64,
}

/// The plan's groups, heaviest first, and otherwise in the order of their files, whatever that of the plan.
pub(super) fn groups(plan: &Plan, timings: &Timings) -> Vec<Group> {
    let mut holders = HashMap::<_, Vec<_>>::new();
    for (index, unit) in plan.units.iter().enumerate() {
        unit.locks().for_each(|lock| holders.entry(lock).or_default().push(index));
    }
    let mut by_place: Vec<_> = (0..plan.units.len()).collect();
    by_place.sort_by_key(|&index| plan.units[index].tests().next().map(|test| (&test.file.key, test.index)));

    let (mut groups, mut is_grouped) = (Vec::new(), vec![false; plan.units.len()]);
    for first in by_place {
        let (mut units, mut reached) = (Vec::new(), vec![first]);
        while let Some(index) = reached.pop() {
            if !std::mem::replace(&mut is_grouped[index], true) {
                units.push(index);
                reached.extend(plan.units[index].locks().filter_map(|lock| holders.remove(lock)).flatten());
            }
        }
        let weight = units.iter().map(|&index| timings.of(&plan.units[index])).sum();
        groups.extend((!units.is_empty()).then_some(Group { units, weight }));
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.weight));
    groups
}

/// Whether nothing else runs in the same process meanwhile.
pub(super) fn runs_alone(unit: &Unit, options: &Options) -> bool {
    unit.is_serial() || unit.file().dialect == Dialect::Narrative && options.jobs.is_none()
}

/// Starts the longest first. What runs alone gains nothing by that, so it keeps its order and comes last.
pub(super) fn start_longest_first(plan: &mut Plan, timings: &Timings, options: &Options) {
    let mut weights = vec![0; plan.units.len()];
    for Group { units, weight } in groups(plan, timings) {
        units.into_iter().filter(|&at| !runs_alone(&plan.units[at], options)).for_each(|at| weights[at] = weight);
    }
    let mut weighed: Vec<_> = weights.into_iter().zip(plan.units.drain(..)).collect();
    weighed.sort_by_key(|(weight, _)| std::cmp::Reverse(*weight));
    plan.units.extend(weighed.into_iter().map(|(_, unit)| unit));
}
