//! Device memory and the ways to move data in and out of it.
//!
//! A transfer that borrows host memory blocks. One that does not block owns its storage, and hands
//! it back only after `clWaitForEvents`, so no safe program can touch memory that the driver uses.

mod allocation;
mod buffer;
mod copy;
mod host_copy;
mod image;
mod map;
mod migrate;
#[cfg(feature = "ndarray")]
mod ndarray;
mod near;
mod pending;
mod pinned;
mod pipe;
mod pool;
mod queries;
mod raw;
mod rect;
mod sampler;
mod staging;
mod stream;
mod svm;
mod transfer;
mod view;
mod worker;

pub(crate) use allocation::{Allocation, Span, check_lengths};
pub use buffer::Buffer;
pub(crate) use image::Texture;
pub use image::{
    ChannelOrder, ChannelType, Image, Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray,
    Image3d, ImageFormat, MappedImage, MappedImageMut, Region, RegionMut, markers,
};
pub use map::{Mapped, MappedMut};
pub use migrate::Destination;
pub use pending::{HostArray, Pending, PendingFuture};
pub use pinned::Pinned;
pub use pipe::Pipe;
pub use pool::{Pool, PoolStatistics};
pub use queries::{MemoryFlags, MemoryObject, MemoryType};
pub use rect::Rect;
pub use sampler::{Addressing, Coordinates, Filter, Sampler};
pub use svm::{Grain, Svm};
pub use view::{AsView, AsViewMut, Base, View, ViewMut};
#[cfg(feature = "array")]
pub(crate) use view::{Sealed, SealedMut};
