//! Which traces are kept.

use haibun_core::event::{TraceId, TraceParent};

use super::Environment;

/// Decides by trace id, so that a trace is kept or left out whole, and alike in every process that shares it.
#[derive(Clone, Copy)]
pub(crate) struct Sampler {
    /// A trace is kept if the 56 random bits that end its id reach this.
    threshold: u64,
    /// The trace that was joined and its parent's decision, if that is to be followed.
    inherited: Option<(TraceId, bool)>,
}

const RANDOM_VALUES: u64 = 1 << 56;

impl Sampler {
    pub(super) fn read(env: &Environment, parent: Option<&TraceParent>) -> Self {
        let samplers = [
            ("always_on", (false, Some(1.0))),
            ("always_off", (false, Some(0.0))),
            ("traceidratio", (false, None)),
            ("parentbased_always_on", (true, Some(1.0))),
            ("parentbased_always_off", (true, Some(0.0))),
            ("parentbased_traceidratio", (true, None)),
        ];
        let (follows_parent, ratio) = env.choice("OTEL_TRACES_SAMPLER", &samplers).unwrap_or(samplers[0].1);
        let parse = |text: &str| text.parse().ok().filter(|ratio| (0.0..=1.0).contains(ratio));
        let ratio: f64 =
            ratio.or_else(|| env.read("OTEL_TRACES_SAMPLER_ARG", "a number from 0 to 1", parse)).unwrap_or(1.0);
        let parent = parent.filter(|parent| follows_parent && parent.span_id.is_some());
        Self {
            threshold: ((1.0 - ratio) * RANDOM_VALUES as f64) as u64,
            inherited: parent.map(|parent| (parent.trace_id, parent.sampled)),
        }
    }

    pub(crate) fn keeps(&self, trace: TraceId) -> bool {
        match self.inherited {
            Some((joined, sampled)) if joined == trace => sampled,
            _ => u128::from_be_bytes(trace.0) as u64 % RANDOM_VALUES >= self.threshold,
        }
    }
}
