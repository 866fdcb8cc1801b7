//! The `http-trace` observation sources.

use std::collections::BTreeMap;
use std::time::Duration;

use haibun_core::{Observation, Result, Steps};
use reqwest::Url;

use super::Http;

/// A request that a step or a page has sent.
#[derive(Clone, Debug)]
pub struct Observed {
    /// Its method.
    pub method: String,
    /// Its URL.
    pub url: String,
    /// The status of its response, if it got one.
    pub status: Option<u16>,
    /// How long it took.
    pub time: Duration,
}

pub(super) fn sources(steps: &mut Steps<Http>) {
    steps.observation_source("http-trace", async |http: &mut Http, _| {
        Ok((1..).zip(http.observed().await?).map(|(number, request)| request.observation(number)).collect())
    });
    steps.observation_source("http-trace hosts", async |http: &mut Http, _| {
        let mut counts = BTreeMap::<String, usize>::new();
        for url in http.observed().await?.iter().filter_map(|request| Url::parse(&request.url).ok()) {
            url.host_str().into_iter().for_each(|host| *counts.entry(host.into()).or_default() += 1);
        }
        Ok(counts.into_iter().map(|(host, count)| Observation::new(host).with("count", count)).collect())
    });
}

impl Http {
    async fn observed(&self) -> Result<Vec<Observed>> {
        let mut requests = self.client.observed.clone();
        if let Some(page) = self.client.cookies.page() {
            requests.extend(page.requests().await?);
        }
        Ok(requests)
    }
}

impl Observed {
    fn observation(self, number: u32) -> Observation {
        let observation = Observation::new(format_args!("req-{number}")).with("method", self.method);
        let observation = observation.with("url", self.url).with("time", self.time.as_millis());
        self.status.into_iter().fold(observation, |observation, status| observation.with("status", status))
    }
}
