//! A service to test and a backend for telemetry, on one loopback port.

use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::http::StatusCode;
use axum::routing::{any, post};
use tokio::runtime::Runtime;

pub struct Service {
    pub url: String,
    exports: Arc<Mutex<Vec<u8>>>,
    _runtime: Runtime,
}

impl Service {
    /// `/login` answers with `cookie` and `body`. `/v1` accepts OTLP, and `/refusing/v1` does not.
    pub fn start(cookie: &str, body: &str) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (url, exports) = (format!("http://{}", listener.local_addr().unwrap()), Arc::new(Mutex::new(Vec::new())));
        let login = ([("set-cookie", cookie.to_owned()), ("content-type", "application/json".into())], body.to_owned());
        let kept = exports.clone();
        let accept = async move |export: Bytes| {
            kept.lock().unwrap().extend(export);
            [("content-type", "application/x-protobuf")]
        };
        let routes = axum::Router::new()
            .route("/login", any(async move |_: Bytes| login))
            .route("/v1/{signal}", post(accept))
            .route("/refusing/v1/{signal}", post(async |_: Bytes| StatusCode::UNAUTHORIZED));
        runtime.spawn(axum::serve(listener, routes).into_future());
        Self { url, exports, _runtime: runtime }
    }

    /// All the protobuf that was accepted, in which texts stand as they are.
    pub fn exports(&self) -> String {
        String::from_utf8_lossy(&self.exports.lock().unwrap()).into_owned()
    }
}
