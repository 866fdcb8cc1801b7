//! The socket to a browser: calls to any of its tabs, and its events in order, none dropped.
//!
//! A dropped event would let a check on the hosts that a page called pass wrongly. `docs/browser.md` says why no
//! WebDriver crate does this job.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::{SinkExt, StreamExt};
use haibun_core::{Context, Failure, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{Connector, connect_async_tls_with_config};

/// The session of the browser itself.
pub(crate) const BROWSER: &str = "";

/// An event of ours, which is the last that every listener gets.
pub(crate) const CLOSED: &str = "closed";

/// What the browser sends: the answer to the call `id`, or the event `method`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Event {
    id: Option<u64>,
    result: Value,
    error: Option<Value>,
    pub(crate) method: String,
    pub(crate) params: Value,
    #[serde(rename = "sessionId")]
    pub(crate) session: String,
}

/// Takes an event if it is its own, and says whether it was.
type Listener = Arc<dyn Fn(&Event) -> bool + Send + Sync>;

#[derive(Clone)]
pub(crate) struct DevTools {
    outgoing: mpsc::UnboundedSender<String>,
    routes: Arc<Mutex<Routes>>,
}

#[derive(Default)]
struct Routes {
    last_id: u64,
    calls: HashMap<u64, (String, oneshot::Sender<Event>)>,
    listeners: HashMap<String, Listener>,
    closed: bool,
}

impl DevTools {
    pub(crate) async fn connect(cx: &Context, url: &str) -> Result<Self> {
        let config = WebSocketConfig::default().max_frame_size(None).max_message_size(None);
        let mut tls = haibun_systems::http::tls_config(cx, &url.parse()?, None)?;
        // The handshake is HTTP/1.1, so HTTP/2 must not be offered.
        tls.alpn_protocols.clear();
        let tls = Some(Connector::Rustls(tls.into()));
        let (socket, _) = connect_async_tls_with_config(url, Some(config), true, tls).await?;
        let (mut sink, mut stream) = socket.split();
        let (outgoing, mut queue) = mpsc::unbounded_channel::<String>();
        let devtools = Self { outgoing, routes: Arc::default() };
        tokio::spawn(async move {
            while let Some(text) = queue.recv().await
                && sink.send(Message::text(text)).await.is_ok()
            {}
        });
        let reader = devtools.clone();
        tokio::spawn(async move {
            while let Some(Ok(message)) = stream.next().await {
                let Message::Text(text) = message else { continue };
                // Better no browser than a gap in what it said.
                let Ok(event) = parse(&text) else { break };
                reader.deliver(event);
            }
            let Routes { listeners, .. } =
                std::mem::replace(&mut *reader.routes(), Routes { closed: true, ..Routes::default() });
            for listener in listeners.values() {
                listener(&Event { method: CLOSED.into(), ..Event::default() });
            }
        });
        Ok(devtools)
    }

    pub(crate) fn is_open(&self) -> bool {
        !self.routes().closed
    }

    /// Sends a call at once. Its answer comes after every earlier event has been handled.
    pub(crate) fn call(
        &self,
        session: &str,
        method: &str,
        params: Value,
    ) -> impl Future<Output = Result<Value>> + use<> {
        let (answer, answered) = oneshot::channel();
        let mut routes = self.routes();
        if !routes.closed {
            routes.last_id += 1;
            let id = routes.last_id;
            routes.calls.insert(id, (session.into(), answer));
            let mut call = json!({"id": id, "method": method, "params": params});
            if session != BROWSER {
                call["sessionId"] = session.into();
            }
            // If the socket has closed, its reader drops the call.
            let _ = self.outgoing.send(call.to_string());
        }
        async {
            let answer = answered.await.map_err(|_| Failure::no_answer("the tab has closed or crashed"))?;
            answer.error.map_or(Ok(answer.result), |error| Err(Failure::no_answer(error.text("/message").to_owned())))
        }
    }

    /// Sends a call whose answer does not matter.
    pub(crate) fn tell(&self, session: &str, method: &str, params: Value) {
        drop(self.call(session, method, params));
    }

    pub(crate) fn listen(&self, name: &str, listener: impl Fn(&Event) -> bool + Send + Sync + 'static) {
        self.routes().listeners.insert(name.into(), Arc::new(listener));
    }

    pub(crate) fn stop_listening(&self, name: &str) {
        self.routes().listeners.remove(name);
    }

    fn deliver(&self, event: Event) {
        if let Some(id) = event.id {
            let call = self.routes().calls.remove(&id);
            if let Some((_, answer)) = call {
                let _ = answer.send(event);
            }
            return;
        }
        let listeners: Vec<_> = self.routes().listeners.values().cloned().collect();
        let is_taken = listeners.iter().any(|listener| listener(&event));
        let subject = event.params.text("/sessionId");
        match event.method.as_str() {
            "Target.attachedToTarget" if !is_taken => self.tell(subject, "Runtime.runIfWaitingForDebugger", json!({})),
            "Target.detachedFromTarget" => self.routes().calls.retain(|_, (session, _)| session != subject),
            "Inspector.targetCrashed" => self.routes().calls.retain(|_, (session, _)| *session != event.session),
            _ => {}
        }
    }

    fn routes(&self) -> MutexGuard<'_, Routes> {
        self.routes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A page's strings may hold half a surrogate pair, which a Rust string cannot.
fn parse(text: &str) -> serde_json::Result<Event> {
    serde_json::from_str(text).or_else(|_| {
        let (mut whole, mut rest) = (String::new(), text);
        let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
        while let Some(at) = rest.find('\\') {
            let escape = &rest[at..];
            let (kept, length) = match (unit(escape), escape.get(6..).and_then(unit)) {
                (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (None, 12),
                (Some(0xD800..=0xDFFF), _) => (Some("\u{FFFD}"), 6),
                _ => (None, escape.ceil_char_boundary(2)),
            };
            whole.extend([&rest[..at], kept.unwrap_or(&escape[..length])]);
            rest = &escape[length..];
        }
        serde_json::from_str(&(whole + rest))
    })
}

/// Reads the protocol's JSON, in which most fields may be absent.
pub(crate) trait Fields {
    /// The string at a JSON pointer, or an empty one.
    fn text(&self, pointer: &str) -> &str;

    /// The items at a JSON pointer, if any.
    fn items(&self, pointer: &str) -> &[Value];
}

impl Fields for Value {
    fn text(&self, pointer: &str) -> &str {
        self.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    fn items(&self, pointer: &str) -> &[Value] {
        self.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn half_a_surrogate_pair_is_replaced_and_all_else_kept() {
        let event = super::parse(r#"{"method": "a\ud83d \ud83d\ude00 \\ud83d \ude00\n"}"#).unwrap();
        assert_eq!(event.method, "a\u{FFFD} 😀 \\ud83d \u{FFFD}\n");
    }
}
