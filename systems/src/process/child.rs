//! A running command: a task feeds it, gathers its output, and sees it to its end.

use std::fmt;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::pin::pin;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use haibun_core::Failure;
use nix::sys::signal::Signal;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio::sync::{Notify, watch};
use tokio::time::timeout;

use super::ProcessGroup;
use super::output::{Output, Stream};

pub(super) struct Child {
    /// The program's name.
    pub(super) name: String,
    /// The command line, for people to read.
    pub(super) line: String,
    pub(super) id: u32,
    pub(super) started: Instant,
    pub(super) group: ProcessGroup,
    /// The time between `SIGTERM` and `SIGKILL`.
    pub(super) grace: Duration,
    state: watch::Sender<State>,
    stop: Notify,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) output: Output,
    /// Set once the whole group is gone and the output is complete.
    pub(super) exit: Option<Exit>,
}

#[derive(Clone, Copy)]
pub(super) struct Exit {
    status: Option<ExitStatus>,
    /// Whether it was still running when it was told to stop.
    pub(super) was_stopped: bool,
}

impl Exit {
    /// The status as a shell has it: a signal adds 128 to its number.
    pub(super) fn code(self) -> Option<i32> {
        self.status.and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal)))
    }

    fn signal(self) -> Option<Signal> {
        self.status?.signal()?.try_into().ok()
    }

    /// Programs answer `SIGTERM` with all sorts of statuses, so then only a fault's signal counts.
    pub(super) fn is_crash(self) -> bool {
        match self.was_stopped {
            true => self.signal().is_some_and(|signal| !matches!(signal, Signal::SIGTERM | Signal::SIGKILL)),
            false => self.code() != Some(0),
        }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.signal(), self.code()) {
            (Some(signal), _) => write!(f, "was ended by {signal}"),
            (None, Some(code)) => write!(f, "exited with status {code}"),
            (None, None) => f.write_str("ended with an unknown status"),
        }
    }
}

impl Child {
    pub(super) fn spawn(
        mut command: Command,
        (name, line): (String, String),
        input: Option<String>,
        grace: Duration,
    ) -> io::Result<Arc<Self>> {
        let stdin = if input.is_some() { Stdio::piped() } else { Stdio::null() };
        let (mut leader, group) =
            ProcessGroup::spawn(command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
        if let Some((mut stdin, input)) = leader.stdin.take().zip(input) {
            // A program need not read its input.
            tokio::spawn(async move { stdin.write_all(input.as_bytes()).await });
        }
        let (id, started, state) = (leader.id().unwrap_or_default(), Instant::now(), watch::Sender::default());
        let child = Arc::new(Self { name, line, id, started, group, grace, state, stop: Notify::new() });
        tokio::spawn(child.clone().supervise(leader));
        Ok(child)
    }

    async fn supervise(self: Arc<Self>, mut leader: tokio::process::Child) {
        let stdout = self.gather(leader.stdout.take(), |output| &mut output.stdout);
        let stderr = self.gather(leader.stderr.take(), |output| &mut output.stderr);
        let closed = Notify::new();
        let gathering = async {
            tokio::join!(stdout, stderr);
            closed.notify_one();
            std::future::pending().await
        };
        let ending = async {
            let was_stopped = tokio::select! {
                biased;
                _ = leader.wait() => false,
                () = self.stop.notified() => !matches!(leader.try_wait(), Ok(Some(_))),
            };
            // Also for what a leader leaves behind. The members share its pipes, which close when the last has gone.
            self.group.terminate();
            let _ = timeout(self.grace, async { tokio::join!(leader.wait(), closed.notified()) }).await;
            self.group.kill();
            // The leader may have left its own group.
            let _ = leader.start_kill();
            Exit { status: leader.wait().await.ok(), was_stopped }
        };
        let exit = tokio::select! { biased; exit = pin!(gathering) => exit, exit = ending => exit };
        self.state.send_modify(|state| state.exit = Some(exit));
    }

    async fn gather(&self, pipe: Option<impl AsyncRead + Unpin>, stream: fn(&mut Output) -> &mut Stream) {
        let (Some(mut pipe), mut buffer) = (pipe, Vec::with_capacity(64 << 10)) else { return };
        while let Ok(1..) = pipe.read_buf(&mut buffer).await {
            self.state.send_modify(|state| stream(&mut state.output).push(&buffer));
            buffer.clear();
            // Endless output must not use up the task's turn, in which it also sees to the command's end.
            tokio::task::yield_now().await;
        }
    }

    /// Do not keep the result across an `await`: it holds up the output.
    pub(super) fn state(&self) -> watch::Ref<'_, State> {
        self.state.borrow()
    }

    /// Asks it to end, and kills it if it has not after its grace.
    pub(super) fn stop(&self) {
        self.stop.notify_one();
    }

    pub(super) async fn exit(&self) -> Exit {
        let mut state = self.state.subscribe();
        let exit = state.wait_for(|state| state.exit.is_some()).await.ok().and_then(|state| state.exit);
        exit.expect("the child holds the sender, so the wait ends only with an exit")
    }

    /// What to say if it has crashed in the background.
    pub(super) fn crash(&self) -> Option<Failure> {
        let state = self.state();
        let exit = state.exit.filter(|exit| exit.is_crash())?;
        Some(Failure::error(format!("the background command `{}` {exit}{}", self.line, state.output.last_words())))
    }
}
