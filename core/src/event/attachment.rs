//! Evidence that steps leave: files and recorded state.

use std::borrow::Cow;

use crate::{Masked, secret};

/// A file or a piece of text that belongs with a node.
#[derive(Debug)]
pub struct Attachment {
    /// Its file name or title; may be empty.
    pub name: Masked,
    /// Its media type, such as `image/png`.
    pub media_type: String,
    pub(crate) body: Vec<u8>,
    /// Whether it was given as text, not as bytes.
    pub is_text: bool,
}

impl Attachment {
    /// The content, with secrets masked unless it is an image, sound or video.
    pub fn body(&self) -> Cow<'_, [u8]> {
        let is_media = ["image/", "audio/", "video/"].iter().any(|kind| self.media_type.starts_with(kind));
        if is_media && !self.media_type.contains("svg") { (&self.body).into() } else { secret::mask_bytes(&self.body) }
    }
}

/// State at one moment: the variables, or what a stepper offers.
#[derive(Debug)]
pub struct Snapshot {
    /// `variables`, or the stepper's name.
    pub source: &'static str,
    /// The checkpoint that it belongs to, if a step asked for it.
    pub checkpoint: Option<Masked>,
    pub(crate) state: serde_json::Value,
}

impl Snapshot {
    /// The state, with secrets masked.
    pub fn state(&self) -> serde_json::Value {
        secret::mask_json(&self.state)
    }
}
