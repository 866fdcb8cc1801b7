//! Borrows a browser from a WebDriver server, such as a Selenium Grid.

use std::time::Duration;

use haibun_core::{Cleanup, Failure, Result};
use reqwest::{Client, Url};
use serde_json::{Value, json};

use super::Started;
use crate::devtools::Fields;

/// A grid ends a session that gets no WebDriver command for some minutes.
const KEEP_ALIVE: Duration = Duration::from_secs(30);

pub(super) async fn start(server: Url, flags: Vec<String>) -> Result<Started> {
    haibun_systems::http::learn_from_url(server.as_str());
    // An error means that there is a provider already.
    let _ = rustls::crypto::ring::default_provider().install_default();
    if matches!(server.scheme(), "ws" | "wss") {
        return Ok(Started { socket: server.into(), downloads: None, stop: Cleanup::new(|| ()) });
    }
    let (client, sessions) = (Client::builder().build()?, format!("{}/session", server.as_str().trim_end_matches('/')));
    let wanted = json!({"capabilities": {"alwaysMatch": {
        "browserName": "chrome",
        "unhandledPromptBehavior": "ignore",
        "goog:chromeOptions": {"args": flags},
    }}});
    let answer = async { Ok(client.post(&sessions).json(&wanted).send().await?.json::<Value>().await?) }.await;
    let answer = answer.map_err(|failure: Failure| failure.context(format_args!("no WebDriver server at {server}")))?;
    let session = match answer.text("/value/sessionId") {
        "" => return Err(Failure::error(format!("{server} gave no browser: {}", answer.text("/value/message")))),
        id => format!("{sessions}/{id}"),
    };
    let stop = keep_until_stopped(client.clone(), session);
    let socket = socket(&client, &server, &answer["value"]["capabilities"]).await?;
    Ok(Started { socket, downloads: None, stop })
}

/// A grid relays the browser's socket. A bare driver names a port, which is open only on its own machine.
async fn socket(client: &Client, server: &Url, capabilities: &Value) -> Result<String> {
    let is_here = matches!(server.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    match (capabilities.text("/se:cdp"), capabilities.text("/goog:chromeOptions/debuggerAddress")) {
        ("", address) if is_here && !address.is_empty() => {
            let version: Value = client.get(format!("http://{address}/json/version")).send().await?.json().await?;
            Ok(version.text("/webSocketDebuggerUrl").into())
        }
        ("", _) => Err(Failure::error(format!("{server} offers no DevTools socket (`se:cdp`)"))
            .help("use a Selenium Grid 4, or a chromedriver on this machine")),
        (socket, _) => Ok(socket.into()),
    }
}

fn keep_until_stopped(client: Client, session: String) -> Cleanup {
    let harmless = format!("{session}/timeouts");
    let keeping = tokio::spawn(async move {
        loop {
            tokio::time::sleep(KEEP_ALIVE).await;
            let _ = client.get(&harmless).send().await;
        }
    });
    Cleanup::new(move || {
        keeping.abort();
        // The caller may be on the runtime, or the runtime gone. If this fails, the server's own timeout remains.
        let ending = std::thread::spawn(move || -> Result {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let client = Client::builder().timeout(Duration::from_secs(10)).build()?;
            runtime.block_on(async { client.delete(session).send().await })?;
            Ok(())
        });
        let _ = ending.join();
    })
}
