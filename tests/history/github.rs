//! A local stand-in for GitHub's issues API, which holds its clients to the documented rules.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use axum::extract::{Path, Query, Request, State};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, patch, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

pub const TOKEN: &str = "ghp_onlyForTheLocalServer";

/// What becomes of a request that changes something.
pub enum Mishap {
    /// 403, with `retry-after`.
    SecondaryLimit,
    /// 429, with `x-ratelimit-reset` this many seconds ahead.
    PrimaryLimit(u64),
    /// It has its effect, and is answered with 502.
    LostAnswer,
}

#[derive(Default)]
pub struct Tracker {
    pub issues: Vec<Value>,
    pub comments: Vec<(usize, String)>,
    pub mishaps: VecDeque<Mishap>,
    pub changes: usize,
    last_change: Option<Instant>,
    closed_until: Option<SystemTime>,
}

impl Tracker {
    pub fn add(&mut self, mut issue: Value) -> Value {
        (issue["number"], issue["state"]) = ((self.issues.len() + 1).into(), "open".into());
        self.issues.push(issue.clone());
        issue
    }
}

type Shared = Arc<Mutex<Tracker>>;

pub struct GitHub {
    pub url: String,
    tracker: Shared,
    _runtime: Runtime,
}

impl GitHub {
    pub fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let (listener, tracker) = (runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")), Shared::default());
        let listener = listener.unwrap();
        let url = format!("http://{}/api/v3", listener.local_addr().unwrap());
        let routes = Router::new()
            .route("/api/v3/repos/tea/shop/issues", get(list).post(create))
            .route("/api/v3/repositories/42/issues", get(list))
            .route("/api/v3/repos/tea/shop/issues/{number}", patch(edit))
            .route("/api/v3/repos/tea/shop/issues/{number}/comments", post(comment))
            .layer(from_fn_with_state(tracker.clone(), guard));
        runtime.spawn(axum::serve(listener, routes.with_state(tracker.clone())).into_future());
        Self { url, tracker, _runtime: runtime }
    }

    pub fn tracker(&self) -> MutexGuard<'_, Tracker> {
        self.tracker.lock().unwrap()
    }
}

fn refusal(status: u16, message: &str) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(json!({ "message": message }))).into_response()
}

async fn guard(State(tracker): State<Shared>, request: Request, next: Next) -> Response {
    let mishap = match admit(&mut tracker.lock().unwrap(), &request) {
        Ok(mishap) => mishap,
        Err((status, message)) => return refusal(status, message),
    };
    let close_until = |time| tracker.lock().unwrap().closed_until = Some(time);
    match mishap {
        None => next.run(request).await,
        Some(Mishap::LostAnswer) => (StatusCode::BAD_GATEWAY, next.run(request).await).into_response(),
        Some(Mishap::SecondaryLimit) => {
            close_until(SystemTime::now() + Duration::from_secs(2));
            ([("retry-after", "2")], refusal(403, "You have exceeded a secondary rate limit")).into_response()
        }
        Some(Mishap::PrimaryLimit(seconds)) => {
            let reset = UNIX_EPOCH.elapsed().unwrap().as_secs() + seconds;
            close_until(UNIX_EPOCH + Duration::from_secs(reset));
            let headers = [("x-ratelimit-remaining", "0".into()), ("x-ratelimit-reset", reset.to_string())];
            (headers, refusal(429, "API rate limit exceeded")).into_response()
        }
    }
}

/// What GitHub only advises is a 400 here, which no client tries again.
fn admit(tracker: &mut Tracker, request: &Request) -> Result<Option<Mishap>, (u16, &'static str)> {
    let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap());
    if header("authorization") != Some(&format!("Bearer {TOKEN}")) {
        return Err((401, "Bad credentials"));
    } else if header("user-agent").is_none() || header("accept") != Some("application/vnd.github+json") {
        return Err((400, "a header is missing"));
    } else if tracker.closed_until.is_some_and(|time| SystemTime::now() < time) {
        return Err((400, "the rate limit was not waited out"));
    } else if request.method() == Method::GET {
        tracker.last_change = None;
        return Ok(None);
    } else if tracker.last_change.replace(Instant::now()).is_some_and(|last| last.elapsed() < Duration::from_secs(1)) {
        return Err((400, "two changes in one second"));
    }
    tracker.changes += 1;
    Ok(tracker.mishaps.pop_front())
}

async fn list(
    State(tracker): State<Shared>,
    Query(query): Query<HashMap<String, String>>,
    asked: HeaderMap,
) -> Response {
    let get = |name, usual| query.get(name).map_or(usual, String::as_str);
    let (state, direction) = (get("state", "open"), get("direction", "desc"));
    let [size, page] = [get("per_page", "30"), get("page", "1")].map(|it| it.parse::<usize>().unwrap().min(100));
    let mut issues = tracker.lock().unwrap().issues.clone();
    issues.retain(|issue| state == "all" || issue["state"] == state);
    if direction == "desc" {
        issues.reverse();
    }
    let link = |page, relation| {
        let base = format!("http://{}/api/v3/repositories/42", asked["host"].to_str().unwrap());
        format!("<{base}/issues?state={state}&direction={direction}&per_page={size}&page={page}>; rel=\"{relation}\"")
    };
    let links = [Some(link(1, "first")), (page * size < issues.len()).then(|| link(page + 1, "next"))];
    let issues: Vec<_> = issues.into_iter().skip((page - 1) * size).take(size).collect();
    ([("link", links.into_iter().flatten().collect::<Vec<_>>().join(", "))], Json(issues)).into_response()
}

async fn create(State(tracker): State<Shared>, Json(issue): Json<Value>) -> Response {
    let length = |field| issue[field].as_str().unwrap().chars().count();
    if !(1..=256).contains(&length("title")) || length("body") > 65_536 {
        return refusal(422, "Validation Failed");
    }
    (StatusCode::CREATED, Json(tracker.lock().unwrap().add(issue))).into_response()
}

async fn edit(State(tracker): State<Shared>, Path(number): Path<usize>, Json(fields): Json<Value>) -> Json<Value> {
    let issue = &mut tracker.lock().unwrap().issues[number - 1];
    issue.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    Json(issue.clone())
}

async fn comment(State(tracker): State<Shared>, Path(number): Path<usize>, Json(fields): Json<Value>) -> Response {
    tracker.lock().unwrap().comments.push((number, fields["body"].as_str().unwrap().into()));
    (StatusCode::CREATED, Json(fields)).into_response()
}
