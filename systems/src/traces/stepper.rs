//! The phrases.

use std::time::Duration;

use haibun_core::event::Timestamp;
use haibun_core::{Arg, Context, Failure, Lease, Name, Result, Setting, Stepper, Steps, Text, async_trait};
use tokio::process::Command;

use super::checks;
use super::receiver::Receiver;
use super::view::View;
use super::watch::{Claim, Watch};
use crate::Filled;
use crate::process::{ProcessStepper, Wait, must_be_set};

const PORT: Setting<u16> =
    Setting::new("PORT", "0", "The loopback port for OTLP over HTTP and gRPC; 0 takes a free one");
const BATCH_DELAY: Setting<Wait> =
    Setting::new("BATCH_DELAY", "5s", "The longest that a sender holds a span back; counts wait for a longer silence");
const TIMEOUT: Setting<Wait> = Setting::new("TIMEOUT", "10s", "How long a check waits for a span");

/// Receives the spans of the system under test, and checks them.
pub struct TraceStepper {
    watch: Watch,
    has_fixed_port: bool,
    /// When the last check began whose answer did not show the tree.
    unshown: Option<Timestamp>,
}

#[async_trait(?Send)]
impl Stepper for TraceStepper {
    const NAME: &str = "TraceStepper";

    #[rustfmt::skip]
    fn steps(steps: &mut Steps<Self>) {
        steps.setting(PORT).setting(BATCH_DELAY).setting(TIMEOUT).start_with_every_test();
        steps.step("trace has span {name}", Self::has_span)
            .about("Waits for a span of the system with this name, in which `*` is any text.");
        for phrase in ["trace has {count} spans named {name}", "trace has {count} span named {name}"] {
            steps.step(phrase, Self::has_count).about("Waits until no more spans come, and counts those with the name.");
        }
        steps.step("trace has at most {count} spans named {name}", Self::has_at_most)
            .about("Waits until no more spans come, and checks that no more than this many have the name.");
        steps.step("trace has no failed spans", Self::has_no_failed_spans)
            .about("Waits until no more spans come, and checks that none has the status Error.");
        steps.step("span {name} is under {ancestor}", Self::is_under)
            .about("Waits for a span with the name that descends from the other, at any distance.");
        steps.step("span {name} has attribute {key} of {value}", Self::has_attribute)
            .about("Waits for a span with the name that has this attribute, or whose resource has.");
        steps.step("span {name} took less than {ms}ms", Self::took_less_than)
            .about("Waits until no more spans come, and checks the time of every span with the name.");
        steps.step("trace starts here", Self::start_here)
            .about("Leaves the spans of earlier requests and commands out of later checks.");
        steps.step("save trace endpoint to {name}", Self::save_endpoint)
            .about("Sets a variable to the receiver's URL, for a system that does not read OTEL_* variables.");
        steps.observation_source("spans", async |traces: &mut Self, cx: Context| {
            traces.check(&cx, Claim::AboutAll, |view| Ok(checks::observations(view))).await
        });
    }

    async fn start(cx: &Context) -> Result<Self> {
        let (receiver, port) = (cx.shared::<Receiver>(), cx.setting(PORT)?);
        let endpoint = format!("http://127.0.0.1:{}", receiver.listen(cx, port)?);
        let watch = Watch::new(receiver.inbox.reader(), endpoint, cx.setting(BATCH_DELAY)?.0, cx.setting(TIMEOUT)?.0);
        Ok(Self { watch, has_fixed_port: port != 0, unshown: None })
    }

    async fn end(&mut self, cx: &Context) -> Result {
        // The test's own commands have ended, so only a system that outlives it can send more.
        if self.has_fixed_port || ProcessStepper::has_services(cx) {
            self.linger(cx).await;
        }
        self.watch.refresh(cx);
        self.watch.tree.record();
        Ok(())
    }

    /// A check under `not` or `every` may pass and still fail its step.
    async fn on_failure(&mut self, cx: &Context) -> Result {
        let tree = self.watch.view(cx).to_string();
        if self.unshown >= Some(cx.node().started) && !tree.is_empty() {
            cx.attach_text("the spans that arrived", "text/plain", tree);
        }
        Ok(())
    }
}

impl TraceStepper {
    /// This test's state, if the run has the stepper.
    pub(crate) async fn if_on(cx: &Context) -> Result<Option<Lease<Self>>> {
        match cx.registry().steppers.iter().any(|stepper| stepper.name == Self::NAME) {
            true => cx.stepper().await.map(Some),
            false => Ok(None),
        }
    }

    /// Has a command export every span here, and soon. What it would inherit is the runner's own: a per-signal endpoint
    /// would override ours, and headers hold the real backend's credentials.
    pub(crate) fn point_at_receiver(&self, command: &mut Command) {
        const INHERITED: [&str; 5] =
            ["OTEL_EXPORTER_OTLP_", "OTEL_TRACES_", "OTEL_BSP_", "OTEL_SDK_DISABLED", "OTEL_SERVICE_NAME"];
        for (name, _) in std::env::vars_os() {
            if INHERITED.iter().any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes())) {
                command.env_remove(name);
            }
        }
        command.envs([
            ("OTEL_EXPORTER_OTLP_ENDPOINT", self.watch.endpoint.as_str()),
            ("OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf"),
            ("OTEL_TRACES_EXPORTER", "otlp"),
            ("OTEL_BSP_SCHEDULE_DELAY", "50"),
            ("OTEL_BSP_MAX_QUEUE_SIZE", "65536"),
        ]);
    }

    /// Gives the spans of the latest requests time to arrive. Only commands, with their short delay, know a free port.
    pub(crate) async fn linger(&mut self, cx: &Context) {
        self.watch.linger(cx, (!self.has_fixed_port).then_some(Duration::from_secs(1))).await;
    }

    async fn check<T>(&mut self, cx: &Context, claim: Claim, check: impl Fn(&View) -> Result<T>) -> Result<T> {
        self.unshown = Some(Timestamp::now());
        let answer = self.watch.answer(cx, claim, check).await;
        // Spans that are missing can only have helped a check about all of them, or one under `not`.
        let is_favoured = cx.is_speculative() && answer.as_ref().is_err_and(Failure::is_false);
        if is_favoured && !cx.is_polling() || claim == Claim::AboutAll && answer.is_ok() {
            self.watch.note_unanswered(cx);
        }
        let failure = match answer {
            Err(failure) if !cx.is_speculative() => failure,
            answer => return answer,
        };
        self.unshown = None;
        let tree = self.watch.view(cx).to_string();
        if tree.is_empty() {
            return Err(failure);
        }
        let message = format!("{}\nthe spans that arrived:\n{}", failure.message().expose(), tree.trim_end());
        Err(failure.remedies().iter().cloned().fold(Failure::of(failure.kind(), message), Failure::help))
    }

    async fn has_span(&mut self, cx: Context, name: Arg) -> Result {
        let name = Wording::of(&cx, &name)?;
        self.check(&cx, Claim::Positive, |view| checks::some_named(view, name.among(view)).map(drop)).await
    }

    async fn has_count(&mut self, cx: Context, count: Arg, name: Arg) -> Result {
        let (count, name) = (count_of(&count)?, Wording::of(&cx, &name)?);
        self.check(&cx, Claim::AboutAll, |view| checks::count(view, name.among(view), count)).await
    }

    async fn has_at_most(&mut self, cx: Context, count: Arg, name: Arg) -> Result {
        let (count, name) = (count_of(&count)?, Wording::of(&cx, &name)?);
        self.check(&cx, Claim::AboutAll, |view| checks::at_most(view, name.among(view), count)).await
    }

    async fn has_no_failed_spans(&mut self, cx: Context) -> Result {
        self.check(&cx, Claim::AboutAll, checks::none_failed).await
    }

    async fn is_under(&mut self, cx: Context, name: Arg, ancestor: Arg) -> Result {
        let (name, ancestor) = (Wording::of(&cx, &name)?, Wording::of(&cx, &ancestor)?);
        self.check(&cx, Claim::Positive, |view| checks::under(view, name.among(view), ancestor.among(view))).await
    }

    async fn has_attribute(&mut self, cx: Context, name: Arg, key: Name, value: Arg) -> Result {
        let is_truth = matches!(value.as_written().as_str(), "true" | "false");
        let value = if is_truth { cx.arg_from(format!("\"{}\"", value.as_written())) } else { value };
        let (name, value) = (Wording::of(&cx, &name)?, Wording::of(&cx, &value)?);
        let has = |view: &View, value: &str| checks::attribute(view, name.among(view), &key, value);
        self.check(&cx, Claim::Positive, |view| has(view, &value.written).or_else(|_| has(view, &value.filled))).await
    }

    async fn took_less_than(&mut self, cx: Context, name: Arg, limit: Arg) -> Result {
        let (name, limit) = (Wording::of(&cx, &name)?, text_of(&limit)?);
        let limit = (limit.parse().ok().filter(|limit: &f64| limit.is_finite() && *limit >= 0.0))
            .ok_or_else(|| Failure::error(format!("\"{limit}\" is not a number of milliseconds")))?;
        self.check(&cx, Claim::AboutAll, |view| checks::faster_than(view, name.among(view), limit)).await
    }

    fn start_here(&mut self, cx: Context) {
        self.watch.forget_so_far(&cx);
    }

    fn save_endpoint(&mut self, cx: Context, name: Name) -> Result {
        cx.set(name.0, self.watch.endpoint.as_str())
    }
}

/// A text in its two readings: `GET /orders/{id}` may be a route, even in a test that has a variable `id`.
struct Wording {
    written: Text,
    filled: Filled,
}

impl Wording {
    fn of(cx: &Context, arg: &Arg) -> Result<Self> {
        let value = must_be_set(arg.value())?;
        Ok(Self { written: value.text().clone(), filled: Filled::of(cx, arg, value)? })
    }

    /// As a span's name: as it is written if a span has that name, and else filled in.
    fn among(&self, view: &View) -> &str {
        if view.named(&self.written).next().is_some() { &self.written } else { &self.filled }
    }
}

fn text_of(arg: &Arg) -> Result<Text> {
    must_be_set(arg.value()).map(|value| value.text().clone())
}

fn count_of(arg: &Arg) -> Result<usize> {
    let count = if arg.as_written() == "no" { "0".into() } else { text_of(arg)? };
    count.parse().map_err(|_| Failure::error(format!("\"{count}\" is not a count of spans")))
}
