//! The command line's grammar.

use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use haibun_core::plan::parse_duration;
use haibun_core::syntax::TagExpression;
use haibun_core::{Diagnostic, Level};
use haibun_reports::Format;

use crate::commands::init::InitArgs;
use crate::config::Dialect;
use crate::distribute::{PoolArgs, ShardArgs, WorkerArgs};
use crate::libtest::LibtestArgs;
use crate::memory::{MemoryArgs, MemoryCommand};
use crate::select::Order;

const EXIT_CODES: &str = "Exit codes: 0 passed; 1 a test or hook failed or was undefined; \
    2 a usage, config or syntax error, nothing checked, or a report that cannot be written; 130 and 143 a signal.";

/// Runs .feature files, and shows each run as a trace
#[derive(Parser)]
#[command(name = "haibun", version, args_conflicts_with_subcommands = true, args_override_self = true, after_help = EXIT_CODES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: RunArgs,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Run tests (the default)
    Run(Box<RunArgs>),
    /// Find every syntax error, undefined or ambiguous step and unused definition, and run nothing
    Check(Box<RunArgs>),
    /// List phrases and settings, and where they are defined
    Steps {
        /// Only those that mention this
        word: Option<String>,
        /// Write the reference as Markdown
        #[arg(long)]
        markdown: bool,
        #[command(flatten)]
        project: ProjectArgs,
    },
    /// Start a project
    Init(InitArgs),
    /// Make other reports from a saved JSON report
    Report {
        /// What `--format json:FILE` wrote
        file: PathBuf,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Make one report from the JSON reports of a run's shards
    Merge {
        /// What each shard's `--format json:FILE` wrote
        #[arg(required = true)]
        files: Vec<PathBuf>,
        /// Exit with 2 unless they hold this many tests; for reports that are no shards, such as nextest's
        #[arg(long, value_name = "N")]
        expect_tests: Option<usize>,
        #[command(flatten)]
        output: OutputArgs,
        #[command(flatten)]
        project: ProjectArgs,
        #[command(flatten)]
        memory: MemoryArgs,
    },
    /// Run tests on several hosts, over SSH
    Pool(Box<PoolArgs>),
    /// What a pool starts on each of its workers
    #[command(hide = true)]
    PoolWorker(WorkerArgs),
    #[command(flatten)]
    Memory(MemoryCommand),
    #[cfg(feature = "otel")]
    #[command(flatten)]
    Otel(haibun_monitor_otel::OtelCommand),
    /// Print the JSON Schema of config.json
    Schema,
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args, Clone, Default)]
pub(crate) struct RunArgs {
    /// Files, folders or bases, each with an optional :LINE; then regular expressions that paths must match
    #[arg(value_name = "PATH[:LINE]")]
    pub(crate) paths: Vec<String>,
    #[command(flatten)]
    pub(crate) project: ProjectArgs,
    #[command(flatten)]
    pub(crate) select: SelectArgs,
    #[command(flatten)]
    pub(crate) running: RunningArgs,
    #[command(flatten)]
    pub(crate) output: OutputArgs,
    #[cfg(feature = "otel")]
    #[command(flatten)]
    pub(crate) otel: haibun_monitor_otel::OtelArgs,
    #[command(flatten)]
    pub(crate) shard: ShardArgs,
    #[command(flatten)]
    pub(crate) memory: MemoryArgs,
    #[command(flatten)]
    pub(crate) libtest: LibtestArgs,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Project")]
pub(crate) struct ProjectArgs {
    /// The configuration [default: the base's config.json, else the working directory's]
    #[arg(short, long, value_name = "PATH")]
    pub(crate) config: Option<PathBuf>,
    /// Change to this folder first
    #[arg(long, value_name = "DIR")]
    pub(crate) cwd: Option<PathBuf>,
    /// Use a profile of config.json
    #[arg(long, value_name = "NAME")]
    pub(crate) profile: Option<String>,
    /// Turn on built-in steppers: http, files, server, process, traces, browser
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub(crate) with_steppers: Vec<String>,
    /// The dialect of files that have no `# dialect:` line
    #[arg(long, ignore_case = true)]
    pub(crate) dialect: Option<Dialect>,
    /// Where runs are remembered [default: .haibun in the base]
    #[arg(long, value_name = "DIR")]
    pub(crate) state_dir: Option<PathBuf>,
    /// The same as `haibun steps`
    #[arg(long, hide = true)]
    pub(crate) show_steppers: bool,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Selecting")]
pub(crate) struct SelectArgs {
    /// Only tests whose tags fit, such as "@smoke and not @slow"
    #[arg(short, long, value_name = "EXPR")]
    pub(crate) tags: Vec<TagExpression>,
    /// Only tests whose names match
    #[arg(short, long, value_name = "REGEX")]
    pub(crate) name: Vec<regex::Regex>,
    /// Only the tests that failed last time
    #[arg(long)]
    pub(crate) failed: bool,
    /// The order in which tests start: defined, reverse, random or random:SEED
    #[arg(long)]
    pub(crate) order: Option<Order>,
    /// Only r_, a_ and w_ files, in folders that are granted that access
    #[arg(long, num_args = 2, value_names = ["PLACE", "DIR:ACCESS,..."], action = clap::ArgAction::Set)]
    pub(crate) run_policy: Vec<String>,
    /// Match every step, and run none
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// The key of the only file that need be planned.
    #[arg(skip)]
    pub(crate) only_file: Option<String>,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Running")]
pub(crate) struct RunningArgs {
    /// How many tests run at once [default: 64 scenarios, or one narrative]
    #[arg(short, long, value_name = "N", alias = "concurrency")]
    pub(crate) jobs: Option<std::num::NonZeroUsize>,
    /// Start no test after one has failed
    #[arg(long)]
    pub(crate) fail_fast: bool,
    /// The time allowed to one step or hook [default: 300s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub(crate) step_timeout: Option<Duration>,
    /// The time after which `until` gives up [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub(crate) until_timeout: Option<Duration>,
    /// Try a failed test again, up to N times; a pass forgives it
    #[arg(long, value_name = "N")]
    pub(crate) retry: Option<u32>,
    /// The wait before each retry
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub(crate) retry_after: Option<Duration>,
    /// Retry only tests whose tags fit
    #[arg(long, value_name = "EXPR")]
    pub(crate) retry_tag_filter: Option<TagExpression>,
    /// Fail the run if a test passed only on a retry
    #[arg(long)]
    pub(crate) fail_on_flaky: bool,
    /// Run failed tests again with everything recorded, and explain the difference; the verdict stays
    #[arg(long, overrides_with = "no_rerun")]
    pub(crate) rerun: bool,
    /// No diagnostic reruns, whatever config.json says
    #[arg(long)]
    pub(crate) no_rerun: bool,
    /// The least level of log that is kept: trace, debug, info, warn or error [default: info]
    #[arg(long, value_name = "LEVEL")]
    pub(crate) log_level: Option<Level>,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputArgs {
    /// A report: pretty, summary, junit, json, message, cucumber-json, html or otlp; may be repeated
    #[arg(short, long = "format", value_name = "NAME[:PATH]")]
    pub(crate) formats: Vec<Output>,
    /// The link to a trace, with {traceId} and perhaps {spanId} in it
    #[arg(long, value_name = "URL")]
    pub(crate) trace_url: Option<String>,
}

/// The names of files that no report may replace.
const PROJECT_FILES: [&str; 3] = ["config.json", "quarantine.json", "history.db"];

/// What `--format` names.
#[derive(Clone)]
pub(crate) enum Output {
    Report(Format),
    Otlp(PathBuf),
    /// libtest's, with `--list`.
    Terse,
}

impl FromStr for Output {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let (name, path) = text.split_once(':').unwrap_or((text, ""));
        let file = path.rsplit(std::path::is_separator).next().unwrap_or(path).to_lowercase();
        if PROJECT_FILES.contains(&&*file) || file.ends_with(".feature") || file.ends_with(".feature.md") {
            return Err(Diagnostic::new(format!("the report would replace {path}"))
                .help("what follows the colon is the file to write; the tests to run are arguments of their own"));
        }
        match (name, path) {
            ("terse", "") => Ok(Self::Terse),
            ("otlp", "") => Err(Diagnostic::new("`otlp` needs a file").help("write `--format otlp:PATH`")),
            ("otlp", path) => Ok(Self::Otlp(path.into())),
            _ => text.parse().map(Self::Report),
        }
    }
}

impl OutputArgs {
    pub(crate) fn reports(&self) -> Vec<Format> {
        let report = |output: &Output| if let Output::Report(format) = output { Some(format.clone()) } else { None };
        self.formats.iter().filter_map(report).collect()
    }

    /// Refuses a report that would replace a baseline, or one of the `saved` runs. Only `json` keeps all of such a run.
    pub(crate) fn spare(&self, memory: &MemoryArgs, saved: &[PathBuf]) -> Result<(), Diagnostic> {
        for format in self.reports() {
            let mut kept = memory.baseline_files().chain(saved.iter().filter(|_| format.name() != "json"));
            if let Some(file) = kept.find(|file| format.goes_to(file)) {
                return Err(Diagnostic::new(format!("`--format {format}` would replace {}", file.display()))
                    .help("give the report a path of its own"));
            }
        }
        Ok(())
    }

    pub(crate) fn otlp_files(&self) -> Vec<PathBuf> {
        let file = |output: &Output| if let Output::Otlp(path) = output { Some(path.clone()) } else { None };
        self.formats.iter().filter_map(file).collect()
    }
}

/// `defaults` are a runner's own flags. They apply to the commands that take those of `run`.
pub(crate) fn parse(defaults: &[OsString], mut args: Vec<OsString>) -> Result<Command, clap::Error> {
    let words = args.clone();
    let command = args
        .first()
        .and_then(|first| first.to_str())
        .filter(|first| Command::has_subcommand(first) || *first == "help");
    if let Some(at) = command.map_or(Some(0), |name| ["run", "check", "pool"].contains(&name).then_some(1)) {
        args.splice(at..at, defaults.iter().cloned());
    }
    let Cli { command, run } = Cli::try_parse_from(std::iter::once("haibun".into()).chain(args))?;
    Ok(match command {
        Some(Command::Pool(pool)) => Command::Pool(Box::new(pool.given_as(words))),
        other => other.unwrap_or(Command::Run(Box::new(run))),
    })
}
