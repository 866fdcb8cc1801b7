//! The mouse and the keyboard.

use futures_util::future::join_all;
use haibun_core::{Failure, Result};
use serde_json::{Value, json};

use super::{Command, Page, keyboard};
use crate::target::Target;

impl Page {
    pub(crate) async fn click(&self, target: Target, is_forced: bool) -> Result {
        let aim = Command::new(if is_forced { "aimWithForce" } else { "aim" }).on(target);
        self.keep_trying(async |is_last| {
            let point = self.try_once(&aim, is_last).await?;
            let event = |kind, button, count| {
                json!({"type": kind, "x": point["x"], "y": point["y"], "button": button, "clickCount": count})
            };
            let click = [event("mouseMoved", "none", 0), event("mousePressed", "left", 1), event("mouseReleased", "left", 1)];
            let miss = self.send("Input.dispatchMouseEvent", click.into_iter().filter(|_| !point.is_null())).await?;
            miss.map_or(Ok(()), |why| Err(Failure::new(why)))
        })
        .await?;
        self.finish_navigating().await
    }

    pub(crate) async fn hover(&self, target: Target) -> Result {
        let point = self.run(Command::new("point").on(target)).await?;
        self.send("Input.dispatchMouseEvent", [json!({"type": "mouseMoved", "x": point["x"], "y": point["y"]})])
            .await?;
        self.finish_navigating().await
    }

    /// Presses a key, or several together: `Enter`, `Control+a`.
    pub(crate) async fn press(&self, chord: &str) -> Result {
        self.send("Input.dispatchKeyEvent", keyboard::press(chord)?).await?;
        self.finish_navigating().await
    }

    pub(crate) async fn type_text(&self, text: &str) -> Result {
        // A tab moves the focus, perhaps to a password field.
        for part in text.split_inclusive('\t') {
            self.run(Command::new("mindFocus").with(part)).await?;
            self.send("Input.dispatchKeyEvent", part.chars().flat_map(keyboard::type_character)).await?;
        }
        self.finish_navigating().await
    }

    /// Runs a command that changes a field, to which the page may answer by going elsewhere.
    pub(crate) async fn change(&self, command: Command<'_>) -> Result {
        self.run(command).await?;
        self.after_input().await;
        self.finish_navigating().await
    }

    /// Sends events without a pause in which the page could change. Says why a click missed, if it did.
    async fn send(&self, method: &str, events: impl IntoIterator<Item = Value>) -> Result<Option<String>> {
        let at = self.record.borrow().current;
        let sent = join_all(events.into_iter().map(|event| self.call(method, event))).await;
        // A tab that closes on an input has had it. Any other failure must not lead to a second click.
        if let Some(failure) = sent.into_iter().find_map(Result::err).filter(|_| self.record.borrow().tabs[at].is_open)
        {
            return Err(failure.as_kind(haibun_core::FailureKind::Error));
        }
        Ok(self.after_input().await)
    }

    /// A page that cannot say has gone, because of the input.
    async fn after_input(&self) -> Option<String> {
        self.try_once(&Command::new("afterInput"), false).await.ok()?.as_str().map(Into::into)
    }
}
