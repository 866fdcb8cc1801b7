//! A loopback OTLP receiver, for HTTP and gRPC on one port, that answers as a test tells it to.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, HeaderValue, Uri};
use axum::response::Response;
use axum::serve::Listener;
use haibun_monitor_otel::otlp;
use http_body_util::{BodyExt, Full};
use opentelemetry_proto::tonic::collector::trace::v1::{ExportTracePartialSuccess, ExportTraceServiceResponse};
use prost::Message;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;

use crate::telemetry::Telemetry;

/// How to answer one request.
#[derive(Clone, Copy)]
pub enum Reply {
    Accept,
    /// Accepts it after a while.
    Slow(Duration),
    /// Keeps all but the last so many spans.
    Partial(usize),
    /// Keeps nothing, and answers with this HTTP status or gRPC code, and a message.
    Fail(u16, u8),
    /// Answers 429 with `Retry-After: 1`.
    Throttle,
    /// Answers 200 with HTML, as a login page does.
    Page,
    Hang,
}

/// A request as it came.
#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub headers: HeaderMap,
    pub bytes: usize,
}

type Script = Box<dyn FnMut(&str) -> Reply + Send>;

struct Memory {
    script: Script,
    requests: Vec<Request>,
    kept: Telemetry,
}

pub struct Receiver {
    /// Bound but never listening: it keeps the port ours, and closed, while the receiver is stopped.
    reservation: TcpSocket,
    tls: Option<TlsAcceptor>,
    runtime: Option<Runtime>,
    memory: Arc<Mutex<Memory>>,
}

impl Receiver {
    pub fn accepting() -> Self {
        Self::answering(|_| Reply::Accept)
    }

    /// `script` gets `traces`, `logs` or `metrics`.
    pub fn answering(script: impl FnMut(&str) -> Reply + Send + 'static) -> Self {
        let mut receiver = Self::stopped();
        receiver.answer(script);
        receiver.start();
        receiver
    }

    pub fn with_tls(config: rustls::ServerConfig) -> Self {
        let mut receiver = Self { tls: Some(Arc::new(config).into()), ..Self::stopped() };
        receiver.start();
        receiver
    }

    /// One that refuses connections until it is started.
    pub fn stopped() -> Self {
        let memory = Memory { script: Box::new(|_| Reply::Accept), requests: Vec::new(), kept: Telemetry::default() };
        Self {
            reservation: bind(([127, 0, 0, 1], 0).into()),
            tls: None,
            runtime: None,
            memory: Arc::new(memory.into()),
        }
    }

    pub fn answer(&self, script: impl FnMut(&str) -> Reply + Send + 'static) {
        self.memory.lock().unwrap().script = Box::new(script);
    }

    pub fn start(&mut self) {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(async { bind(self.address()).listen(128).unwrap() });
        let app =
            axum::Router::new().fallback(receive).layer(DefaultBodyLimit::disable()).with_state(self.memory.clone());
        match self.tls.clone() {
            Some(acceptor) => runtime.spawn(axum::serve(TlsListener(listener, acceptor), app).into_future()),
            None => runtime.spawn(axum::serve(listener, app).into_future()),
        };
        self.runtime = Some(runtime);
    }

    /// Closes the port and every connection.
    pub fn stop(&mut self) {
        self.runtime = None;
    }

    pub fn address(&self) -> SocketAddr {
        self.reservation.local_addr().unwrap()
    }

    pub fn http(&self) -> String {
        format!("http://{}", self.address())
    }

    pub fn grpc(&self) -> String {
        self.address().to_string()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.memory.lock().unwrap().requests.clone()
    }

    pub fn kept(&self) -> Telemetry {
        self.memory.lock().unwrap().kept.clone()
    }

    pub fn wait_for_a_span(&self) {
        for _ in 0..6000 {
            if !self.memory.lock().unwrap().kept.spans.is_empty() {
                return;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        panic!("no span came");
    }
}

fn bind(address: SocketAddr) -> TcpSocket {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    // Elsewhere, two sockets share a port only with this.
    #[cfg(all(unix, not(target_os = "linux")))]
    socket.set_reuseport(true).unwrap();
    socket.bind(address).unwrap();
    socket
}

async fn receive(State(memory): State<Arc<Mutex<Memory>>>, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let has = |name: &str, value: &str| headers.get(name).is_some_and(|given| given == value);
    let is_grpc = has("content-type", "application/grpc");
    let signal = ["logs", "metrics"].into_iter().find(|name| uri.path().contains(name)).unwrap_or("traces");
    let content = match is_grpc {
        true => otlp::grpc_message(&body, usize::MAX).unwrap().into_owned(),
        false if has("content-encoding", "gzip") => otlp::gunzip(&body, usize::MAX).unwrap(),
        false => body.to_vec(),
    };
    let reply = {
        let Memory { script, requests, kept } = &mut *memory.lock().unwrap();
        requests.push(Request { path: uri.path().into(), headers: headers.clone(), bytes: body.len() });
        let reply = script(signal);
        match reply {
            Reply::Accept if has("content-type", "application/json") => kept.add_json(&content),
            Reply::Accept | Reply::Slow(_) => kept.add_protobuf(signal, &content),
            Reply::Partial(rejected) => {
                kept.add_protobuf(signal, &content);
                kept.spans.truncate(kept.spans.len() - rejected);
            }
            _ => {}
        }
        reply
    };
    let mut success = ExportTraceServiceResponse::default();
    let response = Response::builder();
    match reply {
        Reply::Accept => {}
        Reply::Slow(delay) => tokio::time::sleep(delay).await,
        Reply::Hang => std::future::pending().await,
        Reply::Partial(count) => {
            let partial = ExportTracePartialSuccess { rejected_spans: count as i64, error_message: "too old".into() };
            success.partial_success = Some(partial);
        }
        Reply::Fail(_, code) if is_grpc => {
            let response = response.header("grpc-status", u16::from(code)).header("grpc-message", "not%20today");
            return response.header("content-type", "application/grpc").body(Body::empty()).unwrap();
        }
        Reply::Fail(status, _) => return response.status(status).body("not today".into()).unwrap(),
        Reply::Throttle => return response.status(429).header("retry-after", "1").body(Body::empty()).unwrap(),
        Reply::Page => return response.body("<html>Please log in</html>".into()).unwrap(),
    }
    if !is_grpc {
        return response.body(success.encode_to_vec().into()).unwrap();
    }
    let trailers = HeaderMap::from_iter([("grpc-status".parse().unwrap(), HeaderValue::from(0))]);
    let body = Full::new(Bytes::from(otlp::grpc_frame(&success.encode_to_vec(), false)));
    let body = Body::new(body.with_trailers(async { Some(Ok(trailers)) }));
    response.header("content-type", "application/grpc").body(body).unwrap()
}

struct TlsListener(TcpListener, TlsAcceptor);

impl Listener for TlsListener {
    type Io = tokio_rustls::server::TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (stream, address) = Listener::accept(&mut self.0).await;
            if let Ok(stream) = self.1.accept(stream).await {
                return (stream, address);
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }
}
