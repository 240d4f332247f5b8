//! Finds the numbers of a table among its headings, comments and blank rows.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytes;

use super::decimal::{Decimal, Marks};
use crate::array::file::{Flaw, Stream};

/// What may separate cells, in the order in which they are tried. A blank stands for any number.
const SEPARATORS: [u8; 5] = *b"\t;,| ";

/// What programs write where a value is missing. A row of these is no heading.
const MISSING: [&str; 8] = ["na", "n/a", "null", "none", "-", "?", "true", "false"];

/// Text that starts with this many bytes of anything but a table is not read to its end.
const SAMPLE: u64 = 1 << 16;

/// What the command line and the parameter say of a table.
#[derive(Clone, Copy)]
pub struct Reading {
    pub decimal: Option<Decimal>,
    /// Whether `1,5` alone on a line could be meant as one number.
    pub takes_fractions: bool,
}

#[derive(Default)]
pub struct Table {
    /// The cells of the last heading or comment above the numbers.
    pub names: Vec<String>,
    pub columns: usize,
    /// The line of each row in the file.
    pub lines: Vec<usize>,
    /// What the user should know of the guesses that were made.
    pub warnings: Vec<String>,
    /// Each ends with a newline, and has a decimal point if any.
    cells: String,
}

impl Table {
    pub fn read(stream: Stream, reading: Reading) -> Result<Self, Flaw> {
        let (mut source, mut text) = (DecodeReaderBytes::new(stream.0), Vec::new());
        (&mut source).take(SAMPLE).read_to_end(&mut text)?;
        if text.contains(&0) {
            return Err("it is not text; save a spreadsheet as CSV".into());
        }
        source.read_to_end(&mut text)?;
        text.split_mut(|byte| b"\r\n".contains(byte)).for_each(unquote_comment);
        Ok(Self::parse(&text, reading)?)
    }

    /// The cells, row by row.
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.split_terminator('\n')
    }

    fn parse(text: &[u8], reading: Reading) -> Result<Self, String> {
        let (mut separator, mut table) = (find_separator(text), Self::default());
        if separator == b',' && is_pairs(text) {
            let (is_one_column, warning) = judge_pairs(text, reading);
            table.warnings.extend(warning.map(String::from));
            separator = if is_one_column { b';' } else { b',' };
        }
        let mut file = csv::ReaderBuilder::new();
        let mut file =
            file.has_headers(false).flexible(true).delimiter(separator).from_reader(text);
        let (mut marks, mut heading) = (Marks::new(reading.decimal), None);
        let (mut record, mut counter, mut margin) = (csv::ByteRecord::new(), Lines::default(), 0);
        while file.read_byte_record(&mut record).map_err(|error| error.to_string())? {
            let line = counter.at(text, record.position().map_or(0, |place| place.byte() as usize));
            let cells: Vec<_> = record.iter().map(String::from_utf8_lossy).collect();
            let mut cells: Vec<_> = match separator {
                b' ' => cells.iter().flat_map(|cell| cell.split_ascii_whitespace()).collect(),
                _ => cells.iter().map(|cell| cell.trim()).collect(),
            };
            let is_above = table.lines.is_empty();
            // This is how a missing value is told from a blank row, where there is one column.
            if !is_above && record.len() == 1 && record[0].is_empty() {
                return Err(empty_cell(line));
            }
            let is_remark = cells.first().is_some_and(|cell| is_comment(cell));
            if !is_remark {
                strip_comment(&mut cells);
            }
            cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1));
            if is_remark || (is_above && is_heading(&cells)) {
                if is_above && !cells.is_empty() {
                    heading = (!is_remark).then_some(line);
                    let names = cells.iter().map(|cell| cell.trim_start_matches(['#', '%', ' ']));
                    table.names = names.map(String::from).collect();
                    table.names.drain(..usize::from(is_remark && table.names[0].is_empty()));
                }
                continue;
            }
            if is_above {
                margin = table.start(&cells, line)?;
                table
                    .warnings
                    .extend(heading.and_then(|line| table.doubt_heading(line, separator)));
            }
            if !cells.is_empty() {
                table.add_row(&cells, margin, line, &mut marks)?;
            }
        }
        table.warnings.extend(marks.check(separator)?);
        if table.lines.is_empty() { Err("it has no row of numbers".into()) } else { Ok(table) }
    }

    /// Takes the table's width from its first row, and returns how many columns before it are blank.
    fn start(&mut self, cells: &[&str], line: usize) -> Result<usize, String> {
        let margin = cells.iter().take_while(|cell| cell.is_empty()).count();
        let unnamed = self.names.iter().take_while(|name| name.is_empty()).count();
        let has_heading = self.names.len() == cells.len();
        if has_heading && unnamed > margin {
            return Err(
                "its first column has no name, so it may only number the rows; name it, or \
                        save the table without it"
                    .into(),
            );
        } else if has_heading && unnamed < margin {
            return Err(empty_cell(line));
        }
        self.names.drain(..unnamed);
        self.columns = cells.len() - margin;
        Ok(margin)
    }

    /// What is odd about the heading on this line, if it may have been misread.
    fn doubt_heading(&self, line: usize, separator: u8) -> Option<String> {
        let (names, columns) = (self.names.len(), self.columns);
        if names > columns && separator != b' ' {
            Some(format!("has {names} headings on line {line}, but numbers under only {columns}"))
        } else {
            let has_number = (names, columns) == (1, 1) && self.names[0].split(' ').any(is_number);
            has_number
                .then(|| format!("has a number on line {line}, which is skipped as a heading"))
        }
    }

    fn add_row(
        &mut self,
        cells: &[&str],
        margin: usize,
        line: usize,
        marks: &mut Marks,
    ) -> Result<(), String> {
        let blank = cells.iter().take(margin).take_while(|cell| cell.is_empty()).count();
        let room = cells.iter().map(|cell| cell.len() + 1).sum();
        let reserved = self.cells.try_reserve(room).and_then(|()| self.lines.try_reserve(1));
        reserved.map_err(|_| "the host has no room for its numbers")?;
        for cell in &cells[blank..] {
            if cell.is_empty() {
                return Err(empty_cell(line));
            }
            marks.see(cell, line)?;
            let start = self.cells.len();
            self.cells.extend(plain(cell));
            if self.cells[start..].parse::<f64>().is_err() {
                let cell: String = cell.chars().take(40).collect();
                return Err(format!(
                    "line {line}: `{cell}` is not a number; start the line with # if it is no data"
                ));
            }
            self.cells.push('\n');
        }
        if blank != margin || cells.len() != margin + self.columns {
            let (found, first, columns) = (cells.len() - blank, self.lines[0], self.columns);
            return Err(format!("line {line} has {found} numbers, but line {first} has {columns}"));
        }
        self.lines.push(line);
        Ok(())
    }
}

fn empty_cell(line: usize) -> String {
    format!("line {line}: a cell is empty; write nan where a value is missing")
}

/// Counts lines, whichever of the three ways they end in.
#[derive(Default)]
struct Lines {
    counted: usize,
    ends: usize,
}

impl Lines {
    /// The number of the first line from `offset` on that is not empty. Offsets must not go back.
    fn at(&mut self, text: &[u8], offset: usize) -> usize {
        while let Some(&byte) = text.get(self.counted)
            && (self.counted < offset || b"\r\n".contains(&byte))
        {
            self.counted += 1;
            self.ends += usize::from(
                byte == b'\n' || (byte == b'\r' && text.get(self.counted) != Some(&b'\n')),
            );
        }
        self.ends + 1
    }
}

/// A cell with a decimal point and an ASCII minus sign.
fn plain(cell: &str) -> impl Iterator<Item = char> {
    cell.chars().map(|letter| match letter {
        ',' => '.',
        '−' => '-',
        other => other,
    })
}

fn is_number(cell: &str) -> bool {
    plain(cell).collect::<String>().parse::<f64>().is_ok()
}

/// Whether a cell is a number or an attempt at one, so that its row must not pass as a heading.
fn is_data(cell: &str) -> bool {
    is_number(cell)
        || cell
            .trim_start_matches(['-', '+', '.', '(', '<', '>', '$'])
            .starts_with(char::is_numeric)
        || (cell.starts_with('#') && !is_comment(cell))
}

/// Whether a row above the numbers can be skipped.
fn is_heading(cells: &[&str]) -> bool {
    let is_missing = |cell: &&str| MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word));
    cells.is_empty() || !(cells.iter().any(|cell| is_data(cell)) || cells.iter().all(is_missing))
}

/// A spreadsheet's errors, such as `#DIV/0!` and `#N/A`, only look like comments.
fn is_comment(cell: &str) -> bool {
    let is_error = !cell.contains(|c: char| c == ' ' || c.is_lowercase())
        && (cell.ends_with(['!', '?']) || ["#N/A", "#NV"].contains(&cell));
    cell.starts_with(['#', '%']) && !is_error
}

/// Blanks the quotes in a line's comment, where one could open a cell that swallows the next rows.
fn unquote_comment(line: &mut [u8]) {
    let (mut is_quoted, mut in_comment) = (false, line.trim_ascii_start().starts_with(b"%"));
    for byte in line {
        match *byte {
            b'"' if in_comment => *byte = b' ',
            b'"' => is_quoted = !is_quoted,
            b'#' if !is_quoted => in_comment = true,
            _ => {}
        }
    }
}

fn strip_comment(cells: &mut Vec<&str>) {
    let starts = |cell: &&str| cell.find('#').filter(|&at| is_comment(&cell[at..]));
    if let Some((index, at)) = cells.iter().enumerate().find_map(|(i, c)| Some((i, starts(c)?))) {
        cells.truncate(index + 1);
        cells[index] = cells[index][..at].trim_end();
    }
}

/// The lines that hold anything, without their comments.
fn lines(text: &[u8]) -> impl Iterator<Item = &str> + Clone {
    let all = text.split(|byte| b"\r\n".contains(byte));
    // Only a heading can be in another encoding, and it is enough to know that it is one.
    let all = all.map(|line| std::str::from_utf8(line).unwrap_or("heading"));
    all.filter_map(|line| line.split(['#', '%']).next()).filter(|line| !line.trim().is_empty())
}

/// The separator of the first line that is all numbers. For a single column any will do that
/// leaves a decimal comma whole.
fn find_separator(text: &[u8]) -> u8 {
    let splits = |line: &str, separator: u8| {
        let cells = line.split(char::from(separator)).map(|cell| cell.trim().trim_matches('"'));
        let mut cells = cells.filter(|cell| !cell.is_empty()).peekable();
        let line = if separator == b' ' { line.trim() } else { line };
        line.contains(char::from(separator)) && cells.peek().is_some() && cells.all(is_number)
    };
    let found = lines(text).find_map(|line| {
        let is_blank_separated = || {
            line.split_ascii_whitespace().nth(1).is_some()
                && line.split_ascii_whitespace().all(is_number)
        };
        SEPARATORS
            .into_iter()
            .find(|&it| splits(line, it))
            .or_else(|| is_blank_separated().then_some(b' '))
    });
    // Without one, the error should be about a cell and not about a whole line.
    let in_last = || {
        SEPARATORS[..3]
            .iter()
            .copied()
            .find(|&it| lines(text).last().is_some_and(|line| line.contains(char::from(it))))
    };
    found.or_else(in_last).unwrap_or(b';')
}

/// The two sides of the comma in a line that could be one number with a decimal comma.
fn as_pair(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let pair = line.split_once(',').unwrap_or((line, ""));
    (is_number(line) && !line.contains('.') && !line.ends_with(',')).then_some(pair)
}

fn rows(text: &[u8]) -> impl Iterator<Item = &str> + Clone {
    lines(text)
        .skip_while(|line| !line.split(',').any(|cell| is_data(cell.trim().trim_matches('"'))))
}

/// Whether each row could be two whole numbers or one with a decimal comma.
fn is_pairs(text: &[u8]) -> bool {
    rows(text).all(|row| as_pair(row).is_some())
}

/// Whether such rows are one column, and a warning if that is a guess.
fn judge_pairs(text: &[u8], reading: Reading) -> (bool, Option<&'static str>) {
    if let Some(decimal) = reading.decimal {
        return (decimal == Decimal::Comma, None);
    }
    let is_fraction = |(whole, fraction): (&str, &str)| {
        whole == "-0" || (fraction.len() > 1 && fraction.starts_with('0'))
    };
    let first = rows(text).next();
    let heading = lines(text).take_while(|&line| Some(line) != first).last();
    match heading {
        _ if !reading.takes_fractions => (false, None),
        Some(heading) if heading.contains(',') => (false, None),
        _ if rows(text).filter_map(as_pair).any(is_fraction) => (true, None),
        Some(_) => (
            true,
            Some("has one heading, so `1,5` is read as 1.5; give --decimal point for two columns"),
        ),
        None => {
            (false, Some("is read as two columns; give --decimal comma if `1,5` stands for 1.5"))
        }
    }
}
