//! What one test's tabs have done, kept up to date from the browser's events.

mod console;
mod network;
mod tab;

use std::collections::{HashMap, HashSet};

use haibun_core::Reporter;
use serde_json::{Value, json};

use crate::browser::attach_paused;
use crate::devtools::{BROWSER, CLOSED, DevTools, Event, Fields};
pub(crate) use network::{Network, learn_cookie};
pub(crate) use tab::{Stage, Tab};

pub(crate) struct Record {
    devtools: DevTools,
    context: String,
    /// The last step that acted on the page, to which all that follows is put down.
    pub(crate) cause: Reporter,
    /// Those of its tabs, frames and workers.
    sessions: HashSet<String>,
    /// For the session of each frame that has a process of its own, the session that it is in.
    frame_parents: HashMap<String, String>,
    /// The origin of each frame.
    frames: HashMap<String, String>,
    /// Why the test cannot go on.
    pub(crate) lost: Option<&'static str>,
    pub(crate) tabs: Vec<Tab>,
    pub(crate) current: usize,
    /// How far the tab that a page has asked for will be, when it appears.
    pub(crate) popup: Option<Stage>,
    /// The number that Haibun 3 would give a popup of the last action, and the number that it gets here.
    pub(crate) popup_numbers: Option<(usize, usize)>,
    pub(crate) viewport: Value,
    pub(crate) visited: Vec<String>,
    pub(crate) network: Network,
    /// The variable that the next dialog is to be accepted into.
    pub(crate) accept_into: Option<String>,
    /// Accepted dialogs that are not in their variables yet.
    pub(crate) dialogs: Vec<(String, Value)>,
    /// The file input whose chooser has opened.
    pub(crate) chooser: Option<Value>,
    /// The id and state of each download that no step has taken.
    pub(crate) downloads: Vec<(String, String)>,
}

impl Record {
    pub(crate) fn new(devtools: DevTools, context: &str, cause: Reporter, viewport: Value, network: Network) -> Self {
        Self {
            devtools,
            context: context.into(),
            cause,
            sessions: HashSet::new(),
            frame_parents: HashMap::new(),
            frames: HashMap::new(),
            lost: None,
            tabs: Vec::new(),
            current: 0,
            popup: None,
            popup_numbers: None,
            viewport,
            visited: Vec::new(),
            network,
            accept_into: None,
            dialogs: Vec::new(),
            chooser: None,
            downloads: Vec::new(),
        }
    }

    pub(crate) fn tab(&self) -> &Tab {
        &self.tabs[self.current]
    }

    /// `session`, and then those of the frames in it, at any depth.
    pub(crate) fn sessions_under(&self, session: &str) -> Vec<String> {
        let inner = self.frame_parents.iter().filter(|(_, parent)| *parent == session);
        [session.into()].into_iter().chain(inner.flat_map(|(inner, _)| self.sessions_under(inner))).collect()
    }

    /// Sends `traceparent` to `origin` from now on.
    pub(crate) fn trust(&mut self, origin: String) {
        if self.network.trusted.insert(origin) {
            self.sessions.iter().for_each(|session| self.network.intercept(session));
        }
    }

    /// Forgets a navigation or a tab that the page asked for, and that has come to nothing.
    pub(crate) fn expect_nothing(&mut self) {
        self.popup = None;
        self.tabs.iter_mut().filter(|tab| tab.stage == Stage::Requested).for_each(|tab| tab.stage = Stage::Loaded);
    }

    /// Ends the spans that are still open.
    pub(crate) fn close(&mut self) {
        self.network.abandon(|_, _| true);
        self.tabs.iter_mut().for_each(Tab::close);
    }

    /// Takes the event if it is this test's, and says whether it was.
    pub(crate) fn take(&mut self, event: &Event) -> bool {
        let Event { method, params, session, .. } = event;
        let download = || self.downloads.iter().position(|(id, _)| id == params.text("/guid"));
        match method.as_str() {
            _ if session != BROWSER && !self.sessions.contains(session) => return false,
            "Target.attachedToTarget" if session != BROWSER || self.owns(&params["targetInfo"]) => self.attach(event),
            "Target.detachedFromTarget" if self.sessions.remove(params.text("/sessionId")) => {
                self.detach(params.text("/sessionId"));
            }
            "Browser.downloadWillBegin" if self.frames.contains_key(params.text("/frameId")) => {
                self.downloads.push((params.text("/guid").into(), "inProgress".into()));
            }
            "Browser.downloadProgress" if let Some(at) = download() => {
                self.downloads[at].1 = params.text("/state").into()
            }
            CLOSED => self.lost = Some("the browser has crashed or closed"),
            _ if session == BROWSER => return false,
            "Inspector.targetCrashed" if self.tabs.iter().any(|tab| tab.session == *session) => {
                self.lost = Some("a tab has crashed")
            }
            "Fetch.requestPaused" => self.network.pass_on(event, &self.cause, self.frames.get(params.text("/frameId"))),
            _ if method.starts_with("Network.") => self.network.take(event, &self.cause),
            _ if method.starts_with("Page.") => self.take_from_page(event),
            _ => console::log(event, &self.cause),
        }
        true
    }

    fn owns(&self, target: &Value) -> bool {
        let is_the_browsers_own = ["chrome:", "devtools:"].iter().any(|scheme| target.text("/url").starts_with(scheme));
        target["browserContextId"] == *self.context && target["type"] != "browser_ui" && !is_the_browsers_own
    }

    fn attach(&mut self, Event { params, session: parent, .. }: &Event) {
        let (session, target) = (params.text("/sessionId"), params.text("/targetInfo/targetId"));
        let tell = |method, params| self.devtools.tell(session, method, params);
        let kind = params.text("/targetInfo/type");
        // The browser announces a service worker too, and once is enough.
        if kind == "service_worker" && self.frames.contains_key(target) {
            return tell("Runtime.runIfWaitingForDebugger", json!({}));
        }
        if matches!(kind, "page" | "iframe") {
            tell("Page.enable", json!({}));
            tell("Log.enable", json!({}));
            tell("Page.setInterceptFileChooserDialog", json!({"enabled": true}));
        }
        if kind == "iframe" {
            self.frame_parents.insert(session.into(), parent.clone());
        }
        if kind == "page" {
            tell("Emulation.setDeviceMetricsOverride", self.viewport.clone());
            tell("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
            self.current = self.tabs.len();
            self.tabs.push(Tab::new(session, target, self.popup.take().unwrap_or(Stage::Loaded)));
        }
        tell("Runtime.enable", json!({}));
        tell("Network.enable", json!({}));
        self.network.intercept(session);
        tell("Target.setAutoAttach", attach_paused());
        tell("Runtime.runIfWaitingForDebugger", json!({}));
        self.sessions.insert(session.into());
        self.frames.entry(target.into()).or_default();
    }

    fn detach(&mut self, session: &str) {
        self.frame_parents.remove(session);
        self.network.abandon(|sender, _| sender == session);
        self.tabs.iter_mut().filter(|tab| tab.session == session).for_each(Tab::close);
        if !self.tab().is_open {
            self.current = self.tabs.iter().rposition(|tab| tab.is_open).unwrap_or(self.current);
        }
    }

    fn take_from_page(&mut self, event: &Event) {
        let Event { method, params, session, .. } = event;
        match method.as_str() {
            "Page.javascriptDialogOpening" => self.answer_dialog(event),
            "Page.fileChooserOpened" => self.chooser = Some(params["backendNodeId"].clone()),
            "Page.windowOpen" => {
                self.popup = Some(if params.text("/url").starts_with("http") { Stage::Loading } else { Stage::Loaded });
            }
            "Page.frameAttached" => drop(self.frames.entry(params.text("/frameId").into()).or_default()),
            "Page.frameNavigated" => {
                self.frames.insert(params.text("/frame/id").into(), params.text("/frame/securityOrigin").into());
            }
            _ => {}
        }
        let Some(tab) = self.tabs.iter_mut().find(|tab| tab.session == *session) else { return };
        if !tab.take(event, &self.cause) {
            return;
        }
        if method == "Page.frameNavigated" {
            // The browser does not say that the last page's requests have ended.
            self.network.abandon(|sender, loader| sender == session && params["frame"]["loaderId"] != loader);
        }
        if tab.url != "about:blank" {
            self.visited.push(tab.url.clone());
        }
    }

    /// An open dialog stops its page, so each is answered at once.
    fn answer_dialog(&mut self, Event { params, session, .. }: &Event) {
        let (kind, message, default) = (params.text("/type"), params.text("/message"), params.text("/defaultPrompt"));
        let variable = self.accept_into.take();
        let accept = variable.is_some() || kind == "beforeunload";
        self.devtools.tell(session, "Page.handleJavaScriptDialog", json!({"accept": accept, "promptText": default}));
        match variable {
            Some(name) => self.dialogs.push((name, json!({"message": message, "type": kind, "defaultValue": default}))),
            None if accept => {}
            None => self.cause.warn(format!("dismissed the {kind} \"{message}\"; see `accept next dialog to`")),
        }
    }
}
