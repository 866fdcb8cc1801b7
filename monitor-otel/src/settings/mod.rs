//! Everything that decides what is exported, and where to.

mod endpoint;
mod environment;
mod resource;
mod sampler;
mod tls;

use std::path::PathBuf;
use std::time::Duration;

use haibun_core::event::TracePolicy;
use haibun_core::{Diagnostic, Masked};
use opentelemetry_proto::tonic::resource::v1::Resource;

use crate::signal::Signal;
use crate::{OtelArgs, OtelConfig, Setup};
pub(crate) use endpoint::{Endpoint, Protocol};
pub(crate) use environment::Environment;
pub(crate) use sampler::Sampler;

pub(crate) struct Settings {
    /// Where each signal is sent, if anywhere.
    pub(crate) endpoints: [Option<Endpoint>; 3],
    /// The endpoint that a flag or `config.json` gave.
    pub(crate) named_endpoint: Option<String>,
    /// The files that get every signal.
    pub(crate) files: Vec<PathBuf>,
    /// The folder for what is not delivered.
    pub(crate) spool: PathBuf,
    pub(crate) required: bool,
    pub(crate) resources: [Resource; 3],
    pub(crate) batching: [Batching; 3],
    pub(crate) limits: Limits,
    pub(crate) sampler: Sampler,
    pub(crate) policy: TracePolicy,
    pub(crate) metric_interval: Duration,
    /// Whether each export of metrics holds only what happened since the one before.
    pub(crate) delta_metrics: bool,
    pub(crate) warnings: Vec<Masked>,
}

/// When a batch is sent, even though it has room.
#[derive(Clone, Copy)]
pub(crate) struct Batching {
    pub(crate) delay: Duration,
    pub(crate) items: u64,
}

/// How much one span or log record may hold.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) span: AttributeLimits,
    pub(crate) event: AttributeLimits,
    pub(crate) log: AttributeLimits,
    pub(crate) events: usize,
    pub(crate) links: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct AttributeLimits {
    pub(crate) count: usize,
    /// The characters in one value, if the user set that.
    pub(crate) length: Option<usize>,
}

impl Settings {
    /// The settings, unless there is nowhere to export to.
    pub(crate) fn read(setup: Setup, policy: &TracePolicy, env: Environment) -> Result<Option<Self>, Diagnostic> {
        endpoint::learn_secrets(&env);
        let shaped = setup.args != OtelArgs::default() || setup.config != OtelConfig::default();
        let Setup { args, config, listed, endpoint, service_name, files, state_dir } = setup;
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let choice = endpoint::Choice {
            overriding: given(args.otel_endpoint).or(given(endpoint)),
            configured: given(config.endpoint),
            use_default: listed || shaped && files.is_empty(),
        };
        let endpoints = if env.flag("OTEL_SDK_DISABLED") { Default::default() } else { choice.endpoints(&env)? };
        if files.is_empty() && endpoints.iter().all(Option::is_none) {
            return Ok(None);
        }
        let temporalities = [("cumulative", false), ("delta", true), ("lowmemory", true)];
        let metric_interval = env.millis("OTEL_METRIC_EXPORT_INTERVAL").filter(|interval| !interval.is_zero());
        Ok(Some(Self {
            endpoints,
            named_endpoint: choice.named(&env),
            files,
            spool: state_dir.join("otel"),
            required: args.otel_required || config.required,
            resources: resource::read(&env, given(service_name), given(config.service_name)),
            batching: Signal::ALL.map(|signal| Batching::read(&env, signal)),
            limits: Limits::read(&env),
            sampler: Sampler::read(&env, policy.parent.as_ref()),
            policy: policy.clone(),
            metric_interval: metric_interval.unwrap_or(Duration::from_secs(60)),
            delta_metrics: env.choice("OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE", &temporalities)
                == Some(true),
            warnings: env.into_warnings(),
        }))
    }
}

impl Batching {
    fn read(env: &Environment, signal: Signal) -> Self {
        let processor = match signal {
            Signal::Traces => "BSP",
            Signal::Logs => "BLRP",
            Signal::Metrics => return Self { delay: Duration::ZERO, items: u64::MAX },
        };
        let items = env.count(&format!("OTEL_{processor}_MAX_EXPORT_BATCH_SIZE")).filter(|items| *items > 0);
        Self {
            delay: env.millis(&format!("OTEL_{processor}_SCHEDULE_DELAY")).unwrap_or(Duration::from_millis(200)),
            items: items.map_or(u64::MAX, |items| items as u64),
        }
    }
}

impl Limits {
    fn read(env: &Environment) -> Self {
        const USUAL_COUNT: usize = 128;
        let limit = |owner: &str, what: &str| {
            env.count(&format!("OTEL_{owner}_{what}_LIMIT")).or_else(|| env.count(&format!("OTEL_{what}_LIMIT")))
        };
        let attributes = |count_of, length_of| AttributeLimits {
            count: limit(count_of, "ATTRIBUTE_COUNT").unwrap_or(USUAL_COUNT),
            length: limit(length_of, "ATTRIBUTE_VALUE_LENGTH"),
        };
        Self {
            span: attributes("SPAN", "SPAN"),
            event: attributes("EVENT", "SPAN"),
            log: attributes("LOGRECORD", "LOGRECORD"),
            events: env.count("OTEL_SPAN_EVENT_COUNT_LIMIT").unwrap_or(USUAL_COUNT),
            links: env.count("OTEL_SPAN_LINK_COUNT_LIMIT").unwrap_or(USUAL_COUNT),
        }
    }
}
