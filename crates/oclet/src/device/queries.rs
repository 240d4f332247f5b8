//! The table of device queries. Each row gives a getter and a line of [`Device::report`].

use super::{
    AffinityDomain, AtomicCapabilities, Device, DeviceEnqueueCapabilities, DeviceType,
    DotProductAcceleration, DotProductCapabilities, ExecutionCapabilities, FpConfig, LocalMemType,
    MemCacheType, Partition, PartitionScheme, QueueProperties, SvmCapabilities,
};
use crate::info::{NameVersion, PciAddress, Uuid, Version, queries};

queries! {
    impl[] Device, report = ask_everything {
        // Identity
        /// The name of the device.
        pub name: String = CL_DEVICE_NAME;
        /// Who made the device.
        pub vendor: String = CL_DEVICE_VENDOR;
        /// The vendor's number, usually its PCI vendor ID.
        pub vendor_id: u32 = CL_DEVICE_VENDOR_ID;
        /// The kind of processor.
        pub device_type: DeviceType = CL_DEVICE_TYPE;
        /// The name of the device's platform.
        platform_name: String = CL_DEVICE_PLATFORM => Self::name_of_platform;
        /// The OpenCL version, followed by the vendor's own words. See [`Self::opencl_version`].
        pub version: String = CL_DEVICE_VERSION;
        /// The OpenCL version as a number.
        pub numeric_version: Version = CL_DEVICE_NUMERIC_VERSION, since(V3_0);
        /// The version of the driver.
        pub driver_version: String = CL_DRIVER_VERSION;
        /// `FULL_PROFILE` or `EMBEDDED_PROFILE`.
        pub profile: String = CL_DEVICE_PROFILE;
        /// The newest conformance test suite that the device passed.
        pub latest_conformance_version_passed: String = CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED,
            since(V3_0);
        /// Whether the device can take work.
        pub available: bool = CL_DEVICE_AVAILABLE;
        /// An identifier that is the same in every process.
        pub uuid: Uuid = CL_DEVICE_UUID, since(V3_1), extension("cl_khr_device_uuid");
        /// An identifier of the driver's build.
        pub driver_uuid: Uuid = CL_DRIVER_UUID, since(V3_1), extension("cl_khr_device_uuid");
        /// Whether [`Self::luid`] means anything.
        pub luid_valid: bool = CL_DEVICE_LUID_VALID, since(V3_1), extension("cl_khr_device_uuid");
        /// The locally unique identifier that Windows gives the adapter. Zero if it is not valid.
        pub luid: [u8; 8] = CL_DEVICE_LUID => zero_without_luid,
            since(V3_1), extension("cl_khr_device_uuid");
        /// The device's node within the adapter that [`Self::luid`] names. Zero if there is none.
        pub node_mask: u32 = CL_DEVICE_NODE_MASK => zero_without_luid,
            since(V3_1), extension("cl_khr_device_uuid");
        /// The PCI address, by the Khronos extension.
        pub(super) pci_bus_info: PciAddress = CL_DEVICE_PCI_BUS_INFO_KHR,
            extension("cl_khr_pci_bus_info");
        /// The extensions, separated by spaces. See [`Self::has_extension`].
        pub extensions: String = CL_DEVICE_EXTENSIONS;
        /// The extensions and their versions.
        pub extensions_with_version: Vec<NameVersion> = CL_DEVICE_EXTENSIONS_WITH_VERSION,
            since(V3_0);

        // Work
        /// How many compute units there are. A work-group runs on one.
        pub max_compute_units: u32 = CL_DEVICE_MAX_COMPUTE_UNITS;
        /// The highest clock rate. Some drivers say 0.
        pub max_clock_frequency: u32 = CL_DEVICE_MAX_CLOCK_FREQUENCY, unit(Megahertz);
        /// The most dimensions that a range may have.
        pub max_work_item_dimensions: u32 = CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS;
        /// The most work-items in a work-group. A kernel may allow fewer.
        pub max_work_group_size: usize = CL_DEVICE_MAX_WORK_GROUP_SIZE;
        /// The most work-items along each dimension of a work-group.
        pub max_work_item_sizes: Vec<usize> = CL_DEVICE_MAX_WORK_ITEM_SIZES;
        /// [`Self::max_work_item_sizes`] under its newer name.
        pub max_work_group_sizes: Vec<usize> = CL_DEVICE_MAX_WORK_GROUP_SIZES, since(V3_1);
        /// Work-groups run best when their size is a multiple of this.
        pub preferred_work_group_size_multiple: usize = CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
            since(V3_0);
        /// Whether the global size need not be a multiple of the local size.
        pub non_uniform_work_group_support: bool = CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT,
            since(V3_0);
        /// Whether kernels can call `work_group_reduce_add` and its relatives.
        pub work_group_collective_functions_support: bool =
            CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, since(V3_0);
        /// The most sub-groups in a work-group, or 0 without sub-groups.
        pub max_num_sub_groups: u32 = CL_DEVICE_MAX_NUM_SUB_GROUPS, since(V2_1);
        /// Whether one sub-group may wait for another of its work-group.
        pub sub_group_independent_forward_progress: bool =
            CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, since(V2_1);
        /// The most that a kernel's arguments may take together.
        pub max_parameter_size: usize = CL_DEVICE_MAX_PARAMETER_SIZE, unit(Bytes);
        /// The kinds of kernel that the device runs.
        pub execution_capabilities: ExecutionCapabilities = CL_DEVICE_EXECUTION_CAPABILITIES;
        /// The step of the timer that times commands.
        pub profiling_timer_resolution: usize = CL_DEVICE_PROFILING_TIMER_RESOLUTION,
            unit(Nanoseconds);
        /// The room for what one launch prints.
        pub printf_buffer_size: usize = CL_DEVICE_PRINTF_BUFFER_SIZE, since(V1_2), unit(Bytes);
        /// Whether the program should synchronise objects shared with graphics APIs itself.
        pub preferred_interop_user_sync: bool = CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, since(V1_2);

        // Memory
        /// The width of a device address.
        pub address_bits: u32 = CL_DEVICE_ADDRESS_BITS, unit(Bits);
        /// Whether the device is little-endian.
        pub endian_little: bool = CL_DEVICE_ENDIAN_LITTLE;
        /// The size of global memory.
        pub global_mem_size: u64 = CL_DEVICE_GLOBAL_MEM_SIZE, unit(Bytes);
        /// The size of the largest buffer.
        pub max_mem_alloc_size: u64 = CL_DEVICE_MAX_MEM_ALLOC_SIZE, unit(Bytes);
        /// Whether host and device share one memory.
        pub host_unified_memory: bool = CL_DEVICE_HOST_UNIFIED_MEMORY, since(V1_1);
        /// Whether memory errors are corrected.
        pub error_correction_support: bool = CL_DEVICE_ERROR_CORRECTION_SUPPORT;
        /// The kind of cache in front of global memory.
        pub global_mem_cache_type: MemCacheType = CL_DEVICE_GLOBAL_MEM_CACHE_TYPE;
        /// The size of that cache.
        pub global_mem_cache_size: u64 = CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, unit(Bytes);
        /// The size of a line of that cache.
        pub global_mem_cacheline_size: u32 = CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, unit(Bytes);
        /// Where local memory is kept.
        pub local_mem_type: LocalMemType = CL_DEVICE_LOCAL_MEM_TYPE;
        /// The local memory that a work-group may use.
        pub local_mem_size: u64 = CL_DEVICE_LOCAL_MEM_SIZE, unit(Bytes);
        /// The size of the largest `constant` argument.
        pub max_constant_buffer_size: u64 = CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, unit(Bytes);
        /// The most `constant` arguments of a kernel.
        pub max_constant_args: u32 = CL_DEVICE_MAX_CONSTANT_ARGS;
        /// The alignment of buffers, and of the start of a sub-buffer.
        pub mem_base_addr_align: u32 = CL_DEVICE_MEM_BASE_ADDR_ALIGN, unit(Bits);
        /// An alignment that suits every built-in type.
        pub min_data_type_align_size: u32 = CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, unit(Bytes);
        /// The size of the largest variable at program scope.
        pub max_global_variable_size: usize = CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE,
            since(V2_0), unit(Bytes);
        /// How much such variables may take together and stay fast.
        pub global_variable_preferred_total_size: usize =
            CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, since(V2_0), unit(Bytes);
        /// Whether pointers may leave out their address space.
        pub generic_address_space_support: bool = CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT,
            since(V3_0);
        /// The kinds of shared virtual memory.
        pub svm_capabilities: SvmCapabilities = CL_DEVICE_SVM_CAPABILITIES, since(V2_0);
        /// The orders and scopes of atomic operations.
        pub atomic_memory_capabilities: AtomicCapabilities = CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES,
            since(V3_0);
        /// The orders and scopes of fences.
        pub atomic_fence_capabilities: AtomicCapabilities = CL_DEVICE_ATOMIC_FENCE_CAPABILITIES,
            since(V3_0);
        /// The best alignment for atomics in fine-grained shared memory, or 0 for the type's own.
        pub preferred_platform_atomic_alignment: u32 = CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT,
            since(V2_0), unit(Bytes);
        /// The best alignment for atomics in global memory, or 0 for the type's own.
        pub preferred_global_atomic_alignment: u32 = CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT,
            since(V2_0), unit(Bytes);
        /// The best alignment for atomics in local memory, or 0 for the type's own.
        pub preferred_local_atomic_alignment: u32 = CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT,
            since(V2_0), unit(Bytes);

        // Arithmetic
        /// How `half` behaves.
        pub half_fp_config: FpConfig = CL_DEVICE_HALF_FP_CONFIG, extension("cl_khr_fp16");
        /// How `float` behaves.
        pub single_fp_config: FpConfig = CL_DEVICE_SINGLE_FP_CONFIG;
        /// How `double` behaves. Empty if the device lacks it.
        pub double_fp_config: FpConfig = CL_DEVICE_DOUBLE_FP_CONFIG,
            since(V1_2), extension("cl_khr_fp64");
        /// The best width for vectors of `char`.
        pub preferred_vector_width_char: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR;
        /// The best width for vectors of `short`.
        pub preferred_vector_width_short: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT;
        /// The best width for vectors of `int`.
        pub preferred_vector_width_int: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT;
        /// The best width for vectors of `long`.
        pub preferred_vector_width_long: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG;
        /// The best width for vectors of `half`, or 0 without the type.
        pub preferred_vector_width_half: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, since(V1_1);
        /// The best width for vectors of `float`.
        pub preferred_vector_width_float: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT;
        /// The best width for vectors of `double`, or 0 without the type.
        pub preferred_vector_width_double: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE;
        /// The number of `char` values in a hardware vector.
        pub native_vector_width_char: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, since(V1_1);
        /// The number of `short` values in a hardware vector.
        pub native_vector_width_short: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, since(V1_1);
        /// The number of `int` values in a hardware vector.
        pub native_vector_width_int: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, since(V1_1);
        /// The number of `long` values in a hardware vector.
        pub native_vector_width_long: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, since(V1_1);
        /// The number of `half` values in a hardware vector, or 0 without the type.
        pub native_vector_width_half: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, since(V1_1);
        /// The number of `float` values in a hardware vector.
        pub native_vector_width_float: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, since(V1_1);
        /// The number of `double` values in a hardware vector, or 0 without the type.
        pub native_vector_width_double: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, since(V1_1);
        /// The inputs of integer dot products.
        pub integer_dot_product_capabilities: DotProductCapabilities =
            CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES,
            since(V3_1), extension("cl_khr_integer_dot_product");
        /// Which dot products of 8-bit vectors are accelerated.
        pub integer_dot_product_acceleration_properties_8bit: DotProductAcceleration =
            CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT,
            since(V3_1), extension("cl_khr_integer_dot_product");
        /// Which packed dot products are accelerated.
        pub integer_dot_product_acceleration_properties_4x8bit_packed: DotProductAcceleration =
            CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED,
            since(V3_1), extension("cl_khr_integer_dot_product");

        // Programs
        /// Whether programs can be built from source.
        pub compiler_available: bool = CL_DEVICE_COMPILER_AVAILABLE;
        /// Whether compiled programs can be linked.
        pub linker_available: bool = CL_DEVICE_LINKER_AVAILABLE, since(V1_2);
        /// The newest OpenCL C that is fully compatible with all earlier ones.
        pub opencl_c_version: String = CL_DEVICE_OPENCL_C_VERSION, since(V1_1);
        /// Every version of OpenCL C that the compiler takes.
        pub opencl_c_all_versions: Vec<NameVersion> = CL_DEVICE_OPENCL_C_ALL_VERSIONS, since(V3_0);
        /// The optional features of OpenCL C that the compiler has.
        pub opencl_c_features: Vec<NameVersion> = CL_DEVICE_OPENCL_C_FEATURES, since(V3_0);
        /// The intermediate languages, such as `SPIR-V_1.2`, separated by spaces.
        pub il_version: String = CL_DEVICE_IL_VERSION, since(V2_1), extension("cl_khr_il_program");
        /// The intermediate languages and their versions.
        pub ils_with_version: Vec<NameVersion> = CL_DEVICE_ILS_WITH_VERSION, since(V3_0);
        /// The SPIR-V instruction sets that modules may import.
        pub spirv_extended_instruction_sets: Vec<String> =
            CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => Self::read_c_strings,
            since(V3_1), extension("cl_khr_spirv_queries");
        /// The SPIR-V extensions that modules may use.
        pub spirv_extensions: Vec<String> = CL_DEVICE_SPIRV_EXTENSIONS => Self::read_c_strings,
            since(V3_1), extension("cl_khr_spirv_queries");
        /// The SPIR-V capabilities that modules may declare, by number.
        pub spirv_capabilities: Vec<u32> = CL_DEVICE_SPIRV_CAPABILITIES,
            since(V3_1), extension("cl_khr_spirv_queries");
        /// The kernels built into the device, separated by semicolons.
        pub built_in_kernels: String = CL_DEVICE_BUILT_IN_KERNELS, since(V1_2);
        /// The built-in kernels and their versions.
        pub built_in_kernels_with_version: Vec<NameVersion> =
            CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, since(V3_0);

        // Images
        /// Whether the device has images and samplers.
        pub image_support: bool = CL_DEVICE_IMAGE_SUPPORT;
        /// The most samplers in a kernel.
        pub max_samplers: u32 = CL_DEVICE_MAX_SAMPLERS;
        /// The most `read_only` images of a kernel.
        pub max_read_image_args: u32 = CL_DEVICE_MAX_READ_IMAGE_ARGS;
        /// The most `write_only` images of a kernel.
        pub max_write_image_args: u32 = CL_DEVICE_MAX_WRITE_IMAGE_ARGS;
        /// The most `write_only` and `read_write` images of a kernel.
        pub max_read_write_image_args: u32 = CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, since(V2_0);
        /// The greatest width of a 1-D or 2-D image.
        pub image2d_max_width: usize = CL_DEVICE_IMAGE2D_MAX_WIDTH, unit(Pixels);
        /// The greatest height of a 2-D image.
        pub image2d_max_height: usize = CL_DEVICE_IMAGE2D_MAX_HEIGHT, unit(Pixels);
        /// The greatest width of a 3-D image.
        pub image3d_max_width: usize = CL_DEVICE_IMAGE3D_MAX_WIDTH, unit(Pixels);
        /// The greatest height of a 3-D image.
        pub image3d_max_height: usize = CL_DEVICE_IMAGE3D_MAX_HEIGHT, unit(Pixels);
        /// The greatest depth of a 3-D image.
        pub image3d_max_depth: usize = CL_DEVICE_IMAGE3D_MAX_DEPTH, unit(Pixels);
        /// The greatest width of a 1-D image over a buffer.
        pub image_max_buffer_size: usize = CL_DEVICE_IMAGE_MAX_BUFFER_SIZE,
            since(V1_2), unit(Pixels);
        /// The most images in an image array.
        pub image_max_array_size: usize = CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, since(V1_2);
        /// The rows of a 2-D image over a buffer are a multiple of this apart.
        pub image_pitch_alignment: u32 = CL_DEVICE_IMAGE_PITCH_ALIGNMENT,
            since(V2_0), extension("cl_khr_image2d_from_buffer"), unit(Pixels);
        /// The alignment of host memory under a 2-D image over a buffer.
        pub image_base_address_alignment: u32 = CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT,
            since(V2_0), extension("cl_khr_image2d_from_buffer"), unit(Pixels);

        // Queues and pipes
        /// The properties that a queue may have.
        pub queue_properties: QueueProperties = CL_DEVICE_QUEUE_PROPERTIES;
        /// [`Self::queue_properties`] under its newer name.
        pub queue_on_host_properties: QueueProperties = CL_DEVICE_QUEUE_ON_HOST_PROPERTIES,
            since(V2_0);
        /// Whether and how kernels can launch kernels.
        pub device_enqueue_capabilities: DeviceEnqueueCapabilities =
            CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, since(V3_0);
        /// The properties that a device-side queue may have.
        pub queue_on_device_properties: QueueProperties = CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES,
            since(V2_0);
        /// The best size for a device-side queue.
        pub queue_on_device_preferred_size: u32 = CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE,
            since(V2_0), unit(Bytes);
        /// The size of the largest device-side queue.
        pub queue_on_device_max_size: u32 = CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE,
            since(V2_0), unit(Bytes);
        /// The most device-side queues in a context.
        pub max_on_device_queues: u32 = CL_DEVICE_MAX_ON_DEVICE_QUEUES, since(V2_0);
        /// The most events that a device-side queue may have in use.
        pub max_on_device_events: u32 = CL_DEVICE_MAX_ON_DEVICE_EVENTS, since(V2_0);
        /// Whether the device has pipes.
        pub pipe_support: bool = CL_DEVICE_PIPE_SUPPORT, since(V3_0);
        /// The most pipe arguments of a kernel.
        pub max_pipe_args: u32 = CL_DEVICE_MAX_PIPE_ARGS, since(V2_0);
        /// The most reservations that a work-item may hold on a pipe.
        pub pipe_max_active_reservations: u32 = CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, since(V2_0);
        /// The size of the largest packet.
        pub pipe_max_packet_size: u32 = CL_DEVICE_PIPE_MAX_PACKET_SIZE, since(V2_0), unit(Bytes);

        // Sub-devices
        /// The most parts that the device can be split into.
        pub partition_max_sub_devices: u32 = CL_DEVICE_PARTITION_MAX_SUB_DEVICES, since(V1_2);
        /// The ways in which the device can be split.
        pub partition_properties: Vec<PartitionScheme> =
            CL_DEVICE_PARTITION_PROPERTIES => Self::read_schemes, since(V1_2);
        /// The domains along which the device can be split.
        pub partition_affinity_domain: AffinityDomain = CL_DEVICE_PARTITION_AFFINITY_DOMAIN,
            since(V1_2);
        /// How this sub-device was made. `None` for a whole device.
        pub partition_type: Option<Partition> = CL_DEVICE_PARTITION_TYPE => Self::read_partition,
            since(V1_2);
        /// The device that this sub-device is a part of.
        pub parent_device: Option<Device> = CL_DEVICE_PARENT_DEVICE => Self::read_parent,
            since(V1_2);
        /// The driver's count of references, for debugging. It is 1 for a whole device.
        pub reference_count: u32 = CL_DEVICE_REFERENCE_COUNT, since(V1_2);

        // NVIDIA
        /// The first number of the CUDA compute capability.
        pub compute_capability_major_nv: u32 = CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV,
            extension("cl_nv_device_attribute_query");
        /// The second number of the CUDA compute capability.
        pub compute_capability_minor_nv: u32 = CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV,
            extension("cl_nv_device_attribute_query");
        /// The 32-bit registers that a work-group may use.
        pub registers_per_block_nv: u32 = CL_DEVICE_REGISTERS_PER_BLOCK_NV,
            extension("cl_nv_device_attribute_query");
        /// The work-items in a warp.
        pub warp_size_nv: u32 = CL_DEVICE_WARP_SIZE_NV, extension("cl_nv_device_attribute_query");
        /// Whether transfers can run while a kernel does.
        pub gpu_overlap_nv: bool = CL_DEVICE_GPU_OVERLAP_NV,
            extension("cl_nv_device_attribute_query");
        /// Whether a watchdog ends long kernels.
        pub kernel_exec_timeout_nv: bool = CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV,
            extension("cl_nv_device_attribute_query");
        /// Whether the GPU uses the host's memory.
        pub integrated_memory_nv: bool = CL_DEVICE_INTEGRATED_MEMORY_NV,
            extension("cl_nv_device_attribute_query");
        /// The PCI bus.
        pub pci_bus_id_nv: u32 = CL_DEVICE_PCI_BUS_ID_NV, extension("cl_nv_device_attribute_query");
        /// The PCI device times eight, plus the function.
        pub pci_slot_id_nv: u32 = CL_DEVICE_PCI_SLOT_ID_NV,
            extension("cl_nv_device_attribute_query");
    }
}

/// NVIDIA answers with leftover bytes when the LUID is not valid.
fn zero_without_luid<T: Default>(device: &Device, answer: T) -> crate::Result<T> {
    Ok(if device.luid_valid()? { answer } else { T::default() })
}
