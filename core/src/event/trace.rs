//! W3C trace context, and the choice of which nodes are spans.

use std::fmt;
use std::str::FromStr;

/// The id that all spans of one trace share. It displays as 32 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TraceId(pub [u8; 16]);

/// The id of a node and of its span. It displays as 16 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SpanId(pub [u8; 8]);

thread_local! {
    // Not the crate's global generator, which a step may seed. `RandomState` has its keys from the system.
    static IDS: std::cell::RefCell<fastrand::Rng> =
        fastrand::Rng::with_seed(std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ())).into();
}

impl TraceId {
    /// A new id.
    pub fn random() -> Self {
        Self(IDS.with_borrow_mut(|ids| ids.u128(1..)).to_be_bytes())
    }
}

impl SpanId {
    /// A new id.
    pub fn random() -> Self {
        Self(IDS.with_borrow_mut(|ids| ids.u64(1..)).to_be_bytes())
    }
}

impl fmt::Display for TraceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl fmt::Display for SpanId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", u64::from_be_bytes(self.0))
    }
}

/// A span and its trace. It displays as a `traceparent` header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SpanContext {
    /// The trace.
    pub trace_id: TraceId,
    /// The span.
    pub span_id: SpanId,
}

impl fmt::Display for SpanContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "00-{}-{}-01", self.trace_id, self.span_id)
    }
}

/// The trace that a run joins.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceParent {
    /// The trace.
    pub trace_id: TraceId,
    /// The run's parent. An all-zero id is none, and sets only the trace.
    pub span_id: Option<SpanId>,
    /// Whether the parent is sampled.
    pub sampled: bool,
}

impl FromStr for TraceParent {
    type Err = String;

    fn from_str(header: &str) -> Result<Self, String> {
        let mut fields = header.trim().split('-');
        let mut hex = |digits: usize| {
            let field = fields.next().filter(|f| f.len() == digits && f.bytes().all(|b| b.is_ascii_hexdigit()))?;
            u128::from_str_radix(field, 16).ok()
        };
        match (hex(2), hex(32), hex(16), hex(2), fields.next()) {
            // Later versions may add fields.
            (Some(version @ ..255), Some(trace @ 1..), Some(span), Some(flags), more)
                if version > 0 || more.is_none() =>
            {
                Ok(Self {
                    trace_id: TraceId(trace.to_be_bytes()),
                    span_id: (span != 0).then_some(SpanId((span as u64).to_be_bytes())),
                    sampled: flags & 1 == 1,
                })
            }
            _ => Err(format!(
                "`{header}` is not a traceparent, which is 00-<32 hex digits, not all zero>-<16 hex digits>-01"
            )),
        }
    }
}

/// The deepest kind of node that is exported. Custom spans are exported at every level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum TraceLevel {
    /// Only the run.
    Plan,
    /// Down to features.
    Feature,
    /// Down to rules.
    Rule,
    /// Down to scenarios.
    Scenario,
    /// Everything.
    #[default]
    Step,
}

/// The kind of node that starts a trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TraceRoot {
    /// The run is one trace.
    Run,
    /// Each feature is a trace, and the run is no span.
    #[default]
    Feature,
    /// Each attempt at a scenario is a trace, linked to its feature's.
    Scenario,
}

/// How a run maps onto traces. It is fixed before the run, since steps pass their context on.
#[derive(Clone, Debug, Default)]
pub struct TracePolicy {
    /// The deepest nodes that are spans.
    pub level: TraceLevel,
    /// The nodes that start a trace.
    pub root: TraceRoot,
    /// The trace to join. With it the run is a span, whatever the root.
    pub parent: Option<TraceParent>,
    /// The `tracestate` to pass on.
    pub state: Option<String>,
    /// The `baggage` to pass on.
    pub baggage: Option<String>,
    /// Whether `level` holds in a diagnostic rerun too, which otherwise has every span.
    pub limits_reruns: bool,
}

impl TracePolicy {
    pub(super) fn rerun_level(&self) -> TraceLevel {
        if self.limits_reruns { self.level } else { TraceLevel::Step }
    }
}
