//! A hash for the keys of programs and plans, which a small launch cannot wait long for.

use std::hash::Hasher;

/// One multiplication for each word. It is not for keys that an adversary chooses.
#[derive(Default)]
pub(crate) struct QuickHasher(u64);

macro_rules! words {
    ($($method:ident: $type:ty),*) => {$(
        #[inline]
        fn $method(&mut self, word: $type) {
            self.0 = (self.0.rotate_left(23) ^ word as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        }
    )*};
}

impl Hasher for QuickHasher {
    words!(write_u8: u8, write_u16: u16, write_u32: u32, write_u64: u64, write_usize: usize);

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|&word| self.write_u64(u64::from_le_bytes(word)));
        rest.iter().for_each(|&byte| self.write_u8(byte));
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0.rotate_left(26)
    }
}
