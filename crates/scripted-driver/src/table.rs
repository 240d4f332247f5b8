//! The dispatch table, through which the loader reaches a driver.
//!
//! Every argument and result in OpenCL is an integer or a pointer, and on 64-bit Linux each of those
//! takes one word. So one function can serve all calls, given the number of their arguments.

use crate::intercept::intercept;

pub(crate) const SLOTS: usize = 149;

/// The slots from this one on came with OpenCL 2.0 or later.
pub(crate) const FIRST_SLOT_OF_2_0: usize = 123;

pub(crate) const MOST_ARGUMENTS: usize = 14;

pub(crate) struct Function {
    pub slot: usize,
    pub name: &'static str,
    /// The address of our version of it.
    pub entry: fn() -> usize,
}

#[rustfmt::skip]
macro_rules! entry {
    ($name:ident($($argument:ident)*)) => {{
        extern "system" fn entry($($argument: usize),*) -> usize {
            // SAFETY: the loader passes on the arguments of an OpenCL call of this name.
            unsafe { intercept(stringify!($name), &[$($argument),*]) }
        }
        || entry as *const () as usize
    }};
    ($name:ident/1) => { entry!($name(a)) };
    ($name:ident/2) => { entry!($name(a b)) };
    ($name:ident/3) => { entry!($name(a b c)) };
    ($name:ident/4) => { entry!($name(a b c d)) };
    ($name:ident/5) => { entry!($name(a b c d e)) };
    ($name:ident/6) => { entry!($name(a b c d e f)) };
    ($name:ident/7) => { entry!($name(a b c d e f g)) };
    ($name:ident/8) => { entry!($name(a b c d e f g h)) };
    ($name:ident/9) => { entry!($name(a b c d e f g h i)) };
    ($name:ident/10) => { entry!($name(a b c d e f g h i j)) };
    ($name:ident/11) => { entry!($name(a b c d e f g h i j k)) };
    ($name:ident/12) => { entry!($name(a b c d e f g h i j k l)) };
    ($name:ident/13) => { entry!($name(a b c d e f g h i j k l m)) };
    ($name:ident/14) => { entry!($name(a b c d e f g h i j k l m n)) };
}

macro_rules! functions {
    ($($slot:literal $name:ident/$arguments:tt,)*) => {
        pub(crate) const FUNCTIONS: &[Function] = &[$(
            Function { slot: $slot, name: stringify!($name), entry: entry!($name/$arguments) },
        )*];
    };
}

// Each function's slot, name and number of arguments. The other slots stay null.
functions! {
    1 clGetPlatformInfo/5, 2 clGetDeviceIDs/5, 3 clGetDeviceInfo/5, 4 clCreateContext/6,
    6 clRetainContext/1, 7 clReleaseContext/1, 8 clGetContextInfo/5, 9 clCreateCommandQueue/4,
    10 clRetainCommandQueue/1, 11 clReleaseCommandQueue/1, 12 clGetCommandQueueInfo/5,
    14 clCreateBuffer/5, 17 clRetainMemObject/1, 18 clReleaseMemObject/1,
    19 clGetSupportedImageFormats/6, 20 clGetMemObjectInfo/5, 21 clGetImageInfo/5,
    22 clCreateSampler/5, 23 clRetainSampler/1, 24 clReleaseSampler/1, 25 clGetSamplerInfo/5,
    26 clCreateProgramWithSource/5, 27 clCreateProgramWithBinary/7, 28 clRetainProgram/1,
    29 clReleaseProgram/1, 30 clBuildProgram/6, 32 clGetProgramInfo/5, 33 clGetProgramBuildInfo/6,
    34 clCreateKernel/3, 35 clCreateKernelsInProgram/4, 36 clRetainKernel/1, 37 clReleaseKernel/1,
    38 clSetKernelArg/4, 39 clGetKernelInfo/5, 40 clGetKernelWorkGroupInfo/6, 41 clWaitForEvents/2,
    42 clGetEventInfo/5, 43 clRetainEvent/1, 44 clReleaseEvent/1, 45 clGetEventProfilingInfo/5,
    46 clFlush/1, 47 clFinish/1, 48 clEnqueueReadBuffer/9, 49 clEnqueueWriteBuffer/9,
    50 clEnqueueCopyBuffer/9, 51 clEnqueueReadImage/11, 52 clEnqueueWriteImage/11,
    53 clEnqueueCopyImage/9, 54 clEnqueueCopyImageToBuffer/9, 55 clEnqueueCopyBufferToImage/9,
    56 clEnqueueMapBuffer/10, 57 clEnqueueMapImage/12, 58 clEnqueueUnmapMemObject/6,
    59 clEnqueueNDRangeKernel/9, 81 clSetEventCallback/4, 82 clCreateSubBuffer/5,
    83 clSetMemObjectDestructorCallback/3, 84 clCreateUserEvent/2, 85 clSetUserEventStatus/2,
    86 clEnqueueReadBufferRect/14, 87 clEnqueueWriteBufferRect/14, 88 clEnqueueCopyBufferRect/13,
    93 clCreateSubDevices/5, 94 clRetainDevice/1, 95 clReleaseDevice/1, 96 clCreateImage/6,
    97 clCreateProgramWithBuiltInKernels/5, 98 clCompileProgram/9, 99 clLinkProgram/9,
    100 clUnloadPlatformCompiler/1, 101 clGetKernelArgInfo/6, 102 clEnqueueFillBuffer/9,
    103 clEnqueueFillImage/8, 104 clEnqueueMigrateMemObjects/7, 105 clEnqueueMarkerWithWaitList/4,
    106 clEnqueueBarrierWithWaitList/4, 107 clGetExtensionFunctionAddressForPlatform/2,
    123 clCreateCommandQueueWithProperties/4, 124 clCreatePipe/6, 125 clGetPipeInfo/5,
    126 clSVMAlloc/4, 127 clSVMFree/2, 128 clEnqueueSVMFree/8, 129 clEnqueueSVMMemcpy/8,
    130 clEnqueueSVMMemFill/8, 131 clEnqueueSVMMap/8, 132 clEnqueueSVMUnmap/5,
    133 clCreateSamplerWithProperties/3, 134 clSetKernelArgSVMPointer/3, 135 clSetKernelExecInfo/4,
    137 clCloneKernel/2, 138 clCreateProgramWithIL/4, 139 clEnqueueSVMMigrateMem/8,
    140 clGetDeviceAndHostTimer/3, 141 clGetHostTimer/2, 142 clGetKernelSubGroupInfo/8,
    143 clSetDefaultDeviceCommandQueue/3, 144 clSetProgramReleaseCallback/3,
    145 clSetProgramSpecializationConstant/4, 146 clCreateBufferWithProperties/6,
    147 clCreateImageWithProperties/7, 148 clSetContextDestructorCallback/3,
}
