//! Browsers that a WebDriver server lends.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::Arc;

use axum::Json;
use axum::routing::{delete, post};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::lifetime::{eventually, is_used};
use super::*;

const REMOTE_URL: &str = "HAIBUN_O_WEBPLAYWRIGHT_REMOTE_URL";

struct Driver {
    process: Child,
    url: String,
    scratch: tempfile::TempDir,
}

impl Driver {
    fn start() -> Self {
        let (scratch, mut command) = (tempfile::tempdir().unwrap(), Command::new("chromedriver"));
        let mut process = command.arg("--port=0").env("TMPDIR", scratch.path()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let port = lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', "")));
        Self { process, url: format!("http://127.0.0.1:{}", port.unwrap()), scratch }
    }

    fn has_a_browser(&self) -> bool {
        is_used(self.scratch.path())
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        _ = (self.process.kill(), self.process.wait());
    }
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn a_driver_lends_the_browser_and_gets_it_back_even_on_a_signal() {
    let (_turn, driver, site) = (turn(), Driver::start(), Site::start());
    let feature =
        "go to the form webpage\nclick \"Ask\"\nupload file \"a.txt\" using \"Photo\"\nsee \"a.txt text/plain sent\"\n";
    let project = Project::with_feature(feature).file("a.txt", "sent");
    Ran::of(command(&project, &site, &[]).env("PATH", "").env(REMOTE_URL, &driver.url)).exits(0);
    assert!(site.visits()[0].2.is_some());
    eventually("the session ends", || !driver.has_a_browser());

    // The signal comes as the browser starts, before the driver has named the session.
    let project = Project::with_feature("go to the never webpage\n");
    let mut command = command(&project, &site, &[]);
    let mut runner = command.env(REMOTE_URL, &driver.url).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("a browser starts", || driver.has_a_browser());
    Command::new("kill").arg(runner.id().to_string()).status().unwrap();
    assert_eq!(runner.wait().unwrap().code(), Some(143));
    eventually("the interrupted session ends", || !driver.has_a_browser());
}

/// A grid behind TLS, which names a socket that it does not have.
#[test]
fn a_grid_and_its_socket_are_trusted_by_the_http_settings() {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    #[allow(deprecated, reason = "ring is the provider that the product builds")]
    let config = rustls::ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let key = identity.signing_key.serialize_der().try_into().unwrap();
    let tls = config.with_single_cert(vec![identity.cert.der().clone()], key).unwrap();
    let tls = tokio_rustls::TlsAcceptor::from(Arc::new(tls));

    let runtime = tokio::runtime::Runtime::new().unwrap();
    let [plain, secure] = [(); 2].map(|()| runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap());
    let (inner, address) = (plain.local_addr().unwrap(), secure.local_addr().unwrap());
    let session = json!({"value": {"sessionId": "7", "capabilities": {"se:cdp": format!("wss://{address}/cdp")}}});
    let grid = axum::Router::new().route("/session", post(Json(session))).route("/session/7", delete(()));
    runtime.spawn(async { axum::serve(plain, grid).await });
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    runtime.spawn(async move {
        while let Ok((stream, _)) = secure.accept().await {
            let Ok(mut stream) = tls.accept(stream).await else { continue };
            let mut start = [0; 17];
            stream.read_exact(&mut start).await.unwrap();
            log.lock().unwrap().push(String::from_utf8_lossy(&start).split(" HT").next().unwrap().to_owned());
            let mut grid = TcpStream::connect(inner).await.unwrap();
            grid.write_all(&start).await.unwrap();
            tokio::spawn(async move { tokio::io::copy_bidirectional(&mut stream, &mut grid).await });
        }
    });

    let project = Project::with_feature("go to the done webpage\n").file("ca.pem", identity.cert.pem());
    let mut command = command(&project, &Site::start(), &[]);
    Ran::of(command.env(REMOTE_URL, format!("https://{address}"))).exits(1).says("HAIBUN_O_HTTP_CA_FILE");
    assert!(asked.lock().unwrap().is_empty());
    Ran::of(command.env("HAIBUN_O_HTTP_CA_FILE", "ca.pem")).exits(1).says("cannot reach the browser").says("404");
    assert_eq!(*asked.lock().unwrap(), ["POST /session", "GET /cdp", "DELETE /session/7"]);
}
