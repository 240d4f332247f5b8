//! A checksum that the host and any device compute alike.
//!
//! The data is cut into pairs of 8-byte words, and what is left into single bytes. Each word or byte
//! is scrambled together with its position, and the results are added, so the order of the work
//! does not matter. Scrambling is one-to-one, so a change within one word always changes the sum.

use super::{Operator, Snippet, map_reduce};
use crate::types::as_bytes;
use crate::vector::Ulong2;
use crate::{AsView, Element, Queue, Result, View};

/// A GPU is an eighth faster on pairs than on single words.
const PAIR: usize = size_of::<Ulong2>();

const SCRAMBLE: &str = "
ulong scramble(ulong word, ulong position) {
    ulong z = (word ^ (position + 1) * 0x9e3779b97f4a7c15ul) * 0xbf58476d1ce4e5b9ul;
    z = (z ^ z >> 32) * 0x94d049bb133111ebul;
    return z ^ z >> 32;
}";

/// The same function as in [`SCRAMBLE`].
fn scramble(word: u64, position: u64) -> u64 {
    let key = (position + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (word ^ key).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 32).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 32
}

/// A checksum of the buffer's bytes and their positions, to compare with [`host_checksum`].
///
/// A flipped bit always changes it. Other accidents, such as two swapped elements, go unnoticed
/// about once in 2^64. It is no defence against an attacker, and may differ between releases.
///
/// ```
/// use oclet::{Device, Queue, algo};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let numbers = queue.upload(&[1, 2, 3])?;
/// assert_eq!(algo::checksum(&queue, &numbers)?, algo::host_checksum(&[1, 2, 3]));
/// assert_ne!(algo::checksum(&queue, &numbers)?, algo::host_checksum(&[2, 1, 3]));
/// # oclet::Result::<()>::Ok(())
/// ```
#[track_caller]
pub fn checksum<T: Element>(queue: &Queue, input: &impl AsView<T>) -> Result<u64> {
    let bytes = input.as_view().cast::<u8>()?;
    if !bytes.offset().is_multiple_of(PAIR) {
        // Pairs cannot start there.
        let mut aligned = queue.zeros(bytes.len())?;
        queue.copy(&bytes, &mut aligned)?;
        return sum_of_bytes(queue, aligned.as_view());
    }
    sum_of_bytes(queue, bytes)
}

#[track_caller]
fn sum_of_bytes(queue: &Queue, bytes: View<u8>) -> Result<u64> {
    let pairs = bytes.slice(..bytes.len() / PAIR * PAIR)?.cast::<Ulong2>()?;
    let rest = bytes.slice(PAIR * pairs.len()..)?;
    let of_pairs = sum_of(queue, "scramble(x.x, 2 * i) + scramble(x.y, 2 * i + 1)", pairs, 0)?;
    Ok(of_pairs.wrapping_add(sum_of(queue, "scramble(x, first + i)", rest, 2 * pairs.len())?))
}

#[track_caller]
fn sum_of<X: Element>(queue: &Queue, term: &str, x: View<X>, first: usize) -> Result<u64> {
    if x.is_empty() {
        return Ok(0);
    }
    let snippet = Snippet::new(term).name("checksum").definitions(SCRAMBLE);
    let snippet = snippet.input("x", &x).scalar("first", first as u64);
    // SAFETY: unsigned arithmetic is defined for all values.
    unsafe { map_reduce(queue, snippet, &Operator::sum()) }
}

/// What [`checksum`] gives for a buffer of these values.
pub fn host_checksum<T: Element>(values: &[T]) -> u64 {
    let (pairs, rest) = as_bytes(values).as_chunks::<PAIR>();
    let words = pairs.as_flattened().as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word));
    let all = words.chain(rest.iter().map(|&byte| byte.into()));
    all.enumerate().map(|(i, word)| scramble(word, i as u64)).fold(0, u64::wrapping_add)
}
