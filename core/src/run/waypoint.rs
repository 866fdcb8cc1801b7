//! Runs a waypoint: its proof, and if that fails its body.

use std::rc::Rc;
use std::sync::Arc;

use super::Invocation;
use crate::context::Frame;
use crate::plan::{Statement, Target, Waypoint};
use crate::value::Binding;
use crate::{Context, Failure, Result, Text, secret};

/// How often in a row `ensure` may run a body in vain.
const ATTEMPTS: u32 = 10;

/// What is asked of a waypoint.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Call {
    /// The body runs unless the proof holds, and is then trusted.
    Plain,
    /// The proof must hold in the end.
    Ensure,
    /// Only the proof is tried.
    Prove,
}

/// Puts a waypoint's arguments in scope, and gives those whose values the call does not spell out.
pub(super) fn bind(invocation: &mut Invocation<'_>) -> Result<Vec<(Text, Text)>> {
    let Target::Waypoint(_, outcome) = &invocation.statement.target else { return Ok(Vec::new()) };
    let frame = Frame::new(invocation.parent.world(), invocation.parent.node.clone());
    let caller = Context::from(Frame { scope: invocation.scope.clone(), mode: invocation.mode, ..frame });
    let mut hidden = Vec::new();
    for (index, name) in outcome.slot_names().enumerate() {
        let arg = caller.arg_from(invocation.statement.capture(index).unwrap_or_default());
        let (name, value) = (Text::from(name), arg.value_or_text()?);
        if secret::is_secret_name(&name) {
            secret::learn(&value);
        }
        if arg.unquoted() != *value.text() && invocation.item.as_ref().is_none_or(|(_, item)| item != value.text()) {
            hidden.push((name.clone(), value.text().clone()));
        }
        invocation.scope = Some(Rc::new(Binding { name, argument: Some(value), outer: invocation.scope.take() }));
    }
    Ok(hidden)
}

pub(super) async fn call(cx: &Context, index: usize, call: Call) -> Result {
    let file = cx.world().file.as_ref().expect("a waypoint is matched within a file");
    let Waypoint { proof, body, .. } = &file.waypoints[index];
    let Some(proof) = proof else {
        if call != Call::Plain {
            return Err(Failure::error("this waypoint has no proof, so nothing can ensure it")
                .help("give it one, `waypoint OUTCOME with PROOF`, or call it without `ensure`"));
        }
        return run_body(cx, body).await;
    };
    let has_body = body.iter().any(|line| !line.is_prose());
    let key = attempts_key(cx, index);
    let tried = cx.inner(proof).speculate().await;
    let result = match tried {
        Err(failure) if failure.is_recoverable() && has_body && call != Call::Prove => {
            if call == Call::Ensure && !cx.is_polling() {
                count_attempt(cx, key.clone())?;
            }
            run_body(cx, body).await?;
            if call == Call::Ensure || cx.is_polling() { cx.inner(proof).run().await } else { Ok(()) }
        }
        // The proof's own span was only a question, so the failure is the waypoint's.
        Err(failure) if failure.is_recoverable() => Err(failure.restated()),
        other => other,
    };
    if result.is_ok() {
        cx.world().unproven.borrow_mut().remove(&key);
    }
    result
}

async fn run_body(cx: &Context, body: &[Arc<Statement>]) -> Result {
    for line in body {
        cx.inner(line).run().await?;
    }
    Ok(())
}

fn attempts_key(cx: &Context, index: usize) -> (usize, Vec<Text>) {
    let count = cx.statement().map_or(0, |call| call.captures.len());
    let bindings = std::iter::successors(cx.scope().as_deref(), |binding| binding.outer.as_deref()).take(count);
    (index, bindings.filter_map(|binding| Some(binding.argument.as_ref()?.text().clone())).collect())
}

fn count_attempt(cx: &Context, key: (usize, Vec<Text>)) -> Result {
    let mut unproven = cx.world().unproven.borrow_mut();
    let attempts = unproven.entry(key).or_default();
    *attempts += 1;
    if *attempts > ATTEMPTS {
        return Err(Failure::error(format!(
            "this waypoint's body has run {ATTEMPTS} times, and its proof has never held"
        ))
        .help("to keep trying for a while, use `until ensure ...`"));
    }
    Ok(())
}
