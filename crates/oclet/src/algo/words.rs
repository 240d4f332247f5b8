//! Elements as the algorithms see them that only move them.

use crate::vector::Uint4;
use crate::{Element, Layout};

/// Unsigned words that are as large as a `T`, and as wide as its size allows.
///
/// Every device has them, whatever `T` holds or its fields are called, and all types of one size
/// share a program. A view starts at a multiple of its element's size, so the words are aligned.
pub(super) fn as_words<T: Element>() -> &'static Layout {
    const fn words(size: usize) -> Layout {
        let word = match size.trailing_zeros() {
            0 => u8::LAYOUT,
            1 => u16::LAYOUT,
            2 => u32::LAYOUT,
            3 => u64::LAYOUT,
            _ => Uint4::LAYOUT,
        };
        if size == word.size() { *word } else { Layout::Array(word, size / word.size()) }
    }
    const { &words(size_of::<T>()) }
}
