//! A site for the browser to visit, which remembers what it was asked.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::extract::{Query, Request, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};

/// A request's method, path and `traceparent`.
pub type Visit = (String, String, Option<String>);

pub struct Site {
    pub url: String,
    visits: Arc<Mutex<Vec<Visit>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Site {
    pub fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (url, visits) = (format!("http://{}", listener.local_addr().unwrap()), Arc::default());
        let router = Router::new().fallback(answer).with_state(Arc::clone(&visits));
        runtime.spawn(async { axum::serve(listener, router).await });
        Self { url, visits, _runtime: runtime }
    }

    pub fn visits(&self) -> Vec<Visit> {
        self.visits.lock().unwrap().iter().filter(|(_, path, _)| path != "/favicon.ico").cloned().collect()
    }

    /// `HAIBUN_ENV` with a name for each page.
    pub fn environment(&self) -> String {
        let pages = ["form", "done", "inaccessible", "unruly", "missing"]
            .map(|page| format!("{page}={}/{page}.html", self.url));
        format!("{0},cookies={1}/api/cookies,never={1}/api/never", pages.join(","), self.url)
    }
}

async fn answer(
    State(visits): State<Arc<Mutex<Vec<Visit>>>>,
    Query(query): Query<HashMap<String, String>>,
    request: Request,
) -> Response {
    let (path, headers) = (request.uri().path().to_owned(), request.headers().clone());
    let header = |name| headers.get(name).map(|value| value.to_str().unwrap().to_owned());
    visits.lock().unwrap().push((request.method().to_string(), path.clone(), header("traceparent")));
    match path.as_str() {
        "/api/cookies" => {
            ([(header::SET_COOKIE, "given=yes; Path=/")], header("cookie").unwrap_or_default()).into_response()
        }
        "/api/away" => Redirect::to(&query["to"]).into_response(),
        "/api/slow" => {
            tokio::time::sleep(Duration::from_millis(700)).await;
            StatusCode::OK.into_response()
        }
        "/api/never" => std::future::pending().await,
        // Any origin may read this, but may add no header.
        _ if let Some(name) = path.strip_prefix("/api/") => {
            ([(header::ACCESS_CONTROL_ALLOW_ORIGIN, "*")], name.to_owned()).into_response()
        }
        _ => match std::fs::read_to_string(format!("{}/tests/browser/pages{path}", env!("CARGO_MANIFEST_DIR"))) {
            Ok(page) if path.ends_with(".html") => Html(page).into_response(),
            Ok(text) => text.into_response(),
            Err(_) => StatusCode::NOT_FOUND.into_response(),
        },
    }
}
