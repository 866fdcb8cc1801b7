//! The phrases.

use std::sync::Arc;
use std::time::{Duration, Instant};

use haibun_core::{Arg, Context, DocString, Failure, Name, Result, Setting, Stepper, Steps, Text, async_trait, secret};
use regex::Regex;
use tokio::process::Command;

use super::child::Child;
use super::invocation::{Invocation, Surroundings};
use super::job::{Job, Launch, Life, Services, attach_output};
use super::output::{KEPT_BYTES, Output, Stream};
use super::port::{self, Ports};
use super::{Wait, must_be_set};
use crate::traces::TraceStepper;

const STOP_TIMEOUT: Setting<Wait> =
    Setting::new("STOP_TIMEOUT", "3s", "The time that a command has between SIGTERM and SIGKILL");

/// Runs commands, and keeps services in the background.
#[derive(Default)]
pub struct ProcessStepper {
    surroundings: Surroundings,
    /// The last command, and all before it that are still open.
    jobs: Vec<Job>,
}

#[async_trait(?Send)]
impl Stepper for ProcessStepper {
    const NAME: &str = "ProcessStepper";

    #[rustfmt::skip]
    fn steps(steps: &mut Steps<Self>) {
        steps.setting(STOP_TIMEOUT).start_with_every_test();
        steps.step("run command {command}", Self::run_command)
            .about("Runs a program, without a shell, and fails unless its status is 0. A doc string is its input.");
        steps.step("run command {command} expecting status {status}", Self::run_expecting)
            .about("Runs a program, and fails unless it exits with this status. A doc string is its input.");
        steps.step("run command {command} with input {text}", Self::run_with_input)
            .about("Runs a program with the text as its standard input.");
        steps.step("start command {command}", Self::start_command)
            .about("Keeps a program running until the test ends; under `once per run`, until the run ends. A crash fails the test.");
        steps.step("stop command {command}", Self::stop_command)
            .about("Stops a background command of this test, named by its command line or its program.");
        steps.step("commands run in {folder}", Self::set_folder)
            .about("Sets the working folder of the test's later commands.");
        steps.step("commands run with {name} set to {value}", Self::set_variable)
            .about("Sets an environment variable for the test's later commands.");
        steps.step("output contains {text}", Self::output_contains)
            .about("Checks that the last command printed the text, on standard output or standard error.");
        steps.step("output does not contain {text}", Self::output_lacks)
            .about("Checks that the last command printed the text on neither standard output nor standard error.");
        steps.step("error output does not contain {text}", Self::error_output_lacks)
            .about("Checks that the last command did not print the text on standard error.");
        steps.step("error output contains {text}", Self::error_output_contains)
            .about("Checks that the last command printed the text on standard error.");
        steps.step("output equals {text}", Self::output_equals)
            .about("Checks the last command's whole standard output, less its final line breaks.");
        steps.step("save output to {name}", Self::save_output)
            .about("Sets a variable to the last command's standard output, less its final line breaks.");
        steps.step("wait for output {text}", Self::wait_for_output)
            .about("Waits until a line that the last background command printed contains the text.");
        steps.step("wait for output matching {pattern} as {name}", Self::wait_for_match)
            .about("Waits for a line that matches a regular expression, and sets a variable to its first group.");
        steps.step("wait for port {port}", Self::wait_for_port)
            .about("Waits until a port on this machine accepts connections.");
        steps.step("save a free port to {name}", save_free_port)
            .about("Sets a variable to a port on which nothing listens.");
    }

    async fn start(cx: &Context) -> Result<Self> {
        // Started first, it ends last, and so records the spans that commands send as they stop.
        TraceStepper::if_on(cx).await?;
        Ok(Self::default())
    }

    async fn end(&mut self, cx: &Context) -> Result {
        let has_service = self.jobs.iter().any(|job| job.life == Life::Test && job.child.state().exit.is_none());
        if let Some(mut traces) = cx.started::<TraceStepper>().filter(|_| has_service) {
            // Not every SDK sends what it holds when it is told to stop.
            traces.linger(cx).await;
        }
        let mut result = Ok(());
        for job in self.jobs.iter_mut().rev() {
            result = result.and(cx.untimed(job.finish()).await);
        }
        result.and(Services::no_crash(cx))
    }

    async fn on_failure(&mut self, cx: &Context) -> Result {
        let is_others = |child: &&Arc<Child>| !self.jobs.iter().any(|job| Arc::ptr_eq(&job.child, child));
        Services::of(cx).iter().filter(is_others).for_each(|child| attach_output(cx, child, 2 << 10));
        Ok(())
    }
}

impl ProcessStepper {
    /// Sets an environment variable for the test's later commands.
    pub fn set_environment(&mut self, name: &str, value: &str) {
        secret::learn_named(name, value);
        self.surroundings.variables.push((name.into(), value.into()));
    }

    /// Whether a command that lives for the whole run has been started.
    pub(crate) fn has_services(cx: &Context) -> bool {
        !Services::of(cx).is_empty()
    }

    async fn run_command(&mut self, cx: Context, command: Arg, input: Option<DocString>) -> Result {
        self.run_expecting(cx, command, 0, input).await
    }

    async fn run_expecting(&mut self, cx: Context, command: Arg, status: u8, input: Option<DocString>) -> Result {
        self.run(&cx, &command, status, input.map(lines_of)).await
    }

    async fn run_with_input(&mut self, cx: Context, command: Arg, text: Arg) -> Result {
        self.run(&cx, &command, 0, Some(text_of(&text)?.to_string())).await
    }

    async fn run(&mut self, cx: &Context, command: &Arg, expected: u8, input: Option<String>) -> Result {
        struct StopOnDrop(Arc<Child>);
        impl Drop for StopOnDrop {
            fn drop(&mut self) {
                self.0.stop();
            }
        }

        let job = self.launch(cx, command, Life::Step, input).await?;
        // The step may time out, and its command must not run on beside the finalizers.
        let exit = StopOnDrop(job.child.clone()).0.exit().await;
        let wanted = if expected == 0 { String::new() } else { format!(", where status {expected} was expected") };
        let fault = (exit.code() != Some(expected.into())).then(|| format!("`{}` {exit}{wanted}", job.child.line));
        job.report(fault.clone());
        fault.map_or(Ok(()), |fault| Err(Failure::new(fault + &job.child.state().output.last_words())))
    }

    async fn start_command(&mut self, cx: Context, command: Arg, input: Option<DocString>) -> Result {
        let life = if cx.is_once_per_run() || cx.test().is_none() { Life::Run } else { Life::Test };
        self.launch(&cx, &command, life, input.map(lines_of)).await.map(drop)
    }

    async fn launch(&mut self, cx: &Context, command: &Arg, life: Life, input: Option<String>) -> Result<&mut Job> {
        // If this one cannot start, an earlier command's output must not pass for its own.
        self.jobs.retain(Job::is_open);
        let call = Invocation::read(cx, command, self.surroundings.clone())?;
        let traces = TraceStepper::if_on(cx).await?;
        let prepare = |command: &mut Command| traces.iter().for_each(|traces| traces.point_at_receiver(command));
        cx.debug(format!("running {}", call.line));
        let job = Job::start(cx, &call, Launch { life, input, grace: cx.setting(STOP_TIMEOUT)?.0, prepare })?;
        Ok(self.jobs.push_mut(job))
    }

    async fn stop_command(&mut self, cx: Context, command: Arg) -> Result {
        let line = Invocation::read(&cx, &command, Surroundings::default())?.line;
        let is_named = |child: &Child| secret::mask(&child.line) == secret::mask(&line) || child.name == line;
        let found = self.jobs.iter().rposition(|job| job.life == Life::Test && job.is_open() && is_named(&job.child));
        let at = found.ok_or_else(|| {
            Failure::error(format!("this test has no background command `{line}`"))
                .help("write it as in `start command`, or name its program; one under `once per run` ends with the run")
        })?;
        if let Some(mut traces) = cx.started::<TraceStepper>() {
            traces.linger(&cx).await;
        }
        let job = self.jobs.remove(at);
        self.jobs.push_mut(job).finish().await
    }

    fn set_folder(&mut self, folder: Arg) -> Result {
        let folder = text_of(&folder)?;
        let path = std::path::absolute(&*folder).ok().filter(|path| path.is_dir());
        self.surroundings.folder =
            Some(path.ok_or_else(|| Failure::no_answer(format!("there is no folder {folder}")))?);
        Ok(())
    }

    fn set_variable(&mut self, name: Name, value: Arg) -> Result {
        if name.is_empty() || name.contains(['=', '\0']) {
            return Err(Failure::error(format!("`{name}` cannot be the name of an environment variable")));
        }
        self.set_environment(&name, &text_of(&value)?);
        Ok(())
    }

    fn output_contains(&mut self, cx: Context, text: Arg) -> Result {
        self.contains(&cx, &text_of(&text)?, "output", |output| output.streams().into())
    }

    fn error_output_contains(&mut self, cx: Context, text: Arg) -> Result {
        self.contains(&cx, &text_of(&text)?, "error output", |output| vec![&output.stderr])
    }

    fn output_lacks(&mut self, cx: Context, text: Arg) -> Result {
        let found = self.output_contains(cx.clone(), text.clone());
        self.lacks(&cx, &text, "output", found)
    }

    fn error_output_lacks(&mut self, cx: Context, text: Arg) -> Result {
        let found = self.error_output_contains(cx.clone(), text.clone());
        self.lacks(&cx, &text, "error output", found)
    }

    fn lacks(&self, cx: &Context, text: &Arg, what: &str, found: Result) -> Result {
        if let Err(failure) = found {
            return if failure.is_false() { Ok(()) } else { Err(failure) };
        }
        let (child, text) = (self.last(cx, |_| true)?, text_of(text)?);
        let printed = child.state().output.last_words();
        Err(Failure::new(format!("the {what} of `{}` contains \"{text}\"{printed}", child.line)))
    }

    fn contains(&self, cx: &Context, text: &str, what: &str, streams: fn(&Output) -> Vec<&Stream>) -> Result {
        let child = self.last(cx, |_| true)?;
        let state = child.state();
        let streams = streams(&state.output);
        if streams.iter().any(|stream| stream.text().contains(text)) {
            return Ok(());
        }
        streams.iter().copied().try_for_each(whole)?;
        let (line, printed) = (&child.line, state.output.last_words());
        if !text.is_ascii() && !streams.iter().all(|stream| stream.is_utf8()) {
            return Err(Failure::no_answer(format!("the {what} of `{line}` is not UTF-8 text{printed}")));
        }
        Err(Failure::new(format!("the {what} of `{line}` does not contain \"{text}\"{printed}")))
    }

    fn output_equals(&mut self, cx: Context, text: Arg) -> Result {
        let (child, expected) = (self.last(&cx, |_| true)?, text_of(&text)?);
        let output = stdout(&child)?;
        if output == *expected {
            return Ok(());
        }
        secret::learn_from(&output);
        Err(Failure::new(format!("the output of `{}` is not as expected", child.line)).comparing(expected, output))
    }

    fn save_output(&mut self, cx: Context, name: Name) -> Result {
        cx.set(name.0, stdout(&*self.last(&cx, |_| true)?)?)
    }

    async fn wait_for_output(&mut self, cx: Context, text: Arg) -> Result {
        let text = text_of(&text)?;
        self.wait_for_line(&cx, &format!("\"{text}\""), |line, _| line.contains(&*text).then_some(())).await
    }

    async fn wait_for_match(&mut self, cx: Context, pattern: Arg, name: Name) -> Result {
        let pattern = Regex::new(&must_be_set(pattern.value())?)
            .map_err(|error| Failure::error(format!("this is no regular expression: {error}")))?;
        // Half a line would give half a port number.
        let find = |line: &str, is_whole: bool| {
            let groups = pattern.captures(line).filter(|_| is_whole)?;
            Some(groups.get(1).or(groups.get(0))?.as_str().to_owned())
        };
        cx.set(name.0, self.wait_for_line(&cx, &format!("a line that matches {pattern}"), find).await?)
    }

    async fn wait_for_line<T>(
        &mut self,
        cx: &Context,
        what: &str,
        find: impl Fn(&str, bool) -> Option<T>,
    ) -> Result<T> {
        let (child, mut read) = (self.last(cx, |job| job.life != Life::Step)?, [0; 2]);
        let look = async || {
            let state = child.state();
            let found = state.output.streams().into_iter().zip(&mut read).find_map(|(stream, read)| {
                let is_whole = |line: &str| line.ends_with('\n') || state.exit.is_some();
                let unread = stream.unread(read);
                unread.split_inclusive('\n').find_map(|line| find(line.trim_end_matches(['\r', '\n']), is_whole(line)))
            });
            match state.exit.filter(|exit| found.is_none() && !exit.is_crash()) {
                Some(exit) => {
                    let printed = state.output.last_words();
                    Err(Failure::new(format!("`{}` {exit} without printing {what}{printed}", child.line)))
                }
                None => Ok(found),
            }
        };
        let found = self.wait(cx, look).await?.ok_or_else(|| {
            let printed = child.state().output.last_words();
            too_late(cx, &format!("`{}` did not print {what}", child.line), &printed)
        })?;
        self.jobs.iter_mut().filter(|job| Arc::ptr_eq(&job.child, &child)).for_each(Job::mark_ready);
        Ok(found)
    }

    async fn wait_for_port(&mut self, cx: Context, port: Arg) -> Result {
        let port = text_of(&port)?;
        let port: std::num::NonZeroU16 =
            port.parse().map_err(|_| Failure::error(format!("\"{port}\" is not a port from 1 to 65535")))?;
        let found = self.wait(&cx, async || Ok(port::is_open(port.get()).await.then_some(()))).await?;
        found.ok_or_else(|| too_late(&cx, &format!("nothing listened on port {port}"), ""))?;
        self.credit_port(&cx, port.get()).await
    }

    /// An open port shows that a command is at work only if that command opened it.
    async fn credit_port(&mut self, cx: &Context, port: u16) -> Result {
        /// The time that a command gets to find its port taken.
        const CLASH: Duration = Duration::from_secs(3);
        let mut jobs: Vec<_> = self.jobs.iter_mut().filter(|job| job.life != Life::Step && job.is_open()).collect();
        if let Some(last) = jobs.last().filter(|_| jobs[0].came_after(port) == Some(true)) {
            let deadline = last.child.started + CLASH;
            let taken = format!("port {port} was open before this test started any command");
            let waited = cx.untimed(self.wait(cx, async || Ok((Instant::now() >= deadline).then_some(())))).await;
            waited.map_err(|crash| crash.help(format!("{taken}; `save a free port to port` finds another")))?;
            cx.note(format!("{taken}, so another program answers there"));
            return Ok(());
        }
        let is_alone = jobs.len() == 1;
        jobs.retain(|job| {
            job.came_after(port) == Some(false) && (is_alone || job.child.line.contains(&port.to_string()))
        });
        if let [opener] = &mut jobs[..] {
            opener.mark_ready();
        }
        Ok(())
    }

    /// Looks until something is found, a background command crashes, or the time is up.
    async fn wait<T>(&mut self, cx: &Context, mut look: impl AsyncFnMut() -> Result<Option<T>>) -> Result<Option<T>> {
        let began = Instant::now();
        loop {
            let is_last = began.elapsed() >= cx.until_timeout();
            if let Some(found) = look().await? {
                return Ok(Some(found));
            }
            for job in self.jobs.iter_mut().filter(|job| job.life != Life::Step && job.child.crash().is_some()) {
                job.finish().await?;
            }
            Services::no_crash(cx)?;
            if is_last {
                return Ok(None);
            }
            tokio::time::sleep((began.elapsed() / 10).clamp(Duration::from_millis(1), Duration::from_millis(50))).await;
        }
    }

    /// The test's last command that `suits`, or else the one that the whole run shares.
    fn last(&self, cx: &Context, suits: impl Fn(&Job) -> bool) -> Result<Arc<Child>> {
        match (self.jobs.iter().rfind(|job| suits(job)), &Services::of(cx)[..]) {
            (Some(Job { child, .. }), _) | (None, [child]) => Ok(child.clone()),
            (None, []) => Err(Failure::error("there is no command whose output this could be")
                .help("`run command` or `start command` comes first; only the second can be waited for")),
            (None, _) => Err(Failure::error("the run shares several commands, and this test started none of them")
                .help("put `start command` and this step in one waypoint, and run that under `once per run`")),
        }
    }
}

fn save_free_port(cx: Context, name: Name) -> Result {
    cx.set(name.0, cx.shared::<Ports>().free()?.to_string())
}

fn text_of(arg: &Arg) -> Result<Text> {
    must_be_set(arg.template())
}

/// Like a here-document, it ends its last line.
fn lines_of(input: DocString) -> String {
    input.content + "\n"
}

fn whole(stream: &Stream) -> Result {
    match stream.is_whole() {
        true => Ok(()),
        false => Err(Failure::error(format!(
            "the output passed the limit of {} MiB, and its start is gone",
            KEPT_BYTES >> 20
        ))
        .help("have the command write to a file, and check that")),
    }
}

fn stdout(child: &Child) -> Result<String> {
    let stream = &child.state().output.stdout;
    whole(stream).map(|()| stream.text().trim_end_matches(['\r', '\n']).into())
}

fn too_late(cx: &Context, what: &str, details: &str) -> Failure {
    Failure::new(format!("{what} within {:?}{details}", cx.until_timeout()))
        .help("if it needs longer, use the tag `@until(2m)`")
}
