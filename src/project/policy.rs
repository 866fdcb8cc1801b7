//! Haibun's run policy: which files may run in which place.

use std::path::Path;

use haibun_core::{Diagnostic, Source};
use serde_json::{Value, json};

use crate::config::Config;
use crate::environment::Environment;

/// Read, authenticate and write, least first. Each is also the prefix of a file that needs it.
const ACCESS: [&str; 3] = ["r", "a", "w"];
const FORM: &str = "write it like `--run-policy prod smoke:r,api:a`; the access is r, a or w";

pub(super) struct Policy {
    pub(super) place: String,
    /// Each folder, or `*`, and the index of its access.
    grants: Vec<(String, usize)>,
}

impl Policy {
    /// The policy that the flag, or else `HAIBUN_RUN_POLICY`, asks for, if `config.json` allows it.
    pub(super) fn requested(
        flag: &[String],
        environment: &Environment,
        config: &Config,
    ) -> Result<Option<Self>, Diagnostic> {
        let request = if flag.is_empty() { environment.get("RUN_POLICY")? } else { Some(flag.join(" ")) };
        let Some(request): Option<String> = request else { return Ok(None) };
        let grant = |grant: &str| {
            let (folder, access) = grant.trim().split_once(':')?;
            Some((folder.to_owned(), ACCESS.iter().position(|known| *known == access)?))
        };
        let policy = request.split_once(' ').and_then(|(place, grants)| {
            Some(Self { place: place.into(), grants: grants.split(',').map(grant).collect::<Option<_>>()? })
        });
        let policy = policy.ok_or_else(|| Diagnostic::new(format!("`{request}` is not a run policy")).help(FORM))?;
        config.run_policy.iter().try_for_each(|schema| policy.check(schema, config))?;
        Ok(Some(policy))
    }

    fn check(&self, path: &Path, config: &Config) -> Result<(), Diagnostic> {
        let refused = |why: String| Diagnostic::new(format!("{} refuses this run policy: {why}", path.display()));
        let schema: Value = serde_json::from_str(Source::read(path)?.expose())
            .map_err(|error| Diagnostic::new(format!("{} is not valid JSON: {error}", path.display())))?;
        for rule in schema["deny"].as_array().into_iter().flatten() {
            let fits = |key, value: &str| {
                rule[key].as_str().is_none_or(|denied| denied == value || denied == "*" || value == "*")
            };
            // A grant gives every lesser access too.
            let gives = |access: usize| ACCESS[..=access].iter().any(|given| fits("access", given));
            if self
                .grants
                .iter()
                .any(|(folder, access)| fits("place", &self.place) && fits("dir", folder) && gives(*access))
            {
                return Err(refused(format!("it denies {rule}")));
            }
        }
        let grants: Vec<_> =
            self.grants.iter().map(|(folder, access)| json!({ "dir": folder, "access": ACCESS[*access] })).collect();
        let mut request = json!({ "place": self.place, "dirFilters": grants });
        for (name, value) in config.app_parameters.get(&self.place).into_iter().flatten() {
            request[name] = value.clone();
        }
        validate(&schema, &request).map_err(refused)
    }

    /// Whether the file at `path`, from its base, may run.
    pub(super) fn allows(&self, path: &Path) -> bool {
        let parts: Vec<_> =
            path.strip_prefix("features").unwrap_or(path).iter().map(|part| part.to_string_lossy()).collect();
        let Some((name, folders)) = parts.split_last() else { return false };
        let needed = name.split_once('_').and_then(|(prefix, _)| ACCESS.iter().position(|known| *known == prefix));
        let grant = |wanted: &str| self.grants.iter().find(|(folder, _)| folder == wanted).map(|(_, access)| *access);
        let granted = folders.first().and_then(|folder| grant(folder)).or_else(|| grant("*"));
        needed.zip(granted).is_some_and(|(needed, granted)| needed <= granted)
    }
}

#[cfg(feature = "systems")]
fn validate(schema: &Value, request: &Value) -> Result<(), String> {
    let validator = jsonschema::validator_for(schema).map_err(|error| format!("it is not a valid schema: {error}"))?;
    validator.validate(request).map_err(|error| format!("{}: {error}", error.instance_path()))
}

#[cfg(not(feature = "systems"))]
fn validate(_: &Value, _: &Value) -> Result<(), String> {
    Err("checking a JSON Schema needs the `systems` feature of the `haibun` crate".into())
}
