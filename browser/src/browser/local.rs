//! Finds and starts a browser on this machine.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use haibun_core::{Cleanup, Context, Failure, Result};
use haibun_systems::process::ProcessGroup;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use super::{Started, sandbox_flag};
use crate::settings::EXECUTABLE;

/// Builds that have no windows, and open a tab in a fraction of the time.
const SHELLS: &[&str] = &["chromium-headless-shell", "chrome-headless-shell"];
const BROWSERS: &[&str] = &[
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

pub(super) async fn start(cx: &Context, is_headless: bool, flags: Vec<String>) -> Result<Started> {
    let program = find(cx, is_headless)?;
    let folder = tempfile::Builder::new().prefix("haibun-").tempdir()?;
    let mut command = Command::new(&program);
    command.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    command.args(["--remote-debugging-port=0", "--no-startup-window"]);
    command.args(sandbox_flag()).args(flags);
    command.env("TMPDIR", folder.path()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    let cannot_start =
        |why: &dyn std::fmt::Display| Failure::error(format!("cannot start {}: {why}", program.display()));
    let (mut child, group) = ProcessGroup::spawn(&mut command).map_err(|error| cannot_start(&error))?;
    let downloads = Some(folder.path().join("downloads"));
    let stop = Cleanup::new(move || {
        group.kill();
        // A dying process may still write a file.
        for _ in 0..50 {
            if std::fs::remove_dir_all(folder.path()).is_ok() {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    });
    let mut errors = BufReader::new(child.stderr.take().expect("it is piped"));
    let mut said = String::new();
    while let Ok(length @ 1..) = errors.read_line(&mut said).await {
        if let Some(socket) = said[said.len() - length..].strip_prefix("DevTools listening on ") {
            tokio::spawn(
                async move { (tokio::io::copy(&mut errors, &mut tokio::io::sink()).await, child.wait().await) },
            );
            return Ok(Started { socket: socket.trim().into(), downloads, stop });
        }
    }
    Err(cannot_start(&format!("it ended at once\n{said}").trim()))
}

fn find(cx: &Context, is_headless: bool) -> Result<PathBuf> {
    if let Some(program) = cx.setting_if_set(EXECUTABLE)? {
        return Ok(program);
    }
    let mut names = SHELLS.iter().filter(|_| is_headless).chain(BROWSERS);
    names.find_map(|name| which::which(name).ok()).ok_or_else(|| {
        Failure::error("there is no Chromium, Chrome or Edge on PATH")
            .help("install one: `sudo apt install chromium`, `sudo dnf install chromium`, `brew install google-chrome`")
            .help("or set HAIBUN_O_WEBPLAYWRIGHT_EXECUTABLE or HAIBUN_O_WEBPLAYWRIGHT_REMOTE_URL")
    })
}
