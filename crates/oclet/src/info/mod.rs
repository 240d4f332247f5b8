//! The machinery behind every `clGet*Info` getter.
//!
//! A type implements [`Queryable`] and lists its queries in [`queries!`], one row each:
//!
//! ```text
//! queries! {
//!     impl[T: Element] Buffer<T> {                  // or `impl[] Event {`
//!         /// The doc comment of the getter.
//!         pub byte_len: usize = CL_MEM_SIZE;
//!         pub uses_svm: bool = CL_MEM_USES_SVM_POINTER, since(V2_0);
//!         pub uuid: Uuid = CL_DEVICE_UUID, since(V3_1), extension("cl_khr_device_uuid");
//!         // The answer passes through a `fn(&Self, Answer) -> Result<Device>`.
//!         pub(crate) owner: Device = CL_QUEUE_DEVICE => Self::device_from_handle;
//!     }
//! }
//! ```
//!
//! A row gives `fn byte_len(&self) -> Result<usize>`. With `since` and `extension` either one
//! suffices; when neither holds, the getter reports "unsupported" and the driver is not called.
//! `impl[] Device, report = rows { .. }` also defines `fn rows(&self) -> Vec<InfoEntry>`, in which
//! `unit(Bytes)` labels a row.
//!
//! Calls that take more than an object and a constant use [`get`]:
//!
//! ```text
//! let log: String = info::get(|size, value, size_ret| unsafe {
//!     sys::clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, value, size_ret)
//! })?;
//! ```
//!
//! An answer's type is anything that implements [`Decode`]: integers, `bool`, handles, `String`
//! (trimmed), `Vec<u8>` (verbatim), vectors and arrays of fixed-size values, and the types made by
//! [`flags!`] and [`open_enum!`], which keep bits and values that they have no name for.

mod decode;
mod identity;
mod macros;
mod object;
mod query;
mod report;
mod version;

pub(crate) use decode::Decode;
pub use identity::{PciAddress, Uuid};
pub(crate) use macros::{flags, open_enum, queries, queryable};
pub(crate) use object::{Handle, list_handles, lists, require};
pub(crate) use query::{Query, Queryable, get, insist};
pub(crate) use report::{Describe, printable};
pub use report::{InfoEntry, InfoUnit, InfoValue};
pub use version::{NameVersion, Version};
