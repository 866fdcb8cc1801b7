//! Keeps secrets out of every output.
//!
//! One masker serves the process, since a secret is no less secret in another test, a panic message or a forwarded
//! span. Users' text travels as [`Masked`], which is masked when it is read, not when it is made. So a monitor cannot
//! forget to mask, and a secret that is learned late still hides in text that was recorded earlier.
#![allow(unexpected_cfgs, reason = "`cargo fuzz` sets `fuzzing`")]

mod forms;
mod late;
mod masker;
mod needles;
mod scan;

use std::borrow::Cow;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, PoisonError, RwLock};

use crate::Text;
pub use late::{LateSecrets, Moment};
use masker::Masker;
pub(crate) use scan::learn_from_tables;
pub use scan::{is_secret_name, learn_from, learn_from_json, learn_named};

/// What stands in a secret's place.
pub const MASK: &str = "[masked]";

static MASKER: LazyLock<RwLock<Masker>> = LazyLock::new(RwLock::default);
static ANY: AtomicBool = AtomicBool::new(false);

/// Masks `value` from now on, also in its URL, JSON, hex and base64 encodings.
pub fn learn(value: &str) {
    let value = value.trim();
    if !value.is_empty() && value != MASK && !is_known(value) {
        MASKER.write().unwrap_or_else(PoisonError::into_inner).add(value);
        ANY.store(true, Ordering::Release);
    }
}

/// Like [`learn`], for what is secret only by where it stands, as a cookie is. A flag or a count is left alone, since
/// to mask every `1` would garble the reports and protect nothing.
pub fn learn_unless_trivial(value: &str) {
    if value.trim().len() > 3 && !["true", "false"].iter().any(|flag| value.trim().eq_ignore_ascii_case(flag)) {
        learn(value);
    }
}

/// Forgets every secret, so that one input of a fuzzer has no bearing on the next.
#[cfg(fuzzing)]
pub fn forget_all() {
    *MASKER.write().unwrap_or_else(PoisonError::into_inner) = Masker::default();
}

/// Whether exactly this text is a secret.
pub fn is_known(value: &str) -> bool {
    ANY.load(Ordering::Acquire) && MASKER.read().unwrap_or_else(PoisonError::into_inner).knows(value)
}

/// `text` without the secrets that are known so far.
pub fn mask(text: &str) -> Cow<'_, str> {
    if !ANY.load(Ordering::Acquire) {
        return text.into();
    }
    MASKER.read().unwrap_or_else(PoisonError::into_inner).mask_text(text)
}

/// `bytes` without the secrets that are known so far.
pub fn mask_bytes(bytes: &[u8]) -> Cow<'_, [u8]> {
    if !ANY.load(Ordering::Acquire) {
        return bytes.into();
    }
    MASKER.read().unwrap_or_else(PoisonError::into_inner).mask(bytes)
}

/// `json` with secrets masked in its keys, strings and numbers.
pub fn mask_json(json: &serde_json::Value) -> serde_json::Value {
    use serde_json::Value::{Array, Number, Object, String};
    match json {
        String(text) => mask(text).into(),
        Number(number) if is_known(&number.to_string()) => MASK.into(),
        Array(items) => items.iter().map(mask_json).collect(),
        Object(fields) => Object(fields.iter().map(|(key, value)| (mask(key).into(), mask_json(value))).collect()),
        other => other.clone(),
    }
}

/// Text that may hold a secret. Reading, displaying or serializing it masks it. Cloning is cheap.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Masked(Text);

impl Masked {
    /// The text, masked.
    pub fn get(&self) -> Cow<'_, str> {
        mask(&self.0)
    }

    /// The text as it was given, for use in a test. It must not reach any output.
    pub fn expose(&self) -> &Text {
        &self.0
    }

    /// Whether there is no text.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T: Into<Text>> From<T> for Masked {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for Masked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

impl fmt::Debug for Masked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

impl serde::Serialize for Masked {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.get())
    }
}
