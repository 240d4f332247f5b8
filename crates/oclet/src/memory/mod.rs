//! Device memory and the ways to move data in and out of it.
//!
//! A transfer that borrows host memory blocks. One that does not block owns its storage, and hands
//! it back only after `clWaitForEvents`, so no safe program can touch memory that the driver uses.

mod allocation;
mod buffer;
mod copy;
mod map;
#[cfg(feature = "ndarray")]
mod ndarray;
mod pending;
mod pinned;
mod pool;
mod queries;
mod rect;
mod staging;
mod transfer;
mod view;

pub(crate) use allocation::{Allocation, Span};
pub use buffer::Buffer;
pub use map::{Mapped, MappedMut};
pub use pending::{HostArray, Pending, PendingFuture};
pub use pinned::Pinned;
pub use pool::{Pool, PoolStatistics};
pub use queries::{MemoryFlags, MemoryObject, MemoryType};
pub use rect::Rect;
pub use view::{AsView, AsViewMut, Base, View, ViewMut};
