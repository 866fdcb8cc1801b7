//! The handle by which a compound step runs the steps inside it.

use std::rc::Rc;
use std::sync::Arc;

use super::{Context, Deferred};
use crate::event::StepId;
use crate::plan::{self, Target};
use crate::run::{Call, Invocation};
use crate::value::Binding;
use crate::{Failure, Observation, Result, Text, Value, closest};

/// A step inside a compound step. It is matched before the run, and can be run any number of times.
#[derive(Clone)]
pub struct Statement {
    parent: Context,
    inner: Deferred,
    item: Option<(Text, Text)>,
}

impl Context {
    /// The statements in the running step's placeholder at `index`.
    pub(crate) fn statements(&self, index: usize) -> impl Iterator<Item = Statement> {
        let list = match self.statement().map(|statement| &statement.target) {
            Some(Target::Compound(_, lists)) => lists.get(index),
            _ => None,
        };
        list.into_iter().flatten().map(|statement| self.inner(statement))
    }

    pub(crate) fn inner(&self, statement: &Arc<plan::Statement>) -> Statement {
        Deferred { statement: statement.clone(), scope: self.scope().clone() }.under(self)
    }
}

impl Deferred {
    pub(crate) fn under(self, parent: &Context) -> Statement {
        Statement { parent: parent.clone(), inner: self, item: None }
    }
}

impl Statement {
    /// Its text, as written and not masked.
    pub fn text(&self) -> &Text {
        self.inner.statement.text.expose()
    }

    /// Runs it. It is speculative only if the step around it is.
    pub async fn run(&self) -> Result {
        self.invocation().run().await
    }

    /// Runs it as a question: if it is false or gives no answer, no span turns red.
    pub async fn speculate(&self) -> Result {
        let mut invocation = self.invocation();
        invocation.mode.speculative = true;
        invocation.run().await
    }

    /// Asks whether it holds. Any failure but a plain "false" is passed on.
    pub async fn holds(&self) -> Result<bool> {
        match self.speculate().await {
            Err(failure) if failure.is_false() => Ok(false),
            other => other.map(|()| true),
        }
    }

    /// Runs it as one of repeated questions. A waypoint under it passes only when its proof holds.
    pub async fn poll(&self) -> Result {
        let mut invocation = self.invocation();
        (invocation.mode.speculative, invocation.mode.polling) = (true, true);
        invocation.run().await
    }

    /// Runs it on behalf of all tests, and gives the variables that it set.
    pub async fn run_for_all(&self) -> Result<Vec<(Text, Value)>> {
        let (variables, mut invocation) = (&self.parent.world().variables, self.invocation());
        let before = variables.borrow().assignments;
        invocation.mode.for_whole_run = true;
        invocation.run().await?;
        Ok(variables.borrow().set_since(before))
    }

    /// Makes a waypoint hold: tries its proof, and if that fails runs its body and then the proof again.
    pub async fn ensure(&self) -> Result {
        Invocation { call: Call::Ensure, ..self.waypoint()? }.run().await
    }

    /// Tries only a waypoint's proof, as a question.
    pub async fn prove(&self) -> Result {
        let mut invocation = Invocation { call: Call::Prove, ..self.waypoint()? };
        invocation.mode.speculative = true;
        invocation.run().await
    }

    /// The same statement with the variable `name` set to an item, which its span's name then shows.
    pub fn with_item(&self, name: &Text, Observation { item, facts }: &Observation) -> Result<Self> {
        self.parent.set(name.clone(), item.clone())?;
        self.parent.set_facts(item, facts)?;
        let mut bound = Self { item: Some((name.clone(), item.clone())), ..self.clone() };
        bound.inner.scope = Some(Rc::new(Binding { name: name.clone(), argument: None, outer: bound.inner.scope }));
        Ok(bound)
    }

    /// The same statement, to be run under another step.
    pub fn under(&self, parent: &Context) -> Self {
        self.inner.clone().under(parent)
    }

    /// Queues it for the end of the scenario or narrative, whatever the result.
    pub fn defer(&self) {
        self.parent.world().finalizers.borrow_mut().push(self.with_items_fixed());
    }

    /// Runs it after each later step of `stepper`, in place of any statement that did so before.
    pub fn run_after_steps_of(&self, stepper: &str) -> Result {
        let names = || self.parent.registry().steppers.iter().map(|info| info.name);
        let Some(stepper) = names().find(|name| name.eq_ignore_ascii_case(stepper)) else {
            let help = closest(stepper, names()).map_or_else(
                || format!("the steppers are: {}", names().collect::<Vec<_>>().join(", ")),
                |near| format!("did you mean `{near}`?"),
            );
            return Err(Failure::error(format!("there is no stepper `{stepper}`")).help(help));
        };
        let mut follow_ups = self.parent.world().follow_ups.borrow_mut();
        follow_ups.retain(|(known, _)| *known != stepper);
        follow_ups.push((stepper, self.with_items_fixed()));
        Ok(())
    }

    /// A quantifier's variable will have moved on by the time that the statement runs, so it keeps today's item.
    fn with_items_fixed(&self) -> Deferred {
        let mut deferred = self.inner.clone();
        for Binding { name, .. } in
            std::iter::successors(self.inner.scope.as_deref(), |binding| binding.outer.as_deref())
        {
            let argument = self.parent.value(name).ok();
            deferred.scope = Some(Rc::new(Binding { name: name.clone(), argument, outer: deferred.scope }));
        }
        deferred
    }

    fn waypoint(&self) -> Result<Invocation<'_>> {
        match self.inner.statement.target {
            Target::Waypoint(..) => Ok(self.invocation()),
            _ => Err(Failure::error(format!("`{}` is not a waypoint", self.text()))
                .help("define one in an `Activity:` with `waypoint OUTCOME with PROOF`")),
        }
    }

    pub(crate) fn invocation(&self) -> Invocation<'_> {
        let frame = &self.parent.0;
        let id = StepId::Nested(frame.children.get() + 1);
        frame.children.set(frame.children.get() + 1);
        Invocation {
            item: self.item.clone(),
            scope: self.inner.scope.clone(),
            ..Invocation::new(&self.parent, &self.inner.statement, id)
        }
    }
}
