//! Writing to the terminal.
//!
//! Results go through [`line`] or [`json`], everything else through [`note`]. Text from drivers and
//! files passes through [`text`] or [`paint`] first. Colour is dropped when the stream is not a
//! terminal or `NO_COLOR` is set.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::{AnsiColor, Style};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const WARN: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

static JSON_WRITTEN: AtomicBool = AtomicBool::new(false);

/// Writes a line to stdout. Unlike `println!`, it does not panic on a closed pipe.
pub fn line(content: impl Display) -> io::Result<()> {
    writeln!(anstream::stdout(), "{content}")
}

/// Writes a line to stderr. There is nowhere to report a failure to do so.
pub fn note(content: impl Display) {
    let _ = writeln!(anstream::stderr(), "{content}");
}

/// Writes a warning to stderr. It may hold foreign text.
pub fn warning(content: impl Display) {
    note(format_args!("{}: {}", paint(WARN, "warning"), text(content)));
}

/// Writes the one JSON document of a run to stdout.
pub fn json(document: &serde_json::Value) -> io::Result<()> {
    JSON_WRITTEN.store(true, Ordering::Relaxed);
    let mut escaped = String::new();
    // JSON allows DEL and the 8-bit controls in strings, but terminals act on them.
    for character in format!("{document:#}").chars() {
        match is_unsafe(character) {
            true => escaped += &format!("\\u{:04x}", u32::from(character)),
            false => escaped.push(character),
        }
    }
    writeln!(io::stdout(), "{escaped}")
}

pub fn has_written_json() -> bool {
    JSON_WRITTEN.load(Ordering::Relaxed)
}

/// Makes foreign text safe for a terminal. Newlines and tabs stay.
pub fn text(content: impl Display) -> String {
    content.to_string().replace("\r\n", "\n").replace(is_unsafe, "\u{fffd}")
}

/// [`text`] in a style.
pub fn paint(style: Style, content: impl Display) -> String {
    format!("{style}{}{style:#}", text(content))
}

fn is_unsafe(character: char) -> bool {
    character.is_control() && !matches!(character, '\n' | '\t')
}

/// Writes rows to stdout in aligned columns, the first row as a heading.
pub fn table<const N: usize>(heading: [&str; N], rows: &[[String; N]]) -> io::Result<()> {
    let heading = heading.map(str::to_owned);
    let widths: [usize; N] = std::array::from_fn(|column| {
        let cells = rows.iter().chain([&heading]).map(|row| row[column].chars().count());
        cells.max().unwrap_or(0)
    });
    let align = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned()
    };
    line(paint(BOLD, align(&heading)))?;
    rows.iter().try_for_each(|row| line(text(align(row))))
}

/// A byte count for people: `512 B`, `21.5 GiB`.
pub fn size(bytes: u64) -> String {
    match bytes.checked_ilog(1024).unwrap_or(0) {
        0 => format!("{bytes} B"),
        power => {
            let prefix = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"][power as usize - 1];
            format!("{:.1} {prefix}B", bytes as f64 / 1024f64.powi(power as i32))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn foreign_text_cannot_steer_the_terminal() {
        assert_eq!(text("a\x1b[2J\u{9b}\rb\r\n\tc"), "a\u{fffd}[2J\u{fffd}\u{fffd}b\n\tc");
    }

    #[test]
    fn sizes_use_binary_prefixes() {
        let sizes = [0, 1023, 1536, 8 << 30, u64::MAX].map(size);
        assert_eq!(sizes, ["0 B", "1023 B", "1.5 KiB", "8.0 GiB", "16.0 EiB"]);
    }
}
