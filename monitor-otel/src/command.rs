//! `haibun traceparent` and `haibun send`.

use std::io::Write;
use std::path::PathBuf;

use haibun_core::event::{SpanContext, SpanId, TraceId};
use haibun_core::{Diagnostic, Masked, printable};
use sha2::{Digest, Sha256};

use crate::delivery::{Delivery, Spool, resend};
use crate::encode::span;
use crate::outbox::Outbox;
use crate::settings::{Environment, Settings};
use crate::setup::trace_policy;
use crate::signal::Signal;
use crate::{OtelArgs, Setup};

/// The subcommands that deal with telemetry.
#[derive(Clone, Debug, clap::Subcommand)]
pub enum OtelCommand {
    /// Print a W3C trace context for several runs to share
    Traceparent {
        /// Derive the trace id from these texts, the same on every machine
        #[arg(long, value_name = "TEXT", num_args = 1..)]
        from: Vec<String>,
        /// Export a span of this name, and print its context
        #[arg(long, value_name = "NAME")]
        start: Option<String>,
        /// The collector: a base URL for OTLP/HTTP, or HOST:PORT for gRPC
        #[arg(long, value_name = "ENDPOINT", requires = "start")]
        otel_endpoint: Option<String>,
        /// Exit with 2 if the span is not delivered
        #[arg(long, requires = "start")]
        otel_required: bool,
    },
    /// Deliver telemetry that was saved as OTLP JSON lines
    Send {
        /// Files that a receipt named, or that `--format otlp:PATH` wrote
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        /// The collector: a base URL for OTLP/HTTP, or HOST:PORT for gRPC
        #[arg(long, value_name = "ENDPOINT")]
        otel_endpoint: Option<String>,
    },
}

impl OtelCommand {
    /// Runs the command, and gives its exit code.
    pub fn run(self) -> Result<u8, Diagnostic> {
        match self {
            Self::Traceparent { from, start: None, .. } => print_context(match derived_trace(&from) {
                Some(trace_id) => SpanContext { trace_id, span_id: SpanId([0; 8]) },
                None => SpanContext { trace_id: TraceId::random(), span_id: SpanId::random() },
            }),
            Self::Traceparent { from, start: Some(name), otel_endpoint, otel_required } => start_trace(
                &name,
                derived_trace(&from),
                OtelArgs { otel_endpoint, otel_required, ..Default::default() },
            ),
            Self::Send { files, otel_endpoint } => send(&files, OtelArgs { otel_endpoint, ..Default::default() }),
        }
    }
}

/// Each text follows its length, so that `a bc` and `ab c` differ. This must never change.
fn derived_trace(texts: &[String]) -> Option<TraceId> {
    let hash = |hash: Sha256, text: &String| hash.chain_update((text.len() as u64).to_be_bytes()).chain_update(text);
    let digest = texts.iter().fold(Sha256::new(), hash).finalize();
    digest.first_chunk().filter(|_| !texts.is_empty()).copied().map(TraceId)
}

fn start_trace(name: &str, derived: Option<TraceId>, args: OtelArgs) -> Result<u8, Diagnostic> {
    let (setup, environment) = (setup_of(args), Environment::of_process());
    let policy = trace_policy(&setup, &environment);
    let parent = policy.parent.as_ref().filter(|_| derived.is_none());
    let trace_id = derived.or(parent.map(|parent| parent.trace_id)).unwrap_or_else(TraceId::random);
    let context = SpanContext { trace_id, span_id: SpanId::random() };
    if let Some(settings) = Settings::read(setup, &policy, environment)? {
        let mut outbox = Outbox::new(&settings);
        if settings.sampler.keeps(trace_id) {
            let (name, parent) = (Masked::from(name), parent.and_then(|parent| parent.span_id));
            outbox.push(Signal::Traces, 1, |wire| span::write_marker(wire, context, parent, &name));
        }
        let receipt = outbox.close();
        tell(&settings.warnings);
        if !receipt.is_complete() {
            tell(&receipt.lines(settings.named_endpoint.as_deref()));
            if settings.required {
                return Err(Diagnostic::new("the span was not delivered, and --otel-required asks for that"));
            }
        }
    }
    print_context(context)
}

fn send(files: &[PathBuf], args: OtelArgs) -> Result<u8, Diagnostic> {
    let Some(settings) = Settings::read(setup_of(args), &Default::default(), Environment::of_process())? else {
        return Err(Diagnostic::new("export is turned off, so nothing can be sent")
            .help("unset OTEL_SDK_DISABLED and the OTEL_*_EXPORTER variables"));
    };
    tell(&settings.warnings);
    let mut exit_code = 0;
    for path in files {
        let delivery = Delivery::new(&settings.endpoints, Spool::beside(path));
        let receipt = resend(path, delivery)?;
        let lines = receipt.lines(settings.named_endpoint.as_deref());
        // If the reader has gone, the exit code still tells.
        let _ = lines.iter().try_for_each(|line| writeln!(std::io::stdout(), "{}", printable(&line.get())));
        tell(&receipt.file_errors.iter().map(|error| format!("error: {error}").into()).collect::<Vec<_>>());
        exit_code = exit_code.max(if receipt.file_errors.is_empty() { (!receipt.is_complete()).into() } else { 2 });
    }
    Ok(exit_code)
}

/// These commands are asked to send, so the default endpoint applies.
fn setup_of(args: OtelArgs) -> Setup {
    let option = |name| std::env::var(format!("HAIBUN_O_MONITOROTELSTEPPER_{name}")).ok();
    let (endpoint, service_name) = (option("OTEL_ENDPOINT"), option("SERVICE_NAME"));
    Setup { args, listed: true, endpoint, service_name, state_dir: ".haibun".into(), ..Setup::default() }
}

fn print_context(context: SpanContext) -> Result<u8, Diagnostic> {
    let written = writeln!(std::io::stdout(), "{context}");
    written.map(|()| 0).map_err(|error| Diagnostic::new(format!("cannot print the trace context: {error}")))
}

fn tell(notes: &[Masked]) {
    notes.iter().for_each(|note| eprintln!("{}", printable(&note.get())));
}
