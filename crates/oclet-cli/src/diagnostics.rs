//! The compiler's messages, under the lines that they are about.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use oclet::{Diagnostic, Program, Severity};
use serde_json::{Value, json};

use crate::output::{self, text};

/// What the compiler said, whether or not the build succeeded.
pub fn of(result: &oclet::Result<Program>) -> &[Diagnostic] {
    result.as_ref().map_or_else(oclet::Error::diagnostics, Program::diagnostics)
}

/// Writes each error or warning to stderr, together with its notes.
pub fn show(diagnostics: &[Diagnostic]) {
    for related in diagnostics.chunk_by(|_, next| next.severity() == Severity::Note) {
        let groups: Vec<_> = related.iter().map(group).collect();
        output::note(format_args!("{}\n", Renderer::styled().render(&groups)));
    }
}

pub fn to_json(diagnostic: &Diagnostic) -> Value {
    json!({
        "severity": diagnostic.severity().to_string(),
        "file": diagnostic.file().map(|file| file.to_string_lossy()),
        "line": diagnostic.line(),
        "column": diagnostic.column(),
        "message": diagnostic.message(),
    })
}

fn group(diagnostic: &Diagnostic) -> Group<'static> {
    let message = text(diagnostic.message());
    let group = Group::with_title(match diagnostic.severity() {
        Severity::Error => Level::ERROR.primary_title(message),
        Severity::Warning => Level::WARNING.primary_title(message),
        _ => Level::NOTE.secondary_title(message),
    });
    let (Some(file), Some(line), Some(column)) =
        (diagnostic.file(), diagnostic.line(), diagnostic.column())
    else {
        return group;
    };
    let file = text(file.display());
    let Some(code) = diagnostic.source_line().map(text) else {
        return group.element(Origin::path(file).line(line).char_column(column));
    };
    let underline = AnnotationKind::Primary.span(word_at(&code, column));
    group.element(Snippet::source(code).path(file).line_start(line).annotation(underline))
}

/// The bytes of the name or number that starts at a column. A sign gets an empty span there.
fn word_at(code: &str, column: usize) -> Range<usize> {
    let start = code.char_indices().nth(column.saturating_sub(1)).map_or(code.len(), |(at, _)| at);
    let rest = code[start..].trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    start..code.len() - rest.len()
}
