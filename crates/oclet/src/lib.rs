//! OpenCL for Rust.

// Each module uses only those listed above it.
#[allow(dead_code, unused_imports)]
mod sys;

mod error;
mod info;
mod sync;
mod types;

mod context;
mod device;
mod platform;

mod select;

mod queue;

mod memory;

mod program;

mod kernel;

pub use context::Context;
pub use device::{
    AffinityDomain, AtomicCapabilities, Device, DeviceClass, DeviceEnqueueCapabilities, DeviceId,
    DeviceType, DotProductAcceleration, DotProductCapabilities, ExecutionCapabilities, FpConfig,
    LocalMemType, MemCacheType, Partition, PartitionScheme, QueueProperties, SvmCapabilities,
    Timestamps,
};
pub use error::{Error, ErrorKind, Maybe, Result, ResultExt, Status};
pub use info::{InfoEntry, InfoUnit, InfoValue, NameVersion, PciAddress, Uuid, Version};
pub use kernel::{
    Call, Extent, Kernel, KernelArg, KernelArgs, Local, NdRange, Null, ReadOnly, Untyped,
};
pub use memory::{
    AsView, AsViewMut, Base, Buffer, HostArray, Mapped, MappedMut, MemoryFlags, MemoryObject,
    MemoryType, Pending, PendingFuture, Pinned, Pool, PoolStatistics, Rect, View, ViewMut,
};
pub use platform::Platform;
pub use program::{
    Access, AddressSpace, BinaryType, BuildStatus, CacheEntry, DataType, DefineValue, DeviceField,
    DeviceStruct, Diagnostic, ImageKind, Parameter, ParameterKind, Program, ProgramBuilder,
    ProgramCache, ProgramObject, Severity, Signature, SpirvBuilder,
};
pub use queue::{
    CommandType, Completion, Event, EventStatus, Profile, ProfileEntry, Queue, QueueBuilder,
    Timing, UserEvent,
};
pub use select::Selector;
pub use types::{Element, Field, Layout, Scalar, StructLayout, vector};

/// The C types of the handles that `as_raw` returns and `from_raw` takes.
pub mod raw {
    pub use opencl_sys::{
        cl_command_queue, cl_context, cl_device_id, cl_event, cl_kernel, cl_mem, cl_platform_id,
        cl_program, cl_sampler,
    };
}
