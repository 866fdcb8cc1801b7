//! Shortens text for a message.

use haibun_core::secret;

/// At most `cap` bytes of `bytes`, and how many there are if that is not all.
pub(crate) fn excerpt(bytes: &[u8], cap: usize) -> String {
    if bytes.len() <= cap {
        return String::from_utf8_lossy(bytes).into_owned();
    }
    // Masking comes before the cut, which could leave half a secret that no masker knows.
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(cap + 1024)]);
    secret::learn_from(&start);
    let masked = secret::mask(&start);
    format!("{}... ({} bytes in all)", &masked[..masked.floor_char_boundary(cap)], bytes.len())
}
