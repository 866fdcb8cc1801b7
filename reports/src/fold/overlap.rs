//! Remembers when each attempt ran and what it changed, to name those that may have disturbed a test.

use std::sync::Arc;

use haibun_core::Masked;
use haibun_core::event::{AttributeValue, Event, EventKind};
use haibun_core::plan::Test;

use super::microseconds;
use crate::diff::{Neighbour, Request};
use crate::record::AttemptRecord;

const WRITES_KEPT: usize = 16;

#[derive(Default)]
pub(super) struct Timetable(Vec<Slot>);

struct Slot {
    test: Arc<Test>,
    start_us: u64,
    end_us: u64,
    /// The method and address of its first few HTTP requests that change something.
    writes: Box<[(Masked, Masked)]>,
}

impl Timetable {
    pub(super) fn add(&mut self, test: &Arc<Test>, end: &Event, events: &[Event]) {
        let attributes = |name: &'static str| {
            events.iter().filter_map(move |event| match &event.kind {
                EventKind::Attribute(attribute) if *attribute.0.expose() == name => match &attribute.1 {
                    AttributeValue::Text(text) => Some((&event.node, text)),
                    _ => None,
                },
                _ => None,
            })
        };
        let methods = attributes("http.request.method");
        let writes = methods.filter(|(_, method)| !matches!(&**method.expose(), "GET" | "HEAD" | "OPTIONS"));
        let writes = writes.take(WRITES_KEPT).filter_map(|(span, method)| {
            let (_, url) = attributes("url.full").find(|(other, _)| Arc::ptr_eq(span, other))?;
            Some((method.clone(), url.clone()))
        });
        let (start_us, end_us) = (microseconds(end.node.started), microseconds(end.time));
        self.0.push(Slot { test: test.clone(), start_us, end_us, writes: writes.collect() });
    }

    /// The other tests that were running at some time during `attempt`.
    pub(super) fn beside(&self, test: &Arc<Test>, attempt: &AttemptRecord) -> Vec<Neighbour> {
        let during =
            |slot: &&Slot| slot.start_us < attempt.start_us + attempt.duration_us && attempt.start_us < slot.end_us;
        let others = self.0.iter().filter(during).filter(|slot| !Arc::ptr_eq(&slot.test, test));
        let neighbour = |slot: &Slot| Neighbour {
            id: slot.test.id.clone(),
            name: slot.test.title.name.to_string(),
            place: slot.test.title.place.to_string(),
            steps: slot.test.steps.iter().map(|line| line.statement.text.to_string()).collect(),
            writes: slot.writes.iter().map(|(method, url)| Request::new(&method.get(), &url.get())).collect(),
        };
        others.map(neighbour).collect()
    }
}
