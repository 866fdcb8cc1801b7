//! The forms in which an OTLP export arrives.

use std::borrow::Cow;

use haibun_monitor_otel::otlp;
use prost::Message;
use serde::de::DeserializeOwned;

/// The most bytes in one export, before and after it is decompressed.
pub(super) const EXPORT_BYTES: usize = 32 << 20;

#[derive(Clone, Copy)]
pub(super) enum Wire {
    Protobuf,
    Json,
    Grpc,
}

impl Wire {
    /// The export in a request's body. A gRPC body says for itself whether it is compressed.
    pub(super) fn decode<T: Message + Default + DeserializeOwned>(
        self,
        body: &[u8],
        is_compressed: bool,
    ) -> Result<T, String> {
        let message = match self {
            Self::Grpc => otlp::grpc_message(body, EXPORT_BYTES),
            _ if is_compressed => otlp::gunzip(body, EXPORT_BYTES).map(Cow::Owned),
            _ => Ok(Cow::Borrowed(body)),
        };
        let message = message.map_err(|error| format!("the export cannot be unpacked: {error}"))?;
        let export = match self {
            Self::Json if message.trim_ascii() == b"{}" => Ok(T::default()),
            Self::Json => serde_json::from_slice(&message).map_err(|error| error.to_string()),
            _ => T::decode(&*message).map_err(|error| error.to_string()),
        };
        export.map_err(|error| format!("the export is not OTLP: {error}"))
    }
}
