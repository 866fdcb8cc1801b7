//! Where a tab is, and how far it has loaded.

use haibun_core::{Reporter, Span};
use haibun_systems::http::learn_from_url;

use crate::devtools::{Event, Fields};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// The page has asked to leave, which may yet come to nothing.
    Requested,
    Loading,
    Parsed,
    Loaded,
}

pub(crate) struct Tab {
    pub(crate) session: String,
    pub(crate) frame: String,
    pub(crate) url: String,
    pub(crate) stage: Stage,
    /// How often its URL has been set.
    pub(crate) arrivals: u32,
    /// How many steps have used it.
    pub(crate) steps: usize,
    pub(crate) is_open: bool,
    /// Whether it shows a page, and not the browser's account of a failure to get one.
    pub(crate) is_reachable: bool,
    load: Option<Span>,
}

impl Tab {
    pub(super) fn new(session: &str, frame: &str, stage: Stage) -> Self {
        let (session, frame, url) = (session.into(), frame.into(), "about:blank".into());
        Self { session, frame, url, stage, arrivals: 0, steps: 0, is_open: true, is_reachable: true, load: None }
    }

    pub(super) fn close(&mut self) {
        (self.is_open, self.stage, self.load) = (false, Stage::Loaded, None);
    }

    /// Follows an event of the `Page` domain, and says whether the tab has arrived somewhere.
    pub(super) fn take(&mut self, Event { method, params, .. }: &Event, cause: &Reporter) -> bool {
        if params.get("frameId").or(params.pointer("/frame/id")).is_some_and(|frame| *frame != *self.frame) {
            return false;
        }
        match method.as_str() {
            "Page.frameRequestedNavigation" if params["disposition"] == "currentTab" => self.stage = Stage::Requested,
            "Page.frameStartedNavigating"
                if !params.text("/navigationType").to_lowercase().ends_with("samedocument") =>
            {
                learn_from_url(params.text("/url"));
                self.load.insert(cause.span("page load")).attribute("url.full", params.text("/url").to_owned());
                self.stage = Stage::Loading;
            }
            "Page.frameStartedLoading" => self.stage = Stage::Loading,
            "Page.domContentEventFired" if self.stage == Stage::Loading => self.stage = Stage::Parsed,
            "Page.frameStoppedLoading" => (self.stage, self.load) = (Stage::Loaded, None),
            "Page.frameNavigated" => {
                (self.stage, self.is_reachable) = (Stage::Loading, params["frame"].get("unreachableUrl").is_none());
                return self.arrive(match params.text("/frame/unreachableUrl") {
                    "" => [params.text("/frame/url"), params.text("/frame/urlFragment")].concat(),
                    unreachable => unreachable.into(),
                });
            }
            "Page.navigatedWithinDocument" => return self.arrive(params.text("/url").into()),
            _ => {}
        }
        false
    }

    fn arrive(&mut self, url: String) -> bool {
        learn_from_url(&url);
        (self.url, self.arrivals) = (url, self.arrivals + 1);
        true
    }
}
