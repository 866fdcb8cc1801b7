//! Haibun's browser phrases. Its REST phrases are in `haibun_systems::http`.

mod checks;
mod elements;
mod files;
mod navigation;
mod window;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use haibun_core::{Cleanup, Context, Observation, Result, Stepper, Steps, async_trait};

use crate::page::{Command, Page};
use crate::session::Session;
use crate::settings::{self, TIMEOUT};
use crate::target::Target;

/// How long evidence is tried for, when the page is between two documents.
const EVIDENCE_TIMEOUT: Duration = Duration::from_secs(3);

/// Drives a browser. It has the name of Haibun's stepper, so that its options and variables are spelt the same.
pub(crate) struct WebPlaywright {
    /// Opened by the first step that needs a page.
    pub(crate) session: Option<(Rc<Session>, Cleanup)>,
    pub(crate) timeout: Duration,
    /// The containers of the `in` steps that are running.
    pub(crate) within: Rc<RefCell<Vec<Target>>>,
}

#[async_trait(?Send)]
impl Stepper for WebPlaywright {
    const NAME: &str = "WebPlaywright";

    fn steps(steps: &mut Steps<Self>) {
        settings::declare(steps);
        for domain in Target::domains() {
            steps.domain(domain);
        }
        steps.observation_source("visited pages", Self::visited_pages);
        for add in [navigation::add, elements::add, checks::add, files::add, window::add] {
            add(steps);
        }
    }

    async fn start(cx: &Context) -> Result<Self> {
        Ok(Self { session: None, timeout: Duration::from_millis(cx.setting(TIMEOUT)?.into()), within: Rc::default() })
    }

    async fn on_failure(&mut self, cx: &Context) -> Result {
        let Some(page) = self.page_for_evidence(cx) else { return Ok(()) };
        cx.attach_text("page URL", "text/plain", page.url());
        // A diagnostic rerun takes one for every step.
        if cx.is_diagnostic() { Ok(()) } else { page.attach_screenshot().await }
    }

    async fn snapshot(&mut self, cx: &Context) -> Result<Option<serde_json::Value>> {
        let Some(page) = self.page_for_evidence(cx) else { return Ok(None) };
        if cx.is_diagnostic() {
            page.attach_screenshot().await?;
        }
        if cx.collects_payloads() {
            page.attach_html().await?;
        }
        page.run(Command::new("state")).await.map(Some)
    }
}

impl WebPlaywright {
    fn page_for_evidence(&self, cx: &Context) -> Option<Page> {
        let mut page =
            Page::if_open(self, cx).filter(|page| page.with(|record| record.tab().is_open && record.lost.is_none()))?;
        page.timeout = EVIDENCE_TIMEOUT;
        Some(page)
    }

    async fn visited_pages(&mut self, _: Context) -> Result<Vec<Observation>> {
        let urls = self.session.iter().flat_map(|(session, _)| session.record.borrow().visited.clone());
        Ok(urls.enumerate().map(|(index, url)| Observation::new(url).with("index", index)).collect())
    }
}
