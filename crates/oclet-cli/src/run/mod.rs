//! The parts of `oclet run`.

pub mod argument;
mod element;
mod image;
pub mod oclgrind;
pub mod outputs;
pub mod printf;
pub mod value;
