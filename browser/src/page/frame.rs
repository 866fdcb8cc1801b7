//! The documents of a tab, each entered through a JavaScript world that the page can neither see nor tamper with.

use haibun_core::{Failure, Result};
use serde_json::{Value, json};

use super::Page;
use crate::devtools::Fields;

pub(crate) struct Frame<'a> {
    page: &'a Page,
    session: String,
    pub(super) world: Value,
}

impl Page {
    pub(super) async fn main_frame(&self) -> Result<Frame<'_>> {
        let (session, id) = {
            let record = self.record.borrow();
            (record.tab().session.clone(), record.tab().frame.clone())
        };
        self.enter(session, &id).await
    }

    /// The tab's own document first, and then those of its frames, of any site.
    pub(crate) async fn frames(&self) -> Result<Vec<Frame<'_>>> {
        let sessions = {
            let record = self.record.borrow();
            record.sessions_under(&record.tab().session)
        };
        let mut frames = Vec::new();
        for session in sessions {
            let answer = self.call_in(&session, "Page.getFrameTree", json!({})).await?;
            let mut due = vec![&answer["frameTree"]];
            while let Some(tree) = due.pop() {
                // The browser's account of a frame that it could not load is no part of the page.
                if frames.is_empty() || tree["frame"].get("unreachableUrl").is_none() {
                    frames.push(self.enter(session.clone(), tree.text("/frame/id")).await?);
                }
                due.extend(tree.items("/childFrames").iter().rev());
            }
        }
        Ok(frames)
    }

    async fn enter(&self, session: String, id: &str) -> Result<Frame<'_>> {
        let world = json!({"frameId": id, "worldName": "haibun"});
        let world = self.call_in(&session, "Page.createIsolatedWorld", world).await?["executionContextId"].take();
        Ok(Frame { page: self, session, world })
    }
}

impl Frame<'_> {
    pub(crate) async fn call_function(&self, function: &str, arguments: Vec<Value>) -> Result<Value> {
        let call = json!({
            "functionDeclaration": function,
            "arguments": arguments,
            "executionContextId": self.world,
            "awaitPromise": true,
            "returnByValue": true,
        });
        let mut answer = self.page.call_in(&self.session, "Runtime.callFunctionOn", call).await?;
        match answer.text("/exceptionDetails/exception/description").lines().next() {
            Some(exception) => Err(Failure::no_answer(format!("the page could not be read: {exception}"))),
            None if answer.get("exceptionDetails").is_some() => Err(Failure::no_answer("the page could not be read")),
            None => Ok(answer["result"]["value"].take()),
        }
    }
}
