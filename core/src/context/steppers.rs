//! The steppers of one test: started on first use, lent to one step at a time, and ended last first.

use std::any::Any;
use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;
use std::sync::Arc;

use super::Context;
use crate::event::{EventKind, Level, NodeKind, Snapshot};
use crate::run::guarded;
use crate::stepper::{Hook, LocalFuture, Stepper};
use crate::{Failure, Masked, Result, secret};

/// A started stepper whose type is forgotten.
pub(super) trait Instance: Any {
    fn name(&self) -> &'static str;
    fn end(self: Rc<Self>, cx: Context) -> LocalFuture<'static>;
    fn on_failure(self: Rc<Self>, cx: Context) -> LocalFuture<'static>;
    fn snapshot(self: Rc<Self>, cx: Context) -> LocalFuture<'static, Option<serde_json::Value>>;
}

/// Empty while the stepper is lent.
struct Slot<S>(Cell<Option<Box<S>>>);

impl<S: Stepper> Slot<S> {
    fn lend(self: Rc<Self>) -> Result<Lease<S>> {
        let in_use =
            || Failure::error(format!("the stepper {} is in use", S::NAME)).help("drop it before running a statement");
        Ok(Lease { stepper: Some(self.0.take().ok_or_else(in_use)?), slot: self })
    }
}

impl<S: Stepper> Instance for Slot<S> {
    fn name(&self) -> &'static str {
        S::NAME
    }

    fn end(self: Rc<Self>, cx: Context) -> LocalFuture<'static> {
        Box::pin(async move { self.lend()?.end(&cx).await })
    }

    fn on_failure(self: Rc<Self>, cx: Context) -> LocalFuture<'static> {
        Box::pin(async move { self.lend()?.on_failure(&cx).await })
    }

    fn snapshot(self: Rc<Self>, cx: Context) -> LocalFuture<'static, Option<serde_json::Value>> {
        Box::pin(async move { self.lend()?.snapshot(&cx).await })
    }
}

/// A stepper's state, lent until this is dropped.
pub struct Lease<S> {
    stepper: Option<Box<S>>,
    slot: Rc<Slot<S>>,
}

impl<S> Deref for Lease<S> {
    type Target = S;

    fn deref(&self) -> &S {
        self.stepper.as_ref().expect("a lease holds its stepper until it is dropped")
    }
}

impl<S> DerefMut for Lease<S> {
    fn deref_mut(&mut self) -> &mut S {
        self.stepper.as_mut().expect("a lease holds its stepper until it is dropped")
    }
}

impl<S> Drop for Lease<S> {
    fn drop(&mut self) {
        self.slot.0.set(self.stepper.take());
    }
}

impl Context {
    fn slot<S: Stepper>(&self) -> Option<Rc<Slot<S>>> {
        let steppers = self.world().steppers.borrow();
        let found = steppers.iter().find(|instance| (&***instance as &dyn Any).is::<Slot<S>>())?;
        (found.clone() as Rc<dyn Any>).downcast().ok()
    }

    /// This test's state of the stepper `S`, which is started if need be.
    pub async fn stepper<S: Stepper>(&self) -> Result<Lease<S>> {
        if let Some(slot) = self.slot() {
            return slot.lend();
        }
        self.journal.describe(Some(("start", S::NAME)));
        let started = S::start(&self.for_stepper(S::NAME)).await;
        self.journal.describe(None);
        let cannot_start = |failure: Failure| match failure.is_recoverable() {
            true => failure.context(format_args!("{} could not start", S::NAME)).as_kind(crate::FailureKind::Error),
            false => failure,
        };
        let slot = Rc::new(Slot(Cell::new(Some(Box::new(started.map_err(cannot_start)?)))));
        self.world().steppers.borrow_mut().push(slot.clone());
        slot.lend()
    }

    /// This test's state of the stepper `S`, if it has started and is not in use.
    pub fn started<S: Stepper>(&self) -> Option<Lease<S>> {
        self.slot()?.lend().ok()
    }

    fn instances(&self) -> Vec<Rc<dyn Instance>> {
        self.world().steppers.borrow().clone()
    }

    /// Records the variables and the steppers' snapshots under `name`, for baselines to compare.
    pub async fn checkpoint(&self, name: impl Into<Masked>) -> Result {
        self.record_state(Some(name.into())).await
    }

    pub(crate) async fn record_state(&self, checkpoint: Option<Masked>) -> Result {
        self.record_variables(checkpoint.clone());
        for instance in self.instances() {
            let source = instance.name();
            if let Some(state) = guarded(self, instance.snapshot(self.for_stepper(source))).await? {
                secret::learn_from_json(&state);
                self.emit(EventKind::Snapshot(Arc::new(Snapshot { source, checkpoint: checkpoint.clone(), state })));
            }
        }
        Ok(())
    }

    pub(crate) fn record_variables(&self, checkpoint: Option<Masked>) {
        let state = self.world().variables.borrow().to_json();
        self.emit(EventKind::Snapshot(Arc::new(Snapshot { source: "variables", checkpoint, state })));
    }

    /// The step has failed already, so a failure to gather evidence is only logged.
    pub(crate) async fn gather_evidence(&self) {
        for instance in self.instances() {
            let name = instance.name();
            self.journal.describe(Some(("evidence", name)));
            if let Err(failure) = guarded(self, instance.on_failure(self.for_stepper(name))).await {
                self.log(Level::Warn, format!("{name} could not attach evidence: {}", failure.message().expose()));
            }
        }
        self.journal.describe(None);
    }

    /// Ends and drops every stepper, and gives the first failure.
    pub(crate) async fn end_steppers(&self) -> Result {
        let mut result = Ok(());
        while let Some(instance) = { self.world().steppers.borrow_mut().pop() } {
            let name = instance.name();
            self.journal.describe(Some(("end", name)));
            if let Err(failure) = guarded(self, instance.end(self.for_stepper(name))).await {
                let node = self.journal.start(self.child(NodeKind::Hook(Arc::new(Hook::end_of(name)))));
                result = result.and(self.journal.finish(node, Err(failure)));
            }
            self.journal.describe(None);
        }
        result
    }
}
