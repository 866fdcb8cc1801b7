//! A user's own binary, for tests that need both their own steps and a process to themselves.

use std::process::Command;

use haibun::Runner;

use crate::support::Project;

/// The calling test, run again as a process in which it goes no further than [`OwnRunner::new`].
pub struct OwnRunner(String);

impl OwnRunner {
    pub fn new(runner: impl FnOnce() -> Runner) -> Self {
        if let Ok(args) = std::env::var("RUNNER_ARGS") {
            std::process::exit(runner().main_with(args.lines()).into());
        }
        Self(std::thread::current().name().unwrap().into())
    }

    pub fn command(&self, project: &Project, args: &[&str]) -> Command {
        let mut command = project.command_for(std::env::current_exe().unwrap(), &[&self.0, "--exact", "--nocapture"]);
        // Under the name of a test target, it would take most commands for filters.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::arg0(&mut command, "runner");
        command.env("RUNNER_ARGS", args.join("\n"));
        command
    }
}
