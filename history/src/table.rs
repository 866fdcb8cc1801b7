//! Columns of text for the terminal.

use haibun_core::printable;
use haibun_core::secret::mask;

/// Indented columns. Put the column of any length last.
pub(crate) fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<_> =
        std::iter::once(header.map(String::from)).chain(rows.map(|row| row.map(|it| line(&it)))).collect();
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).fold(0, usize::max));
    let padded = |(cell, width): (&String, usize)| format!("  {cell}{}", " ".repeat(width - cell.chars().count()));
    rows.iter().map(|row| row.iter().zip(widths).map(padded).collect::<String>().trim_end().to_owned() + "\n").collect()
}

/// Users' text as one harmless line.
pub(crate) fn line(text: &str) -> String {
    printable(&mask(text)).replace(['\n', '\t'], " ")
}
