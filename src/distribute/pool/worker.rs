//! A worker's side of one piece.
//!
//! The outer process reads the order and starts the inner one with its variables. The inner one runs the tests, and
//! has a socket to the outer as its standard input: so what steps print cannot pass for a message, and it stops in
//! good order however the outer ends.

use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus};
use std::time::Duration;

use haibun_core::Diagnostic;
use haibun_reports::record::{RunInfo, TestRecord};
use haibun_reports::{Reviewer, RunRecord};
use serde::de::DeserializeOwned;

use super::lease::{ALIVE, MIRROR};
use super::messages::Message;
use super::order::Order;
use crate::cli::{self, Command, Output, RunArgs};
use crate::distribute::WorkerArgs;
use crate::distribute::piece::Piece;
use crate::project::Errors;
use crate::{Runner, session};

const REPORT: &str = "report.json";
const TELEMETRY: &str = "telemetry.jsonl";
const STATE: &str = "state";
const TICK: Duration = Duration::from_millis(100);

/// It exits with 0 whatever the verdicts are, which travel in the messages.
pub(crate) fn work(place: WorkerArgs, runner: Runner) -> Result<u8, Errors> {
    let done = if place.inner { run_piece(&place, runner) } else { supervise(&place) };
    Ok(done.map_err(|error| Diagnostic::new(format!("a worker of a pool failed: {error}")))?)
}

fn read_line<T: DeserializeOwned>() -> io::Result<T> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}

fn supervise(place: &WorkerArgs) -> io::Result<u8> {
    let (order, piece): (Order, Piece) = (read_line()?, read_line()?);
    if !place.file(ALIVE).exists() {
        return Err(io::Error::other("the pool has ended"));
    }
    Message::Started.send(io::stdout())?;
    let (ours, theirs) = UnixStream::pair()?;
    let mut child = place.start_inner(&order, theirs.try_clone()?)?;
    writeln!(&ours, "{}\n{}", serde_json::to_string(&order)?, serde_json::to_string(&piece)?)?;

    // Paths are shown as they are on the pool's machine.
    let in_json = |text: &str| serde_json::Value::from(text).to_string().trim_matches('"').to_owned();
    let (state, mirror) = (in_json(&place.path_of(STATE)), in_json(&place.path_of(MIRROR)));
    let send = |line: &str| {
        io::stdout().write_all(line.replace(&state, &in_json(&order.state_dir)).replace(&mirror, "").as_bytes())
    };
    let status = std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut lines = BufReader::new(&ours).lines();
            if lines.try_for_each(|line| send(&(line? + "\n"))).is_err() {
                _ = ours.shutdown(Shutdown::Write);
                lines.for_each(drop);
            }
        });
        let status = place.wait(&mut child, &ours);
        // A process that a step left behind may still have the socket open.
        _ = theirs.shutdown(Shutdown::Write);
        status
    })?;
    place.results(status).iter().try_for_each(|message| send(&message.line()))?;
    Ok(0)
}

fn run_piece(place: &WorkerArgs, mut runner: Runner) -> io::Result<u8> {
    let (order, mut piece): (Order, Piece) = (read_line()?, read_line()?);
    let words = order.words.iter().map(Into::into).collect();
    let Ok(Command::Pool(pool)) = cli::parse(&runner.default_args, words) else {
        return Err(io::Error::other("this program does not take the pool's command line"));
    };
    let mut args = pool.run;
    session::adapt(&mut args, &mut runner);
    place.relocate(&mut args, &mut piece);
    args.shard.piece = Some(piece);
    // The pool has made the selection, joined the trace, and will write the reports and compare with baselines.
    (args.select.failed, args.libtest) = (false, Default::default());
    args.memory = args.memory.for_worker();
    #[cfg(feature = "otel")]
    args.otel.otel_traceparent.take();
    let telemetry = (!args.output.otlp_files().is_empty()).then(|| Output::Otlp(place.file(TELEMETRY)));
    let reports = [format!("json:{}", place.path_of(REPORT)), "summary:/dev/null".into()];
    args.output.formats = reports.iter().flat_map(|format| format.parse()).chain(telemetry).collect();
    args.project.state_dir = Some(place.file(STATE));
    runner.reviewers.push(Box::new(Teller(io::stdin().as_fd().try_clone_to_owned()?.into())));
    Ok(session::run(args, runner))
}

struct Teller(UnixStream);

impl Reviewer for Teller {
    fn review(&mut self, _: &RunInfo, test: &mut TestRecord) {
        // If nobody listens, the run is being stopped.
        _ = Message::Test(Box::new(test.clone())).send(&self.0);
    }
}

impl WorkerArgs {
    fn path_of(&self, name: &str) -> String {
        format!("{}/{name}", self.folder)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.path_of(name).into()
    }

    /// Where a path of the pool's machine is here. A relative one needs no change.
    fn mirrored(&self, path: &str) -> String {
        if self.host.is_some() && path.starts_with('/') { self.path_of(MIRROR) + path } else { path.into() }
    }

    fn relocate(&self, args: &mut RunArgs, piece: &mut Piece) {
        // A filter may start with a slash too.
        let if_path = |part: &str| {
            let moved = self.mirrored(part);
            let path = moved.trim_end_matches(|c: char| c == ':' || c.is_ascii_digit());
            if Path::new(&moved).exists() || Path::new(path).is_file() { moved } else { part.into() }
        };
        args.paths.iter_mut().for_each(|paths| *paths = paths.split(',').map(if_path).collect::<Vec<_>>().join(","));
        args.project.config.iter_mut().for_each(|path| *path = self.mirrored(&path.to_string_lossy()).into());
        piece.tests.iter_mut().for_each(|(key, _)| *key = self.mirrored(key));
    }

    fn start_inner(&self, order: &Order, socket: UnixStream) -> io::Result<Child> {
        let directory = self.mirrored(&order.directory);
        std::fs::create_dir_all(&directory)?;
        let mut command = std::process::Command::new(std::env::current_exe()?);
        command.args(std::env::args_os().skip(1)).arg("--inner").current_dir(&directory).env("PWD", &directory);
        command.envs(&order.env).stdin(OwnedFd::from(socket)).stdout(io::stderr()).process_group(0);
        if let Some(host) = &self.host {
            const ATTRIBUTES: &str = "OTEL_RESOURCE_ATTRIBUTES";
            let given = [std::env::var(ATTRIBUTES).ok(), order.env.get(ATTRIBUTES).cloned()];
            // Of two attributes with one name, the later wins.
            let all: Vec<_> = [format!("host.name={host}")].into_iter().chain(given.into_iter().flatten()).collect();
            command.env(ATTRIBUTES, all.join(","));
        }
        command.spawn()
    }

    /// Waits for the inner process, and tells it to stop if the lease ends.
    fn wait(&self, child: &mut Child, socket: &UnixStream) -> io::Result<ExitStatus> {
        let (running, ended) = std::sync::mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(TICK) == Err(std::sync::mpsc::RecvTimeoutError::Timeout) {
                    if !self.file(ALIVE).exists() {
                        _ = socket.shutdown(Shutdown::Write);
                    }
                }
            });
            let status = child.wait();
            drop(running);
            status
        })
    }

    /// Takes what the inner process left. One that was killed from outside has no last message, like a lost host.
    fn results(&self, status: ExitStatus) -> Vec<Message> {
        let take = |path: &Path| std::fs::read_to_string(path).ok().inspect(|_| _ = std::fs::remove_file(path));
        let mut messages = Vec::from_iter(take(&self.file(TELEMETRY)).map(Message::Telemetry));
        for file in self.file(STATE).join("otel").read_dir().into_iter().flatten().flatten() {
            let name = file.file_name().to_string_lossy().into();
            messages.extend(take(&file.path()).map(|text| Message::Undelivered { name, text }));
        }
        let is_killed = matches!(status.signal(), Some(libc::SIGKILL | libc::SIGTERM | libc::SIGINT | libc::SIGHUP))
            || matches!(status.code(), Some(130 | 143))
            || !self.file(ALIVE).exists();
        match RunRecord::load(self.file(REPORT)) {
            Ok(record) => messages.push(Message::Finished(Box::new(RunRecord { tests: Vec::new(), ..record }))),
            Err(_) if is_killed => {}
            Err(_) => messages.push(Message::Crashed(status.to_string())),
        }
        _ = std::fs::remove_file(self.file(REPORT));
        messages
    }
}
