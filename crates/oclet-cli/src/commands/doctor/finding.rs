//! What the doctor found, for people and as JSON.

use std::fmt::Display;
use std::io;

use serde_json::{Value, json};

use crate::output::{self, BAD, BOLD, GOOD, WARN, paint, text};

#[derive(Debug)]
pub struct Finding {
    /// What was checked, in a word.
    pub check: &'static str,
    pub level: Level,
    pub message: String,
    pub fix: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Fine,
    /// It may be just as the owner wants it.
    Warning,
    Problem,
}

impl Finding {
    pub fn fine(check: &'static str, message: impl Display) -> Self {
        Self { check, level: Level::Fine, message: message.to_string(), fix: None }
    }

    pub fn warning(check: &'static str, message: impl Display, fix: impl Display) -> Self {
        Self { level: Level::Warning, fix: Some(fix.to_string()), ..Self::fine(check, message) }
    }

    pub fn problem(check: &'static str, message: impl Display, fix: impl Display) -> Self {
        Self { level: Level::Problem, ..Self::warning(check, message, fix) }
    }
}

/// Prints findings as they come, since a check can take a while, or collects them for JSON.
pub struct Report {
    collected: Option<Vec<Value>>,
}

impl Report {
    pub fn new(json: bool) -> Self {
        Self { collected: json.then(Vec::new) }
    }

    pub fn add(&mut self, Finding { check, level, message, fix }: Finding) -> io::Result<()> {
        let (style, level) = match level {
            Level::Fine => (GOOD, "ok"),
            Level::Warning => (WARN, "warning"),
            Level::Problem => (BAD, "problem"),
        };
        if let Some(collected) = &mut self.collected {
            collected
                .push(json!({ "check": check, "level": level, "message": message, "fix": fix }));
            return Ok(());
        }
        let indent = format!("\n{:9}", "");
        let mut body = text(message);
        if let Some(fix) = fix {
            body += &format!("\n{} {}", paint(BOLD, "Fix:"), text(fix));
        }
        output::line(paint(style, format_args!("{level:9}")) + &body.replace('\n', &indent))
    }

    /// Gives the verdict, from the ids of the devices that work and the number of all.
    pub fn finish(self, working: &[String], devices: usize) -> io::Result<()> {
        match (self.collected, working.len()) {
            (Some(findings), _) => {
                output::json(&json!({ "working": working, "findings": findings }))
            }
            (None, 0) => output::line(paint(BAD, "\nNo OpenCL device works.")),
            (None, count) => {
                output::line(paint(GOOD, format_args!("\nWorking devices: {count} of {devices}.")))
            }
        }
    }
}
