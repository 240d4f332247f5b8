//! Cuts a struct into stretches that do not overlap, for `run` and `bindgen`.

use std::ops::Range;

use oclet::{DeviceField, DeviceStruct};

/// Bytes of a struct that are more than padding.
pub struct Stretch<'a> {
    pub bytes: Range<usize>,
    /// One field, the members of a union, or none if the bytes have no known name.
    pub fields: Vec<&'a DeviceField>,
}

impl<'a> Stretch<'a> {
    /// The first field that has all of its bytes.
    pub fn widest(&self) -> Option<&'a DeviceField> {
        self.fields.iter().copied().find(|field| field.size() == self.bytes.len())
    }
}

/// The stretches, by offset.
pub fn stretches(layout: &DeviceStruct) -> Vec<Stretch<'_>> {
    let mut all = Vec::<Stretch>::new();
    for field in layout.fields().iter().filter(|field| field.size() > 0) {
        let bytes = field.offset()..field.offset() + field.size();
        match all.last_mut().filter(|last| bytes.start < last.bytes.end) {
            Some(last) => {
                last.bytes.end = last.bytes.end.max(bytes.end);
                last.fields.push(field);
            }
            None => all.push(Stretch { bytes, fields: vec![field] }),
        }
    }
    let unnamed = layout.unnamed_bytes().iter().cloned();
    all.extend(unnamed.map(|bytes| Stretch { bytes, fields: Vec::new() }));
    all.sort_by_key(|stretch| stretch.bytes.start);
    all
}

/// `a`, `b` and `c`, each in backticks.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names: Vec<_> = names.into_iter().map(|name| format!("`{name}`")).collect();
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
}
