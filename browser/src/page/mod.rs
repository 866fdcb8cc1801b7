//! The current tab, as one step uses it.

mod evidence;
mod frame;
mod input;
mod keyboard;
mod navigate;
mod script;

use std::ops::Deref;
use std::rc::Rc;
use std::time::Duration;

use haibun_core::{Context, Domain, Failure, Reporter, Result};
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};

use crate::WebPlaywright;
use crate::session::{PATIENCE, Session};
use crate::target::Target;
pub(crate) use script::Command;

const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// When it is dropped, the test's variables catch up with the page.
pub(crate) struct Page {
    pub(crate) cx: Context,
    session: Rc<Session>,
    pub(crate) timeout: Duration,
    within: Vec<Target>,
}

impl Page {
    /// For a step that waits, whatever is around it. The browser is started if need be.
    pub(crate) async fn to_watch(cx: &Context) -> Result<Self> {
        let mut stepper = cx.stepper::<WebPlaywright>().await?;
        if stepper.session.is_none() {
            stepper.session = Some(Session::open(cx).await?);
        }
        let page = Self::if_open(&stepper, cx).expect("it has just been opened");
        page.with(|record| record.tabs[record.current].steps += 1);
        Ok(page)
    }

    /// For a step that acts, and so is the cause of what the page does next.
    pub(crate) async fn to_act(cx: &Context) -> Result<Self> {
        let page = Self::to_watch(cx).await?;
        page.with(|record| {
            record.cause = Reporter::clone(cx);
            record.popup_numbers = Some((record.current + record.tab().steps, record.tabs.len()));
        });
        Ok(page)
    }

    /// For a check. Asked as a question, it answers for the present, or every `not see` would take the whole timeout.
    pub(crate) async fn to_check(cx: &Context) -> Result<Self> {
        let mut page = Self::to_watch(cx).await?;
        if cx.is_speculative() {
            page.finish_navigating().await?;
            page.timeout = Duration::ZERO;
        }
        Ok(page)
    }

    pub(crate) fn if_open(stepper: &WebPlaywright, cx: &Context) -> Option<Self> {
        let (session, _) = stepper.session.as_ref()?;
        let within = stepper.within.borrow().clone();
        Some(Self { cx: cx.clone(), session: session.clone(), timeout: stepper.timeout, within })
    }

    pub(crate) fn url(&self) -> String {
        self.record.borrow().tab().url.clone()
    }

    /// Calls the current tab.
    pub(crate) async fn call(&self, method: &str, params: Value) -> Result<Value> {
        let session = self.record.borrow().tab().session.clone();
        self.call_in(&session, method, params).await
    }

    pub(crate) async fn call_in(&self, session: &str, method: &str, params: Value) -> Result<Value> {
        let answer = self.devtools.call(session, method, params);
        let time = self.timeout.max(PATIENCE);
        let silent = |_| Err(Failure::no_answer(format!("the page did not answer within {time:?}")));
        timeout(time, answer).await.unwrap_or_else(silent)
    }

    /// Tries until it succeeds, meets an error or runs out of time. `attempt` is told which try is the last.
    pub(crate) async fn keep_trying<T>(&self, mut attempt: impl AsyncFnMut(bool) -> Result<T>) -> Result<T> {
        let (deadline, mut pause) = (Instant::now() + self.timeout, Duration::from_millis(5));
        loop {
            let is_last = Instant::now() >= deadline;
            let tried = attempt(is_last).await;
            self.check_alive()?;
            match tried {
                Err(failure) if !failure.is_recoverable() => return Err(failure),
                Err(failure) if is_last && self.timeout.is_zero() => return Err(failure),
                Err(failure) if is_last => return Err(failure.context(format_args!("after {:?}", self.timeout))),
                Err(_) => sleep(pause).await,
                done => return done,
            }
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// After a crash no answer can be trusted, not even a "no".
    fn check_alive(&self) -> Result {
        self.record.borrow().lost.map_or(Ok(()), |why| Err(Failure::error(why)))
    }

    pub(crate) fn update_variables(&self) -> Result {
        let (count, dialogs) = self.with(|record| (record.visited.len(), std::mem::take(&mut record.dialogs)));
        for (name, dialog) in dialogs {
            self.cx.set(name, Domain::json().value(dialog.to_string().into())?)?;
        }
        self.cx.set("WebPlaywright.currentURI", self.url())?;
        self.cx.set("WebPlaywright.navigateCount", Domain::number().value(count.to_string().into())?)
    }
}

impl Deref for Page {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.session
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        if let Err(failure) = self.update_variables() {
            self.cx.warn(failure.message().clone());
        }
    }
}
