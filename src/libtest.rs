//! `cargo test` and `cargo nextest run`, for a target with `harness = false`.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use haibun_core::plan::{Plan, Unit};
use haibun_core::run::Options;
use haibun_core::syntax::Dialect;
use haibun_core::{Diagnostic, secret};

use crate::cli::{Output, RunArgs};
use crate::commands::print;
use crate::project::Project;

/// The commands that a test target keeps. Any other first word is a name filter, as in `cargo test init`.
const COMMANDS: [&str; 3] = ["run", "check", "steps"];
/// How much of a test's name goes into the name of its report.
const SLUG_BYTES: usize = 60;

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Under cargo test")]
pub(crate) struct LibtestArgs {
    /// List the tests, and run none
    #[arg(long)]
    pub(crate) list: bool,
    /// Match whole test names, not parts of them
    #[arg(long)]
    exact: bool,
    /// Leave out tests whose names contain this
    #[arg(long, value_name = "FILTER")]
    skip: Vec<String>,
    /// The same as --jobs
    #[arg(long, value_name = "N")]
    test_threads: Option<NonZeroUsize>,
    /// The same as --format summary
    #[arg(short, long)]
    quiet: bool,
    /// When to use colour
    #[arg(long, value_name = "WHEN")]
    color: Option<clap::ColorChoice>,
    /// No test is ignored or a benchmark, so these select none.
    #[arg(long, alias = "bench", hide = true)]
    ignored: bool,
    /// What these ask for is always so.
    #[arg(long, hide = true, aliases = [
        "no-capture", "show-output", "include-ignored", "test", "report-time", "exclude-should-panic",
    ])]
    nocapture: bool,
    #[arg(short = 'Z', hide = true, value_parser = ["unstable-options"])]
    unstable: Option<String>,
    /// See [`mark`].
    #[arg(long, hide = true)]
    test_target: bool,
    /// The positional arguments that are no paths.
    #[arg(skip)]
    filters: Vec<String>,
}

/// Notes in the process's own arguments whether it is a test target. Cargo passes no flag that says so, and its
/// variables reach every child process; but only a test target runs under a name that ends in cargo's hash.
pub(crate) fn mark(args: impl IntoIterator<Item: Into<OsString>>) -> Vec<OsString> {
    let mut args: Vec<_> = args.into_iter().map(Into::into).collect();
    let program = std::env::args_os().next().map(PathBuf::from).unwrap_or_default();
    let suffix = program.file_stem().and_then(|name| name.to_str()?.rsplit_once('-')).map(|(_, suffix)| suffix);
    if !suffix.is_some_and(|hash| hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())) {
        return args;
    }
    if !args.first().is_some_and(|first| COMMANDS.iter().any(|command| first == command)) {
        args.insert(0, "run".into());
    }
    if args[0] == "run" {
        args.insert(1, "--test-target".into());
    }
    args
}

/// Rewrites the arguments before anything reads them.
pub(crate) fn adapt(args: &mut RunArgs) {
    let RunArgs { libtest, output, running, .. } = args;
    match libtest.color {
        Some(clap::ColorChoice::Always) => anstream::ColorChoice::Always.write_global(),
        Some(clap::ColorChoice::Never) => anstream::ColorChoice::Never.write_global(),
        _ => {}
    }
    let from_variable = || std::env::var("RUST_TEST_THREADS").ok().filter(|_| libtest.test_target)?.parse().ok();
    running.jobs = libtest.test_threads.or(running.jobs).or_else(from_variable);
    let is_terse = libtest.quiet || output.formats.iter().any(|output| matches!(output, Output::Terse));
    if is_terse && output.reports().iter().all(|format| format.path().is_some()) {
        output.formats.extend("summary".parse());
    }
    if libtest.test_target || libtest.list || libtest.exact || libtest.ignored || !libtest.skip.is_empty() {
        libtest.filters = args.paths.extract_if(.., |argument| !libtest.is_path(argument)).collect();
    }
    let Some(name) = libtest.nextest_name() else { return };
    // Else each process would plan the whole suite. But a name that is masked may owe that to another file.
    if !name.contains(secret::MASK) {
        args.select.only_file = name.split("::").next().map(Into::into);
    }
    for output in &mut output.formats {
        match output {
            Output::Report(format) => *format = format.path().map_or(format.clone(), |to| format.to(own(to, name))),
            Output::Otlp(path) => *path = own(path, name),
            Output::Terse => {}
        }
    }
}

/// Narrows the plan and sets the options. `Some` is the exit code of a process that has nothing to run.
pub(crate) fn apply(
    RunArgs { libtest, .. }: &RunArgs,
    _: &Project,
    plan: &mut Plan,
    options: &mut Options,
) -> Result<Option<u8>, Diagnostic> {
    if libtest.ignored || !libtest.filters.is_empty() || !libtest.skip.is_empty() {
        plan.units.retain(|unit| libtest.selects(&name_of(unit)));
        // Cargo gives one filter to every target, so most of them have nothing that matches.
        options.may_check_nothing = true;
        if plan.units.is_empty() {
            // The reports are still written, so that none is stale; but no hook sets anything up.
            *plan = Plan::default();
        }
    }
    if libtest.list {
        return Ok(Some(print(plan.units.iter().map(|unit| name_of(unit) + ": test\n").collect::<String>())));
    }
    if let Some(name) = libtest.nextest_name() {
        if plan.units.is_empty() {
            return Err(Diagnostic::new(format!("nextest listed the test `{name}`, but there is none of that name"))
                .help("did a feature file change during the run?"));
        }
        options.lock_folder = Some(lock_folder()?);
    }
    Ok(None)
}

impl LibtestArgs {
    /// A narrative's name may be its path too, and `cargo test src` means a filter.
    fn is_path(&self, argument: &str) -> bool {
        let path = Path::new(argument.trim_end_matches(|c: char| c == ':' || c.is_ascii_digit()));
        let is_plain_word = self.test_target && !argument.contains(['/', '\\', '.']);
        !is_plain_word && (Path::new(argument).is_dir() || path.is_file() && !self.exact)
    }

    fn selects(&self, name: &str) -> bool {
        let matches = |filter: &String| if self.exact { name == filter } else { name.contains(filter) };
        !self.ignored && (self.filters.is_empty() || self.filters.iter().any(matches)) && !self.skip.iter().any(matches)
    }

    /// The one test that nextest started this process for.
    fn nextest_name(&self) -> Option<&str> {
        let [name] = &self.filters[..] else { return None };
        (self.exact && !self.list && std::env::var_os("NEXTEST").is_some()).then_some(name)
    }
}

/// A narrative's scenarios share their state, so the file is one test. A name is one line.
fn name_of(unit: &Unit) -> String {
    let scenario = unit.tests().next().filter(|_| unit.file().dialect == Dialect::Gherkin);
    let id = scenario.map_or(&unit.file().key, |test| &test.id);
    let escaped = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    haibun_core::printable(&id.chars().map(escaped).collect::<String>()).into()
}

/// The file that the test `name` writes in place of `shared`. A device or a pipe can take them all.
fn own(shared: &Path, name: &str) -> PathBuf {
    if shared.starts_with("/dev") || shared.exists() && !shared.is_file() {
        return shared.into();
    }
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    let mut hasher = DefaultHasher::new();
    (std::env::var_os("NEXTEST_BINARY_ID"), name).hash(&mut hasher);
    let mut file = shared.file_stem().unwrap_or_default().to_owned();
    file.push(format!(".{}.{:016x}", &slug[slug.len().saturating_sub(SLUG_BYTES)..], hasher.finish()));
    shared.extension().into_iter().for_each(|extension| file.extend([".".as_ref(), extension]));
    shared.with_file_name(file)
}

/// Beside the test targets, so that a lock holds across all the packages that nextest runs at once.
fn lock_folder() -> Result<PathBuf, Diagnostic> {
    let program =
        std::env::current_exe().map_err(|error| Diagnostic::new(format!("cannot find this program: {error}")));
    Ok(program?.with_file_name("haibun-locks"))
}
