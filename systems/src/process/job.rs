//! A command as its test sees it: a child with a span.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use haibun_core::{Cleanup, Context, Reporter, Result, Span};
use tokio::process::Command;

use super::child::Child;
use super::group::lock;
use super::invocation::Invocation;
use super::port;

/// The bytes of each stream that are attached, ordinarily and on a diagnostic rerun.
const ATTACHED_BYTES: (usize, usize) = (32 << 10, 4 << 20);

/// A command that dies as it starts must get that far, however soon its test ends.
const START_UP: Duration = Duration::from_secs(1);
/// The same for one that a step has seen at work, from then on.
const LAST_BREATH: Duration = Duration::from_millis(50);

/// How long a command lives.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Life {
    Step,
    Test,
    Run,
}

pub(super) struct Job {
    pub(super) child: Arc<Child>,
    pub(super) life: Life,
    /// It is not stopped before this time, so that it can crash.
    spared_until: Instant,
    /// The ports that were open before it started, if that is known.
    older_ports: Option<HashSet<u16>>,
    span: Option<Span>,
    attached_bytes: usize,
    _kill_if_abandoned: Option<Cleanup>,
}

/// What a job needs besides its command line.
pub(super) struct Launch<F> {
    pub(super) life: Life,
    pub(super) input: Option<String>,
    pub(super) grace: Duration,
    pub(super) prepare: F,
}

impl Job {
    pub(super) fn start(cx: &Context, call: &Invocation, launch: Launch<impl FnOnce(&mut Command)>) -> Result<Self> {
        let Launch { life, input, grace, prepare } = launch;
        let mut span = cx.span(format!("command: {}", call.name()));
        span.attribute("process.executable.name", call.name());
        span.attribute("process.command_line", call.line.as_str());
        let command = call.command(|command| {
            prepare(command);
            let context = span.trace_headers().into_iter().map(|(name, value)| (name.to_uppercase(), value));
            command.env_remove("TRACESTATE").envs(context);
        });
        let older_ports = (life != Life::Step).then(port::listening).flatten();
        let child = Child::spawn(command, (call.name().into(), call.line.clone()), input, grace).map_err(|error| {
            span.fail(error.to_string());
            call.cannot_start(&error)
        })?;
        span.attribute("process.pid", child.id);
        if life != Life::Step {
            span.attribute("haibun.background", true);
        }
        let group = child.group.clone();
        let kill = (life != Life::Run).then(|| cx.clean_up(move || group.kill()));
        if life == Life::Run {
            lock(&cx.shared::<Services>().0).push(child.clone());
        }
        let attached_bytes = if cx.collects_payloads() { ATTACHED_BYTES.1 } else { ATTACHED_BYTES.0 };
        let spared_until = child.started + START_UP;
        Ok(Self { child, life, spared_until, older_ports, span: Some(span), attached_bytes, _kill_if_abandoned: kill })
    }

    /// A step has seen it at work, so it has got past its start.
    pub(super) fn mark_ready(&mut self) {
        self.spared_until = Instant::now() + LAST_BREATH;
    }

    /// Whether `port` was open before it started, if that is known.
    pub(super) fn came_after(&self, port: u16) -> Option<bool> {
        self.older_ports.as_ref().map(|ports| ports.contains(&port))
    }

    /// Ends the span, the first time, with the command's output and status.
    pub(super) fn report(&mut self, fault: Option<String>) {
        let Some(mut span) = self.span.take() else { return };
        attach_output(&span, &self.child, self.attached_bytes);
        let exit = self.child.state().exit;
        if let Some(code) = exit.filter(|exit| !exit.was_stopped).and_then(|exit| exit.code()) {
            span.attribute("process.exit.code", code);
        }
        fault.into_iter().for_each(|fault| span.fail(fault));
    }

    /// Stops the command unless it is the whole run's. A crash in the background is an error, the first time.
    pub(super) async fn finish(&mut self) -> Result {
        if self.span.is_none() {
            return Ok(());
        }
        if self.life != Life::Step {
            let _ = tokio::time::timeout_at(self.spared_until.into(), self.child.exit()).await;
        }
        if self.life != Life::Run {
            self.child.stop();
            self.child.exit().await;
        }
        if self.life == Life::Step {
            self.report(Some("its step ended first, so it was stopped".into()));
            return Ok(());
        }
        let exit = self.child.state().exit;
        self.report(exit.filter(|exit| exit.is_crash()).map(|exit| format!("it {exit}")));
        self.child.crash().map_or(Ok(()), Err)
    }

    pub(super) fn is_open(&self) -> bool {
        self.span.is_some()
    }
}

pub(super) fn attach_output(to: &Reporter, child: &Child, bytes: usize) {
    let output = child.state().output.tail(bytes);
    if !output.is_empty() {
        to.attach_text(format!("output of {}", child.name), "text/plain", output);
    }
}

/// The commands that live until the run ends.
#[derive(Default)]
pub(super) struct Services(Mutex<Vec<Arc<Child>>>);

impl Services {
    pub(super) fn of(cx: &Context) -> Vec<Arc<Child>> {
        lock(&cx.shared::<Self>().0).clone()
    }

    /// Any test may depend on them, so a crash is every test's.
    pub(super) fn no_crash(cx: &Context) -> Result {
        Self::of(cx).iter().find_map(|child| child.crash()).map_or(Ok(()), Err)
    }
}

impl Drop for Services {
    fn drop(&mut self) {
        for child in lock(&self.0).iter().rev() {
            child.stop();
            let deadline = Instant::now() + child.grace + Duration::from_secs(1);
            while child.state().exit.is_none() && Instant::now() < deadline {
                std::thread::sleep(Duration::from_millis(1));
            }
            child.group.kill();
        }
    }
}
