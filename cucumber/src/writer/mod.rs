//! For a suite that keeps cucumber-rs's runner: its events as ours, for our OpenTelemetry monitor.

mod attempt;
mod feature;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use cucumber::codegen::WorldInventory;
use cucumber::event::{Cucumber, Source};
use cucumber::{parser, writer};
use haibun_core::event::{Event, EventKind, Node, NodeKind, RunStart, Summary, Timestamp, TracePolicy};
use haibun_core::stepper::{Origin, Registry, RegistryBuilder};
use haibun_core::{Captures, Diagnostic, Failure, Monitor, Outcome, printable};
use haibun_monitor_otel::{Otel, OtelArgs, Setup};

use crate::definition::Definition;
use crate::stepper::Bridge;
use feature::OpenFeature;

/// How often a monitor expects to be told that it may flush.
const IDLE: Duration = Duration::from_millis(100);

/// A `cucumber::Writer` that exports the spans, logs and metrics that haibun's own runner would.
///
/// It reads the `OTEL_*` and `HAIBUN_O_MONITOROTELSTEPPER_*` variables, adds the `--otel-*` flags to cucumber-rs's
/// command line, and ends by saying on standard error what arrived.
///
/// ```no_run
/// use cucumber::{World, WriterExt, writer};
/// # #[derive(Debug, Default, World)]
/// # struct Library;
/// # async fn run() {
/// Library::cucumber()
///     .with_writer(writer::Basic::stdout().summarized().tee::<Library, _>(haibun_cucumber::OtelWriter::new()))
///     .run_and_exit("tests/features")
///     .await;
/// # }
/// ```
pub struct OtelWriter<W> {
    setup: Option<Setup>,
    run: Option<Run<W>>,
    errors: usize,
}

struct Run<W> {
    export: Export<W>,
    root: Arc<Node>,
    features: HashMap<Source<gherkin::Feature>, OpenFeature>,
    features_started: u32,
    outcome: Outcome,
}

/// What the nodes of a run are made with and sent to.
struct Export<W> {
    monitor: Option<Box<dyn Monitor>>,
    policy: TracePolicy,
    /// The registry has these first, in this order, and then one that stands for any other.
    definitions: Vec<Definition<W>>,
    registry: Registry,
    /// When cucumber-rs's event happened.
    time: Timestamp,
    was_idle: Timestamp,
}

impl<W> Default for OtelWriter<W> {
    fn default() -> Self {
        Self::new()
    }
}

impl<W> OtelWriter<W> {
    /// A writer that exports to `http://localhost:4318`, unless a variable or flag says otherwise.
    pub fn new() -> Self {
        let setting = |name| std::env::var(format!("HAIBUN_O_MONITOROTELSTEPPER_{name}")).ok();
        let [endpoint, service_name] =
            ["OTEL_ENDPOINT", "SERVICE_NAME"].map(|name| setting(name).filter(|value| !value.is_empty()));
        let setup = Setup { listed: true, endpoint, service_name, state_dir: ".haibun".into(), ..Setup::default() };
        Self { setup: Some(setup), run: None, errors: 0 }
    }

    fn complain(&mut self, errors: impl IntoIterator<Item = Diagnostic>) {
        for error in errors {
            self.errors += 1;
            anstream::eprintln!("{}", error.render());
        }
    }
}

impl<W: WorldInventory> cucumber::Writer<W> for OtelWriter<W> {
    type Cli = OtelArgs;

    async fn handle_event(&mut self, event: parser::Result<cucumber::Event<Cucumber<W>>>, args: &OtelArgs) {
        let time = event.as_ref().map_or_else(|_| Timestamp::now(), |event| event.at.into());
        if let Some(setup) = self.setup.take() {
            self.run = Run::start(Setup { args: args.clone(), ..setup }, time).map_err(|e| self.complain(e)).ok();
        }
        let Some(run) = &mut self.run else { return };
        run.export.time = time;
        match event.map(cucumber::Event::into_inner) {
            Ok(Cucumber::Feature(feature, event)) => run.follow(feature, event),
            Ok(Cucumber::Started | Cucumber::ParsingFinished { .. }) => {}
            Ok(Cucumber::Finished) => {
                let Summary { notes, errors, .. } = self.run.take().map(Run::finish).unwrap_or_default();
                notes.iter().for_each(|note| anstream::eprintln!("{}", printable(&note.get())));
                self.complain(errors);
            }
            Err(error) => worsen(&mut run.outcome, Failure::error(error.to_string()).into()),
        }
    }
}

impl<W: WorldInventory> Run<W> {
    fn start(setup: Setup, time: Timestamp) -> Result<Self, Vec<Diagnostic>> {
        let otel = Otel::configure(setup).map_err(|error| vec![error])?;
        let (policy, definitions, mut registry) = (otel.policy(), Definition::all(), RegistryBuilder::default());
        // Nothing here is run: spans are only described by it.
        registry.add_with::<Bridge<W>>(Origin::User, |steps| {
            definitions.iter().for_each(|definition| definition.declare(steps, |_: Captures| ()));
            steps.regex("", || ()).action("step").before_scenario(|| ()).after_scenario(|| ());
        });
        let folder = std::env::current_dir().ok().and_then(|it| Some(it.file_name()?.to_string_lossy().into_owned()));
        let root = Arc::new(Node { started: time, ..Node::run(folder.unwrap_or_default().into(), &policy) });
        let mut monitor = otel.into_monitor();
        let start = RunStart { node: root.clone(), plan: Arc::default(), profile: None, dry_run: false };
        monitor.iter_mut().try_for_each(|monitor| monitor.start(&start)).map_err(|error| vec![error])?;
        let mut export = Export { monitor, policy, definitions, registry: registry.build()?, time, was_idle: time };
        export.emit(&root, EventKind::Started);
        Ok(Self { export, root, features: HashMap::new(), features_started: 0, outcome: Outcome::NOT_RUN })
    }

    fn follow(&mut self, feature: Source<gherkin::Feature>, event: cucumber::event::Feature<W>) {
        let open = self.features.entry(feature.clone()).or_insert_with(|| {
            self.features_started += 1;
            OpenFeature::new(&mut self.export, &self.root, &feature, self.features_started)
        });
        if let Some(outcome) = open.follow(&mut self.export, event) {
            self.features.remove(&feature);
            worsen(&mut self.outcome, outcome);
        }
    }

    fn finish(mut self) -> Summary {
        let mut summary = Summary::default();
        summary.exit_code = self.outcome.status.is_failure().into();
        self.export.finish(&self.root, self.outcome);
        if let Some(monitor) = &mut self.export.monitor {
            monitor.conclude(&mut summary);
            summary.errors.extend(monitor.finish(&summary).err());
        }
        summary
    }
}

impl<W> Export<W> {
    fn emit(&mut self, node: &Arc<Node>, kind: EventKind) {
        let Some(monitor) = &mut self.monitor else { return };
        let time = if matches!(kind, EventKind::Started) { node.started } else { self.time };
        monitor.event(&Event { node: node.clone(), time, kind });
        if self.time > self.was_idle + IDLE {
            self.was_idle = self.time;
            monitor.idle();
        }
    }

    fn open(&mut self, parent: &Arc<Node>, kind: NodeKind, started: Timestamp) -> Arc<Node> {
        let node = Arc::new(Node { started, ..parent.child(kind, &self.policy) });
        self.emit(&node, EventKind::Started);
        node
    }

    fn finish(&mut self, node: &Arc<Node>, outcome: Outcome) {
        self.emit(node, EventKind::Finished(outcome));
    }
}

fn worsen(outcome: &mut Outcome, other: Outcome) {
    if other.status > outcome.status {
        *outcome = other;
    }
}

macro_rules! counts_nothing {
    ($($count:ident),*) => {$(
        fn $count(&self) -> usize {
            0
        }
    )*};
}

/// Steps are the other writer's to count. An invalid setting, or telemetry that `--otel-required` misses, fails the run
/// as a hook would.
impl<W: WorldInventory> writer::Stats<W> for OtelWriter<W> {
    counts_nothing!(passed_steps, skipped_steps, failed_steps, retried_steps, parsing_errors);

    fn hook_errors(&self) -> usize {
        self.errors
    }
}

/// It takes events in any order.
impl<W> writer::Normalized for OtelWriter<W> {}

impl<W> writer::NonTransforming for OtelWriter<W> {}
