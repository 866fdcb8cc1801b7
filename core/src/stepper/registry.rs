//! All the steppers of a run.

use std::borrow::Cow;
use std::fmt::Display;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use super::{Action, Definition, Hook, HookPoint, Observation, Origin, ParamKind, SettingInfo, Stepper, Steps};
use crate::pattern::{Index, Pattern, PatternError, Syntax};
use crate::syntax::KeywordType;
use crate::{Diagnostic, Domain, Text};

type Source = (&'static str, Box<dyn Action<Vec<Observation>>>);
type Dormant = (&'static str, fn(&mut RegistryBuilder));

/// A registered stepper.
#[derive(Debug)]
pub struct StepperInfo {
    /// Its name.
    pub name: &'static str,
    /// Where it comes from.
    pub origin: Origin,
    /// Its settings.
    pub settings: Vec<SettingInfo>,
}

/// A custom type for Cucumber Expressions.
#[derive(Clone, Debug)]
pub struct ParameterType {
    /// The name between the braces.
    pub name: String,
    /// What it matches.
    pub regex: String,
    /// The Rust file and line that define it.
    pub location: (&'static str, u32),
}

/// Everything that steppers have registered, ready for matching.
#[derive(Debug, Default)]
pub struct Registry {
    /// The steppers.
    pub steppers: Vec<StepperInfo>,
    /// Their steps.
    pub definitions: Vec<Arc<Definition>>,
    /// Their hooks.
    pub hooks: Vec<Arc<Hook>>,
    /// Their types for Cucumber Expressions.
    pub parameter_types: Vec<ParameterType>,
    /// Each unknown parameter type, and the expression that uses it. As in Cucumber, that expression matches nothing.
    pub unknown_parameter_types: Vec<(String, String)>,
    pub(crate) domains: Vec<Arc<Domain>>,
    pub(crate) sources: Vec<Source>,
    /// Each starts a stepper that every test needs.
    pub(crate) starters: Vec<Box<dyn Action>>,
    index: Index,
    dormant: Vec<(Dormant, OnceLock<Registry>)>,
}

impl Registry {
    /// The definitions that might match `text`.
    pub(crate) fn candidates(&self, text: &str) -> impl Iterator<Item = &Arc<Definition>> {
        self.index.candidates(text).into_iter().map(|index| &self.definitions[index as usize])
    }

    /// The hooks at `point` for these tags, in the order in which they run.
    pub fn hooks_at(&self, point: HookPoint, tags: &[Text]) -> Vec<Arc<Hook>> {
        let mut hooks: Vec<_> = self.hooks.iter().filter(|h| h.point == point && h.applies_to(tags)).cloned().collect();
        if point.is_after() {
            hooks.reverse();
        }
        hooks
    }

    /// The names of the observation sources.
    pub fn source_names(&self) -> impl Iterator<Item = &'static str> {
        self.sources.iter().map(|(name, _)| *name)
    }

    /// The steppers that are off, by the name that turns each on. They are registered only when a hint needs them.
    pub fn dormant(&self) -> impl Iterator<Item = (&'static str, &Registry)> {
        self.dormant.iter().map(|((name, register), registry)| {
            let registry = registry.get_or_init(|| {
                let mut builder = RegistryBuilder::default();
                register(&mut builder);
                builder.build().unwrap_or_default()
            });
            (*name, registry)
        })
    }
}

/// A definition whose pattern is not compiled yet, since a parameter type may be registered after its use.
pub(super) struct Draft {
    pub(super) turn: usize,
    pub(super) stepper: &'static str,
    pub(super) origin: Origin,
    pub(super) syntax: Syntax,
    pub(super) pattern: String,
    pub(super) action: Option<Cow<'static, str>>,
    pub(super) about: &'static str,
    pub(super) location: (&'static str, u32),
    pub(super) keyword_type: Option<KeywordType>,
    pub(super) params: &'static [ParamKind],
    pub(super) holds_state: bool,
    pub(super) run: Box<dyn Action>,
}

/// Collects steppers.
#[derive(Default)]
pub struct RegistryBuilder {
    steppers: Vec<StepperInfo>,
    pub(super) drafts: Vec<Draft>,
    pub(super) hooks: Vec<Hook>,
    pub(super) parameter_types: Vec<ParameterType>,
    pub(super) domains: Vec<Arc<Domain>>,
    pub(super) sources: Vec<Source>,
    pub(super) starters: Vec<Box<dyn Action>>,
    dormant: Vec<Dormant>,
    faults: Vec<Diagnostic>,
}

impl RegistryBuilder {
    /// Adds the stepper `S`.
    pub fn add<S: Stepper>(&mut self, origin: Origin) -> &mut Self {
        self.add_with::<S>(origin, |_| {})
    }

    /// Adds the stepper `S`, and to it whatever `more` registers: closures over values that exist only at run time.
    pub fn add_with<S: Stepper>(&mut self, origin: Origin, more: impl FnOnce(&mut Steps<S>)) -> &mut Self {
        if self.has(S::NAME) {
            self.faults
                .push(Diagnostic::new(format!("two steppers are named {}", S::NAME)).help("change one's `NAME`"));
        }
        self.steppers.push(StepperInfo { name: S::NAME, origin, settings: Vec::new() });
        let mut steps = Steps { registry: std::mem::take(self), stepper: PhantomData };
        S::steps(&mut steps);
        more(&mut steps);
        *self = steps.registry;
        self
    }

    /// Whether a stepper of this name is registered.
    pub fn has(&self, name: &str) -> bool {
        self.steppers.iter().any(|stepper| stepper.name == name)
    }

    /// Notes steppers that are off, so that a step which only they match can say to turn `name` on.
    pub fn add_dormant(&mut self, name: &'static str, register: fn(&mut RegistryBuilder)) -> &mut Self {
        self.dormant.push((name, register));
        self
    }

    /// Compiles the patterns, and checks each against its function.
    pub fn build(mut self) -> Result<Registry, Vec<Diagnostic>> {
        let mut registry = Registry::default();
        for ParameterType { name, regex, location } in self.parameter_types.clone() {
            if let Err(fault) = crate::pattern::check_parameter_type(&name, &regex, &self.parameter_types) {
                self.fault(location, fault);
            }
        }
        for draft in std::mem::take(&mut self.drafts) {
            let (location, text) = (draft.location, draft.pattern.clone());
            match draft.compile(registry.definitions.len(), &self.parameter_types) {
                Ok(definition) => registry.definitions.push(Arc::new(definition)),
                Err(PatternError::UnknownType(name)) => registry.unknown_parameter_types.push((name, text)),
                Err(PatternError::Invalid(fault)) => self.fault(location, format!("`{text}`: {fault}")),
            }
        }
        if !self.faults.is_empty() {
            return Err(self.faults);
        }
        Ok(Registry {
            index: Index::new(registry.definitions.iter().map(|definition| definition.pattern.words())),
            steppers: self.steppers,
            hooks: self.hooks.into_iter().map(Arc::new).collect(),
            parameter_types: self.parameter_types,
            domains: self.domains,
            sources: self.sources,
            starters: self.starters,
            dormant: self.dormant.into_iter().map(|dormant| (dormant, OnceLock::new())).collect(),
            ..registry
        })
    }

    pub(super) fn current(&mut self) -> &mut StepperInfo {
        self.steppers.last_mut().expect("`Steps` exists only while a stepper is being added")
    }

    pub(super) fn turn(&self) -> usize {
        self.drafts.len() + self.hooks.len()
    }

    pub(super) fn fault(&mut self, (file, line): (&str, u32), message: impl Display) {
        let place = if line == 0 { file.into() } else { format!("{file}:{line}") };
        self.faults.push(Diagnostic::new(format!("{place}: {message}")));
    }
}

impl Draft {
    fn compile(self, index: usize, types: &[ParameterType]) -> Result<Definition, PatternError> {
        let mut slots: Vec<_> = self.params.iter().copied().filter(|kind| kind.is_slot()).collect();
        let is_compound = slots.iter().any(|kind| kind.holds_statements());
        let pattern = Pattern::compile(self.syntax, &self.pattern, types, is_compound)?;
        let takes = |kind| self.params.contains(&kind) || self.params.contains(&ParamKind::Everything);
        if self.params.contains(&ParamKind::Everything) {
            slots = vec![ParamKind::Value; pattern.arity()];
        }
        if slots.len() != pattern.arity() {
            let (has, takes) = (pattern.arity(), slots.len());
            return Err(format!("it has {has} placeholder(s), but its function takes {takes} value(s)").into());
        }
        if is_compound && self.holds_state {
            return Err("a step that takes a `Statement` cannot take `&mut self`; use `Context::stepper`"
                .to_owned()
                .into());
        }
        let is_secret = |slot: &usize| pattern.placeholder(*slot).is_some_and(crate::secret::is_secret_name);
        Ok(Definition {
            secret_slots: (0..slots.len()).filter(is_secret).collect(),
            index,
            turn: self.turn,
            stepper: self.stepper,
            pattern,
            about: self.about,
            location: self.location,
            origin: self.origin,
            keyword_type: self.keyword_type,
            slots,
            takes_table: takes(ParamKind::Table),
            takes_doc_string: takes(ParamKind::DocString),
            action: self.action.unwrap_or(self.pattern.into()),
            run: self.run,
        })
    }
}
