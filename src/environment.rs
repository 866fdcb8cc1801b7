//! The `HAIBUN_*` variables, and the values that they and the configuration give to steps and steppers.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::str::FromStr;

use haibun_core::stepper::Registry;
use haibun_core::{Diagnostic, Text, secret};

use crate::config::{Config, text_of};

/// The names after `HAIBUN_`. The last five are Haibun's, for things that we do not have; they change nothing.
const KNOWN: [&str; 14] = [
    "ENV",
    "CONTINUE_AFTER_ERROR",
    "STEP_DELAY",
    "LOG_LEVEL",
    "DESCRIPTION",
    "RUN_POLICY",
    "PROFILE",
    "STATE_DIR",
    "COMMIT",
    "STAY",
    "LOG_FOLLOW",
    "KEY",
    "SETTING",
    "PWDEBUG",
];
pub(crate) const OTEL_ENDPOINT: &str = "HAIBUN_O_MONITOROTELSTEPPER_OTEL_ENDPOINT";
pub(crate) const OTEL_SERVICE_NAME: &str = "HAIBUN_O_MONITOROTELSTEPPER_SERVICE_NAME";

/// The process's `HAIBUN_*` variables that are not empty.
pub(crate) struct Environment(BTreeMap<String, String>);

impl Environment {
    pub(crate) fn read() -> Result<Self, Diagnostic> {
        let mut variables = BTreeMap::<String, String>::new();
        for (name, value) in std::env::vars_os().filter(|(_, value)| !value.is_empty()) {
            let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
            if name.starts_with("HAIBUN_") {
                secret::learn_named(&name, &value);
                variables.insert(name.into(), value.into());
            } else {
                learn_inherited(&name, &value);
            }
        }
        let mut names = variables.keys().map(|name| &name["HAIBUN_".len()..]);
        match names.find(|name| !name.starts_with("O_") && !KNOWN.contains(name)) {
            Some(name) => Err(Diagnostic::new(format!("HAIBUN_{name} is not a variable that haibun reads"))
                .suggest(name, KNOWN)
                .help("a value for steps goes in HAIBUN_ENV, and a stepper's setting in HAIBUN_O_<STEPPER>_<SETTING>")),
            None => Ok(Self(variables)),
        }
    }

    /// The value of `HAIBUN_<name>`.
    pub(crate) fn get<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, Diagnostic> {
        let text = self.0.get(&format!("HAIBUN_{name}")).map(|text| text.trim());
        let parse = |text: &str| text.parse().or_else(|error| text.to_lowercase().parse().map_err(|_| error));
        text.map(|text| {
            parse(text).map_err(|error| Diagnostic::new(format!("HAIBUN_{name}={text} is not valid: {error}")))
        })
        .transpose()
    }

    /// What steps read by name. Later sources win: `variables`, the place's `appParameters`, imports, `HAIBUN_ENV`.
    pub(crate) fn entries(&self, config: &Config, place: Option<&str>) -> Result<Vec<(Text, Text)>, Vec<Diagnostic>> {
        let parameters = place.and_then(|place| config.app_parameters.get(place)).into_iter().flatten();
        let mut entries: Vec<_> =
            config.variables.iter().chain(parameters).map(|(name, value)| (name.clone(), text_of(value))).collect();
        let (given, mut errors) = (self.listed_entries().map_err(|error| vec![error])?, Vec::new());
        for (name, list) in
            config.env.iter().map(|name| (name, "env")).chain(config.secrets.iter().map(|name| (name, "secrets")))
        {
            match std::env::var(name).ok().filter(|value| !value.trim().is_empty()) {
                Some(value) => entries.push((name.clone(), value)),
                None if given.iter().any(|(known, value)| known == name && !value.is_empty()) => {}
                None => errors.push(
                    Diagnostic::new(format!(
                        "the variable {name} is missing or empty, and config.json lists it under `{list}`"
                    ))
                    .help(format!("set {name} for this process")),
                ),
            }
        }
        entries.extend(given);
        for (name, value) in &entries {
            secret::learn_named(if config.secrets.contains(name) { "secret" } else { name }, value);
        }
        if errors.is_empty() {
            Ok(entries.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
        } else {
            Err(errors)
        }
    }

    /// No message repeats a value, which may be a part of a secret.
    fn listed_entries(&self) -> Result<Vec<(String, String)>, Diagnostic> {
        let mut entries = Vec::<(String, String)>::new();
        let listed = self.0.get("HAIBUN_ENV").into_iter().flat_map(|list| list.split(','));
        for (number, entry) in (1..).zip(listed).filter(|(_, entry)| !entry.trim().is_empty()) {
            let Some((name, value)) = entry.split_once('=').map(|(name, value)| (name.trim(), value)) else {
                return Err(Diagnostic::new(format!("entry {number} of HAIBUN_ENV is not NAME=VALUE")).help(
                    "commas part the entries; for a value with a comma, list its variable under `env` or `secrets` in config.json",
                ));
            };
            if entries.iter().any(|(known, _)| known == name) {
                return Err(Diagnostic::new(format!("HAIBUN_ENV gives `{name}` twice")));
            }
            entries.push((name.into(), value.into()));
        }
        Ok(entries)
    }

    /// The steppers' settings by variable, each checked; and the variables that no stepper reads.
    pub(crate) fn settings(
        &self,
        config: &Config,
        registry: &Registry,
    ) -> Result<(HashMap<String, String>, Vec<Diagnostic>), Diagnostic> {
        let in_file =
            config.settings.iter().flat_map(|(stepper, values)| values.iter().map(move |entry| (stepper, entry)));
        let in_file = in_file
            .map(|(stepper, (name, value))| (haibun_core::stepper::setting_variable(stepper, name), text_of(value)));
        let given = self.0.iter().filter(|(name, _)| name.starts_with("HAIBUN_O_"));
        let settings: BTreeMap<_, _> =
            in_file.chain(given.map(|(name, value)| (name.clone(), value.clone()))).collect();
        let declared = || {
            registry
                .steppers
                .iter()
                .flat_map(|stepper| stepper.settings.iter().map(|info| (info.variable(stepper.name), info)))
        };
        let mut unknown = Vec::new();
        for (variable, value) in
            settings.iter().filter(|(name, _)| *name != OTEL_ENDPOINT && *name != OTEL_SERVICE_NAME)
        {
            let Some((_, info)) = declared().find(|(name, _)| name == variable) else {
                let names: Vec<_> =
                    declared().map(|(name, _)| name).chain([OTEL_ENDPOINT.into(), OTEL_SERVICE_NAME.into()]).collect();
                let error = Diagnostic::new(format!("no stepper that is on has the setting {variable}"));
                unknown.push(
                    error.suggest(variable, names.iter().map(String::as_str)).help("`haibun steps` lists the settings"),
                );
                continue;
            };
            secret::learn_named(if info.secret { "secret" } else { info.name }, value);
            (info.check)(value)
                .map_err(|why| Diagnostic::new(format!("{variable}={value} is not valid: {why}")).help(info.about))?;
        }
        Ok((settings.into_iter().collect(), unknown))
    }
}

/// Commands inherit every variable, and may print it.
fn learn_inherited(name: &str, value: &str) {
    let only_points_to_one = ["FILE", "DIR", "PATH", "NAME"].iter().any(|ending| name.ends_with(ending));
    if secret::is_secret_name(name) && !only_points_to_one {
        secret::learn_unless_trivial(value);
    } else if value.contains("://") {
        secret::learn_from(value);
    }
}
