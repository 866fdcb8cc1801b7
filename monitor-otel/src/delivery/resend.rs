//! Delivers a file of OTLP JSON lines.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use haibun_core::Diagnostic;

use super::{Delivery, Receipt, Spool};
use crate::signal::Batch;

const LINE_BYTES: u64 = 64 << 20;

/// A saved file is left holding only what was not accepted, or is removed. A file that a user made is never changed:
/// what is left of it goes into a new file beside it.
pub(crate) fn resend(path: &Path, mut delivery: Delivery) -> Result<Receipt, Diagnostic> {
    let (name, is_saved) = (path.display(), Spool::owns(path));
    let file = File::open(path).map_err(|error| Diagnostic::new(format!("cannot read {name}: {error}")))?;
    let (mut reader, mut line) = (BufReader::new(file), Vec::new());
    let (mut errors, mut is_read) = (Vec::new(), true);
    for number in 1.. {
        line.clear();
        let fault = match reader.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line) {
            Ok(0) => break,
            Ok(length) if length as u64 == LINE_BYTES => format!("a line is longer than {} MiB", LINE_BYTES >> 20),
            Err(error) => error.to_string(),
            Ok(_) if line.trim_ascii().is_empty() => continue,
            Ok(_) => {
                match Batch::from_json(&line) {
                    Ok(batch) => delivery.submit(batch),
                    Err(error) => {
                        if errors.is_empty() {
                            errors.push(Diagnostic::new(format!("{name}:{number}: not OTLP JSON: {error}")));
                        }
                        if is_saved {
                            delivery.spool.keep_line(&[line.trim_ascii_end(), b"\n"].concat(), 0);
                        }
                    }
                }
                continue;
            }
        };
        errors.push(Diagnostic::new(format!("{name}:{number}: cannot read on: {fault}")));
        is_read = false;
        break;
    }
    let mut receipt = delivery.close();
    receipt.file_errors = errors;
    if is_saved && is_read && receipt.saved.lost.is_none() {
        let replaced = match &mut receipt.saved.path {
            Some(rest) => fs::rename(&rest, path).map(|()| *rest = path.into()),
            None => fs::remove_file(path),
        };
        let error =
            replaced.err().map(|error| Diagnostic::new(format!("cannot remove what was sent from {name}: {error}")));
        receipt.file_errors.extend(error);
    }
    Ok(receipt)
}
