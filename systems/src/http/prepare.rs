//! Steps that shape requests: `use` for all later ones, `add` for the next.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use haibun_core::{Arg, Context, Failure, Name, Result, Steps, Table, Text, secret};
use percent_encoding::percent_decode_str;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, USER_AGENT};
use reqwest::{Method, Url};

use super::body::{Body, Field};
use super::message::{Request, header_text};
use super::{BASE_URL, Http, Interval, learn_from_url, template};

#[derive(Clone, Default)]
pub(super) struct NextRequest {
    pub(super) headers: HeaderMap,
    query: Vec<(Text, Text)>,
    pub(super) fields: Vec<(Text, Field)>,
    /// Whether it is kept only for `until` to try again. A waypoint that adds its parts anew starts afresh.
    pub(super) is_retained: bool,
}

type Add = fn(&mut Http, Text, Text) -> Result;

#[rustfmt::skip]
pub(super) fn steps(steps: &mut Steps<Http>) {
    steps.step("use base URL {url}", Http::use_base_url).action("useBaseUrl")
        .about("Sets what stands before each later URL that has no scheme.");
    steps.step("API user agent is {agent}", |http: &mut Http, agent: Arg| http.use_header("user-agent", &template::text(&agent)?))
        .action("setApiUserAgent").about("Sets the `User-Agent` of later requests.");
    steps.step("use Authorization Basic header with {username}, {password}", |http: &mut Http, user: Arg, password: Arg| {
        http.use_header("authorization", &basic(&template::text(&user)?, &template::text(&password)?))
    }).action("addBasicAuthCredentials").about("Sends a name and password with later requests.");
    steps.step("use Authorization Bearer header with {token}", |http: &mut Http, token: Arg| http.use_bearer(&template::text(&token)?))
        .action("addAuthBearerToken").about("Sends a token with later requests.");
    pair(steps, "use header", "useHeader", "Sends headers with all later requests.", |http, name, value| http.use_header(&name, &value));
    steps.step("stop using header {name}", Http::stop_using_header).action("stopUsingHeader")
        .about("Leaves a header out of later requests.");
    steps.step("use cookie {name} with {value}", Http::use_cookie).action("useCookie")
        .about("Stores a cookie for the host of the base URL.");
    steps.step("clear HTTP cookies", |http: &mut Http| http.client.cookies.clear()).action("clearCookies")
        .about("Forgets the test's cookies.");
    steps.step("use HTTP timeout of {time}", |http: &mut Http, time: Interval| http.client.timeout = Some(time.0))
        .action("useTimeout").about("Sets how long each later request may take, such as `5s`.");
    steps.step("do not follow redirects", |http: &mut Http| http.client.stops_at_redirects = true)
        .action("stopAtRedirects").about("Makes a redirect the response to check.");
    steps.step("follow redirects", |http: &mut Http| http.client.stops_at_redirects = false)
        .action("followRedirects").about("Follows redirects again, as at first.");
    steps.step("trust certificates from {file}", |http: &mut Http, file: Arg| http.client.trust(&template::text(&file)?))
        .action("trustCertificates").about("Trusts the certificate authorities in a PEM file, beside the system's.");

    pair(steps, "add request header", "addHeader", "Adds headers to the next request.", |http, name, value| {
        header(&name, &value).map(|(name, value)| _ = http.next().headers.append(name, value))
    });
    pair(steps, "add query parameter", "addQueryParameter", "Adds to the query of the next request.", |http, name, value| {
        http.next().query.push((name, value));
        Ok(())
    });
    pair(steps, "add form field", "addFormField", "Adds to the form that the next request sends.", |http, name, value| {
        http.add_field(name, Field::Plain(value))
    });
    pair(steps, "add multipart field", "addMultipartField", "Adds to the next request's form, and makes it multipart.", |http, name, value| {
        http.add_field(name, Field::Part(value))
    });
    steps.step("add multipart file {name} from {file}", |http: &mut Http, name: Name, file: Arg| {
        http.add_field(name.0, Field::File(template::text(&file)?))
    }).action("addMultipartFile").about("Adds a file to the next request's form, and makes it multipart.");
}

/// Adds a step for one name and value, and its plural for a table of them.
fn pair(steps: &mut Steps<Http>, opening: &str, action: &'static str, about: &'static str, add: Add) {
    let add = move |http: &mut Http, name: Text, value: Text| {
        secret::learn_named(&name, &value);
        add(http, name, value)
    };
    let one = move |http: &mut Http, name: Name, value: Arg| add(http, name.0, template::text(&value)?);
    steps.step(&format!("{opening} {{name}} with {{value}}"), one).action(action).about(about);
    let many = move |http: &mut Http, cx: Context, table: Table| {
        template::pairs(&cx, &table)?.into_iter().try_for_each(|(name, value)| add(http, name, value))
    };
    steps.step(&format!("{opening}s:"), many).action(format!("{action}s")).about(about);
}

impl Http {
    pub(super) fn next(&mut self) -> &mut NextRequest {
        if self.next.is_retained {
            self.next = NextRequest::default();
        }
        &mut self.next
    }

    fn add_field(&mut self, name: Text, field: Field) -> Result {
        self.next().fields.push((name, field));
        Ok(())
    }

    fn use_base_url(&mut self, url: Arg) -> Result {
        self.base_url = Some(parse_url(&template::url(&url)?)?.into());
        Ok(())
    }

    fn use_header(&mut self, name: &str, value: &str) -> Result {
        header(name, value).map(|(name, value)| _ = self.headers.insert(name, value))
    }

    pub(super) fn use_bearer(&mut self, token: &str) -> Result {
        self.use_header("authorization", &format!("Bearer {token}"))
    }

    /// After a misspelt name, a test of what strangers may do would still be logged in.
    fn stop_using_header(&mut self, name: Name) -> Result {
        let unused = || Failure::error(format!("the header {name} is not in use"));
        self.headers.remove(&*name).map(drop).ok_or_else(unused)
    }

    async fn use_cookie(&mut self, cx: Context, name: Name, value: Arg) -> Result {
        let value = template::text(&value)?;
        secret::learn_named("cookie", &format!("{name}={value}"));
        let is_misfit = |c: char| c == ';' || c.is_control();
        if name.is_empty() || name.contains('=') || name.contains(is_misfit) || value.contains(is_misfit) {
            return Err(Failure::error("a cookie cannot hold `;` or a control character, nor its name `=`"));
        }
        let url = self.resolve(&cx, "/")?;
        self.client.cookies.set(&format!("{name}={value}; Path=/"), &url).await
    }

    /// The `Content-Type` that a step has given the next request.
    pub(super) fn declared_type(&self) -> Option<String> {
        self.next.headers.get(CONTENT_TYPE).or(self.headers.get(CONTENT_TYPE)).map(|kind| header_text(kind).into())
    }

    /// A path is added to the base URL's path, and a query to its query.
    pub(super) fn resolve(&self, cx: &Context, endpoint: &str) -> Result<Url> {
        if endpoint.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(char::is_alphanumeric)) {
            return parse_url(endpoint);
        }
        let Some(base) = self.base_url.clone().map_or_else(|| cx.setting_if_set(BASE_URL), |base| Ok(Some(base)))?
        else {
            return Err(Failure::error(format!("\"{endpoint}\" is not a whole URL, and there is no base URL"))
                .help("first say `use base URL \"http://localhost:8080\"`, or set HAIBUN_O_HTTP_BASE_URL"));
        };
        let (base, base_query) = base.split_once('?').unwrap_or((&base, ""));
        let mut url = parse_url(&format!("{}/{}", base.trim_end_matches('/'), endpoint.trim_start_matches('/')))?;
        if !base_query.is_empty() {
            url.query_pairs_mut().extend_pairs(form_urlencoded::parse(base_query.as_bytes()));
        }
        Ok(url)
    }

    /// The request with all that earlier steps have prepared.
    pub(super) async fn prepared(&self, method: &str, mut url: Url, body: Option<Body>) -> Result<Request> {
        let NextRequest { headers, query, fields, .. } = &self.next;
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        }
        let body = match (body, fields.is_empty()) {
            (Some(_), false) => return Err(Failure::error("a request cannot have both form fields and a body")),
            (None, false) => Some(Body::form(fields).await?),
            (body, true) => body,
        };
        let mut request = plain(method, url, body)?;
        // A form's own type beats that for all requests, which is usually JSON.
        let form_type = request.headers.get(CONTENT_TYPE).filter(|_| !fields.is_empty()).cloned();
        request.headers.extend(self.headers.clone());
        if let Some(kind) = form_type {
            request.headers.insert(CONTENT_TYPE, kind);
        }
        request.headers.extend(headers.clone());
        Ok(Request { uses_cookies: true, ..request })
    }
}

/// A request without the test's headers and cookies.
pub(super) fn plain(method: &str, mut url: Url, body: Option<Body>) -> Result<Request> {
    let method = Method::from_bytes(method.to_ascii_uppercase().as_bytes())
        .map_err(|_| Failure::error(format!("\"{method}\" is not an HTTP method")))?;
    let mut headers = HeaderMap::new();
    headers.insert(USER_AGENT, HeaderValue::from_static(concat!("haibun/", env!("CARGO_PKG_VERSION"))));
    headers.insert(ACCEPT, HeaderValue::from_static("*/*"));
    if !url.username().is_empty() || url.password().is_some() {
        let decode = |part| percent_decode_str(part).decode_utf8_lossy();
        let credentials = basic(&decode(url.username()), &decode(url.password().unwrap_or_default()));
        headers.insert(AUTHORIZATION, credentials.try_into()?);
        _ = (url.set_username(""), url.set_password(None));
    }
    headers.extend(body.as_ref().map(|body| header("content-type", &body.content_type)).transpose()?);
    let body = body.map(|body| body.bytes).unwrap_or_default();
    Ok(Request { method, url, headers, body, uses_cookies: false, is_probe: false, resends: 0, time_left: None })
}

fn parse_url(text: &str) -> Result<Url> {
    secret::learn_from(text);
    learn_from_url(text);
    match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Ok(_) => Err(Failure::error(format!("\"{text}\" does not start with http:// or https://"))),
        Err(error) => Err(Failure::error(format!("\"{text}\" is not a URL: {error}"))),
    }
}

pub(super) fn header_name(name: &str) -> Result<HeaderName> {
    name.parse().map_err(|_| Failure::error(format!("\"{name}\" cannot be the name of a header")))
}

pub(super) fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue)> {
    secret::learn_named(name, value);
    let misfit = |_| Failure::error(format!("the header {name} cannot hold a line break or control character"));
    Ok((header_name(name)?, HeaderValue::from_bytes(value.as_bytes()).map_err(misfit)?))
}

fn basic(user: &str, password: &str) -> String {
    secret::learn(password);
    format!("Basic {}", STANDARD.encode(format!("{user}:{password}")))
}
