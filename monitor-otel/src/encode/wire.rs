//! Protobuf's wire format. Each method writes one field, by its number in the OTLP schema.

#[derive(Default)]
pub(crate) struct Wire(pub(crate) Vec<u8>);

const VARINT: u8 = 0;
const FIXED_64: u8 = 1;
const DELIMITED: u8 = 2;
const FIXED_32: u8 = 5;

impl Wire {
    #[inline]
    pub(super) fn number(&mut self, field: u8, value: u64) {
        self.key(field, VARINT);
        self.varint(value);
    }

    /// A number that is left out when it is zero.
    #[inline]
    pub(super) fn count(&mut self, field: u8, value: usize) {
        if value > 0 {
            self.number(field, value as u64);
        }
    }

    #[inline]
    pub(super) fn fixed64(&mut self, field: u8, value: u64) {
        self.key(field, FIXED_64);
        self.0.extend_from_slice(&value.to_le_bytes());
    }

    #[inline]
    pub(super) fn fixed32(&mut self, field: u8, value: u32) {
        self.key(field, FIXED_32);
        self.0.extend_from_slice(&value.to_le_bytes());
    }

    #[inline]
    pub(crate) fn bytes(&mut self, field: u8, value: impl AsRef<[u8]>) {
        self.key(field, DELIMITED);
        self.varint(value.as_ref().len() as u64);
        self.0.extend_from_slice(value.as_ref());
    }

    /// A message, or a text in pieces, whose length is known only once `write` is done.
    #[inline]
    pub(crate) fn nested(&mut self, field: u8, write: impl FnOnce(&mut Self)) {
        self.key(field, DELIMITED);
        self.0.push(0);
        let start = self.0.len();
        write(self);
        let (end, length) = (self.0.len(), self.0.len() - start);
        if length < 0x80 {
            self.0[start - 1] = length as u8;
        } else {
            // One byte was set aside; the rest of the length goes in after it.
            self.0[start - 1] = length as u8 | 0x80;
            self.varint(length as u64 >> 7);
            let added = self.0.len() - end;
            self.0[start..].rotate_right(added);
        }
    }

    #[inline]
    fn key(&mut self, field: u8, kind: u8) {
        self.varint(u64::from(field) << 3 | u64::from(kind));
    }

    #[inline]
    fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }
}

#[cfg(test)]
mod tests {
    use opentelemetry_proto::tonic::common::v1::KeyValue;
    use prost::Message;

    use super::*;
    use crate::encode::text_attribute;

    #[test]
    fn nested_lengths_agree_with_prost_around_each_boundary() {
        for length in [0, 1 << 7, 1 << 14, 1 << 21].into_iter().flat_map(|edge: usize| edge.saturating_sub(6)..edge + 2)
        {
            let (value, mut wire) = ("x".repeat(length), Wire::default());
            wire.bytes(1, "key");
            wire.nested(2, |wire| wire.bytes(1, &value));
            assert!(wire.0 == KeyValue::encode_to_vec(&text_attribute("key", &value)), "{length}");
        }
    }
}
