//! Attributes, masked and held to their limits.

use haibun_core::event::{AttributeValue, Failure};
use haibun_core::{Masked, Place, secret};

use super::Wire;
use crate::settings::AttributeLimits;

/// The bytes in one text, unless the user sets a limit. It keeps a log record's attributes within what Loki takes.
pub(super) const TEXT_BYTES: usize = 12 << 10;

/// The attributes of one span, event or log record.
pub(super) struct Attributes<'a> {
    wire: &'a mut Wire,
    field: u8,
    limits: AttributeLimits,
    /// What steps set. These replace ours of the same name.
    custom: &'a [(Masked, AttributeValue)],
    room: usize,
    pub(super) dropped: usize,
}

impl<'a> Attributes<'a> {
    /// Writes ours and then the `custom` ones as `field`. Every OTLP message counts the dropped ones in the next field.
    pub(super) fn write(
        wire: &'a mut Wire,
        field: u8,
        limits: AttributeLimits,
        custom: &'a [(Masked, AttributeValue)],
        ours: impl FnOnce(&mut Self),
    ) {
        let mut attributes = Self { wire, field, limits, custom, room: limits.count, dropped: 0 };
        ours(&mut attributes);
        attributes.custom = &[];
        custom.iter().for_each(|(key, value)| attributes.custom_value(key, value));
        attributes.wire.count(field + 1, attributes.dropped);
    }

    /// Text of our own, or text that is masked already.
    #[inline]
    pub(super) fn text(&mut self, key: &str, value: &str) {
        let value = match self.limits.length {
            Some(length) => value.char_indices().nth(length).map_or(value, |(end, _)| &value[..end]),
            None => cut(value, TEXT_BYTES),
        };
        self.put(key, |wire| wire.bytes(1, value));
    }

    pub(super) fn masked(&mut self, key: &str, value: &Masked) {
        self.text(key, &value.get());
    }

    pub(super) fn texts<'t>(&mut self, key: &str, values: impl Iterator<Item = &'t str>) {
        let item = |wire: &mut Wire, value| wire.nested(1, |wire| wire.bytes(1, &*secret::mask(value)));
        self.put(key, |wire| wire.nested(5, |wire| values.for_each(|value| item(wire, value))));
    }

    pub(super) fn flag(&mut self, key: &str, value: bool) {
        self.put(key, |wire| wire.number(2, value.into()));
    }

    pub(super) fn integer(&mut self, key: &str, value: impl Into<i64>) {
        self.put(key, |wire| wire.number(3, value.into() as u64));
    }

    pub(super) fn place(&mut self, place: &Place) {
        self.text("code.file.path", place.path());
        self.integer("code.line.number", place.line);
    }

    /// The stack trace is the chain of steps that led to the failure, deepest first.
    pub(super) fn exception(&mut self, failure: &Failure) {
        self.text("exception.type", failure.kind().as_str());
        self.masked("exception.message", failure.message());
        let steps = failure.origin().into_iter().flat_map(|origin| origin.ancestry()).filter(|n| n.step().is_some());
        let frames: Vec<_> = steps.filter_map(|step| Some(format!("{} ({})", step.name(), step.place()?))).collect();
        if !frames.is_empty() {
            self.text("exception.stacktrace", &frames.join("\n"));
        }
        if let Some((expected, actual)) = failure.comparison() {
            self.masked("haibun.expected", expected);
            self.masked("haibun.actual", actual);
        }
    }

    /// A key and a value that a user chose.
    pub(super) fn custom_value(&mut self, key: &Masked, value: &AttributeValue) {
        let (is_secret, key) = (secret::is_secret_name(key.expose()), key.get());
        let key = cut(&key, TEXT_BYTES);
        match value {
            AttributeValue::Bool(value) => self.flag(key, *value),
            _ if is_secret => self.text(key, secret::MASK),
            AttributeValue::Text(text) => self.masked(key, text),
            AttributeValue::Integer(number) if secret::is_known(&number.to_string()) => self.text(key, secret::MASK),
            AttributeValue::Integer(number) => self.integer(key, *number),
            AttributeValue::Float(number) if number.is_finite() => self.put(key, |w| w.fixed64(4, number.to_bits())),
            // JSON has no such numbers.
            AttributeValue::Float(number) => self.text(key, &number.to_string()),
        }
    }

    #[inline]
    fn put(&mut self, key: &str, value: impl FnOnce(&mut Wire)) {
        if self.custom.iter().any(|(name, _)| name.expose().as_str() == key) {
            return;
        }
        if self.room == 0 {
            self.dropped += 1;
            return;
        }
        self.room -= 1;
        self.wire.nested(self.field, |wire| {
            wire.bytes(1, key);
            wire.nested(2, value);
        });
    }
}

/// The start of `text`. Masking must come first, or the cut could leave half a secret.
#[inline]
pub(super) fn cut(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
