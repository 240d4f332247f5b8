//! Every status in the Khronos registry, with its usual causes and fix.

use super::Status;

pub(super) struct Row {
    pub status: Status,
    pub name: &'static str,
    pub causes: &'static str,
    pub fix: &'static str,
}

macro_rules! statuses {
    ($($code:literal $name:ident $causes:literal => $fix:literal;)*) => {
        impl Status {$(
            #[doc = concat!("`CL_", stringify!($name), "`: ", $causes, ".")]
            pub const $name: Self = Self($code);
        )*}

        pub(super) static ROWS: &[Row] = &[$(Row {
            status: Status::$name,
            name: concat!("CL_", stringify!($name)),
            causes: $causes,
            fix: $fix,
        }),*];
    };
}

// Where two names share a code, the first is the one shown.
statuses! {
    0 SUCCESS "the call succeeded"
        => "nothing needs to be done";
    -1 DEVICE_NOT_FOUND "the platform has no device of the requested type"
        => "run `oclet doctor`, and check the driver and your permission to use the card";
    -2 DEVICE_NOT_AVAILABLE "the device is in exclusive use by another process, or switched off"
        => "wait for it, or choose another with `oclet devices`";
    -3 COMPILER_NOT_AVAILABLE "the driver has no compiler"
        => "install the driver's compiler package, or load a binary";
    -4 MEM_OBJECT_ALLOCATION_FAILURE "the device is out of memory; some drivers say so only when a buffer is first used"
        => "free buffers, work in smaller pieces, or see who else uses the device";
    -5 OUT_OF_RESOURCES "a kernel needs more registers or local memory than there are, or an earlier one crashed"
        => "use a smaller work-group, and look for stray accesses with `oclet run --check`";
    -6 OUT_OF_HOST_MEMORY "the driver could not allocate host memory, or met a limit on threads or address space"
        => "free memory, and check `ulimit` and the job's limits";
    -7 PROFILING_INFO_NOT_AVAILABLE "the queue does not profile, the command has not finished, or the event is a user event"
        => "make the queue with profiling on, and wait for the event first";
    -8 MEM_COPY_OVERLAP "the source and destination of a copy overlap"
        => "copy through a second buffer";
    -9 IMAGE_FORMAT_MISMATCH "a copy is between images of different formats"
        => "give both the same format, or convert in a kernel";
    -10 IMAGE_FORMAT_NOT_SUPPORTED "the device lacks this image format for this kind of image and access"
        => "choose one of the supported formats";
    -11 BUILD_PROGRAM_FAILURE "the source has errors"
        => "read the build log; `oclet build` shows it under the source";
    -12 MAP_FAILURE "the region could not be mapped into the host's address space"
        => "map a smaller region, or read and write it instead";
    -13 MISALIGNED_SUB_BUFFER_OFFSET "a sub-buffer does not start at a multiple of CL_DEVICE_MEM_BASE_ADDR_ALIGN"
        => "align it, or pass the whole buffer and an offset";
    -14 EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST "a command that this one waits for has failed"
        => "find the first failure, and go on with a new queue";
    -15 COMPILE_PROGRAM_FAILURE "the source has errors"
        => "read the compiler's log";
    -16 LINKER_NOT_AVAILABLE "the driver has no linker"
        => "build the sources as one program";
    -17 LINK_PROGRAM_FAILURE "a function is missing or defined twice"
        => "read the linker's log, and check the list of objects";
    -18 DEVICE_PARTITION_FAILED "the device could not be split as asked"
        => "ask for fewer parts, or split it another way";
    -19 KERNEL_ARG_INFO_NOT_AVAILABLE "the program was built without -cl-kernel-arg-info, or not from source"
        => "build it from source with that option";
    -30 INVALID_VALUE "an argument is null, out of range, or unknown to this driver"
        => "check sizes, offsets and flags, and the device's version";
    -31 INVALID_DEVICE_TYPE "the driver does not know this device type"
        => "ask for all devices and filter them";
    -32 INVALID_PLATFORM "the platform handle is wrong, or none was given"
        => "pass a platform from clGetPlatformIDs";
    -33 INVALID_DEVICE "the device handle is wrong, or not part of this context or program"
        => "use a device of the context";
    -34 INVALID_CONTEXT "the context was released, or objects of two contexts are mixed"
        => "make every object of a command in one context";
    -35 INVALID_QUEUE_PROPERTIES "the device lacks a queue property, such as out-of-order execution"
        => "check CL_DEVICE_QUEUE_ON_HOST_PROPERTIES";
    -36 INVALID_COMMAND_QUEUE "the queue was released; NVIDIA also says this after a kernel has crashed"
        => "look for stray accesses with `oclet run --check`";
    -37 INVALID_HOST_PTR "a host pointer was given without a flag that uses it, or the reverse"
        => "pass the pointer together with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR";
    -38 INVALID_MEM_OBJECT "the memory object was released, or is of the wrong kind"
        => "keep it alive until the command is enqueued, and check the order of arguments";
    -39 INVALID_IMAGE_FORMAT_DESCRIPTOR "the channel order and channel type do not go together"
        => "choose one of the supported formats";
    -40 INVALID_IMAGE_SIZE "the image is larger than the device allows"
        => "check CL_DEVICE_IMAGE2D_MAX_WIDTH and its relatives";
    -41 INVALID_SAMPLER "the sampler handle is null or was released"
        => "keep the sampler alive while it is used, and check the call that made it";
    -42 INVALID_BINARY "the binary is damaged, or for another device or driver version"
        => "build it again from source";
    -43 INVALID_BUILD_OPTIONS "a build option is unknown or malformed"
        => "check the options, above all -cl-std and paths with spaces";
    -44 INVALID_PROGRAM "the program handle is null or was released"
        => "keep the program alive while it is used, and check the call that made it";
    -45 INVALID_PROGRAM_EXECUTABLE "the program has not been built for this device"
        => "build it, and check that the build succeeded";
    -46 INVALID_KERNEL_NAME "the program has no kernel of that name"
        => "check the spelling; `oclet build` lists the kernels";
    -47 INVALID_KERNEL_DEFINITION "the kernel's signature differs between devices"
        => "keep device-dependent macros out of the signature";
    -48 INVALID_KERNEL "the kernel handle is null or was released"
        => "keep the kernel alive while it is used, and check the call that made it";
    -49 INVALID_ARG_INDEX "the kernel has fewer parameters than that"
        => "count from 0; `oclet build` shows the signature";
    -50 INVALID_ARG_VALUE "a value was given for local memory, or none for another parameter"
        => "compare the argument with the signature";
    -51 INVALID_ARG_SIZE "the argument's size is not the parameter's, as with a double for a float"
        => "compare the types; a 3-vector is as large as a 4-vector";
    -52 INVALID_KERNEL_ARGS "an argument has not been set"
        => "set every argument before the launch";
    -53 INVALID_WORK_DIMENSION "the range has no dimensions, or too many"
        => "use 1 to 3 dimensions";
    -54 INVALID_WORK_GROUP_SIZE "the local size does not divide the global size, is over the kernel's limit, or is unlike reqd_work_group_size"
        => "round the global size up, as NdRange::cover does, or use a smaller group";
    -55 INVALID_WORK_ITEM_SIZE "the local size is over the device's limit in one dimension"
        => "check CL_DEVICE_MAX_WORK_ITEM_SIZES";
    -56 INVALID_GLOBAL_OFFSET "offset plus global size does not fit the device's size_t"
        => "use a smaller offset";
    -57 INVALID_EVENT_WAIT_LIST "a wait list holds a released event, or its length is wrong"
        => "keep the events alive, and pass null for an empty list";
    -58 INVALID_EVENT "the event handle is null or was released"
        => "keep the event alive while it is used, and check the call that made it";
    -59 INVALID_OPERATION "the device lacks the feature, or the object is in the wrong state for this call"
        => "check the device's capabilities with `oclet info`";
    -60 INVALID_GL_OBJECT "the OpenGL object does not exist or has no storage"
        => "give it storage before you share it";
    -61 INVALID_BUFFER_SIZE "the size is 0 or over CL_DEVICE_MAX_MEM_ALLOC_SIZE"
        => "split the data over several buffers";
    -62 INVALID_MIP_LEVEL "the texture has no such mipmap level"
        => "use level 0";
    -63 INVALID_GLOBAL_WORK_SIZE "a global size is 0, or too large for the device"
        => "split the launch";
    -64 INVALID_PROPERTY "a property is unknown, repeated, or has a wrong value"
        => "check the list and its closing 0";
    -65 INVALID_IMAGE_DESCRIPTOR "the image's sizes or pitches do not fit its type or its buffer"
        => "check the description";
    -66 INVALID_COMPILER_OPTIONS "a compiler option is unknown or malformed"
        => "check the options";
    -67 INVALID_LINKER_OPTIONS "a linker option is unknown or malformed"
        => "pass compiler options to the compile step only";
    -68 INVALID_DEVICE_PARTITION_COUNT "more sub-devices or compute units were asked for than the device has"
        => "check CL_DEVICE_PARTITION_MAX_SUB_DEVICES";
    -69 INVALID_PIPE_SIZE "the packet size or count is 0, or a packet is too large"
        => "check CL_DEVICE_PIPE_MAX_PACKET_SIZE";
    -70 INVALID_DEVICE_QUEUE "a queue_t parameter was not given a device-side queue"
        => "make the queue on the device";
    -71 INVALID_SPEC_ID "the module has no specialisation constant with that id"
        => "list the ids with spirv-dis";
    -72 MAX_SIZE_RESTRICTION_EXCEEDED "an argument is larger than the module's MaxByteOffset allows"
        => "pass a smaller buffer";
    -1000 INVALID_GL_SHAREGROUP_REFERENCE_KHR "the OpenGL context cannot be shared with this device"
        => "use the device that drives that context";
    -1001 PLATFORM_NOT_FOUND_KHR "the loader found no driver"
        => "install one; `oclet doctor` says which";
    -1002 INVALID_D3D10_DEVICE_KHR "the Direct3D 10 device cannot be shared with this OpenCL device"
        => "use the same card for both";
    -1003 INVALID_D3D10_RESOURCE_KHR "the Direct3D 10 resource is not valid or cannot be shared"
        => "check how it was made";
    -1004 D3D10_RESOURCE_ALREADY_ACQUIRED_KHR "the Direct3D 10 resource is already acquired"
        => "release it first";
    -1005 D3D10_RESOURCE_NOT_ACQUIRED_KHR "the Direct3D 10 resource has not been acquired"
        => "acquire it first";
    -1006 INVALID_D3D11_DEVICE_KHR "the Direct3D 11 device cannot be shared with this OpenCL device"
        => "use the same card for both";
    -1007 INVALID_D3D11_RESOURCE_KHR "the Direct3D 11 resource is not valid or cannot be shared"
        => "check how it was made";
    -1008 D3D11_RESOURCE_ALREADY_ACQUIRED_KHR "the Direct3D 11 resource is already acquired"
        => "release it first";
    -1009 D3D11_RESOURCE_NOT_ACQUIRED_KHR "the Direct3D 11 resource has not been acquired"
        => "acquire it first";
    -1010 INVALID_DX9_MEDIA_ADAPTER_KHR "the DirectX 9 device cannot be shared with this OpenCL device"
        => "use the same card for both";
    -1010 INVALID_DX9_DEVICE_INTEL "the DirectX 9 device cannot be shared with this OpenCL device"
        => "use the same card for both";
    -1011 INVALID_DX9_MEDIA_SURFACE_KHR "the DirectX 9 resource is not valid or cannot be shared"
        => "check how it was made";
    -1011 INVALID_DX9_RESOURCE_INTEL "the DirectX 9 resource is not valid or cannot be shared"
        => "check how it was made";
    -1012 DX9_MEDIA_SURFACE_ALREADY_ACQUIRED_KHR "the DirectX 9 resource is already acquired"
        => "release it first";
    -1012 DX9_RESOURCE_ALREADY_ACQUIRED_INTEL "the DirectX 9 resource is already acquired"
        => "release it first";
    -1013 DX9_MEDIA_SURFACE_NOT_ACQUIRED_KHR "the DirectX 9 resource has not been acquired"
        => "acquire it first";
    -1013 DX9_RESOURCE_NOT_ACQUIRED_INTEL "the DirectX 9 resource has not been acquired"
        => "acquire it first";
    -1057 DEVICE_PARTITION_FAILED_EXT "the device could not be split as asked"
        => "ask for fewer parts, or split it another way";
    -1058 INVALID_PARTITION_COUNT_EXT "more sub-devices or compute units were asked for than the device has"
        => "ask for fewer";
    -1059 INVALID_PARTITION_NAME_EXT "a compute unit was named that does not exist, or named twice"
        => "check the list of names";
    -1092 EGL_RESOURCE_NOT_ACQUIRED_KHR "the EGL resource has not been acquired"
        => "acquire it first";
    -1093 INVALID_EGL_OBJECT_KHR "the EGL object is not valid"
        => "check the call that made it";
    -1094 INVALID_ACCELERATOR_INTEL "the accelerator handle is null or was released"
        => "keep the accelerator alive while it is used, and check the call that made it";
    -1095 INVALID_ACCELERATOR_TYPE_INTEL "the accelerator type is unknown"
        => "check the type";
    -1096 INVALID_ACCELERATOR_DESCRIPTOR_INTEL "the accelerator's description has wrong values"
        => "check the description";
    -1097 ACCELERATOR_TYPE_NOT_SUPPORTED_INTEL "the device lacks this type of accelerator"
        => "check the device's extensions";
    -1098 INVALID_VA_API_MEDIA_ADAPTER_INTEL "the VA-API device cannot be shared with this OpenCL device"
        => "use the same card for both";
    -1099 INVALID_VA_API_MEDIA_SURFACE_INTEL "the VA-API resource is not valid or cannot be shared"
        => "check how it was made";
    -1100 VA_API_MEDIA_SURFACE_ALREADY_ACQUIRED_INTEL "the VA-API resource is already acquired"
        => "release it first";
    -1101 VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL "the VA-API resource has not been acquired"
        => "acquire it first";
    -1106 PIPE_FULL_INTEL "the host pipe is full"
        => "let the kernel read, then try again";
    -1107 PIPE_EMPTY_INTEL "the host pipe is empty"
        => "let the kernel write, then try again";
    -1108 COMMAND_TERMINATED_ITSELF_WITH_FAILURE_ARM "the kernel ended itself and reported failure"
        => "see why the kernel calls arm_terminate_kernel";
    -1121 CONTEXT_TERMINATED_KHR "the context was terminated"
        => "make a new context";
    -1122 ERROR_RESERVED0_IMG "Imagination reserves this code"
        => "ask the driver's vendor";
    -1123 ERROR_RESERVED1_IMG "Imagination reserves this code"
        => "ask the driver's vendor";
    -1124 ERROR_RESERVED2_IMG "Imagination reserves this code"
        => "ask the driver's vendor";
    -1125 ERROR_RESERVED3_IMG "Imagination reserves this code"
        => "ask the driver's vendor";
    -1126 CANCELLED_IMG "the command was cancelled"
        => "enqueue it again if it is still wanted";
    -1127 PAGE_FAULT_IMG "a kernel touched memory that is not mapped"
        => "look for stray accesses with `oclet run --check`";
    -1128 SAFETY_FAULT_IMG "the device's safety checks found a fault"
        => "make a new context and run the work again";
    -1129 GENERAL_FAULT_IMG "the device reported a fault"
        => "make a new context and run the work again";
    -1130 ECC_UNRECOVERED_IMG "a memory error could not be corrected"
        => "run the work again, and have the hardware checked";
    -1138 INVALID_COMMAND_BUFFER_KHR "the command buffer handle is null or was released"
        => "keep the command buffer alive while it is used, and check the call that made it";
    -1139 INVALID_SYNC_POINT_WAIT_LIST_KHR "a sync point is not from this command buffer, or the list's length is wrong"
        => "check the list";
    -1140 INCOMPATIBLE_COMMAND_QUEUE_KHR "the queue's properties do not suit the command buffer"
        => "use a queue like the one that it was recorded for";
    -1141 INVALID_MUTABLE_COMMAND_KHR "the mutable command handle is null or was released"
        => "keep the mutable command alive while it is used, and check the call that made it";
    -1142 INVALID_SEMAPHORE_KHR "the semaphore handle is null or was released"
        => "keep the semaphore alive while it is used, and check the call that made it";
}
