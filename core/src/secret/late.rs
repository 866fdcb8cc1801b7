//! Secrets that were learned after some text had been written.

use std::borrow::Cow;
use std::sync::PoisonError;

use super::MASKER;
use super::masker::Masker;

/// A moment in the learning of secrets.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moment(usize);

/// The secrets that were learned since a [`Moment`], to be masked in a report that is already laid out.
pub struct LateSecrets(Masker);

impl Moment {
    /// The present.
    pub fn now() -> Self {
        Self(MASKER.read().unwrap_or_else(PoisonError::into_inner).known().len())
    }

    /// The secrets that have been learned since, if there are any.
    pub fn secrets_since(self) -> Option<LateSecrets> {
        let (all, mut late) = (MASKER.read().unwrap_or_else(PoisonError::into_inner), Masker::default());
        all.known().skip(self.0).filter(|secret| is_distinctive(secret)).for_each(|secret| late.add(secret));
        if late.known().len() == 0 { None } else { Some(LateSecrets(late)) }
    }
}

impl LateSecrets {
    /// `text` without these secrets.
    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.0.mask_text(text)
    }
}

/// A report's own words and numbers now stand among users' text, and must outlast a cookie whose value is `undefined`.
fn is_distinctive(secret: &str) -> bool {
    secret.len() >= if secret.bytes().all(|byte| byte.is_ascii_alphabetic()) { 12 } else { 8 }
}
