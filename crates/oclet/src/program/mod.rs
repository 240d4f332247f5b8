//! Programs: sources, builds, diagnostics, signatures and the cache.

mod signature;

pub use signature::{
    Access, AddressSpace, DataType, ImageKind, Parameter, ParameterKind, Signature,
};
