//! A project: its bases, its configuration and its steppers, ready to be planned.

mod base;
mod policy;
mod target;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use haibun_core::plan::Plan;
use haibun_core::stepper::{Registry, RegistryBuilder};
use haibun_core::syntax::DialectChoice;
use haibun_core::{Diagnostic, Masked, Text};

use crate::catalog::Chosen;
use crate::cli::{ProjectArgs, SelectArgs};
use crate::config::Config;
use crate::environment::Environment;
use policy::Policy;
use target::Targets;

/// All the faults that were found at one stage.
pub(crate) struct Errors(pub(crate) Vec<Diagnostic>);

impl From<Diagnostic> for Errors {
    fn from(error: Diagnostic) -> Self {
        Self(vec![error])
    }
}

impl From<Vec<Diagnostic>> for Errors {
    fn from(errors: Vec<Diagnostic>) -> Self {
        Self(errors)
    }
}

/// Where a project is and how it is configured: all that a command needs which reads no feature.
pub(crate) struct Project {
    /// The first base.
    pub(crate) base: PathBuf,
    pub(crate) config: Config,
    pub(crate) config_file: Option<PathBuf>,
    pub(crate) environment: Environment,
    pub(crate) profile: Option<String>,
    /// Where runs are remembered. It is made only when something is written there.
    pub(crate) state_dir: PathBuf,
    pub(crate) steppers: Chosen,
    dialect: DialectChoice,
    targets: Targets,
}

/// The tests of a project, and the values that they run with.
pub(crate) struct Loaded {
    pub(crate) plan: Plan,
    /// Faults in files, which are left out of the plan.
    pub(crate) syntax_errors: Vec<Diagnostic>,
    pub(crate) entries: Vec<(Text, Text)>,
    pub(crate) settings: HashMap<String, String>,
}

impl Project {
    /// `paths` are the command line's positional arguments.
    pub(crate) fn open(paths: &[String], args: &ProjectArgs) -> Result<Self, Diagnostic> {
        let environment = Environment::read()?;
        let targets = Targets::parse(paths)?;
        let base = targets.first_base();
        let named =
            args.config.as_ref().map(|path| if path.is_dir() { path.join("config.json") } else { path.clone() });
        let found =
            || [&*base, Path::new("")].map(|folder| folder.join("config.json")).into_iter().find(|path| path.is_file());
        let config_file = named.or_else(found);
        let mut config = config_file.as_deref().map(Config::load).transpose()?.unwrap_or_default();
        let profile = args.profile.clone().or(environment.get("PROFILE")?);
        profile.iter().try_for_each(|name| config.use_profile(name))?;
        let state_dir = args.state_dir.clone().or(environment.get("STATE_DIR")?).or(config.state_dir.clone());
        let steppers = Chosen::from_names(config.steppers.iter().chain(&args.with_steppers))?;
        let dialect = DialectChoice {
            forced: args.dialect.or(config.dialect).map(Into::into),
            haibun_project: steppers.is_haibun_project,
        };
        Ok(Self {
            state_dir: state_dir.unwrap_or_else(|| base.join(".haibun")),
            base,
            config,
            config_file,
            environment,
            profile,
            steppers,
            dialect,
            targets,
        })
    }

    /// The folder of each base. That of a loose file is none.
    pub(crate) fn bases(&self) -> impl Iterator<Item = &Path> {
        self.targets.bases()
    }

    /// Adds the built-in steppers that are on to a runner's own.
    pub(crate) fn registry(&self, mut own: RegistryBuilder) -> Result<Registry, Errors> {
        self.steppers.register(&mut own);
        Ok(own.build()?)
    }

    /// Plans the files that the paths, their lines, the filters and any run policy select.
    pub(crate) fn load(&self, registry: Registry, select: &SelectArgs) -> Result<Loaded, Errors> {
        let policy = Policy::requested(&select.run_policy, &self.environment, &self.config)?;
        let entries = self.environment.entries(&self.config, policy.as_ref().map(|policy| &*policy.place))?;
        let (settings, unknown_settings) = self.environment.settings(&self.config, &registry)?;
        let missing =
            self.steppers.missing.iter().map(|name| format!("there is no {name} here, so its steps are undefined"));
        let mut notes: Vec<Masked> = missing.map(Into::into).collect();
        // They may be the settings of those modules.
        if notes.is_empty() && !unknown_settings.is_empty() {
            return Err(unknown_settings.into());
        }
        notes.extend(unknown_settings.into_iter().map(|unknown| unknown.message));

        let mut found = self.targets.find(&registry, policy.as_ref(), &mut notes)?;
        found.inputs.retain(|input| select.only_file.as_ref().is_none_or(|key| *key == input.key));
        let (mut plan, syntax_errors) = Plan::load(&found.inputs, Arc::new(registry), self.dialect);
        plan.notes.extend(notes);
        if syntax_errors.is_empty() {
            found.narrow(&mut plan, select.dry_run || select.only_file.is_some())?;
        }
        Ok(Loaded { plan, syntax_errors, entries, settings })
    }
}
