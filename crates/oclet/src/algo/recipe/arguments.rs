//! The arguments that only the algorithms' kernels take.

use super::Runs;
use crate::algo::snippet::{Data, Role, Snippet};
use crate::engine::Arguments;

impl<'a> Arguments<'a> {
    /// Starts with `ulong len, ulong run`.
    pub(in crate::algo) fn over(runs: Runs) -> Self {
        Self::default().value(runs.len as u64).value(runs.run as u64)
    }

    /// Adds what `SNIPPET_PARAMETERS` declares: inputs, written arrays, tables, then scalars.
    pub(in crate::algo) fn snippet(self, snippet: &'a mut Snippet) -> Self {
        let mut variables: Vec<_> = snippet.text.variables.iter().zip(&mut snippet.data).collect();
        variables.sort_by_key(|(variable, _)| match variable.role {
            Role::Input => 0,
            Role::Output | Role::Update => 1,
            Role::Table => 2,
            Role::Scalar => 3,
        });
        variables.into_iter().fold(self, |arguments, (_, data)| match data {
            Data::Reads(view) => arguments.reads(&*view),
            Data::Writes(view) => arguments.writes(view),
            Data::Value(value) => arguments.borrowed(&**value),
        })
    }
}
