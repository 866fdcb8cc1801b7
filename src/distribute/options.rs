//! What users choose for a pool, on the command line and in `config.json`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;

use haibun_core::secret;

use super::hosts::Host;
use crate::cli::RunArgs;

#[derive(clap::Args)]
pub(crate) struct PoolArgs {
    /// The workers: [N/][ssh OPTIONS ][USER@]HOST[:PORT], or : for this machine [default: pool.hosts in config.json]
    #[arg(long, value_name = "HOST,...", value_delimiter = ',', help_heading = "Pool")]
    pub(super) hosts: Vec<Host>,
    /// A variable for the workers; without a value, as it is set here; may be repeated
    #[arg(long, value_name = "KEY[=VALUE]", help_heading = "Pool")]
    pub(super) env: Vec<Variable>,
    #[command(flatten)]
    pub(super) run: RunArgs,
    /// The command line as it was given, which each worker reads again.
    #[arg(skip)]
    pub(super) words: Vec<OsString>,
}

impl PoolArgs {
    pub(crate) fn given_as(self, words: Vec<OsString>) -> Self {
        Self { words, ..self }
    }
}

/// What `--env` names.
#[derive(Clone)]
pub(super) struct Variable {
    pub(super) name: String,
    pub(super) value: Option<String>,
}

impl FromStr for Variable {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, value) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
        value.iter().for_each(|value| secret::learn_named(name, value));
        if name.is_empty() || name.contains(char::is_whitespace) {
            return Err("write KEY=VALUE, or KEY to pass on a variable that is set here");
        }
        Ok(Self { name: name.into(), value: value.map(Into::into) })
    }
}

/// How `haibun pool` reaches and sets up its workers.
#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct PoolConfig {
    /// The workers, where `--hosts` names none.
    #[schemars(with = "Vec<String>")]
    pub(super) hosts: Vec<crate::config::Parsed<Host>>,
    /// Variables for the workers. They override those that are passed on, and `--env` overrides them.
    pub(super) env: BTreeMap<String, String>,
    /// Files and folders to ship although they are hidden or ignored by Git, from the working directory.
    pub(super) include: Vec<PathBuf>,
    /// Files and folders not to ship, from the working directory.
    pub(super) exclude: Vec<PathBuf>,
    /// A runner that is installed on the workers, to use instead of a copy of this one.
    pub(super) program: Option<String>,
}

/// Where a worker stands. Nothing here is secret, since it is on a command line.
#[derive(clap::Args)]
pub(crate) struct WorkerArgs {
    /// The worker's own folder, which is removed at the end.
    pub(super) folder: String,
    /// The name by which the pool knows it, unless it is on the pool's own machine.
    #[arg(long)]
    pub(super) host: Option<String>,
    /// Whether this is the process that runs the tests.
    #[arg(long)]
    pub(super) inner: bool,
}
