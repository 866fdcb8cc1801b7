//! Makes one run of the shards of a suite.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::Hash;
use std::mem::take;
use std::path::PathBuf;

use crate::record::{ErrorRecord, FileRecord, NodeRecord, RunInfo, RunRecord, Shard, VERSION};
use crate::words::{count, list};

/// How many shards, tests or hosts a message names.
const NAMED: usize = 20;
const NOTHING_CHECKED: &str = "nothing was checked: no step passed";

/// One run with the tests of all the parts, and the worst of their verdicts.
///
/// A shard that is missing, repeated, interrupted or of another suite is named in the run's errors, and makes its exit
/// code 2. Runs that are no shards can be merged too, as long as no test is in two of them.
pub fn merge(parts: Vec<(PathBuf, RunRecord)>) -> RunRecord {
    let mut merger = Merger::default();
    let suite = commonest(parts.iter().map(|(_, part)| Suite::of(&part.run)));
    let mut shards: HashMap<u32, String> = HashMap::new();
    let mut runs: HashMap<String, String> = HashMap::new();
    for (path, part) in parts {
        let name = path.display().to_string();
        let (own, shard) = (Suite::of(&part.run), part.run.shard.as_ref());
        let earlier = shard.and_then(|shard| shards.get(&shard.index)).or(runs.get(&part.run.id));
        if let Some(suite) = suite.as_ref().filter(|&suite| *suite != own) {
            let help = "every shard must run the same files with the same selection, profile and timings";
            merger.fail(format!("{name} is not of the same suite as the others: {}", own.against(suite)), help);
            merger.merged.ending.errors.extend(part.ending.errors);
        } else if let Some(earlier) = earlier {
            let what = shard.map_or("the same run".into(), |shard| format!("shard {}/{}", shard.index, shard.count));
            merger.fail(format!("{earlier} and {name} are both {what}"), "give each report once");
        } else {
            shards.extend(shard.map(|shard| (shard.index, name.clone())));
            runs.insert(part.run.id.clone(), name.clone());
            merger.add(&name, part);
        }
    }
    match suite {
        None => merger.fail("there is no report to merge".into(), "name the shards' `json` reports"),
        Some(Suite { shard: Some(whole), .. }) => merger.expect(&whole, &shards),
        Some(_) => {}
    }
    let commits = take(&mut merger.commits);
    if commits.len() > 1 {
        let tested = commits.iter().map(|(commit, name)| format!("{name} tested {commit}"));
        let message = format!("the reports are of different commits: {}", list(tested, commits.len(), NAMED));
        merger.fail(message, "a report may be left from an earlier run");
    }
    // A part may check nothing, as an empty shard does. The whole may not.
    let RunRecord { run, ending, .. } = &merger.merged;
    if ending.exit_code == 0 && ending.summary.steps_passed == 0 && !run.dry_run {
        merger.fail(NOTHING_CHECKED.into(), "a run is green only if a step has run and passed");
    }
    merger.finish()
}

/// What all the shards of one run have in common.
#[derive(Clone, PartialEq, Eq)]
struct Suite {
    shard: Option<Shard>,
    profile: Option<String>,
    dry_run: bool,
}

impl Suite {
    fn of(run: &RunInfo) -> Self {
        let shard = run.shard.clone().map(|shard| Shard { index: 0, ..shard });
        Self { shard, profile: run.profile.clone(), dry_run: run.dry_run }
    }

    fn against(&self, others: &Self) -> String {
        match (&self.shard, &others.shard) {
            (None, Some(_)) => "it is no shard".into(),
            (Some(_), None) => "it is a shard, and they are whole runs".into(),
            (Some(own), Some(other)) if own.count != other.count => {
                format!("it is one of {} shards, not of {}", own.count, other.count)
            }
            (own, other) if own != other => "it was split from another selection of tests, or in another way".into(),
            _ if self.dry_run != others.dry_run => "only one side is a dry run".into(),
            _ => "it ran with another profile".into(),
        }
    }
}

/// The first of the commonest suites, so that the odd one out is named wherever it stands.
fn commonest(suites: impl Iterator<Item = Suite>) -> Option<Suite> {
    let mut counted: Vec<(Suite, usize)> = Vec::new();
    for suite in suites {
        match counted.iter_mut().find(|(known, _)| *known == suite) {
            Some((_, times)) => *times += 1,
            None => counted.push((suite, 1)),
        }
    }
    counted.into_iter().rev().max_by_key(|(suite, times)| (*times, suite.shard.is_some())).map(|(suite, _)| suite)
}

#[derive(Default)]
struct Merger {
    merged: RunRecord,
    end_us: u64,
    hosts: BTreeSet<String>,
    /// The first report of each commit.
    commits: BTreeMap<String, String>,
    files: HashMap<String, usize>,
    ids: HashSet<String>,
}

impl Merger {
    fn fail(&mut self, message: String, help: &str) {
        self.merged.ending.errors.push(ErrorRecord { message, place: None, help: vec![help.into()] });
        self.merged.ending.exit_code = 2;
    }

    fn add(&mut self, name: &str, part: RunRecord) {
        let RunRecord { mut tests, mut hooks, mut run, mut ending, .. } = part;
        // Whether anything was checked is judged on the whole, or the verdict would depend on the split.
        if ending.exit_code == 2 && matches!(&ending.errors[..], [only] if only.message == NOTHING_CHECKED) {
            (ending.exit_code, ending.errors) = (0, Vec::new());
        }
        if let Some(commit) = &run.commit {
            self.commits.entry(commit.clone()).or_insert_with(|| name.into());
        }
        let (files, steps, own_hooks) =
            (take(&mut run.files), take(&mut run.step_definitions), take(&mut run.hook_definitions));
        let whole = &mut self.merged.run;
        if whole.merged_from.is_empty() {
            *whole = RunInfo { shard: None, merged_from: Vec::new(), ..run.clone() };
        }
        whole.merged_from.push(run.id);
        whole.start_us = whole.start_us.min(run.start_us);
        self.end_us = self.end_us.max(run.start_us.saturating_add(ending.summary.duration_ms.saturating_mul(1000)));
        self.hosts.extend(run.host.clone());
        let indexes = [unite(&mut whole.step_definitions, steps), unite(&mut whole.hook_definitions, own_hooks)];
        if indexes.iter().any(|moved| moved.iter().zip(0..).any(|(&new, old)| new != old)) {
            let steps = tests.iter_mut().flat_map(|test| &mut test.attempts).flat_map(|attempt| &mut attempt.steps);
            steps.chain(hooks.iter_mut().map(|hook| &mut hook.node)).for_each(|node| renumber(node, &indexes));
        }
        files.into_iter().for_each(|file| self.add_file(file));

        let repeated: Vec<_> = tests.extract_if(.., |test| !self.ids.insert(test.id.clone())).collect();
        if !repeated.is_empty() {
            let ids = list(repeated.iter().map(|test| format!("`{}`", test.id)), repeated.len(), NAMED);
            self.fail(
                format!("{name} repeats {}: {ids}", count(repeated.len(), "test")),
                "a test must be in one report only",
            );
        }
        for test in &mut tests {
            test.host = test.host.take().or_else(|| run.host.clone());
            *self.merged.ending.summary.of_mut(test.status) += 1;
        }
        self.merged.tests.append(&mut tests);
        self.merged.hooks.append(&mut hooks);

        if ending.exit_code > 2 {
            self.fail(format!("{name} is of a run that was interrupted"), "run that shard again");
        }
        let all = &mut self.merged.ending;
        all.exit_code = all.exit_code.max(ending.exit_code.min(2));
        all.summary.steps_passed += ending.summary.steps_passed;
        all.summary.rerun_ms += ending.summary.rerun_ms;
        all.errors.extend(ending.errors);
        all.notes.extend(ending.notes);
        all.logs.extend(ending.logs);
    }

    fn add_file(&mut self, file: FileRecord) {
        let files = &mut self.merged.run.files;
        match self.files.entry(file.key.clone()) {
            Entry::Occupied(known) => files[*known.get()].selected.extend(file.selected),
            Entry::Vacant(new) => {
                new.insert(files.len());
                files.push(file);
            }
        }
    }

    fn expect(&mut self, whole: &Shard, present: &HashMap<u32, String>) {
        let absent = whole.count as usize - present.keys().filter(|index| (1..=whole.count).contains(index)).count();
        let tests = self.merged.tests.len() as u64;
        if absent > 0 {
            let missing = (1..=whole.count).filter(|index| !present.contains_key(index));
            let names = list(missing.map(|index| format!("{index}/{}", whole.count)), absent, NAMED);
            let (shard, is) = if absent == 1 { ("shard", "is") } else { ("shards", "are") };
            let message =
                format!("{shard} {names} {is} missing, with {}", count(whole.total.saturating_sub(tests), "test"));
            self.fail(message, "a shard that was killed writes no report; run it again");
        } else if tests != whole.total {
            let message = format!("the shards hold {}, but their suite has {}", count(tests, "test"), whole.total);
            self.fail(message, "run the shards again, all with the same files and options");
        }
    }

    fn finish(self) -> RunRecord {
        let RunRecord { mut tests, hooks, mut run, mut ending, .. } = self.merged;
        run.files.sort_by(|left, right| left.key.cmp(&right.key));
        for file in &mut run.files {
            file.selected.sort_unstable();
            file.selected.dedup();
        }
        tests.sort_by_cached_key(|test| (test.file.clone(), test.index));
        run.merged_from.sort();
        // Merging the same parts again gives the same run, which a history then takes in only once.
        let id =
            run.merged_from.iter().fold(0_u128, |sum, id| sum.wrapping_add(u128::from_str_radix(id, 16).unwrap_or(1)));
        run.id = format!("{id:032x}");
        run.host = (!self.hosts.is_empty()).then(|| list(self.hosts.iter().cloned(), self.hosts.len(), NAMED));
        ending.summary.duration_ms = self.end_us.saturating_sub(run.start_us) / 1000;
        let (mut notes, mut errors) = (HashSet::new(), HashSet::new());
        add_up_receipts(&mut ending.notes);
        ending.notes.retain(|note| notes.insert(note.clone()));
        ending
            .errors
            .retain(|error| errors.insert((error.message.clone(), error.place.as_ref().map(ToString::to_string))));
        RunRecord { version: VERSION, tests, hooks, run, ending }
    }
}

/// Makes one note for each collector of the parts' notes like `otel: 9 spans, 1 log record accepted by URL`.
fn add_up_receipts(notes: &mut Vec<String>) {
    let mut sums = BTreeMap::<String, Vec<(String, u64)>>::new();
    notes.retain(|note| {
        let Some((collector, amounts)) = read_receipt(note) else { return true };
        let known = sums.entry(collector.into()).or_default();
        for (noun, number) in amounts {
            match known.iter_mut().find(|(other, _)| other == noun) {
                Some((_, sum)) => *sum = sum.saturating_add(number),
                None => known.push((noun.into(), number)),
            }
        }
        false
    });
    notes.extend(sums.into_iter().map(|(collector, amounts)| {
        let amounts: Vec<_> = amounts.iter().map(|(noun, sum)| count(*sum, noun)).collect();
        format!("otel: {} accepted by {collector}", amounts.join(", "))
    }));
}

fn read_receipt(note: &str) -> Option<(&str, Vec<(&str, u64)>)> {
    let (amounts, collector) = note.strip_prefix("otel: ")?.split_once(" accepted by ")?;
    let amounts = amounts.split(", ").map(|amount| {
        let (number, noun) = amount.split_once(' ')?;
        Some((noun.trim_end_matches('s'), number.parse().ok()?))
    });
    Some((collector, amounts.collect::<Option<_>>()?))
}

/// Adds those of `more` that `known` lacks, and gives the index of each.
fn unite<T: Clone + Eq + Hash>(known: &mut Vec<T>, more: Vec<T>) -> Vec<u32> {
    if known.is_empty() || *known == more {
        *known = more;
        return (0..known.len() as u32).collect();
    }
    let indexes: HashMap<T, u32> = known.iter().cloned().zip(0..).collect();
    let index = |item: T| {
        indexes.get(&item).copied().unwrap_or_else(|| {
            known.push(item);
            known.len() as u32 - 1
        })
    };
    more.into_iter().map(index).collect()
}

fn renumber(node: &mut NodeRecord, indexes: &[Vec<u32>; 2]) {
    let new = &indexes[usize::from(node.kind == crate::record::Kind::Hook)];
    node.definitions = node.definitions.iter().filter_map(|&old| new.get(old as usize).copied()).collect();
    node.steps.iter_mut().for_each(|child| renumber(child, indexes));
}
