//! Going to pages, and waiting for them.

use std::time::Duration;

use haibun_core::event::Timestamp;
use haibun_core::{Failure, Result, check};
use haibun_systems::http::learn_from_url;
use reqwest::Url;
use serde_json::{Value, json};

use super::Page;
use crate::devtools::Fields;
use crate::record::{Record, Stage};

/// How long a navigation or a tab that a page has asked for may take to begin.
const GRACE: Duration = Duration::from_secs(2);
const QUIET: Duration = Duration::from_millis(300);
const LONGEST_SETTLING: Duration = Duration::from_secs(5);

impl Page {
    pub(crate) async fn go_to(&self, address: &str) -> Result {
        learn_from_url(address);
        let is_absolute = |url: &Url| matches!(url.scheme(), "http" | "https" | "file" | "data" | "about");
        let url = Url::parse(address).ok().filter(is_absolute).ok_or_else(|| {
            Failure::error(format!("\"{address}\" is not a URL"))
                .help("write it in full, like https://example.com/login")
        })?;
        if url.origin().is_tuple() {
            self.with(|record| record.trust(url.origin().ascii_serialization()));
        }
        let arrivals = self.record.borrow().tab().arrivals;
        let answer = self.in_time(self.call("Page.navigate", json!({"url": url.as_str()}))).await?;
        let error = answer.text("/errorText");
        // An aborted navigation leaves the tab where it was; any other failure loads an error page.
        if error != "net::ERR_ABORTED" {
            self.arrive_after(arrivals).await?;
        }
        match self.record.borrow().network.status(answer.text("/loaderId")) {
            Some(status @ (..200 | 300..)) => Err(Failure::new(format!("{url} answered with status {status}"))),
            _ if error.is_empty() || answer["isDownload"] == true => Ok(()),
            _ => Err(Failure::no_answer(format!("cannot load {url}: {error}"))),
        }
    }

    pub(crate) async fn reload(&self) -> Result {
        self.travel("Page.reload", json!({})).await
    }

    pub(crate) async fn go_back(&self) -> Result {
        let history = self.call("Page.getNavigationHistory", json!({})).await?;
        let before = history["currentIndex"].as_u64().and_then(|at| at.checked_sub(1));
        let entry = before.and_then(|at| history.pointer(&format!("/entries/{at}")));
        let entry = entry.filter(|entry| entry["url"] != "about:blank");
        let entry = entry.ok_or_else(|| Failure::new("there is no page to go back to"))?;
        self.travel("Page.navigateToHistoryEntry", json!({"entryId": entry["id"]})).await
    }

    /// Waits for the page to load, and then a little for its requests. One that polls forever is no failure.
    pub(crate) async fn settle(&self) -> Result {
        self.load_until(|record| record.tab().stage == Stage::Loaded).await?;
        let began = Timestamp::now();
        let quiet = async {
            loop {
                self.reaches(LONGEST_SETTLING, |record| record.network.in_flight().next().is_none()).await;
                let quiet_for = Timestamp::now().since(self.record.borrow().network.last_activity.max(began));
                match QUIET.checked_sub(quiet_for) {
                    Some(rest) => tokio::time::sleep(rest).await,
                    None if self.record.borrow().network.in_flight().next().is_none() => break,
                    None => {}
                }
            }
        };
        if tokio::time::timeout(LONGEST_SETTLING, quiet).await.is_err() {
            self.cx.warn(format!("the page is still busy after {LONGEST_SETTLING:?}{}", self.waiting_for()));
        }
        Ok(())
    }

    /// Waits until any page or tab that an input has led to can be read.
    pub(super) async fn finish_navigating(&self) -> Result {
        if !self.reaches(GRACE, |record| record.popup.is_none() && record.tab().stage != Stage::Requested).await {
            self.with(Record::expect_nothing);
        }
        self.load_until(|record| record.tab().stage >= Stage::Parsed).await
    }

    async fn travel(&self, method: &str, params: Value) -> Result {
        let arrivals = self.record.borrow().tab().arrivals;
        self.in_time(self.call(method, params)).await?;
        self.arrive_after(arrivals).await?;
        check!(self.record.borrow().tab().is_reachable, "cannot load {}", self.url());
        Ok(())
    }

    async fn arrive_after(&self, arrivals: u32) -> Result {
        let at = self.record.borrow().current;
        self.load_until(|record| record.tabs[at].arrivals > arrivals && record.tabs[at].stage == Stage::Loaded).await
    }

    async fn load_until(&self, is_so: impl Fn(&Record) -> bool) -> Result {
        let is_over = |record: &Record| record.lost.is_some() || is_so(record);
        self.in_time(async { Ok(self.record.subscribe().wait_for(is_over).await.map(drop)?) }).await
    }

    /// A page that is too slow is stopped, since it cannot even be photographed while it waits for an answer.
    async fn in_time<T>(&self, loading: impl Future<Output = Result<T>>) -> Result<T> {
        let deadline = tokio::time::Instant::now() + self.timeout;
        let loaded = tokio::time::timeout_at(deadline, loading).await;
        self.check_alive()?;
        match loaded {
            Ok(loaded) if loaded.is_ok() || tokio::time::Instant::now() < deadline => loaded,
            _ => {
                let failure = format!("the page did not load within {:?}{}", self.timeout, self.waiting_for());
                self.devtools.tell(&self.record.borrow().tab().session, "Page.stopLoading", json!({}));
                Err(Failure::no_answer(failure))
            }
        }
    }

    fn waiting_for(&self) -> String {
        let urls = self.record.borrow().network.in_flight().take(5).collect::<Vec<_>>().join(", ");
        if urls.is_empty() { urls } else { format!(": it waits for {urls}") }
    }
}
