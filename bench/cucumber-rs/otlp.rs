//! 50 definitions and a span for each feature, scenario and step, through the OpenTelemetry SDK.

use std::collections::HashMap;
use std::error::Error;
use std::time::{Duration, SystemTime};

use cucumber::event::{Cucumber, Feature, Scenario, Source, Step};
use cucumber::{Event, Writer, WriterExt, cli, gherkin, parser, writer};
use cucumber_rs_peer::{Count, Variables};
use opentelemetry::trace::{Span, TraceContextExt, Tracer, TracerProvider};
use opentelemetry::{Context, KeyValue};
use opentelemetry_sdk::trace::{BatchConfigBuilder, BatchSpanProcessor, SdkTracer, SdkTracerProvider};

/// The default queue would drop most spans, and the row asks for all of them.
const QUEUE: usize = 120_000;

struct Spans {
    tracer: SdkTracer,
    features: HashMap<Source<gherkin::Feature>, Context>,
    /// Each running scenario, and when its step started.
    scenarios: HashMap<Source<gherkin::Scenario>, (Context, SystemTime)>,
}

impl Spans {
    fn open(&self, name: String, at: SystemTime, parent: &Context) -> Context {
        parent.with_span(self.tracer.span_builder(name).with_start_time(at).start_with_context(&self.tracer, parent))
    }

    fn step(&self, step: &gherkin::Step, (parent, start): &(Context, SystemTime), end: SystemTime) {
        let span = self.tracer.span_builder(format!("step: {}", step.value)).with_start_time(*start);
        let span = span.with_attributes([KeyValue::new("code.line.number", step.position.line as i64)]);
        span.start_with_context(&self.tracer, parent).end_with_timestamp(end);
    }
}

impl Writer<Variables> for Spans {
    type Cli = cli::Empty;

    async fn handle_event(&mut self, event: parser::Result<Event<Cucumber<Variables>>>, _: &cli::Empty) {
        let Ok(Event { at, value: Cucumber::Feature(feature, event), .. }) = event else { return };
        match event {
            Feature::Started => {
                let span = self.open(format!("feature: {}", feature.name), at, &Context::new());
                self.features.insert(feature, span);
            }
            Feature::Finished => self.features.remove(&feature).unwrap().span().end_with_timestamp(at),
            Feature::Scenario(scenario, event) => match event.event {
                Scenario::Started => {
                    let span = self.open(format!("scenario: {}", scenario.name), at, &self.features[&feature]);
                    self.scenarios.insert(scenario, (span, at));
                }
                Scenario::Step(_, Step::Started) => self.scenarios.get_mut(&scenario).unwrap().1 = at,
                Scenario::Step(step, _) => self.step(&step, &self.scenarios[&scenario], at),
                Scenario::Finished => self.scenarios.remove(&scenario).unwrap().0.span().end_with_timestamp(at),
                _ => {}
            },
            Feature::Rule(..) => {}
        }
    }
}

impl writer::Normalized for Spans {}

fn main() -> Result<(), Box<dyn Error>> {
    let exporter = opentelemetry_otlp::SpanExporter::builder().with_http().build()?;
    let config = BatchConfigBuilder::default().with_max_queue_size(QUEUE).with_max_export_batch_size(4096).build();
    let processor = BatchSpanProcessor::builder(exporter).with_batch_config(config).build();
    let provider = SdkTracerProvider::builder().with_span_processor(processor).build();
    let spans = Spans { tracer: provider.tracer("cucumber"), features: HashMap::new(), scenarios: HashMap::new() };
    tokio::runtime::Runtime::new()?.block_on(cucumber_rs_peer::run(Count::default().tee::<Variables, _>(spans)));
    Ok(provider.shutdown_with_timeout(Duration::from_secs(60))?)
}
