//! Finds the directives of OpenCL C text, and the places where a header may be.
//!
//! This is a part of oclet with no stable API. The library and its macros share it, so that
//! `kernels!` embeds exactly the headers that a build looks for.

use std::ops::Range;
use std::path::{Component, Path, PathBuf};

/// Drops a byte-order mark and DOS's end-of-file mark, and ends every line with `\n`.
pub fn clean(bytes: &[u8]) -> Vec<u8> {
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
    let bytes = bytes.strip_suffix(b"\x1A").unwrap_or(bytes);
    let mut text = Vec::with_capacity(bytes.len() + 1);
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            b'\r' if bytes.get(at + 1) == Some(&b'\n') => {}
            b'\r' => text.push(b'\n'),
            _ => text.push(byte),
        }
    }
    if text.last() != Some(&b'\n') {
        text.push(b'\n');
    }
    text
}

/// The bytes of a cleaned text and their offsets, with continued lines joined and each comment
/// turned into one blank.
#[derive(Clone, Debug)]
pub struct Code<'a> {
    text: &'a [u8],
    at: usize,
    quote: Option<u8>,
    escaped: bool,
    open_comment: Option<usize>,
}

impl<'a> Code<'a> {
    /// Starts at the beginning of `text`.
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0, quote: None, escaped: false, open_comment: None }
    }

    fn peek_joined(&mut self) -> Option<u8> {
        while let [b'\\', rest @ ..] = &self.text[self.at..] {
            let blanks = rest.iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count();
            if rest.get(blanks) != Some(&b'\n') {
                break;
            }
            self.at += blanks + 2;
        }
        self.text.get(self.at).copied()
    }

    fn take_if(&mut self, wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let byte = self.peek_joined().filter(|&byte| wanted(byte))?;
        self.at += 1;
        Some(byte)
    }

    fn skip_block_comment(&mut self, start: usize) {
        while let Some(byte) = self.take_if(|_| true) {
            if byte == b'*' && self.take_if(|next| next == b'/').is_some() {
                return;
            }
        }
        self.open_comment = Some(start);
    }
}

impl Iterator for Code<'_> {
    type Item = (usize, u8);

    fn next(&mut self) -> Option<(usize, u8)> {
        let byte = self.take_if(|_| true)?;
        let at = self.at - 1;
        if let Some(quote) = self.quote {
            // A stray apostrophe, as in prose under `#if 0`, reaches to the end of its line.
            if byte == b'\n' || (byte == quote && !self.escaped) {
                self.quote = None;
            }
            self.escaped = byte == b'\\' && !self.escaped;
        } else if byte == b'"' || byte == b'\'' {
            self.quote = Some(byte);
        } else if byte == b'/' && self.take_if(|next| next == b'/').is_some() {
            while self.take_if(|next| next != b'\n').is_some() {}
            return Some((at, b' '));
        } else if byte == b'/' && self.take_if(|next| next == b'*').is_some() {
            self.skip_block_comment(at);
            return Some((at, b' '));
        }
        Some((at, byte))
    }
}

/// A line that starts with `#`.
#[derive(Debug, PartialEq)]
pub struct Directive {
    /// `include`, `ifdef` and so on.
    pub keyword: String,
    /// What follows the keyword, on one line and without comments.
    pub body: String,
    /// The offset of the body.
    pub body_at: usize,
    /// The whole of its lines.
    pub span: Range<usize>,
}

/// What the preprocessor would see in one file, in every branch of its conditions.
#[derive(Debug, Default, PartialEq)]
pub struct Scan {
    /// The directives, in order.
    pub directives: Vec<Directive>,
    /// From the first line to the last that holds anything but comments.
    pub content: Option<Range<usize>>,
    /// The offset of a comment that never ends.
    pub open_comment: Option<usize>,
}

/// Scans a text that has been through [`clean`].
pub fn scan(text: &[u8]) -> Scan {
    let mut scan = Scan::default();
    let mut code = Code::new(text);
    let mut line = Vec::new();
    while code.at < text.len() {
        let start = code.clone();
        line.clear();
        line.extend(code.by_ref().map(|(_, byte)| byte).take_while(|&byte| byte != b'\n'));
        let (span, content) = (start.at..code.at, skip_blanks(&line));
        if content.is_empty() {
            continue;
        }
        scan.content.get_or_insert(span.clone()).end = span.end;
        let signs: [&[u8]; 3] = [b"#", b"%:", b"??="];
        let Some(rest) = signs.iter().find_map(|sign| content.strip_prefix(*sign)) else {
            continue;
        };
        let rest = skip_blanks(rest);
        let keyword_len = rest.iter().take_while(|&&byte| byte.is_ascii() && is_word(byte)).count();
        let (keyword, rest) = rest.split_at(keyword_len);
        let body = skip_blanks(rest);
        scan.directives.push(Directive {
            keyword: String::from_utf8_lossy(keyword).into_owned(),
            body: String::from_utf8_lossy(body.trim_ascii_end()).into_owned(),
            body_at: { start }.nth(line.len() - body.len()).map_or(span.start, |(at, _)| at),
            span,
        });
    }
    scan.open_comment = code.open_comment;
    scan
}

/// Compilers skip the no-break spaces of code that was pasted from a web page too.
fn skip_blanks(line: &[u8]) -> &[u8] {
    let text = line.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    &line[text.len() - text.trim_start().len()..]
}

/// Whether a byte can be part of an identifier or a number.
pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

/// `"name"` or `<name>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HeaderName {
    /// What stands between the delimiters.
    pub path: PathBuf,
    /// Whether those are quotes.
    pub quoted: bool,
}

impl HeaderName {
    /// Reads the name that `text` starts with, and returns the rest too.
    pub fn parse(text: &str) -> Option<(Self, &str)> {
        let quoted = text.starts_with('"');
        let (name, rest) =
            text.strip_prefix(['"', '<'])?.split_once(if quoted { '"' } else { '>' })?;
        // Sources written on Windows separate folders with backslashes.
        Some((Self { path: name.replace('\\', "/").into(), quoted }, rest))
    }

    /// The paths to try, in order: beside the including file if quoted, then in each folder.
    pub fn candidates(&self, includer: &Path, folders: &[PathBuf]) -> Vec<PathBuf> {
        let beside = includer.parent().filter(|_| self.quoted || self.path.is_absolute());
        let folders = beside.into_iter().chain(folders.iter().map(PathBuf::as_path));
        folders.map(|folder| folder.join(&self.path).components().collect()).collect()
    }
}

/// Each `__has_include(name)` in a condition, with its place there.
pub fn has_includes(condition: &str) -> Vec<(Range<usize>, HeaderName)> {
    const OPERATOR: &str = "__has_include";
    let mut found = Vec::new();
    let mut start = 0;
    for piece in condition.split(OPERATOR) {
        let parsed = piece.trim_start().strip_prefix('(').filter(|_| start > 0);
        if let Some((name, rest)) = parsed.and_then(|inner| HeaderName::parse(inner.trim_start()))
            && let Some(rest) = rest.trim_start().strip_prefix(')')
        {
            found.push((start - OPERATOR.len()..start + piece.len() - rest.len(), name));
        }
        start += piece.len() + OPERATOR.len();
    }
    found
}

/// A path without `.` and with `..` resolved by its text. Headers in memory are found by this.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}
