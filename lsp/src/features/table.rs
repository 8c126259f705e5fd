//! Rows of cells as a table. The first row is the heading, and the columns of `numbers` are set flush right.

use std::fmt::Write;
use std::ops::Range;

/// With its columns lined up, for a terminal.
pub(crate) fn text<const COLUMNS: usize>(rows: &[[String; COLUMNS]], numbers: Range<usize>) -> String {
    let width_of = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; COLUMNS] = std::array::from_fn(width_of);
    let mut text = String::new();
    for row in rows {
        let mut line = String::new();
        for (column, (cell, width)) in row.iter().zip(widths).enumerate() {
            _ = if numbers.contains(&column) {
                write!(line, "  {cell:>width$}")
            } else {
                write!(line, "  {cell:width$}")
            };
        }
        _ = writeln!(text, "{}", line.trim_end());
    }
    text
}

/// The cells must be Markdown already.
pub(crate) fn markdown<const COLUMNS: usize>(rows: &[[String; COLUMNS]], numbers: Range<usize>) -> String {
    let rule: [String; COLUMNS] =
        std::array::from_fn(|column| if numbers.contains(&column) { "--:" } else { "---" }.into());
    // Even within code, a bar would end the cell.
    let line =
        |row: &[String; COLUMNS]| format!("| {} |\n", row.each_ref().map(|it| it.replace('|', "\\|")).join(" | "));
    rows.iter().take(1).chain([&rule]).chain(rows.iter().skip(1)).map(line).collect()
}
