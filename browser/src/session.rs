//! One test's share of the browser: a context with cookies, storage and tabs of its own.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use haibun_core::{Cleanup, Context, Failure, Reporter, Result, async_trait};
use haibun_systems::http::{self, Cookie, Observed};
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::browser::Browser;
use crate::devtools::{BROWSER, DevTools, Event, Fields};
use crate::record::{Network, Record, learn_cookie};

/// The least time that the browser gets to answer, however short the test's own timeout.
pub(crate) const PATIENCE: Duration = Duration::from_secs(15);

pub(crate) struct Session {
    pub(crate) devtools: DevTools,
    pub(crate) record: watch::Sender<Record>,
    pub(crate) downloads: Option<PathBuf>,
    context: String,
}

impl Session {
    /// Opens a blank tab. The clean-up closes the context, and passes the turn on.
    pub(crate) async fn open(cx: &Context) -> Result<(Rc<Self>, Cleanup)> {
        let (browser, turn) = Browser::take_turn(cx).await?;
        let devtools = browser.devtools.clone();
        let created = devtools.call(BROWSER, "Target.createBrowserContext", json!({"disposeOnDetach": true})).await?;
        let context = created.text("/browserContextId").to_owned();
        let network = Network::new(devtools.clone(), cx.collects_payloads());
        let record = Record::new(devtools.clone(), &context, Reporter::clone(cx), viewport(&browser), network);
        let record = watch::Sender::new(record);
        let follower = record.clone();
        devtools.listen(&context, move |event: &Event| follower.send_if_modified(|record| record.take(event)));
        let session = Rc::new(Self { devtools, record, downloads: browser.downloads.clone(), context });
        let (context, record) = (session.context.clone(), session.record.clone());
        let close = cx.clean_up(move || {
            browser.devtools.stop_listening(&context);
            browser.devtools.tell(BROWSER, "Target.disposeBrowserContext", json!({"browserContextId": context}));
            record.send_modify(Record::close);
            drop(turn);
        });
        let behavior = match &session.downloads {
            Some(folder) => json!({"behavior": "allowAndName", "downloadPath": folder, "eventsEnabled": true}),
            None => json!({"behavior": "deny"}),
        };
        session.ask("Browser.setDownloadBehavior", behavior).await?;
        session.open_tab().await?;
        http::share_with(cx, session.clone()).await?;
        Ok((session, close))
    }

    pub(crate) async fn open_tab(&self) -> Result {
        let created = self.ask("Target.createTarget", json!({"url": "about:blank"})).await?;
        let session = |record: &Record| {
            record.tabs.iter().find(|tab| tab.frame == created.text("/targetId")).map(|tab| tab.session.clone())
        };
        self.reaches(PATIENCE, |record| session(record).is_some()).await;
        let session = session(&self.record.borrow()).ok_or_else(|| Failure::no_answer("no tab opened"))?;
        // Until its process has answered, it has not heard what to report, and a navigation would go unseen.
        self.devtools.call(&session, "Page.getFrameTree", json!({})).await.map(drop)
    }

    /// Whether the record comes to be so in time.
    pub(crate) async fn reaches(&self, time: Duration, is_so: impl FnMut(&Record) -> bool) -> bool {
        matches!(tokio::time::timeout(time, self.record.subscribe().wait_for(is_so)).await, Ok(Ok(_)))
    }

    /// Reads or changes the record.
    pub(crate) fn with<T>(&self, work: impl FnOnce(&mut Record) -> T) -> T {
        let mut result = None;
        self.record.send_modify(|record| result = Some(work(record)));
        result.expect("the work is done at once")
    }

    /// The name and value of every cookie, of any site.
    pub(crate) async fn all_cookies(&self) -> Result<Vec<(String, String)>> {
        Ok(pairs(&self.ask("Storage.getCookies", json!({})).await?))
    }

    /// Calls the browser about this context.
    async fn ask(&self, method: &str, mut params: Value) -> Result<Value> {
        params["browserContextId"] = self.context.as_str().into();
        self.devtools.call(BROWSER, method, params).await
    }
}

/// A browser without a window has no real screen either.
fn viewport(browser: &Browser) -> Value {
    let (width, height) = if browser.is_headless { (1920, 1080) } else { (0, 0) };
    json!({"width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": false, "screenWidth": width, "screenHeight": height})
}

fn pairs(answer: &Value) -> Vec<(String, String)> {
    let pairs = answer.items("/cookies").iter().map(|cookie| (cookie.text("/name"), cookie.text("/value")));
    pairs.inspect(|(_, value)| learn_cookie(value)).map(|(name, value)| (name.into(), value.into())).collect()
}

#[async_trait(?Send)]
impl http::Page for Session {
    async fn cookies(&self, url: &str) -> Result<Vec<(String, String)>> {
        let tab = self.record.borrow().tab().session.clone();
        Ok(pairs(&self.devtools.call(&tab, "Network.getCookies", json!({"urls": [url]})).await?))
    }

    async fn set_cookie(&self, cookie: &Cookie) -> Result {
        let mut fields = json!({
            "url": cookie.url,
            "name": cookie.name,
            "value": cookie.value,
            // A leading dot is what makes a cookie reach subdomains.
            "domain": cookie.domain.as_ref().map(|domain| format!(".{}", domain.trim_start_matches('.'))),
            "path": cookie.path,
            "secure": cookie.secure,
            "httpOnly": cookie.http_only,
            "sameSite": cookie.same_site,
            // Zero and less would mean a session cookie.
            "expires": cookie.expires.map(|seconds| seconds.max(1)),
        });
        fields.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        self.ask("Storage.setCookies", json!({"cookies": [fields]})).await.map(drop)
    }

    async fn requests(&self) -> Result<Vec<Observed>> {
        Ok(self.record.borrow().network.observed())
    }
}
