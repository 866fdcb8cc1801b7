//! A test's cookies, which a browser's page keeps once one is open.

use std::collections::HashSet;
use std::rc::Rc;

use cookie_store::{CookieDomain, CookieExpiration, CookieStore};
use haibun_core::{Context, Failure, Result, async_trait};
use reqwest::Url;

use super::{Http, Observed};

/// A browser's page, as the HTTP steps see it.
#[async_trait(?Send)]
pub trait Page {
    /// The names and values of the cookies that it would send to `url`.
    async fn cookies(&self, url: &str) -> Result<Vec<(String, String)>>;

    /// Stores a cookie, or deletes it if it has expired.
    async fn set_cookie(&self, cookie: &Cookie) -> Result;

    /// All the requests that it has sent, oldest first.
    async fn requests(&self) -> Result<Vec<Observed>>;
}

/// A cookie that a response has set.
#[derive(Clone)]
pub struct Cookie {
    /// A URL on the host that set it.
    pub url: String,
    /// Its name.
    pub name: String,
    /// Its value.
    pub value: String,
    /// The domain whose hosts all get it. Without one, only the host of `url` does.
    pub domain: Option<String>,
    /// The path below which it is sent.
    pub path: String,
    /// Whether it is sent only over secure connections.
    pub secure: bool,
    /// Whether scripts cannot read it.
    pub http_only: bool,
    /// `Strict`, `Lax` or `None`.
    pub same_site: Option<String>,
    /// When it ends, in seconds since 1970.
    pub expires: Option<i64>,
}

/// Hands `page` the cookies that the test's requests have got so far. From then on the page keeps them all, and its
/// requests are in the `http-trace` sources.
pub async fn share_with(cx: &Context, page: Rc<dyn Page>) -> Result {
    let mut http = cx.stepper::<Http>().await?;
    let jar = &mut http.client.cookies;
    for cookie in std::mem::take(&mut jar.store).iter_unexpired() {
        let scheme = if cookie.secure() == Some(true) { "https" } else { "http" };
        page.set_cookie(&Cookie::new(cookie, format!("{scheme}://{}/", String::from(&cookie.domain)))).await?;
    }
    jar.page = Some(page);
    Ok(())
}

#[derive(Default)]
pub(super) struct Jar {
    store: CookieStore,
    page: Option<Rc<dyn Page>>,
    /// The origin and name of each cookie that was set. Cookies themselves do not tell ports apart.
    setters: HashSet<(String, String)>,
}

impl Jar {
    pub(super) fn page(&self) -> Option<&Rc<dyn Page>> {
        self.page.as_ref()
    }

    /// The pairs to send to `url`, where a request to `first` has led.
    pub(super) async fn pairs(&self, url: &Url, first: &Url) -> Result<Vec<String>> {
        let mut cookies = match &self.page {
            Some(page) => page.cookies(url.as_str()).await?,
            None => {
                let mut cookies = self.store.matches(url);
                cookies.sort_by_key(|cookie| (std::cmp::Reverse(cookie.path.len()), cookie.name()));
                cookies.iter().map(|cookie| (cookie.name().into(), cookie.value().into())).collect()
            }
        };
        if !cookies.is_empty() && url.host() == first.host() && url.port() != first.port() {
            cookies.retain(|(name, _)| self.setters.contains(&(url.origin().ascii_serialization(), name.clone())));
        }
        Ok(cookies.into_iter().map(|(name, value)| format!("{name}={value}")).collect())
    }

    /// As in a browser, a cookie that is malformed or for another domain is ignored.
    pub(super) async fn set(&mut self, set_cookie: &str, url: &Url) -> Result {
        let Ok(cookie) = cookie_store::Cookie::parse(set_cookie.to_owned(), url) else { return Ok(()) };
        self.setters.insert((url.origin().ascii_serialization(), cookie.name().into()));
        match &self.page {
            Some(page) => page.set_cookie(&Cookie::new(&cookie, url.to_string())).await?,
            None => _ = self.store.insert(cookie, url),
        }
        Ok(())
    }

    pub(super) fn clear(&mut self) -> Result {
        if self.page.is_some() {
            return Err(Failure::error("the cookies belong to the open page").help("log out through the page"));
        }
        *self = Self::default();
        Ok(())
    }
}

impl Cookie {
    fn new(cookie: &cookie_store::Cookie<'_>, url: String) -> Self {
        Self {
            url,
            name: cookie.name().into(),
            value: cookie.value().into(),
            domain: if let CookieDomain::Suffix(domain) = &cookie.domain { Some(domain.clone()) } else { None },
            path: String::from(&cookie.path),
            secure: cookie.secure() == Some(true),
            http_only: cookie.http_only() == Some(true),
            same_site: cookie.same_site().map(|policy| policy.to_string()),
            expires: match cookie.expires {
                CookieExpiration::AtUtc(time) => Some(time.unix_timestamp().max(1)),
                CookieExpiration::SessionEnd => None,
            },
        }
    }
}
