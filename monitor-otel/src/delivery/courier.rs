//! Posts requests to one endpoint, again and again until each is settled.
//!
//! A unary gRPC call is an HTTP/2 request with a five-byte frame and a status in the trailers, so one client serves
//! both transports.

use std::sync::mpsc::Sender;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, TE};
use reqwest::{Body, Client, redirect};
use tokio::sync::{Semaphore, watch};

use super::answer::{ANSWER_BYTES, Answer, AnyError};
use crate::otlp;
use crate::settings::{Endpoint, Protocol};
use crate::signal::{Batch, Signal};

/// Requests in flight at once. More would overflow the listen queue of small servers.
const PARALLEL: usize = 4;
const FIRST_BACKOFF: Duration = Duration::from_millis(50);
const LONGEST_BACKOFF: Duration = Duration::from_secs(1);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(60);

pub(super) struct Courier {
    pub(super) endpoint: Endpoint,
    client: OnceLock<Result<Client, String>>,
    turns: Semaphore,
}

pub(super) struct Report {
    pub(super) signal: Signal,
    pub(super) id: u64,
    pub(super) progress: Progress,
}

pub(super) enum Progress {
    /// The request is going out.
    Posting,
    /// One try is over. More follow if the answer allows a retry.
    Done(Answer),
}

impl Courier {
    pub(super) fn new(endpoint: Endpoint) -> Self {
        Self { endpoint, client: OnceLock::new(), turns: Semaphore::new(PARALLEL) }
    }

    /// No try starts after this.
    pub(super) fn stop(&self) {
        self.turns.close();
    }

    pub(super) async fn deliver(
        self: Arc<Self>,
        id: u64,
        batch: Batch,
        reports: Sender<Report>,
        mut hurry: watch::Receiver<()>,
    ) {
        let Ok(_turn) = self.turns.acquire().await else { return };
        let (signal, body, mut backoff) = (batch.signal, self.body(&batch), FIRST_BACKOFF);
        // Nobody listens once the run has given up.
        let report = move |progress| drop(reports.send(Report { signal, id, progress }));
        while !self.turns.is_closed() {
            // The body is read only once there is a connection, which tells "unconfirmed" from "unsent".
            let on_read = report.clone();
            let body = Body::wrap(Full::new(body.clone()).inspect_frame(move |_| on_read(Progress::Posting)));
            let answer = self.post(body).await.unwrap_or_else(|error| Answer::of_error(&error, &self.endpoint));
            let least_wait = answer.retry_after();
            report(Progress::Done(answer));
            let Some(least_wait) = least_wait else { return };
            tokio::time::sleep(least_wait.clamp(FIRST_BACKOFF / 2, LONGEST_RETRY_AFTER)).await;
            let rest = backoff.mul_f64(0.5 + fastrand::f64() / 2.0).saturating_sub(least_wait);
            let hurried = tokio::time::timeout(rest, hurry.changed()).await.is_ok();
            backoff = if hurried { FIRST_BACKOFF } else { LONGEST_BACKOFF.min(backoff * 2) };
        }
    }

    fn body(&self, batch: &Batch) -> Bytes {
        let body = match self.endpoint.protocol {
            Protocol::Grpc => return otlp::grpc_frame(&batch.protobuf, self.endpoint.gzip).into(),
            Protocol::Json => batch.to_json_line().into(),
            Protocol::Protobuf => batch.protobuf.clone(),
        };
        if self.endpoint.gzip { otlp::gzip(&body).into() } else { body }
    }

    async fn post(&self, body: Body) -> Result<Answer, AnyError> {
        let client = match self.client.get_or_init(|| self.connect().map_err(|error| error.to_string())) {
            Ok(client) => client,
            Err(cause) => return Ok(Answer::Refused(format!("cannot set up TLS: {cause}"))),
        };
        let response = client.post(self.endpoint.url.clone()).body(body).send().await?;
        let (mut head, body) = http::Response::from(response).into_parts();
        let body = match Limited::new(body, ANSWER_BYTES).collect().await {
            Ok(body) => body,
            Err(error) if head.status.is_success() => return Err(error),
            Err(_) => Default::default(),
        };
        head.headers.extend(body.trailers().cloned().unwrap_or_default());
        Ok(match self.endpoint.protocol {
            Protocol::Grpc => Answer::of_grpc(&head, &body.to_bytes()),
            _ => Answer::of_http(&head, &body.to_bytes()),
        })
    }

    fn connect(&self) -> Result<Client, AnyError> {
        let Endpoint { url, protocol, is_loopback, timeout, tls, .. } = &self.endpoint;
        let (is_secure, is_grpc) = (url.scheme() == "https", *protocol == Protocol::Grpc);
        let mut tls = tls.client_config(is_secure)?;
        tls.alpn_protocols = vec![if is_grpc { "h2" } else { "http/1.1" }.into()];
        let mut builder = Client::builder()
            .tls_backend_preconfigured(tls)
            .user_agent(concat!("haibun/", env!("CARGO_PKG_VERSION")))
            .default_headers(self.headers())
            .no_decompression()
            // A redirect would carry the credentials elsewhere, or turn the post into a get.
            .redirect(redirect::Policy::none());
        if let Some(timeout) = timeout {
            builder = builder.timeout(*timeout);
        }
        if is_grpc {
            builder = builder.http2_prior_knowledge();
        }
        // A proxy is another machine's loopback, and cannot pass on HTTP/2 without a tunnel.
        if *is_loopback || is_grpc && !is_secure {
            builder = builder.no_proxy();
        }
        Ok(builder.build()?)
    }

    fn headers(&self) -> HeaderMap {
        let mut headers = self.endpoint.headers.clone();
        let mut set = |name, value| headers.insert(name, HeaderValue::from_static(value));
        let (content_type, encoding) = match self.endpoint.protocol {
            Protocol::Protobuf => ("application/x-protobuf", CONTENT_ENCODING),
            Protocol::Json => ("application/json", CONTENT_ENCODING),
            Protocol::Grpc => {
                set(TE, "trailers");
                ("application/grpc", HeaderName::from_static("grpc-encoding"))
            }
        };
        set(CONTENT_TYPE, content_type);
        if self.endpoint.gzip {
            set(encoding, "gzip");
        }
        headers
    }
}
