//! The `server` stepper: a web server for static files that lasts as long as its test.

mod site;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use haibun_core::stepper::{Origin, RegistryBuilder};
use haibun_core::{Arg, Cleanup, Context, Failure, Result, Setting, Stepper, Steps, Word, async_trait};
use tokio::net::TcpListener;
use tokio::sync::{Mutex, OwnedMutexGuard, watch};
use tokio::task::JoinHandle;

use site::{Mount, Site};

const PORT: Setting<u16> = Setting::new("PORT", "8123", "The port to listen on; 0 takes a free one");
const INTERFACE: Setting<String> = Setting::new("INTERFACE", "127.0.0.1", "The address to listen on");
const FILES: Setting<PathBuf> = Setting::new("FILES", "files", "The folder that holds all that can be served");
/// The variable that holds the server's URL.
const URL: &str = "WebServerStepper.url";
/// How long a response may take to finish once its test has ended.
const GRACE: Duration = Duration::from_secs(1);

/// Adds the `server` stepper.
pub fn register(registry: &mut RegistryBuilder) {
    registry.add::<WebServer>(Origin::BuiltIn);
}

#[derive(Default)]
struct WebServer {
    site: Site,
    running: Option<Running>,
}

struct Running {
    url: String,
    stop: Cleanup,
    task: JoinHandle<()>,
}

/// Tests take turns at the run's fixed port.
#[derive(Default)]
struct FixedPort(Arc<Mutex<()>>);

#[async_trait(?Send)]
impl Stepper for WebServer {
    const NAME: &'static str = "WebServerStepper";

    #[rustfmt::skip]
    fn steps(steps: &mut Steps<Self>) {
        steps.setting(PORT).setting(INTERFACE).setting(FILES);
        steps.step("serve files from {loc}", |this: &mut Self, cx: Context, folder: Arg| this.mount(&cx, "/", &folder, false))
            .action("serveFiles").about("Serves a folder of `files/` at `/`.");
        steps.step("serve files at {where} from {loc}", |this: &mut Self, cx: Context, at: Arg, folder: Arg| this.mount(&cx, &at.template()?, &folder, false))
            .action("serveFilesAt").about("Serves a folder of `files/` at a path.");
        steps.step("index files from {loc}", |this: &mut Self, cx: Context, folder: Arg| this.mount(&cx, "/", &folder, true))
            .action("indexFiles").about("Serves a folder of `files/` at `/`, with a list of each folder's entries.");
        steps.step("webserver is listening for {why}", async |this: &mut Self, cx: Context, _: Word| this.listen(&cx, cx.setting(PORT)?).await)
            .action("isListening").about("Starts the server, and sets `WebServerStepper.url`. `why` is only a label.");
        steps.step("webserver is listening on a free port", async |this: &mut Self, cx: Context| this.listen(&cx, 0).await)
            .action("isListeningOnFreePort").about("Starts the server on a port of its own, and sets `WebServerStepper.url`.");
        steps.step("show ports", |this: &mut Self, cx: Context| {
            cx.info(this.running.as_ref().map_or("the server is not listening", |running| &running.url));
        }).action("showPorts").about("Logs where the server listens.");
        steps.step("show mounts", |this: &mut Self, cx: Context| this.show(&cx, |mount| format!("{}/ from {}", mount.at, mount.folder.display())))
            .action("showMounts").about("Logs each path and its folder.");
        steps.step("show routes", |this: &mut Self, cx: Context| this.show(&cx, |mount| format!("GET {}/*", mount.at)))
            .action("showRoutes").about("Logs what the server answers.");
    }

    async fn start(_: &Context) -> Result<Self> {
        Ok(Self::default())
    }

    async fn end(&mut self, _: &Context) -> Result {
        if let Some(Running { stop, task, .. }) = self.running.take() {
            drop(stop);
            task.await?;
        }
        Ok(())
    }
}

impl WebServer {
    fn mount(&mut self, cx: &Context, at: &str, folder: &Arg, lists: bool) -> Result {
        self.site.add(Mount::new(at, &cx.setting(FILES)?, &folder.template()?, lists)?)
    }

    fn show(&self, cx: &Context, line: impl Fn(&Mount) -> String) {
        let lines: Vec<_> = self.site.mounts().iter().map(line).collect();
        cx.info(if lines.is_empty() { "nothing is served".into() } else { lines.join("\n") });
    }

    async fn listen(&mut self, cx: &Context, port: u16) -> Result {
        if cx.is_once_per_run() {
            return Err(Failure::error("the server ends with its test, so it cannot start once per run")
                .help("start it in a `Background:`"));
        }
        if let Some(running) = &self.running {
            return cx.set(URL, running.url.as_str());
        }
        let turn =
            if port == 0 { None } else { Some(cx.untimed(cx.shared::<FixedPort>().0.clone().lock_owned()).await) };
        let interface = cx.setting(INTERFACE)?;
        let listener = TcpListener::bind((interface.as_str(), port)).await.map_err(|error| {
            Failure::no_answer(format!("cannot listen on {interface}:{port}: {error}"))
                .help("say `webserver is listening on a free port`, or set HAIBUN_O_WEBSERVERSTEPPER_PORT")
        })?;
        let url = format!("http://{}", reachable(listener.local_addr()?));
        let (stop, stopped) = watch::channel(());
        let task = tokio::spawn(serve(listener, self.site.clone(), stopped, turn));
        self.running = Some(Running { url: url.clone(), stop: cx.clean_up(move || drop(stop)), task });
        cx.set(URL, url)
    }
}

fn reachable(mut address: SocketAddr) -> SocketAddr {
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    address
}

/// The turn passes on only when the port is free and the connections are closed.
async fn serve(listener: TcpListener, site: Site, stopped: watch::Receiver<()>, _turn: Option<OwnedMutexGuard<()>>) {
    let stopping = async |mut stopped: watch::Receiver<()>| _ = stopped.changed().await;
    // Head and body are written apart, and the body must not wait for the head's acknowledgement.
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    let server = axum::serve(listener, site.router()).with_graceful_shutdown(stopping(stopped.clone()));
    let out_of_time = async {
        stopping(stopped).await;
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        _ = server => {}
        () = out_of_time => {}
    }
}
