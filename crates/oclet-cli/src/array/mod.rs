//! Arrays on the host, and the files that they come from and go to.

mod dtype;
pub mod file;
mod jpeg;
mod npy;
mod npz;
pub mod number;
pub mod picture;
mod png;
pub mod print;
pub mod table;
mod target;
mod tiff;

pub use dtype::{Dtype, Field, Role};
pub use target::{Staged, Target};

/// An array in row-major order and this machine's byte order.
#[derive(Debug, PartialEq)]
pub struct Array {
    pub form: Form,
    pub bytes: Vec<u8>,
}

/// What the bytes of an array mean.
#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
}

impl Form {
    /// The size in bytes, unless it overflows.
    pub fn size(&self) -> Option<usize> {
        self.shape.iter().try_fold(self.dtype.size(), |size, &side| size.checked_mul(side))
    }

    /// How NumPy would reach the number at an offset in the array's bytes: `[2, 5].mass`.
    pub fn place(&self, offset: usize) -> String {
        let mut item = offset / self.dtype.size();
        let index = |&side: &usize| {
            let index = item % side;
            item /= side;
            index.to_string()
        };
        let mut indices: Vec<_> = self.shape.iter().rev().map(index).collect();
        indices.reverse();
        format!("[{}]{}", indices.join(", "), self.dtype.path(offset % self.dtype.size()))
    }
}

/// As NumPy names them: `float32 of shape (20, 50)`.
impl std::fmt::Display for Form {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let sides: Vec<_> = self.shape.iter().map(usize::to_string).collect();
        let comma = if sides.len() == 1 { "," } else { "" };
        write!(f, "{} of shape ({}{comma})", self.dtype, sides.join(", "))
    }
}

/// Zeroed memory, or a message if the host has none.
pub fn zeroed(size: usize) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    reserve(&mut bytes, size)?;
    bytes.resize(size, 0);
    Ok(bytes)
}

fn reserve(bytes: &mut Vec<u8>, size: usize) -> Result<(), String> {
    bytes.try_reserve_exact(size).map_err(|_| format!("the host has no room for {size} bytes"))
}
