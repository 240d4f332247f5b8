//! What is read once about a device, so that hot paths need no query.

use std::fmt;
use std::sync::LazyLock;

use super::quirks::{Driver, Quirk, Quirks};
use super::{DeviceType, rocm};
use crate::Platform;
use crate::info::{self, Decode, Handle, Version};
use crate::sys;

/// Words in the names of devices that imitate hardware.
const SIMULATORS: [&str; 7] =
    ["oclgrind", "llvmpipe", "softpipe", "lavapipe", "swiftshader", "emulation", "basic render"];

/// The kinds of hardware, ordered from the best to the worst for computing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum DeviceClass {
    /// A GPU with memory of its own.
    DiscreteGpu,
    /// A GPU that shares the host's memory.
    IntegratedGpu,
    /// An accelerator or a custom device.
    Accelerator,
    /// The host's processor.
    Cpu,
    /// A simulator or a software renderer, whatever type it claims.
    Simulator,
}

impl DeviceClass {
    pub(crate) fn is_gpu(self) -> bool {
        matches!(self, Self::DiscreteGpu | Self::IntegratedGpu)
    }

    fn of(kind: DeviceType, name: &str, shares_host_memory: bool) -> Self {
        let name = name.to_lowercase();
        if kind.contains(DeviceType::CPU | DeviceType::GPU)
            || SIMULATORS.iter().any(|word| name.contains(word))
        {
            Self::Simulator
        } else if kind.contains(DeviceType::GPU) {
            if shares_host_memory { Self::IntegratedGpu } else { Self::DiscreteGpu }
        } else if kind.contains(DeviceType::CPU) {
            Self::Cpu
        } else if kind.is_empty() {
            // A device that cannot even tell its type must not outrank one that works.
            Self::Simulator
        } else {
            Self::Accelerator
        }
    }
}

impl fmt::Display for DeviceClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::DiscreteGpu => "discrete GPU",
            Self::IntegratedGpu => "integrated GPU",
            Self::Accelerator => "accelerator",
            Self::Cpu => "CPU",
            Self::Simulator => "simulator",
        })
    }
}

/// The limits that launches and allocations are checked against.
///
/// Where the driver gives no answer, or 0, the field holds what every OpenCL device offers.
#[derive(Debug)]
pub(crate) struct Limits {
    pub max_work_group_size: usize,
    pub max_work_item_sizes: [usize; 3],
    pub local_mem_size: u64,
    pub max_mem_alloc_size: u64,
    pub global_mem_size: u64,
    pub max_constant_buffer_size: u64,
    /// The alignment of a sub-buffer's start, in bytes.
    pub base_address_alignment: usize,
    pub address_bits: u32,
    pub compute_units: u32,
    /// How many of those make up the piece of hardware that runs a work-group.
    pub units_per_group: u32,
    pub shares_host_memory: bool,
    pub has_images: bool,
}

pub(super) struct Facts {
    pub name: String,
    pub version: Version,
    pub extensions: String,
    pub class: DeviceClass,
    pub limits: Limits,
    pub quirks: Quirks,
    /// Timers came with OpenCL 2.1, and 3.0 made them optional.
    pub has_timers: bool,
}

impl Facts {
    /// Never fails: a device that refuses a query is still listed, and keeps its number.
    pub(super) fn read(device: Handle, platform: &Platform) -> Self {
        let name = info::printable(&ask(device, sys::CL_DEVICE_NAME, String::new()));
        let version = ask(device, sys::CL_DEVICE_VERSION, String::new());
        let version = Version::from_description(&version).unwrap_or(platform.opencl_version());
        let extensions = ask(device, sys::CL_DEVICE_EXTENSIONS, String::new());
        let kind = ask(device, sys::CL_DEVICE_TYPE, DeviceType::default());
        let sizes: Vec<usize> = ask(device, sys::CL_DEVICE_MAX_WORK_ITEM_SIZES, vec![]);
        let align_bits: usize = ask(device, sys::CL_DEVICE_MEM_BASE_ADDR_ALIGN, 1024);
        let integrated = info::lists(&extensions, "cl_nv_device_attribute_query")
            && ask(device, sys::CL_DEVICE_INTEGRATED_MEMORY_NV, false);
        let shares_host_memory =
            integrated || ask(device, sys::CL_DEVICE_HOST_UNIFIED_MEMORY, false);
        let class = DeviceClass::of(kind, &name, shares_host_memory);
        let quirks = Quirks::of(&Driver {
            vendor: platform.vendor_key(),
            version: &ask(device, sys::CL_DRIVER_VERSION, String::new()),
            device_name: &name,
            class,
            extensions: &extensions,
        });
        if quirks.contains(Quirk::OmitsPciDomain) {
            LazyLock::force(&rocm::MACHINE);
        }
        let units_per_group = match quirks.contains(Quirk::CountsExecutionUnits) {
            true => ask(device, sys::CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL, 8),
            false => 1,
        };
        let limits = Limits {
            max_work_group_size: ask(device, sys::CL_DEVICE_MAX_WORK_GROUP_SIZE, 1),
            max_work_item_sizes: [0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&n| n.max(1))),
            local_mem_size: ask(device, sys::CL_DEVICE_LOCAL_MEM_SIZE, 1 << 10),
            max_mem_alloc_size: ask(device, sys::CL_DEVICE_MAX_MEM_ALLOC_SIZE, 1 << 20),
            global_mem_size: ask(device, sys::CL_DEVICE_GLOBAL_MEM_SIZE, 1 << 20),
            max_constant_buffer_size: ask(device, sys::CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, 1 << 10),
            base_address_alignment: align_bits.div_ceil(8),
            address_bits: ask(device, sys::CL_DEVICE_ADDRESS_BITS, 32),
            compute_units: ask(device, sys::CL_DEVICE_MAX_COMPUTE_UNITS, 1),
            units_per_group,
            has_images: ask(device, sys::CL_DEVICE_IMAGE_SUPPORT, false),
            shares_host_memory,
        };
        Self {
            class,
            quirks,
            has_timers: version >= Version::V2_1
                && platform.host_timer_resolution().is_ok_and(|step| step > 0),
            version,
            name,
            extensions,
            limits,
        }
    }
}

/// The answer to a query, or `fallback` if it is refused or zero.
pub(super) fn ask<T: Decode + Default + PartialEq>(device: Handle, name: u32, fallback: T) -> T {
    // SAFETY: the handle is a live device's, and `get` passes valid pointers.
    let call = |size, value, ret| unsafe { sys::clGetDeviceInfo(device.0, name, size, value, ret) };
    info::insist(call).filter(|answer| *answer != T::default()).unwrap_or(fallback)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_follow_type_memory_and_name() {
        let everything = DeviceType::from_bits(15);
        for (kind, name, shared, class) in [
            (DeviceType::GPU, "NVIDIA H200", false, DeviceClass::DiscreteGpu),
            (DeviceType::GPU, "Intel(R) UHD Graphics", true, DeviceClass::IntegratedGpu),
            (DeviceType::CUSTOM, "DSP", false, DeviceClass::Accelerator),
            (DeviceType::CPU | DeviceType::DEFAULT, "pthread", true, DeviceClass::Cpu),
            (DeviceType::GPU, "llvmpipe (LLVM 15.0.6, 256 bits)", false, DeviceClass::Simulator),
            (DeviceType::ACCELERATOR, "FPGA Emulation Device", true, DeviceClass::Simulator),
            (everything, "unnamed", false, DeviceClass::Simulator),
        ] {
            assert_eq!(DeviceClass::of(kind, name, shared), class, "{name}");
        }
    }
}
