//! The variables and domains of one test.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{Domain, Value};
use crate::{Context, Failure, Result, Text, closest, limits, secret};

/// A test's variables, in the order of their creation.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    entries: IndexMap<Text, Variable, foldhash::fast::RandomState>,
    pub(crate) assignments: u64,
    /// The length of all values together.
    bytes: usize,
}

#[derive(Clone, Debug)]
struct Variable {
    value: Value,
    read_only: bool,
    /// The number of assignments before its own.
    turn: u64,
}

impl Variables {
    /// The value of `name`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.entries.get(name).map(|variable| &variable.value)
    }

    /// Every name and value.
    pub fn iter(&self) -> impl Iterator<Item = (&Text, &Value)> {
        self.entries.iter().map(|(name, variable)| (name, &variable.value))
    }

    pub(crate) fn set_since(&self, turn: u64) -> Vec<(Text, Value)> {
        let later = self.entries.iter().filter(|(_, variable)| variable.turn >= turn);
        later.map(|(name, variable)| (name.clone(), variable.value.clone())).collect()
    }

    pub(crate) fn to_json(&self) -> serde_json::Value {
        self.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
    }
}

impl Context {
    /// A copy of the test's variables.
    pub fn variables(&self) -> Variables {
        self.world().variables.borrow().clone()
    }

    /// The entries of `HAIBUN_ENV`, and those that `config.json` adds.
    pub fn environment(&self) -> &IndexMap<Text, Text> {
        &self.options().environment
    }

    /// The environment entry or variable `name`.
    pub fn get(&self, name: &str) -> Option<Value> {
        let entry = self.environment().get(name).map(|text| text.clone().into());
        entry.or_else(|| self.world().variables.borrow().get(name).cloned())
    }

    /// The waypoint argument, environment entry or variable `name`. If there is none, the step is false.
    pub fn value(&self, name: &str) -> Result<Value> {
        self.argument(name).or_else(|| self.get(name)).ok_or_else(|| self.unset_failure(name))
    }

    /// Sets a variable, in the domain that `value` has. A secret's name makes the value a secret.
    pub fn set(&self, name: impl Into<Text>, value: impl Into<Value>) -> Result {
        self.assign(name.into(), None, value.into(), false)
    }

    /// Sets a variable that cannot be set again.
    pub fn set_read_only(&self, name: impl Into<Text>, value: impl Into<Value>) -> Result {
        self.assign(name.into(), None, value.into(), true)
    }

    /// Items may repeat, so the facts of an earlier one of the same name go first. Only a fact's own name can make it a
    /// secret: the item may be a URL such as `/reset-password`.
    pub(crate) fn set_facts(&self, item: &Text, facts: &[(Text, Text)]) -> Result {
        if facts.is_empty() {
            return Ok(());
        }
        let names: Vec<Text> = facts.iter().map(|(fact, _)| format!("{item}/{fact}").into()).collect();
        let earlier = self.world().facts.borrow_mut().insert(item.clone(), names.clone());
        earlier.iter().flatten().filter(|name| !names.contains(name)).for_each(|stale| self.unset(stale));
        names.into_iter().zip(facts).try_for_each(|(name, (fact, text))| {
            let number = Domain::number().value(text.clone()).ok().filter(|number| number.text == *text);
            self.assign(name, Some(fact), number.unwrap_or_else(|| text.clone().into()), false)
        })
    }

    /// Removes a variable, if it is there.
    pub fn unset(&self, name: &str) {
        let Variables { entries, bytes, .. } = &mut *self.world().variables.borrow_mut();
        *bytes -= entries.shift_remove(name).map_or(0, |old| old.value.len());
    }

    fn assign(&self, name: Text, known_as: Option<&str>, value: Value, read_only: bool) -> Result {
        if value.len() > limits::VALUE_BYTES {
            return Err(Failure::error(format!("`{name}` would pass the limit of {} MiB", limits::VALUE_BYTES >> 20)));
        }
        secret::learn_named(known_as.unwrap_or(&name), &value);
        if self.environment().contains_key(&name) {
            return Err(Failure::new(format!("`{name}` is an environment entry, which cannot be set")));
        }
        let Variables { entries, assignments, bytes } = &mut *self.world().variables.borrow_mut();
        let entry = entries.entry(name);
        let old = if let indexmap::map::Entry::Occupied(old) = &entry { Some(old.get()) } else { None };
        if old.is_some_and(|old| old.read_only) {
            return Err(Failure::new(format!("`{}` is read-only", entry.key())));
        }
        let total = *bytes - old.map_or(0, |old| old.value.len()) + value.len();
        if total > limits::VARIABLES_BYTES {
            let limit = limits::VARIABLES_BYTES >> 20;
            return Err(Failure::error(format!(
                "with `{}`, the variables would pass the limit of {limit} MiB",
                entry.key()
            ))
            .help("`unset` those that are no longer needed"));
        }
        entry.insert_entry(Variable { value, read_only, turn: *assignments });
        *bytes = total;
        *assignments += 1;
        Ok(())
    }

    /// The failure for a name that is not set, with a hint unless the step is only a question.
    pub fn unset_failure(&self, name: &str) -> Failure {
        let failure = Failure::new(format!("`{name}` is not set"));
        if self.is_speculative() {
            return failure;
        }
        let variables = self.world().variables.borrow();
        let known = variables.entries.keys().chain(self.environment().keys()).map(Text::as_str);
        match closest(name, known) {
            Some(near) => failure.help(format!("did you mean `{near}`?")),
            None if self.was_set_in_earlier_scenario(name) => failure.help(
                "in Gherkin each scenario starts afresh: set it in a `Background:`, \
                 or share one state through the file with the line `# dialect: narrative`",
            ),
            None => failure,
        }
    }

    fn was_set_in_earlier_scenario(&self, name: &str) -> bool {
        let test = self.test().filter(|test| test.file.dialect == crate::syntax::Dialect::Gherkin);
        test.is_some_and(|test| {
            let (place, assignment) = (&test.title.place, format!("set {name} "));
            place.source.expose().lines().take(place.line.min(10_000) as usize).any(|line| line.contains(&assignment))
        })
    }

    /// Every domain: the built-in ones, the steppers' and the test's own.
    pub fn domains(&self) -> Vec<Arc<Domain>> {
        let own = self.world().domains.borrow();
        Domain::built_in().iter().chain(&self.registry().domains).chain(own.values()).cloned().collect()
    }

    /// The domain `name`. An unknown one is an error, never just false.
    pub fn domain(&self, name: &str) -> Result<Arc<Domain>> {
        let shared = Domain::built_in().iter().chain(&self.registry().domains).find(|domain| domain.name() == name);
        shared.cloned().or_else(|| self.world().domains.borrow().get(name).cloned()).ok_or_else(|| {
            let domains = self.domains();
            let help = match closest(name, domains.iter().map(|domain| domain.name().as_str())) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("define it first: `set of {name} is [a, b]`"),
            };
            Failure::error(format!("there is no domain `{name}`")).help(help)
        })
    }

    /// Adds a domain for the rest of the test or narrative.
    pub fn define_domain(&self, domain: Domain) -> Result {
        if self.domain(domain.name()).is_ok() {
            return Err(Failure::new(format!("the domain `{}` is already defined", domain.name())));
        }
        self.world().domains.borrow_mut().insert(domain.name().clone(), Arc::new(domain));
        Ok(())
    }

    /// A closed domain's list; for any other, the values of the variables that are declared in it.
    pub fn members(&self, domain: &Arc<Domain>) -> Vec<Text> {
        if let Some(members) = domain.listed() {
            return members.cloned().collect();
        }
        let variables = self.world().variables.borrow();
        let values = variables.iter().map(|(_, value)| value);
        values.filter(|value| Arc::ptr_eq(value.domain(), domain)).map(|value| value.text.clone()).collect()
    }
}
