//! Log records.

use haibun_core::Masked;
use haibun_core::event::{Failure, Level, Log, Node, Timestamp};

use super::Wire;
use super::attributes::{Attributes, cut};
use crate::settings::AttributeLimits;

/// Half of the longest line that Loki takes.
const BODY_BYTES: usize = 128 << 10;

/// What a record tells.
#[derive(Clone, Copy)]
pub(crate) enum Entry<'a> {
    Log(&'a Log),
    Failure(&'a Failure),
}

pub(crate) struct Record<'a> {
    pub(crate) node: &'a Node,
    pub(crate) time: Timestamp,
    pub(crate) entry: Entry<'a>,
    pub(crate) sampled: bool,
}

impl Record<'_> {
    pub(crate) fn write(&self, wire: &mut Wire, limits: AttributeLimits) {
        let node = self.node;
        let (level, message): (Level, &Masked) = match self.entry {
            Entry::Log(log) => (log.level, &log.message),
            Entry::Failure(failure) => (Level::Error, failure.message()),
        };
        wire.fixed64(1, self.time.0);
        wire.fixed64(11, self.time.0);
        // Each level has four numbers, from TRACE at 1.
        wire.number(2, level as u64 * 4 + 1);
        wire.bytes(3, level.as_str().to_ascii_uppercase());
        wire.nested(5, |wire| wire.bytes(1, cut(&message.get(), BODY_BYTES)));
        Attributes::write(wire, 6, limits, &[], |attributes| {
            match self.entry {
                Entry::Log(log) => log.target.iter().for_each(|target| attributes.text("haibun.log.target", target)),
                Entry::Failure(failure) => attributes.exception(failure),
            }
            if let Some(place) = node.ancestry().find_map(Node::place) {
                attributes.place(place);
            }
            if let Some(attempt) = node.attempt() {
                attributes.text("test.case.name", &attempt.test.id);
                attributes.integer("haibun.attempt", attempt.number);
            }
        });
        if node.ancestry().any(|node| node.exported) {
            wire.fixed32(8, self.sampled.into());
            wire.bytes(9, node.context.trace_id.0);
            wire.bytes(10, node.context.span_id.0);
        }
        if let Entry::Failure(_) = self.entry {
            wire.bytes(12, "exception");
        }
    }
}
