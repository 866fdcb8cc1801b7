//! Keeps text from becoming markup.

/// `text` as it must stand in an element or attribute of XML or HTML.
pub(crate) fn escape(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    entities.iter().fold(text.into(), |text: String, (mark, entity)| text.replace(*mark, entity))
}
