//! Runs the commands of `scripts/commands.js` in the page.

use std::time::Duration;

use haibun_core::{Failure, FailureKind, Result};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::Page;
use crate::devtools::Fields;
use crate::target::Target;

const FUNCTION: &str = concat!(
    "function (...given) {",
    include_str!("../../scripts/dom.js"),
    include_str!("../../scripts/selector.js"),
    include_str!("../../scripts/locate.js"),
    include_str!("../../scripts/commands.js"),
    "return run(...given); }",
);

/// A page that swaps one view for another may show both for a moment.
const AMBIGUITY_GRACE: Duration = Duration::from_secs(1);

/// A command, with its part of `Order` in `scripts/locate.js`.
#[derive(Serialize)]
pub(crate) struct Command<'a> {
    #[serde(skip)]
    name: &'static str,
    target: Option<Target>,
    text: &'a str,
    /// The browser's id of the element that it is about.
    #[serde(skip)]
    subject: Option<Value>,
    #[serde(skip)]
    ambiguous_since: std::cell::Cell<Option<Instant>>,
}

impl<'a> Command<'a> {
    pub(crate) fn new(name: &'static str) -> Self {
        Self { name, target: None, text: "", subject: None, ambiguous_since: None.into() }
    }

    pub(crate) fn on(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }

    pub(crate) fn on_node(self, node: Value) -> Self {
        Self { subject: Some(node), ..self }
    }

    pub(crate) fn with(self, text: &'a str) -> Self {
        Self { text, ..self }
    }
}

impl Page {
    /// Runs the command until it succeeds.
    pub(crate) async fn run(&self, command: Command<'_>) -> Result<Value> {
        self.keep_trying(async |is_last| self.try_once(&command, is_last).await).await
    }

    pub(super) async fn try_once(&self, command: &Command<'_>, is_last: bool) -> Result<Value> {
        let frame = self.main_frame().await?;
        let mut order = json!(command);
        (order["within"], order["isLast"]) = (json!(self.within), is_last.into());
        let mut arguments = vec![json!({"value": command.name}), json!({"value": order})];
        if let Some(node) = &command.subject {
            let found =
                self.call("DOM.resolveNode", json!({"backendNodeId": node, "executionContextId": frame.world})).await?;
            arguments.push(json!({"objectId": found["object"]["objectId"]}));
        }
        let mut answer = frame.call_function(FUNCTION, arguments).await?;
        if answer["metPassword"] == true {
            [command.text, answer.text("/value")].into_iter().for_each(|secret| self.cx.mark_secret(secret));
        }
        let Some(why) = answer["why"].as_str() else { return Ok(answer["value"].take()) };
        let since = command.ambiguous_since.take().unwrap_or_else(Instant::now);
        let kind = match answer.text("/fault") {
            "" => FailureKind::False,
            "ambiguous" if !is_last && since.elapsed() < AMBIGUITY_GRACE => {
                command.ambiguous_since.set(Some(since));
                FailureKind::False
            }
            _ => FailureKind::Error,
        };
        let help = answer.items("/help").iter().map(|help| help.text("").to_owned());
        Err(help.fold(Failure::of(kind, why.to_owned()), Failure::help))
    }
}
