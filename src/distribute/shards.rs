//! `--shard K/N` and `--timings`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::str::FromStr;

use haibun_core::Diagnostic;
use haibun_core::plan::{Plan, Unit};
use haibun_core::run::Options;
use haibun_reports::record::Shard;
use sha2::{Digest, Sha256};

use super::balance::deal;
use super::groups::{Group, Timings, groups, start_longest_first};
use super::piece::Piece;

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Sharding")]
pub(crate) struct ShardArgs {
    /// Run only the Kth of N parts of the selection; `haibun merge` joins their reports
    #[arg(long, value_name = "K/N")]
    pub(super) shard: Option<Fraction>,
    /// An earlier run's JSON report, by which shards are balanced and the longest tests start first
    #[arg(long, value_name = "REPORT")]
    pub(crate) timings: Option<PathBuf>,
    /// What a pool asks of this process.
    #[arg(skip)]
    pub(crate) piece: Option<Piece>,
}

#[derive(Clone, Copy)]
pub(super) struct Fraction {
    index: u32,
    count: u32,
}

impl FromStr for Fraction {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let fraction = numbers.filter(|(index, count)| (1..=*count).contains(index));
        fraction.map(|(index, count)| Self { index, count }).ok_or("write K/N with K from 1 to N, such as 2/8")
    }
}

impl ShardArgs {
    /// Orders the plan by the timings, if there are any, and gives them.
    pub(super) fn apply_timings(&self, plan: &mut Plan, options: &Options) -> Result<Timings, Diagnostic> {
        let timings = Timings::load(self.timings.as_deref())?;
        if timings.knows_any_of(plan) {
            start_longest_first(plan, &timings, options);
        } else if let Some(report) = &self.timings {
            plan.notes.push(format!("{} has the time of none of these tests", report.display()).into());
        }
        Ok(timings)
    }
}

/// Narrows and orders the plan.
pub(crate) fn shard(args: &ShardArgs, plan: &mut Plan, options: &mut Options) -> Result<Option<Shard>, Diagnostic> {
    if let Some(piece) = &args.piece {
        return piece.apply(plan, options).map(|()| Some(Shard::default()));
    }
    let timings = args.apply_timings(plan, options)?;
    let Some(Fraction { index, count }) = args.shard else { return Ok(None) };

    let groups = join_neighbours(groups(plan, &timings), count as usize);
    let weights: Vec<_> = groups.iter().map(|group| group.weight).collect();
    let mut shard_of = vec![0; plan.units.len()];
    for (group, bin) in groups.iter().zip(deal(&weights, count as usize)) {
        group.units.iter().for_each(|&unit| shard_of[unit] = bin as u32 + 1);
    }
    let (fingerprint, total) = (fingerprint(plan, &shard_of), plan.tests().count() as u64);
    if count > 1 && plan.units.iter().any(Unit::is_serial) {
        plan.notes.push("`@serial` holds only within a shard, so tests of other shards may run meanwhile".into());
    }
    // A report holds the text of its files. So a shard keeps only its own, and the first also those that none has.
    let mut is_own = HashMap::<_, bool>::new();
    for (unit, &shard) in plan.units.iter().zip(&shard_of) {
        *is_own.entry(&unit.file().key).or_default() |= shard == index;
    }
    plan.files.retain(|file| *is_own.get(&file.key).unwrap_or(&(index == 1)));
    let mut shard_of = shard_of.into_iter();
    plan.units.retain(|_| shard_of.next() == Some(index));
    options.may_check_nothing |= plan.units.is_empty() && total > 0;
    Ok(Some(Shard { index, count, fingerprint, total }))
}

/// Joins the lightest groups, where they weigh the same, in stretches. So without timings a shard of a large suite has
/// tests from all over it, yet from few files. Those left over even the shards out.
fn join_neighbours(mut groups: Vec<Group>, shards: usize) -> Vec<Group> {
    const STRETCHES: usize = 16;
    let least = groups.last().map_or(0, |group| group.weight);
    let first = groups.partition_point(|group| group.weight > least);
    let stretches = shards.saturating_mul(STRETCHES);
    let length = (groups.len() - first) / stretches;
    if length > 1 {
        let lightest: Vec<_> = groups.drain(first..first + length * stretches).collect();
        groups.extend(lightest.chunks(length).map(|stretch| Group {
            units: stretch.iter().flat_map(|group| group.units.iter().copied()).collect(),
            weight: least * length as u64,
        }));
        groups.sort_by_key(|group| std::cmp::Reverse(group.weight));
    }
    groups
}

/// A digest of the files' text, and of which test is in which shard. Line endings do not change it.
fn fingerprint(plan: &Plan, shard_of: &[u32]) -> String {
    let mut digest = Sha256::new();
    let mut files: Vec<_> = plan.files.iter().collect();
    files.sort_by_key(|file| &file.key);
    for file in files {
        digest.update(file.title.place.source.masked().replace('\r', "") + "\0");
    }
    let dealt = plan.units.iter().zip(shard_of).flat_map(|(unit, shard)| unit.tests().map(move |test| (test, shard)));
    let mut dealt: Vec<_> = dealt.map(|(test, shard)| (&test.file.key, test.index, shard)).collect();
    dealt.sort_unstable();
    dealt.into_iter().for_each(|(key, index, shard)| digest.update(format!("{key}\0{index}\0{shard}\0")));
    digest.finalize().iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}
