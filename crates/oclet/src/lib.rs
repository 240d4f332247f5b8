//! OpenCL for Rust.

// Each module uses only those listed above it.
#[allow(dead_code, unused_imports)]
mod sys;

mod error;
mod info;
mod types;

mod device;
mod platform;

mod select;

mod program;

pub use device::{
    AffinityDomain, AtomicCapabilities, Device, DeviceClass, DeviceEnqueueCapabilities, DeviceId,
    DeviceType, DotProductAcceleration, DotProductCapabilities, ExecutionCapabilities, FpConfig,
    LocalMemType, MemCacheType, Partition, PartitionScheme, QueueProperties, SvmCapabilities,
    Timestamps,
};
pub use error::{Error, ErrorKind, Maybe, Result, ResultExt, Status};
pub use info::{InfoEntry, InfoUnit, InfoValue, NameVersion, PciAddress, Uuid, Version};
pub use platform::Platform;
pub use program::{Access, AddressSpace, DataType, ImageKind, Parameter, ParameterKind, Signature};
pub use select::Selector;
pub use types::{Element, Field, Layout, Scalar, StructLayout, vector};

/// The C types of the handles that `as_raw` returns and `from_raw` takes.
pub mod raw {
    pub use opencl_sys::{
        cl_command_queue, cl_context, cl_device_id, cl_event, cl_kernel, cl_mem, cl_platform_id,
        cl_program, cl_sampler,
    };
}
