//! Failures and errors as records, with their places.

use std::collections::HashMap;
use std::sync::Arc;

use haibun_core::event::{Failure, Node, NodeKind};
use haibun_core::{Diagnostic, Masked, Place, Source, secret};

use crate::record::{ErrorRecord, FailureRecord, Frame, PlaceRecord};

/// Where the lines of each source start. Counting them anew for each of 10,000 failing rows would be quadratic.
#[derive(Default)]
pub(crate) struct Lines(HashMap<*const Source, (Arc<Source>, Vec<usize>)>);

impl Lines {
    fn place(&mut self, place: &Place) -> PlaceRecord {
        let (source, starts) = self.0.entry(Arc::as_ptr(&place.source)).or_insert_with(|| {
            let breaks = place.source.expose().match_indices('\n').map(|(at, _)| at + 1);
            (place.source.clone(), std::iter::once(0).chain(breaks).collect())
        });
        let start = starts.get(place.line.saturating_sub(1) as usize);
        let text = start.and_then(|&start| source.expose()[start..].lines().next()).unwrap_or_default();
        PlaceRecord {
            path: place.path().into(),
            line: place.line,
            column: place.column,
            text: secret::mask(text).into(),
        }
    }

    pub(crate) fn error(&mut self, error: &Diagnostic) -> ErrorRecord {
        let place = error.place.as_ref().map(|place| self.place(place));
        ErrorRecord { message: error.message.to_string(), place, help: texts(&error.help) }
    }

    /// The failure with its place, and the chain of steps that led there.
    pub(super) fn traced(&mut self, failure: &Failure) -> Box<FailureRecord> {
        let mut record = bare(failure);
        record.chain = failure.origin().iter().flat_map(|origin| origin.ancestry()).filter_map(frame).collect();
        record.chain.reverse();
        record.place = failure.place().map(|place| self.place(place));
        record
    }
}

pub(super) fn bare(failure: &Failure) -> Box<FailureRecord> {
    let (expected, actual) =
        failure.comparison().map(|(expected, actual)| (expected.to_string(), actual.to_string())).unzip();
    Box::new(FailureRecord {
        kind: failure.kind(),
        message: failure.message().to_string(),
        expected,
        actual,
        help: texts(failure.remedies()),
        snippet: failure.snippet().map(Masked::to_string),
        span_id: failure.origin().map(|origin| origin.id.to_string()),
        place: None,
        chain: Vec::new(),
    })
}

fn frame(node: &Node) -> Option<Frame> {
    let (path, line) = match &node.kind {
        NodeKind::Step(step) | NodeKind::Prose(step) => (step.statement.place.path(), step.statement.place.line),
        NodeKind::Hook(hook) if hook.location.1 > 0 => hook.location,
        _ => return None,
    };
    Some(Frame { name: node.name().to_string(), path: path.into(), line })
}

fn texts(masked: &[Masked]) -> Vec<String> {
    masked.iter().map(Masked::to_string).collect()
}
