//! What each command does.

mod check;
pub(crate) mod init;
mod saved;
mod steps;

use std::io::Write;

use clap::CommandFactory;
use haibun_core::{Diagnostic, printable, secret};

use crate::cli::{Cli, Command, ProjectArgs};
use crate::project::Errors;
use crate::{Runner, session};

/// Does `command`, and gives the exit code.
pub(crate) fn perform(command: Command, runner: Runner) -> u8 {
    attempt(command, runner).unwrap_or_else(|Errors(errors)| show_errors(errors))
}

fn attempt(command: Command, runner: Runner) -> Result<u8, Errors> {
    match command {
        Command::Run(args) if args.project.show_steppers => steps::list(None, false, enter(&args.project)?, runner),
        Command::Run(args) => enter(&args.project).map(drop).map(|()| session::run(*args, runner)),
        Command::Check(args) => enter(&args.project).and_then(|_| check::check(&args, runner)),
        Command::Steps { word, markdown, project } => steps::list(word.as_deref(), markdown, enter(&project)?, runner),
        Command::Init(args) => Ok(init::init(&args)?),
        Command::Report { file, output } => saved::report(&file, &output),
        Command::Merge { files, expect_tests, output, project, memory } => {
            saved::merge(&files, expect_tests, &output, enter(&project)?, &memory)
        }
        Command::Pool(args) => crate::distribute::pool(*args, runner),
        Command::PoolWorker(args) => crate::distribute::work(args, runner),
        Command::Memory(command) => crate::memory::perform(command, runner),
        #[cfg(feature = "otel")]
        Command::Otel(command) => Ok(command.run()?),
        Command::Schema => Ok(print(config_schema())),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "haibun", &mut script);
            Ok(print(String::from_utf8_lossy(&script)))
        }
    }
}

fn config_schema() -> String {
    format!("{:#}\n", schemars::schema_for!(crate::config::Config).as_value())
}

/// Applies `--cwd`.
pub(crate) fn enter(args: &ProjectArgs) -> Result<&ProjectArgs, Errors> {
    if let Some(folder) = &args.cwd {
        std::env::set_current_dir(folder)
            .map_err(|error| Diagnostic::new(format!("cannot change to {}: {error}", folder.display())))?;
    }
    Ok(args)
}

/// Writes a command's result, and gives the exit code. A reader that has gone, as `head` does, is no fault.
pub(crate) fn print(text: impl AsRef<str>) -> u8 {
    match anstream::stdout().write_all(text.as_ref().as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            show_errors([Diagnostic::new(format!("cannot write: {error}"))])
        }
        _ => 0,
    }
}

/// Writes to standard error, if there is one.
pub(crate) fn complain(text: impl AsRef<str>) {
    _ = anstream::stderr().write_all(text.as_ref().as_bytes());
}

/// Shows errors, and gives their exit code.
pub(crate) fn show_errors(errors: impl IntoIterator<Item = Diagnostic>) -> u8 {
    errors.into_iter().for_each(|error| complain(error.render() + "\n\n"));
    2
}

/// Shows help, the version or a fault in the arguments, and gives the exit code.
pub(crate) fn show_usage(usage: &clap::Error) -> u8 {
    if !usage.use_stderr() {
        return print(usage.render().ansi().to_string());
    }
    let text = usage.to_string();
    secret::learn_from(&text);
    complain(printable(&secret::mask(&text)));
    2
}
