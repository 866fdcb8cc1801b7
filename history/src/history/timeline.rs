//! Each test's results, oldest first.

use std::collections::HashMap;

use haibun_core::event::TestStatus;
use haibun_reports::record::PastRun;

#[derive(Default)]
pub(crate) struct Timelines {
    pub(crate) runs: Vec<Stamp>,
    /// In the order of their ids. Each has a result.
    pub(crate) tests: Vec<Timeline>,
    pub(crate) causes: HashMap<i64, Cause>,
}

pub(crate) struct Stamp {
    pub(crate) start_us: u64,
    pub(crate) commit: Option<String>,
}

pub(crate) struct Cause {
    pub(crate) key: String,
    /// Those of its first failure.
    pub(crate) step: String,
    pub(crate) message: String,
}

pub(crate) struct Timeline {
    pub(crate) id: String,
    pub(crate) points: Vec<Point>,
}

pub(crate) struct Point {
    /// An index into the runs.
    pub(crate) run: usize,
    pub(crate) status: TestStatus,
    pub(crate) duration_us: u64,
    pub(crate) cause: Option<i64>,
    /// Whether a retry or a rerun failed too.
    pub(crate) repeated: bool,
}

impl Point {
    /// Whether no attempt passed.
    pub(crate) fn failed(&self) -> bool {
        !matches!(self.status, TestStatus::Passed | TestStatus::Flaky)
    }
}

impl Timeline {
    /// The failures since it last passed.
    pub(crate) fn streak(&self) -> &[Point] {
        &self.points[self.points.iter().rposition(|point| !point.failed()).map_or(0, |passed| passed + 1)..]
    }

    /// The runs in which it passed only at another attempt, or failed between two runs in which it passed.
    pub(crate) fn flakes(&self) -> usize {
        let lone =
            self.points.array_windows().filter(|three| three.each_ref().map(Point::failed) == [false, true, false]);
        lone.count() + self.points.iter().filter(|point| point.status == TestStatus::Flaky).count()
    }
}

impl Timelines {
    pub(crate) fn past_runs(&self, test: &str) -> Vec<PastRun> {
        let found = self.tests.binary_search_by(|timeline| timeline.id.as_str().cmp(test));
        let past = |point: &Point| {
            let Stamp { start_us, commit } = &self.runs[point.run];
            PastRun {
                start_us: *start_us,
                status: point.status,
                duration_us: point.duration_us,
                commit: commit.clone(),
            }
        };
        found.into_iter().flat_map(|at| &self.tests[at].points).map(past).collect()
    }
}
