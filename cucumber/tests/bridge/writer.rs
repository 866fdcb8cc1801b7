//! The `Writer` sends what our own runner sends.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use cucumber::{StatsWriter, World, WriterExt, cli, writer};
use futures::FutureExt;
use haibun_cucumber::{OtelWriter, WorldExt};
use haibun_monitor_otel::OtelArgs;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;

use crate::world::Pantry;
use crate::{Base, PANIC_HOOK};

const FEATURE: &str = r#"@shop
Feature: Spans
  Background:
    Given there are 1 jar

  Scenario: Passes with open-sesame
    When a small crate of "fig" comes
    Then the pantry holds 2

  Rule: Rows
    Scenario Outline: Count
      Then the pantry holds <n>
      And the note reads ""
      Examples:
        | n | password    |
        | 1 | open-sesame |
        | 5 | open-sesame |

    @retry(1)
    Scenario: Fails twice
      Then the note reads "open-sesame"
"#;

/// A collector on a thread of its own, since the writer waits for it on the test's.
struct Collector {
    url: String,
    spans: Arc<Mutex<Vec<Span>>>,
}

impl Collector {
    fn start(status: u16) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let collector = Self { url: format!("http://{}", listener.local_addr().unwrap()), spans: Arc::default() };
        let (spans, status) = (collector.spans.clone(), axum::http::StatusCode::from_u16(status).unwrap());
        let receive = async move |uri: axum::http::Uri, body: Bytes| {
            if uri.path() == "/v1/traces" {
                let resources = ExportTraceServiceRequest::decode(body).unwrap().resource_spans;
                spans.lock().unwrap().extend(resources.into_iter().flat_map(|r| r.scope_spans).flat_map(|s| s.spans));
            }
            (status, [("content-type", "application/x-protobuf")])
        };
        let serve = async {
            axum::serve(tokio::net::TcpListener::from_std(listener)?, axum::Router::new().fallback(receive)).await
        };
        std::thread::spawn(|| tokio::runtime::Runtime::new()?.block_on(serve));
        collector
    }

    /// Each span's place in the tree, status, links and attributes.
    fn outline(&self) -> Vec<String> {
        let spans = self.spans.lock().unwrap();
        let by_id: HashMap<_, _> = spans.iter().map(|span| (&span.span_id, span)).collect();
        let describe = |span: &Span| {
            let ancestry: Vec<_> =
                std::iter::successors(Some(span), |it| by_id.get(&it.parent_span_id).copied()).collect();
            for outer in &ancestry {
                assert!(outer.start_time_unix_nano <= span.start_time_unix_nano && outer.trace_id == span.trace_id);
                assert!(outer.end_time_unix_nano >= span.end_time_unix_nano, "{} outlasts {}", span.name, outer.name);
            }
            let names: Vec<_> = ancestry.iter().rev().map(|span| &span.name).collect();
            let attributes: Vec<_> = span.attributes.iter().map(|pair| (&pair.key, &pair.value)).collect();
            format!("{names:?} {:?} {} {attributes:?}", span.status, span.links.len())
        };
        let mut outline: Vec<_> = spans.iter().map(describe).collect();
        outline.sort();
        outline
    }
}

/// Whether the run failed.
async fn on_their_runner(base: &Base, args: OtelArgs) -> bool {
    let console = writer::Basic::new(std::io::sink(), writer::Coloring::Never, 0).summarized();
    let cli = cli::Opts::<_, _, _, cli::Empty> {
        writer: cli::Compose { left: Default::default(), right: args },
        ..Default::default()
    };
    let suite =
        Pantry::cucumber().before(|_, _, _, _| async {}.boxed_local()).after(|_, _, _, _, _| async {}.boxed_local());
    let suite = suite.with_writer(console.tee::<Pantry, _>(OtelWriter::new())).with_cli(cli);
    suite.run(base.features()).await.execution_has_failed()
}

#[tokio::test]
async fn both_runners_export_the_same_spans() {
    let (base, ours, theirs) =
        (Base::holding(FEATURE, PANIC_HOOK.write()), Collector::start(200), Collector::start(200));
    let suite =
        Pantry::haibun().before(|_, _, _, _| async {}.boxed_local()).after(|_, _, _, _, _| async {}.boxed_local());
    let verdict = suite.with_args(base.args(&["--otel-endpoint", &ours.url])).run(base.features()).await;
    assert_eq!(verdict.exit_code(), 1);
    assert!(on_their_runner(&base, OtelArgs { otel_endpoint: Some(theirs.url.clone()), ..OtelArgs::default() }).await);

    let (ours, theirs) = (ours.outline(), theirs.outline());
    ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(theirs, ours));
    assert_eq!([ours.len(), theirs.len()], [29; 2]);
    assert!(theirs.concat().contains("[masked]") && !theirs.concat().contains("open-sesame"));
}

#[tokio::test]
async fn refused_telemetry_fails_the_run_only_if_it_is_required() {
    let base = Base::holding("Feature: F\n  Scenario: S\n    Given a label\n", PANIC_HOOK.write());
    let args = OtelArgs { otel_endpoint: Some(Collector::start(400).url), ..OtelArgs::default() };
    assert!(!on_their_runner(&base, args.clone()).await);
    assert!(on_their_runner(&base, OtelArgs { otel_required: true, ..args }).await);
}
