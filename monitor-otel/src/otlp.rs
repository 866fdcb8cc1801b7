//! The framing that OTLP senders and receivers share.

use std::borrow::Cow;
use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

/// `bytes`, compressed with gzip.
pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("writing to memory succeeds")
}

/// The content of a gzip stream. More than `limit` bytes of it is an error.
pub fn gunzip(bytes: &[u8], limit: usize) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    MultiGzDecoder::new(bytes).take((limit as u64).saturating_add(1)).read_to_end(&mut content)?;
    if content.len() > limit {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("the content is larger than {limit} bytes")));
    }
    Ok(content)
}

/// The body of a unary gRPC request or response. A compressed one needs the header `grpc-encoding: gzip`.
pub fn grpc_frame(message: &[u8], compress: bool) -> Vec<u8> {
    let message = if compress { Cow::Owned(gzip(message)) } else { Cow::Borrowed(message) };
    [&[u8::from(compress)], &(message.len() as u32).to_be_bytes()[..], &message].concat()
}

/// The one message in the body of a unary gRPC call, decompressed to at most `limit` bytes.
pub fn grpc_message(body: &[u8], limit: usize) -> io::Result<Cow<'_, [u8]>> {
    let frame = body
        .split_first_chunk()
        .filter(|([_, length @ ..], message): &(&[u8; 5], _)| u32::from_be_bytes(*length) as usize == message.len());
    match frame {
        Some(([0, ..], message)) => Ok(message.into()),
        Some(([1, ..], message)) => gunzip(message, limit).map(Cow::Owned),
        _ => Err(io::Error::new(io::ErrorKind::InvalidData, "the body is not one gRPC message")),
    }
}
