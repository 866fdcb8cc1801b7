//! Runs the hooks at one point.

use std::sync::Arc;

use super::step::worse;
use super::{guarded, unrun};
use crate::context::Frame;
use crate::stepper::{Hook, HookPoint};
use crate::{Context, Outcome, Result};

/// Before a scenario or step, a hook that does not pass keeps the rest from running. Anywhere else all hooks run, since
/// each has its own things to set up or tear down. An after-hook sees `outcome`, and cannot skip what is over.
pub(super) async fn run_hooks(parent: &Context, hooks: &[Arc<Hook>], mut outcome: Option<Outcome>) -> Result {
    let mut result = Ok(());
    for hook in hooks {
        let node = unrun::hook_node(&parent.journal.run, &parent.node, hook);
        let is_cut_off = result.is_err() && matches!(hook.point, HookPoint::BeforeScenario | HookPoint::BeforeStep);
        let Some(action) = hook.run.as_ref().filter(|_| !is_cut_off) else {
            parent.journal.record(node, Outcome::NOT_RUN);
            continue;
        };
        let frame = Frame::new(parent.world(), parent.journal.start(node));
        let cx = Context::from(Frame { stepper: Some(hook.stepper), outcome: outcome.clone(), ..frame });
        let ran = cx.journal.finish(cx.node.clone(), guarded(&cx, action.run(&cx)).await);
        let ran =
            ran.or_else(
                |failure| if hook.point.is_after() && !failure.status().is_failure() { Ok(()) } else { Err(failure) },
            );
        if let (Err(failure), Some(outcome)) = (&ran, outcome.as_mut().filter(|outcome| !outcome.status.is_failure())) {
            *outcome = failure.clone().into();
        }
        result = worse(result, ran);
    }
    result
}
