//! Whether a table writes one and a half as `1.5` or as `1,5`.

/// The sign before the fraction.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    fn sign(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    fn name(self) -> &'static str {
        if self == Self::Point { "point" } else { "comma" }
    }
}

/// Watches the cells of a table for signs that could be read in two ways.
pub struct Marks {
    /// The one that the user has named.
    chosen: Option<Decimal>,
    /// The first cell that has a sign, with its line.
    first: Option<(Decimal, String, usize)>,
    /// Whether some cell's sign cannot be one that groups thousands.
    is_certain: bool,
    /// Whether some cell has no sign.
    has_whole: bool,
}

impl Marks {
    pub fn new(chosen: Option<Decimal>) -> Self {
        Self { chosen, first: None, is_certain: chosen.is_some(), has_whole: false }
    }

    pub fn see(&mut self, cell: &str, line: usize) -> Result<(), String> {
        self.has_whole |= !cell.contains(['.', ',']);
        for mark in [Decimal::Point, Decimal::Comma] {
            let Some((whole, fraction)) = cell.split_once(mark.sign()) else { continue };
            let (first, example, at) = self.first.get_or_insert_with(|| (mark, cell.into(), line));
            let advice = "save the table with one decimal sign, and none between thousands";
            if self.chosen.is_some_and(|chosen| chosen != mark) {
                return Err(format!("line {line}: `{cell}` disagrees with --decimal; {advice}"));
            } else if *first != mark {
                return Err(format!(
                    "line {line} has `{cell}`, but line {at} `{example}`; {advice}"
                ));
            }
            let whole = whole.trim_start_matches(['-', '+']);
            let may_group = (1..=3).contains(&whole.len())
                && !whole.starts_with('0')
                && fraction.len() == 3
                && fraction.bytes().all(|byte| byte.is_ascii_digit());
            self.is_certain |= !may_group;
        }
        Ok(())
    }

    /// Refuses a table whose signs may all group thousands, as spreadsheets that separate cells in
    /// this way would have it. Tabs are used with either sign, so there it gives a warning.
    pub fn check(&self, separator: u8) -> Result<Option<String>, String> {
        let usual = if separator == b';' { Decimal::Comma } else { Decimal::Point };
        match &self.first {
            Some((mark, cell, line)) if !self.is_certain && *mark != usual => Err(format!(
                "line {line}: `{cell}` may be a fraction or thousands; give --decimal {} if it is a \
                 fraction, or else save the table without signs between thousands",
                mark.name()
            )),
            Some((_, cell, line)) if !self.is_certain && self.has_whole && separator == b'\t' => {
                Ok(Some(format!(
                    "has `{cell}` on line {line}, which is read as a fraction and not as thousands"
                )))
            }
            _ => Ok(None),
        }
    }
}
