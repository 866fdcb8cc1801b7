//! Borrows a browser from a WebDriver server, such as a Selenium Grid.

use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use haibun_core::{Cleanup, Context, Failure, Result};
use haibun_systems::http::{client_builder, is_loopback, learn_from_url};
use reqwest::{Client, Url};
use serde_json::{Value, json};
use tokio::sync::{Notify, oneshot};

use super::{Started, sandbox_flag};
use crate::devtools::Fields;

/// A grid ends a session that gets no WebDriver command for some minutes.
const KEEP_ALIVE: Duration = Duration::from_secs(30);
/// After this, a session that is not given back is left to the server's own timeout.
const LONGEST_RETURN: Duration = Duration::from_secs(60);

/// Waits, when the run ends, until each session is given back. A step cannot: if it is interrupted, nobody waits for it.
#[derive(Default)]
struct Loans(Mutex<Vec<Cleanup>>);

pub(super) async fn start(cx: &Context, server: Url, mut flags: Vec<String>) -> Result<Started> {
    learn_from_url(server.as_str());
    if matches!(server.scheme(), "ws" | "wss") {
        return Ok(Started { socket: server.into(), downloads: None, stop: Cleanup::new(|| ()) });
    }
    flags.extend(sandbox_flag().filter(|_| is_loopback(&server)).map(String::from));
    // Two runtimes use it, and a connection belongs to one.
    let client = client_builder(cx, &server, None)?.pool_max_idle_per_host(0).build()?;
    let (answer, stop) = borrow(cx, client.clone(), &server, flags)?;
    let answer = answer.await?.map_err(|error| {
        Failure::from(error)
            .context(format_args!("no WebDriver server at {server}"))
            .help("check HAIBUN_O_WEBPLAYWRIGHT_REMOTE_URL; HAIBUN_O_HTTP_CA_FILE names a private authority")
    })?;
    if answer.text("/value/sessionId").is_empty() {
        return Err(Failure::error(format!("{server} gave no browser: {}", answer.text("/value/message"))));
    }
    let socket = socket(&client, &server, &answer["value"]["capabilities"]).await?;
    Ok(Started { socket, downloads: None, stop })
}

/// Asks for a session and holds it until the clean-up, even one that comes before the server's answer.
fn borrow(
    cx: &Context,
    client: Client,
    server: &Url,
    flags: Vec<String>,
) -> Result<(oneshot::Receiver<reqwest::Result<Value>>, Cleanup)> {
    let sessions = format!("{}/session", server.as_str().trim_end_matches('/'));
    let wanted = json!({"capabilities": {"alwaysMatch": {
        "browserName": "chrome",
        "unhandledPromptBehavior": "ignore",
        "goog:chromeOptions": {"args": flags},
    }}});
    let (tell, answer) = oneshot::channel();
    let stop = Arc::new(Notify::new());
    let (stopped, stop_at_last) = (stop.clone(), stop.clone());
    let (holding, given_back) = mpsc::channel::<()>();
    let hold = async move {
        let _holding = holding;
        let answer = async { client.post(&sessions).json(&wanted).send().await?.json::<Value>().await }.await;
        let id = answer.as_ref().map_or("", |answer| answer.text("/value/sessionId")).to_owned();
        let _ = tell.send(answer);
        if !id.is_empty() {
            while tokio::time::timeout(KEEP_ALIVE, stopped.notified()).await.is_err() {
                tokio::spawn(client.get(format!("{sessions}/{id}/timeouts")).send());
            }
            let _ = client.delete(format!("{sessions}/{id}")).send().await;
        }
    };
    // The run's own runtime may have ended by then.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    cx.shared::<Loans>().0.lock().unwrap_or_else(PoisonError::into_inner).push(Cleanup::new(move || {
        stop_at_last.notify_one();
        let _ = given_back.recv_timeout(LONGEST_RETURN);
    }));
    std::thread::spawn(move || runtime.block_on(hold));
    Ok((answer, Cleanup::new(move || stop.notify_one())))
}

/// A grid relays the browser's socket. A bare driver names a port, which is open only on its own machine.
async fn socket(client: &Client, server: &Url, capabilities: &Value) -> Result<String> {
    match (capabilities.text("/se:cdp"), capabilities.text("/goog:chromeOptions/debuggerAddress")) {
        ("", address) if is_loopback(server) && !address.is_empty() => {
            let version: Value = client.get(format!("http://{address}/json/version")).send().await?.json().await?;
            Ok(version.text("/webSocketDebuggerUrl").into())
        }
        ("", _) => Err(Failure::error(format!("{server} offers no DevTools socket (`se:cdp`)"))
            .help("use a Selenium Grid 4, or a chromedriver on this machine")),
        (socket, _) => Ok(socket.into()),
    }
}
