//! From flags, files and variables to a monitor.

use std::path::PathBuf;

use haibun_core::Diagnostic;
use haibun_core::event::{Monitor, TracePolicy, TraceRoot};

use crate::monitor::OtelMonitor;
use crate::settings::{Environment, Settings};
use crate::{Forwarder, OtelArgs, OtelConfig};

/// What the command line knows. The `OTEL_*` variables and `TRACEPARENT` are read from the process.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// The flags.
    pub args: OtelArgs,
    /// The `otel` object of `config.json`.
    pub config: OtelConfig,
    /// Whether `config.json` lists the monitor.
    pub listed: bool,
    /// `HAIBUN_O_MONITOROTELSTEPPER_OTEL_ENDPOINT`.
    pub endpoint: Option<String>,
    /// `HAIBUN_O_MONITOROTELSTEPPER_SERVICE_NAME`.
    pub service_name: Option<String>,
    /// The paths of `--format otlp:PATH`.
    pub files: Vec<PathBuf>,
    /// The folder under which undelivered telemetry is saved. It is made only if there is some.
    pub state_dir: PathBuf,
}

/// OpenTelemetry export for one run, on or off.
pub struct Otel {
    policy: TracePolicy,
    forwarder: Forwarder,
    monitor: Option<OtelMonitor>,
}

impl Otel {
    /// Reads and checks every setting. No thread starts and nothing is sent yet.
    pub fn configure(setup: Setup) -> Result<Self, Diagnostic> {
        let environment = Environment::of_process();
        let policy = trace_policy(&setup, &environment);
        let Some(settings) = Settings::read(setup, &policy, environment)? else {
            return Ok(Self { policy, forwarder: Forwarder::default(), monitor: None });
        };
        let (forwarder, forwarded) = Forwarder::channel();
        Ok(Self { policy, forwarder, monitor: Some(OtelMonitor::new(settings, forwarded)) })
    }

    /// How the run maps onto traces. Steps pass their context on even when nothing is exported.
    pub fn policy(&self) -> TracePolicy {
        self.policy.clone()
    }

    /// The way to the backend for spans of the system under test.
    pub fn forwarder(&self) -> Forwarder {
        self.forwarder.clone()
    }

    /// The monitor, if export is on.
    pub fn into_monitor(self) -> Option<Box<dyn Monitor>> {
        Some(Box::new(self.monitor?))
    }
}

pub(crate) fn trace_policy(Setup { args, config, .. }: &Setup, environment: &Environment) -> TracePolicy {
    let inherited = || environment.parsed("TRACEPARENT", "a W3C trace context, so a new trace starts");
    let parent = args.otel_traceparent.clone().or_else(inherited);
    let level = args.otel_traces.or(config.traces);
    let usual_root = if parent.is_some() || level.is_some() { TraceRoot::Run } else { TraceRoot::Feature };
    TracePolicy {
        level: level.map(Into::into).unwrap_or_default(),
        root: args.otel_root.or(config.root).map_or(usual_root, Into::into),
        state: parent.as_ref().and(environment.get("TRACESTATE")),
        baggage: environment.get("BAGGAGE"),
        parent,
        ..TracePolicy::default()
    }
}
