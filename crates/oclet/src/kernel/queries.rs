//! What the driver knows about a kernel, and about the kernel on one device.

use super::{Extent, Kernel};
use crate::info::{self, Decode, queries, queryable};
use crate::sync::lock;
use crate::{Device, Error, ErrorKind, Result, Version, sys};

queryable!(Kernel, clGetKernelInfo, |kernel| kernel.program().core().version());

queries! {
    impl[] Kernel {
        /// The driver's count of references, good only for finding leaks.
        pub reference_count: u32 = CL_KERNEL_REFERENCE_COUNT;
        /// The kernel's `__attribute__`s, separated by blanks.
        pub attributes: String = CL_KERNEL_ATTRIBUTES;
    }
}

/// A work-group query. `kernel` is live, and built for `device`.
#[track_caller]
pub(super) fn ask<T: Decode>(kernel: sys::cl_kernel, device: &Device, name: u32) -> Result<T> {
    // SAFETY: both handles are live, and `get` passes valid pointers.
    info::get(|size, value, size_ret| unsafe {
        sys::clGetKernelWorkGroupInfo(kernel, device.as_raw(), name, size, value, size_ret)
    })
}

macro_rules! per_device {
    ($($(#[$doc:meta])* $getter:ident: $type:ty = $ask:ident($constant:ident $(, $input:expr)?);)*) => {
        impl Kernel {$(
            $(#[$doc])*
            #[doc = ""]
            #[doc = concat!("Asks the driver for `", stringify!($constant), "`.")]
            #[track_caller]
            pub fn $getter(&self, device: &Device) -> Result<$type> {
                self.$ask(device, sys::$constant $(, $input)?)
            }
        )*}
    };
}

per_device! {
    /// The largest work-group that the kernel is sure to run in.
    work_group_size: usize = group_info(CL_KERNEL_WORK_GROUP_SIZE);
    /// The sizes in `reqd_work_group_size`, or zeros.
    compile_work_group_size: [usize; 3] = group_info(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    /// The work-group size should be a multiple of this.
    preferred_work_group_size_multiple: usize =
        group_info(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
    /// The bytes of local memory that a work-group needs, with the last launch's arguments.
    local_mem_size: u64 = group_info(CL_KERNEL_LOCAL_MEM_SIZE);
    /// The bytes of private memory that a work-item needs.
    private_mem_size: u64 = group_info(CL_KERNEL_PRIVATE_MEM_SIZE);
    /// The largest global size of a built-in kernel, or of any kernel on a custom device.
    global_work_size: [usize; 3] = group_info(CL_KERNEL_GLOBAL_WORK_SIZE);
    /// The most sub-groups that one work-group can have.
    max_num_sub_groups: usize = sub_group_info(CL_KERNEL_MAX_NUM_SUB_GROUPS, &[]);
    /// The number of sub-groups that the kernel demands, or 0.
    compile_num_sub_groups: usize = sub_group_info(CL_KERNEL_COMPILE_NUM_SUB_GROUPS, &[]);
}

impl Kernel {
    /// The size of the largest sub-group in work-groups of the size `local`
    /// (`CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE`).
    #[track_caller]
    pub fn max_sub_group_size(&self, device: &Device, local: impl Into<Extent>) -> Result<usize> {
        let name = sys::CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE;
        self.sub_group_info(device, name, local.into().as_slice())
    }

    /// The number of sub-groups in work-groups of the size `local`
    /// (`CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE`).
    #[track_caller]
    pub fn sub_group_count(&self, device: &Device, local: impl Into<Extent>) -> Result<usize> {
        let name = sys::CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE;
        self.sub_group_info(device, name, local.into().as_slice())
    }

    /// A local size that gives exactly `count` sub-groups, or zeros if there is none
    /// (`CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT`).
    #[track_caller]
    pub fn local_size_for_sub_group_count(
        &self,
        device: &Device,
        count: usize,
    ) -> Result<[usize; 3]> {
        self.sub_group_info(device, sys::CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[count])
    }

    #[track_caller]
    fn group_info<T: Decode>(&self, device: &Device, name: u32) -> Result<T> {
        self.limits(device)?;
        // Some answers depend on the arguments, which a launch may be setting.
        let _turn = lock(&self.0.turn);
        ask(self.as_raw(), device, name)
    }

    #[track_caller]
    fn sub_group_info<T: Decode>(&self, device: &Device, name: u32, input: &[usize]) -> Result<T> {
        self.limits(device)?;
        if device.opencl_version() < Version::V2_1 || device.max_num_sub_groups()? == 0 {
            let message = format!("needs OpenCL 2.1 with sub-groups, which {device} lacks");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        if input.contains(&0) {
            return Err(Error::invalid("a local size or a count of sub-groups cannot be 0"));
        }
        let (kernel, device, bytes) = (self.as_raw(), device.as_raw(), size_of_val(input));
        let input = if input.is_empty() { std::ptr::null() } else { input.as_ptr().cast() };
        // SAFETY: the device has the call, `input` has `bytes` bytes, and `get` passes valid pointers.
        info::get(|size, value, size_ret| unsafe {
            sys::clGetKernelSubGroupInfo(kernel, device, name, bytes, input, size, value, size_ret)
        })
    }
}
