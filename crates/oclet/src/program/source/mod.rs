//! From the user's files, headers and defines to the one text that a driver compiles.
//!
//! Drivers disagree about include folders, quoting, byte-order marks and `#line`, and some crash on
//! what they dislike. So they get one text with every header written into it, and a map leads from
//! its lines back to the user's. That text is also all that the cache needs to know of the headers.

mod expand;
mod files;
mod flatten;
pub(super) mod tree;
mod unit;

use std::path::PathBuf;
use std::sync::Arc;

pub(super) use expand::{Branches, expand, with_branch_marks};
pub(super) use flatten::flatten;
pub(super) use oclet_scan as scan;
pub(super) use unit::{Place, Unit};

/// The most bytes in a program, counting a header each time that it is included.
const MAX_SIZE: usize = 16 << 20;

/// The most headers that can be open at once.
const MAX_DEPTH: usize = 64;

/// Text in memory or a file on disk.
#[derive(Clone)]
pub(super) struct Input {
    pub(super) path: PathBuf,
    pub(super) text: Option<Arc<[u8]>>,
}

impl std::fmt::Debug for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path.fmt(f)
    }
}

/// All that goes into the text of a program.
#[derive(Clone, Debug, Default)]
pub(super) struct Inputs {
    pub(super) sources: Vec<Input>,
    pub(super) headers: Vec<Input>,
    pub(super) include_dirs: Vec<PathBuf>,
    pub(super) defines: Vec<(String, String)>,
    /// Whether headers are looked for in memory alone.
    pub(super) embedded: bool,
}

/// Whether `text` is a C identifier.
pub(super) fn is_identifier(text: &str) -> bool {
    text.bytes().all(scan::is_word) && text.starts_with(|first: char| !first.is_ascii_digit())
}

/// The identifier that `text` starts with, and the rest.
fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(|&byte| scan::is_word(byte)).count())
}
