//! Counts and durations of tests and steps. No label holds a name that a feature file chose, so their number is bounded.

use std::time::Duration;

use foldhash::HashMap;
use haibun_core::event::{Node, NodeKind, Status, TestStatus, Timestamp};
use opentelemetry_proto::tonic::metrics::v1::{
    AggregationTemporality, Histogram, HistogramDataPoint, Metric, NumberDataPoint, Sum, metric::Data,
    number_data_point,
};

use super::span::intent_mode;
use super::text_attribute;

/// The upper ends of the buckets, in seconds: from a step that sets a variable to a long suite.
const BOUNDS: [f64; 18] =
    [0.0001, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0, 1800.0];

pub(crate) struct Metrics {
    since: Timestamp,
    is_delta: bool,
    tests: [u64; TestStatus::ALL.len()],
    /// By stepper, whether speculative, and status.
    steps: HashMap<(&'static str, bool, &'static str), Durations>,
    attempts: HashMap<&'static str, Durations>,
    runs: HashMap<&'static str, Durations>,
}

#[derive(Default)]
struct Durations {
    buckets: [u64; BOUNDS.len() + 1],
    sum: f64,
    range: Option<(f64, f64)>,
}

type Labels = Vec<(&'static str, &'static str)>;

impl Metrics {
    pub(crate) fn new(is_delta: bool) -> Self {
        let (steps, attempts, runs) = Default::default();
        Self { since: Timestamp::now(), is_delta, tests: Default::default(), steps, attempts, runs }
    }

    pub(crate) fn finished(&mut self, node: &Node, status: Status, end: Timestamp) {
        let durations = match &node.kind {
            _ if node.diagnostic => return,
            NodeKind::Step(step) => {
                let stepper = step.statement.stepper().unwrap_or("none");
                self.steps.entry((stepper, node.speculative, status.as_str())).or_default()
            }
            NodeKind::Attempt(_) if status != Status::NotRun => self.attempts.entry(status.as_str()).or_default(),
            NodeKind::Run(_) => self.runs.entry(status.as_str()).or_default(),
            _ => return,
        };
        durations.add(end.since(node.started));
    }

    pub(crate) fn concluded(&mut self, status: TestStatus) {
        self.tests[status as usize] += 1;
    }

    /// Every metric that has points.
    pub(crate) fn collect(&mut self) -> Vec<Metric> {
        let export = Export { since: self.since, now: Timestamp::now(), is_delta: self.is_delta };
        let of_status = |status| vec![("haibun.status", status)];
        let of_step = |&(stepper, speculative, status): &(_, _, _)| {
            vec![
                ("haibun.status", status),
                ("haibun.stepper", stepper),
                ("haibun.intent.mode", intent_mode(speculative)),
            ]
        };
        // Zeros too, so that a query for failures answers 0 and not nothing.
        let tests = TestStatus::ALL.iter().map(|status| (of_status(status.as_str()), self.tests[*status as usize]));
        let steps = self.steps.iter().map(|(key, durations)| (of_step(key), durations.count()));
        let ran = self.steps.iter().filter(|((.., status), _)| *status != Status::NotRun.as_str());
        let attempts = self.attempts.iter().map(|(status, durations)| (of_status(*status), durations));
        let runs = self.runs.iter().map(|(status, durations)| (of_status(*status), durations));
        let metrics = [
            ("haibun.tests", "{test}", "Tests, by their final status", export.sum(tests)),
            ("haibun.steps", "{step}", "Steps, nested ones included", export.sum(steps)),
            ("haibun.test.duration", "s", "The time of each attempt at a test", export.histogram(attempts)),
            ("haibun.step.duration", "s", "The time of each step", export.histogram(ran.map(|(k, d)| (of_step(k), d)))),
            ("haibun.run.duration", "s", "The time of the run", export.histogram(runs)),
        ];
        if self.is_delta {
            *self = Self { since: export.now, ..Self::new(true) };
        }
        let filled = metrics.into_iter().filter(|(.., data)| crate::signal::points_in(data) > 0);
        let metric = |(name, unit, description, data): (&str, &str, &str, Data)| {
            let (name, unit, description) = (name.into(), unit.into(), description.into());
            Metric { name, unit, description, data: Some(data), ..Metric::default() }
        };
        filled.map(metric).collect()
    }
}

impl Durations {
    fn add(&mut self, duration: Duration) {
        let seconds = duration.as_secs_f64();
        self.buckets[BOUNDS.iter().take_while(|bound| seconds > **bound).count()] += 1;
        self.sum += seconds;
        self.range = Some(self.range.map_or((seconds, seconds), |(min, max)| (min.min(seconds), max.max(seconds))));
    }

    fn count(&self) -> u64 {
        self.buckets.iter().sum()
    }
}

struct Export {
    since: Timestamp,
    now: Timestamp,
    is_delta: bool,
}

impl Export {
    fn temporality(&self) -> i32 {
        (if self.is_delta { AggregationTemporality::Delta } else { AggregationTemporality::Cumulative }).into()
    }

    fn sum(&self, series: impl Iterator<Item = (Labels, u64)>) -> Data {
        let points = series.map(|(labels, count)| NumberDataPoint {
            attributes: labels.iter().map(|(key, value)| text_attribute(key, value)).collect(),
            start_time_unix_nano: self.since.0,
            time_unix_nano: self.now.0,
            value: Some(number_data_point::Value::AsInt(count as i64)),
            ..NumberDataPoint::default()
        });
        Data::Sum(Sum {
            data_points: points.collect(),
            aggregation_temporality: self.temporality(),
            is_monotonic: true,
        })
    }

    fn histogram<'a>(&self, series: impl Iterator<Item = (Labels, &'a Durations)>) -> Data {
        let points = series.map(|(labels, durations)| HistogramDataPoint {
            attributes: labels.iter().map(|(key, value)| text_attribute(key, value)).collect(),
            start_time_unix_nano: self.since.0,
            time_unix_nano: self.now.0,
            count: durations.count(),
            sum: Some(durations.sum),
            bucket_counts: durations.buckets.into(),
            explicit_bounds: BOUNDS.into(),
            min: durations.range.map(|(min, _)| min),
            max: durations.range.map(|(_, max)| max),
            ..HistogramDataPoint::default()
        });
        Data::Histogram(Histogram { data_points: points.collect(), aggregation_temporality: self.temporality() })
    }
}
