//! `haibun history`, `haibun quarantine` and `haibun tickets`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use haibun_core::Diagnostic;
use haibun_core::plan::Plan;
use haibun_history::{GitHub, Overview, Recorder, Tickets};

use super::reviewers::{history, quarantine};
use crate::Runner;
use crate::cli::{ProjectArgs, SelectArgs};
use crate::commands::{complain, enter, print};
use crate::project::{Errors, Loaded, Project};

#[derive(Subcommand)]
pub(crate) enum MemoryCommand {
    /// Show flaky, failing and slowing tests, and failures by cause
    #[command(args_conflicts_with_subcommands = true)]
    History {
        #[command(subcommand)]
        command: Option<HistoryCommand>,
        /// Write JSON, with every row
        #[arg(long)]
        json: bool,
        /// The most rows in each table
        #[arg(long, value_name = "N", default_value_t = 10)]
        limit: usize,
        #[command(flatten)]
        base: BaseArgs,
    },
    /// List, add and release flaky tests whose failures are forgiven
    #[command(subcommand)]
    Quarantine(QuarantineCommand),
    /// File a GitHub issue for each cause of persistent failures
    Tickets(TicketsArgs),
}

#[derive(Subcommand)]
pub(crate) enum HistoryCommand {
    /// Take in saved runs, each once, and update the quarantine
    Import {
        /// What `--format json:FILE` wrote
        #[arg(required = true)]
        files: Vec<PathBuf>,
        /// The base [default: the working directory's]
        #[arg(long, value_name = "DIR")]
        base: Option<String>,
        #[command(flatten)]
        project: ProjectArgs,
    },
}

#[derive(Subcommand)]
pub(crate) enum QuarantineCommand {
    /// Show each entry, and point out those that have lapsed or whose tests are gone
    List(BaseArgs),
    /// Add a test, or renew its entry
    Add {
        /// Its id, its name or PATH:LINE
        test: String,
        /// Why
        #[arg(long, value_name = "TEXT", default_value = "added with `haibun quarantine add`")]
        reason: String,
        /// The step whose failure is forgiven [default: the one at which it last failed, or else next fails]
        #[arg(long, value_name = "TEXT")]
        step: Option<String>,
        #[command(flatten)]
        base: BaseArgs,
    },
    /// Remove a test's entry
    Release {
        /// Its id or its name
        test: String,
        #[command(flatten)]
        base: BaseArgs,
    },
}

#[derive(Args)]
pub(crate) struct TicketsArgs {
    /// Print the tickets as Markdown, and send nothing
    #[arg(long, conflicts_with = "out")]
    dry_run: bool,
    /// Write each ticket to a Markdown file in this folder, and send nothing
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The repository [default: GITHUB_REPOSITORY]
    #[arg(long, value_name = "OWNER/NAME", alias = "repo")]
    repository: Option<String>,
    /// The base of the REST API [default: GITHUB_API_URL, else api.github.com]
    #[arg(long, value_name = "URL")]
    api_url: Option<String>,
    /// The failed runs in a row that make a failure persistent [default: 3]
    #[arg(long, value_name = "N")]
    after_runs: Option<NonZeroUsize>,
    #[command(flatten)]
    base: BaseArgs,
}

#[derive(Args)]
pub(crate) struct BaseArgs {
    /// The base [default: the working directory's]
    #[arg(value_name = "BASE")]
    path: Option<String>,
    #[command(flatten)]
    project: ProjectArgs,
}

impl BaseArgs {
    fn open(&self, runner: &Runner) -> Result<Project, Errors> {
        let paths = if self.path.is_some() { self.path.as_slice() } else { &runner.default_paths };
        Ok(Project::open(paths, enter(&self.project)?)?)
    }
}

pub(crate) fn perform(command: MemoryCommand, runner: Runner) -> Result<u8, Errors> {
    let text = match command {
        MemoryCommand::History { command: Some(HistoryCommand::Import { files, base, project }), .. } => {
            let project = BaseArgs { path: base, project }.open(&runner)?;
            let quarantine = project.config.quarantine.enabled.then(|| quarantine(&project));
            Recorder::new(Some(history(&project)), quarantine)?.import(&files)?
        }
        MemoryCommand::History { command: None, json, limit, base } => {
            let project = base.open(&runner)?;
            let overview = Overview::of(&history(&project), project.profile.as_deref())?;
            if json { format!("{:#}\n", serde_json::json!(overview)) } else { overview.tables(limit) }
        }
        MemoryCommand::Quarantine(command) => manage(command, runner)?,
        MemoryCommand::Tickets(args) => tickets(&args.base.open(&runner)?, args)?,
    };
    Ok(print(text))
}

fn manage(command: QuarantineCommand, runner: Runner) -> Result<String, Errors> {
    let (QuarantineCommand::List(base) | QuarantineCommand::Add { base, .. } | QuarantineCommand::Release { base, .. }) =
        &command;
    let mut project = base.open(&runner)?;
    // No step will read them.
    (project.config.env, project.config.secrets) = Default::default();
    let (quarantine, profile) = (quarantine(&project), project.profile.as_deref());
    Ok(match command {
        QuarantineCommand::List(_) => {
            let unknown = |_: &_| complain("note: entries of tests that are gone cannot be told; see `haibun check`\n");
            quarantine.list(profile, plan(&project, runner).inspect_err(unknown).ok().as_ref())?
        }
        QuarantineCommand::Add { test, reason, step, .. } => {
            quarantine.add(profile, &plan(&project, runner)?, &test, &reason, step.as_deref(), &history(&project))?
        }
        QuarantineCommand::Release { test, .. } => quarantine.release(profile, &test)?,
    })
}

fn plan(project: &Project, runner: Runner) -> Result<Plan, Errors> {
    let Loaded { plan, syntax_errors, .. } =
        project.load(project.registry(runner.steppers)?, &SelectArgs::default())?;
    if syntax_errors.is_empty() { Ok(plan) } else { Err(syntax_errors.into()) }
}

fn tickets(project: &Project, args: TicketsArgs) -> Result<String, Diagnostic> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let mut config = project.config.tickets.clone();
    config.after_runs = args.after_runs.unwrap_or(config.after_runs);
    let repository = args.repository.or(config.repository.take()).or(variable("GITHUB_REPOSITORY"));
    let api = args.api_url.or(config.api_url.take()).or(variable("GITHUB_API_URL"));
    let tickets = Tickets::of(&history(project), project.profile.as_deref(), config)?;
    let tell = &mut |line: String| _ = print(line + "\n");
    if args.dry_run {
        return Ok(tickets.markdown());
    } else if let Some(folder) = &args.out {
        tickets.write(folder, tell)?;
    } else {
        let lacks = |what: &str, remedy: &str| {
            Diagnostic::new(format!("`haibun tickets` needs {what}"))
                .help(remedy.to_owned())
                .help("or write Markdown with `--dry-run` or `--out DIR`")
        };
        let repository = repository.ok_or_else(|| lacks("a repository", "pass `--repository OWNER/NAME`"))?;
        let token = variable("GITHUB_TOKEN").or(variable("GH_TOKEN"));
        let token = token.ok_or_else(|| lacks("a token", "set GITHUB_TOKEN to one that may write issues"))?;
        tickets
            .file(&mut GitHub::new(api.as_deref().unwrap_or("https://api.github.com"), &repository, token)?, tell)?;
    }
    Ok(format!("{} of persistent failures.\n", haibun_reports::words::count(tickets.causes(), "cause")))
}
