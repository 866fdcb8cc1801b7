//! What every worker is told. It may hold secrets, so it travels on standard input and is never written to a file.

use std::collections::BTreeMap;

use haibun_core::{Diagnostic, secret};
use serde::{Deserialize, Serialize};

use crate::distribute::PoolArgs;
use crate::project::Project;

const PASSED_PREFIXES: [&str; 2] = ["OTEL_", "HAIBUN_"];
const PASSED_NAMES: [&str; 2] = ["TRACESTATE", "BAGGAGE"];

#[derive(Deserialize, Serialize)]
pub(super) struct Order {
    /// The pool's command line.
    pub(super) words: Vec<String>,
    /// The pool's working directory.
    pub(super) directory: String,
    /// Where the pool keeps telemetry that was not delivered.
    pub(super) state_dir: String,
    pub(super) env: BTreeMap<String, String>,
}

impl Order {
    /// Afterwards `project` no longer asks this machine for variables that only the workers get.
    pub(super) fn new(args: &PoolArgs, project: &mut Project) -> Result<Self, Diagnostic> {
        let config = &mut project.config;
        let is_passed = |name: &String| {
            PASSED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
                || PASSED_NAMES.contains(&&**name)
                || config.env.iter().chain(&config.secrets).any(|listed| listed == name)
        };
        let own = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let mut env: BTreeMap<_, _> = own.filter(|(name, _)| is_passed(name)).collect();
        env.extend(config.pool.env.clone());
        for variable in &args.env {
            let name = &variable.name;
            let value = variable.value.clone().or_else(|| std::env::var(name).ok());
            let unset = || Diagnostic::new(format!("`--env {name}` passes on a variable that is not set"));
            env.insert(name.clone(), value.ok_or_else(unset)?);
        }
        for (name, value) in &env {
            secret::learn_named(if config.secrets.contains(name) { "secret" } else { name }, value);
        }
        for listed in [&mut config.env, &mut config.secrets] {
            listed.retain(|name| env.get(name).is_none_or(|value| value.trim().is_empty()));
        }
        let directory = std::env::current_dir()
            .map_err(|error| Diagnostic::new(format!("cannot find the working directory: {error}")))?;
        Ok(Self {
            words: args.words.iter().map(|word| word.to_string_lossy().into()).collect(),
            directory: directory.to_string_lossy().into(),
            state_dir: project.state_dir.to_string_lossy().into(),
            env,
        })
    }
}
