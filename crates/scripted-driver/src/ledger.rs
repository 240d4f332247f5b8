//! The references that the program holds.

use std::collections::BTreeMap;

pub(crate) struct Ledger(BTreeMap<usize, Entry>);

struct Entry {
    origin: &'static str,
    references: usize,
    bytes: usize,
}

impl Ledger {
    pub(crate) const fn new() -> Self {
        Self(BTreeMap::new())
    }

    pub(crate) fn add(&mut self, handle: usize, origin: &'static str, bytes: usize) {
        self.0.entry(handle).or_insert(Entry { origin, references: 0, bytes }).references += 1;
    }

    /// Returns false if there was no reference to give up.
    pub(crate) fn remove(&mut self, handle: usize) -> bool {
        let Some(entry) = self.0.get_mut(&handle) else { return false };
        entry.references -= 1;
        if entry.references == 0 {
            self.0.remove(&handle);
        }
        true
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.values().map(|entry| entry.bytes).sum()
    }

    pub(crate) fn origins(&self) -> Vec<String> {
        self.0.values().map(|entry| entry.origin.to_owned()).collect()
    }
}
