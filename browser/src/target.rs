//! How a step names an element.

use haibun_core::{Domain, Failure, Result, Value};
use serde::Serialize;

/// Each domain, with the way of looking that it stands for.
const DOMAINS: [(&str, &str); 7] = [
    ("page-locator", "selector"),
    ("page-alt-text", "alt text"),
    ("page-label", "label"),
    ("page-placeholder", "placeholder"),
    ("page-role", "role"),
    ("page-test-id", "test id"),
    ("page-title", "title"),
];

/// `Target` in `scripts/locate.js`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Target {
    by: &'static str,
    value: String,
}

impl Target {
    pub(crate) fn domains() -> impl Iterator<Item = Domain> {
        DOMAINS.into_iter().map(|(name, _)| Domain::text(name))
    }

    /// A plain string is an element's whole text, or a field's label.
    pub(crate) fn of(value: &Value) -> Self {
        Self::by_domain_or("string", value)
    }

    /// A plain string is a selector.
    pub(crate) fn selector(value: &Value) -> Self {
        Self::by_domain_or("selector", value)
    }

    pub(crate) fn by(method: &str, value: &str) -> Result<Self> {
        let methods = || DOMAINS[1..].iter().map(|(_, by)| *by).chain(["text"]);
        let by = methods().find(|by| by.eq_ignore_ascii_case(method)).ok_or_else(|| {
            Failure::error(format!("nothing can be found by \"{method}\""))
                .help(format!("the ways are: {}", methods().collect::<Vec<_>>().join(", ")))
        })?;
        Ok(Self { by, value: value.into() })
    }

    fn by_domain_or(plain: &'static str, value: &Value) -> Self {
        let by = DOMAINS.iter().find(|(name, _)| value.domain().name() == *name).map_or(plain, |(_, by)| by);
        Self { by, value: value.to_string() }
    }
}
