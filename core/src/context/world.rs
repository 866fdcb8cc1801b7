//! The state of one Gherkin scenario or one narrative file.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;

use super::steppers::Instance;
use crate::plan::{FeatureFile, Statement};
use crate::run::Journal;
use crate::value::Scope;
use crate::{Domain, Text, Variables};

pub(crate) struct World {
    pub(crate) journal: Arc<Journal>,
    pub(crate) file: Option<Arc<FeatureFile>>,
    /// In the order in which they started.
    pub(super) steppers: RefCell<Vec<Rc<dyn Instance>>>,
    pub(crate) variables: RefCell<Variables>,
    /// What a narrative's next `Feature:` heading goes back to.
    pub(crate) variables_before_scenarios: RefCell<Option<Variables>>,
    pub(crate) domains: RefCell<IndexMap<Text, Arc<Domain>, foldhash::fast::RandomState>>,
    /// The variables that hold the facts of each observed item.
    pub(crate) facts: RefCell<foldhash::HashMap<Text, Vec<Text>>>,
    pub(crate) finalizers: RefCell<Vec<Deferred>>,
    /// What runs after each step of a stepper.
    pub(crate) follow_ups: RefCell<Vec<(&'static str, Deferred)>>,
    /// One statement of each action that has run, and how often it has.
    pub(crate) usage: RefCell<Vec<(Arc<Statement>, u32)>>,
    /// How often each waypoint, with these arguments, has been ensured since its proof last held.
    pub(crate) unproven: RefCell<foldhash::HashMap<(usize, Vec<Text>), u32>>,
    pub(crate) step_delay: Cell<Duration>,
    /// Whether the test is over and only cleans up, which an interrupted run still allows.
    pub(crate) tearing_down: Cell<bool>,
}

/// A statement to run later, with the arguments that were in scope.
#[derive(Clone)]
pub(crate) struct Deferred {
    pub(crate) statement: Arc<Statement>,
    pub(crate) scope: Scope,
}

impl World {
    pub(crate) fn new(journal: Arc<Journal>, file: Option<Arc<FeatureFile>>) -> Rc<Self> {
        Rc::new(Self {
            step_delay: Cell::new(journal.run.options.step_delay),
            journal,
            file,
            steppers: Default::default(),
            variables: Default::default(),
            variables_before_scenarios: Default::default(),
            domains: Default::default(),
            facts: Default::default(),
            finalizers: Default::default(),
            follow_ups: Default::default(),
            usage: Default::default(),
            unproven: Default::default(),
            tearing_down: Default::default(),
        })
    }

    pub(crate) fn count_use(&self, statement: &Arc<Statement>) {
        let mut usage = self.usage.borrow_mut();
        match usage.iter_mut().find(|(known, _)| known.has_same_target(statement)) {
            Some((_, count)) => *count += 1,
            None => usage.push((statement.clone(), 1)),
        }
    }
}
