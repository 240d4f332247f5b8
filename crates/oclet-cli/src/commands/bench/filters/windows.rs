//! The filters with windows.

use crate::commands::bench::suite::{Case, Size};

pub fn cases(_: Size) -> Vec<Case> {
    Vec::new()
}
