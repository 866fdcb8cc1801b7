//! What remembers a run, and what judges it by earlier ones.

use std::path::PathBuf;

use haibun_core::Diagnostic;
use haibun_core::event::TestStatus;
use haibun_core::run::Options;
use haibun_history::{BaselineComparer, BaselineSaver, History, Quarantine, Recorder, StateFolder, Tolerance, Warden};
use haibun_reports::Reviewer;
use haibun_reports::record::{RunInfo, TestRecord};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::Time;
use crate::project::Project;

const KEPT_RUNS: u32 = 1_000;

type Reviewers = Vec<Box<dyn Reviewer>>;

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Remembering")]
pub(crate) struct MemoryArgs {
    /// Record the run in the history
    #[arg(long, overrides_with = "no_history")]
    history: bool,
    /// Record nothing in the history, whatever config.json says
    #[arg(long)]
    no_history: bool,
    /// Forgive nothing and leave quarantine.json alone, whatever config.json says
    #[arg(long)]
    no_quarantine: bool,
    /// Fail tests whose spans, timings or checkpoints differ from those in this file
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Store the spans, timings and checkpoints of the tests that pass
    #[arg(long, value_name = "FILE")]
    save_baseline: Option<PathBuf>,
    /// The same, and keep their earlier runs, so that the baseline knows what varies
    #[arg(long, value_name = "FILE", conflicts_with = "save_baseline")]
    add_to_baseline: Option<PathBuf>,
}

/// What `--baseline` lets pass.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct BaselineConfig {
    /// How many times as long a test, step or span must take to be slower [default: 2].
    slower_factor: Option<f64>,
    /// How much longer it must take, too [default: 150ms].
    slower_by: Option<Time>,
    /// Variables, parts of snapshots and spans that are not compared. `*` stands for any text.
    varying: Vec<String>,
}

/// When the variables and the steppers' snapshots are recorded.
#[derive(Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum CheckpointMode {
    /// At `checkpoint` steps.
    #[default]
    Explicit,
    /// After every top-level step.
    Debug,
}

/// Sets what a live run forgives and records. A shard reads the quarantine, and leaves all writing to the merge.
pub(crate) fn for_run(
    args: &MemoryArgs,
    project: &Project,
    is_shard: bool,
    options: &mut Options,
) -> Result<Reviewers, Diagnostic> {
    let mut reviewers = Reviewers::new();
    if options.dry_run {
        return Ok(reviewers);
    }
    options.checkpoint_every_step = project.config.checkpoint_mode == CheckpointMode::Debug;
    if let Some(quarantine) = args.quarantine(project) {
        let warden = Warden::new(&quarantine, project.profile.as_deref())?;
        options.forgive = Some(warden.forgiveness());
        reviewers.push(Box::new(warden));
    }
    let is_one_of_many = options.lock_folder.is_some();
    if !is_shard && let Some(recorder) = args.recorder(project)? {
        let group = std::env::var("NEXTEST_RUN_ID").ok().filter(|_| is_one_of_many);
        reviewers.push(Box::new(recorder.live(&project.base, group)));
    }
    reviewers.extend(args.baselines(project, !is_shard && !is_one_of_many)?);
    Ok(reviewers)
}

/// What takes in a merged run.
pub(crate) fn for_merge(args: &MemoryArgs, project: &Project) -> Result<Reviewers, Diagnostic> {
    let recorder = args.recorder(project)?.map(|recorder| Box::new(recorder.live(&project.base, None)) as _);
    let unforgiving = args.no_quarantine.then(|| Box::new(Unforgiving) as _);
    Ok(unforgiving.into_iter().chain(recorder).chain(args.baselines(project, true)?).collect())
}

/// Takes back what the quarantine forgave when the tests ran.
struct Unforgiving;

impl Reviewer for Unforgiving {
    fn review(&mut self, _: &RunInfo, test: &mut TestRecord) {
        if test.status == TestStatus::Quarantined {
            (test.status, test.fails_run) = (TestStatus::Failed, true);
        }
    }
}

impl MemoryArgs {
    pub(crate) fn baseline_files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.baseline, &self.save_baseline, &self.add_to_baseline].into_iter().flatten()
    }

    /// A pool's worker only forgives. The pool itself records and compares.
    pub(crate) fn for_worker(&self) -> Self {
        Self { no_quarantine: self.no_quarantine, ..Self::default() }
    }

    fn quarantine(&self, project: &Project) -> Option<Quarantine> {
        (project.config.quarantine.enabled && !self.no_quarantine).then(|| quarantine(project))
    }

    fn recorder(&self, project: &Project) -> Result<Option<Recorder>, Diagnostic> {
        let history = (self.history || project.config.history && !self.no_history).then(|| history(project));
        match (history, self.quarantine(project)) {
            (None, None) => Ok(None),
            (history, quarantine) => Recorder::new(history, quarantine).map(Some),
        }
    }

    fn baselines(&self, project: &Project, is_whole_run: bool) -> Result<Reviewers, Diagnostic> {
        let mut reviewers = Reviewers::new();
        if let Some(path) = self.baseline.clone() {
            let (config, usual) = (&project.config.baseline, Tolerance::default());
            let tolerance = Tolerance {
                slower_factor: config.slower_factor.unwrap_or(usual.slower_factor),
                slower_by: config.slower_by.map_or(usual.slower_by, |time| time.0),
                varying: config.varying.clone(),
            };
            reviewers.push(Box::new(BaselineComparer::new(path, tolerance, is_whole_run)?));
        }
        if let Some(path) = self.save_baseline.clone().or(self.add_to_baseline.clone()) {
            reviewers.push(Box::new(BaselineSaver::new(path, folder(project), self.add_to_baseline.is_some())?));
        }
        Ok(reviewers)
    }
}

fn folder(project: &Project) -> StateFolder {
    StateFolder(project.state_dir.clone())
}

pub(super) fn history(project: &Project) -> History {
    History::new(folder(project), project.config.history_runs.map_or(KEPT_RUNS, Into::into))
}

pub(super) fn quarantine(project: &Project) -> Quarantine {
    Quarantine::new(&project.base, folder(project), project.config.quarantine)
}
