//! The bit fields and enumerations that device queries answer with.

use crate::info::{Decode, Describe, InfoValue, flags, open_enum};

flags! {
    /// What kind of processor a device says it is. [`DeviceClass`](crate::DeviceClass) is finer.
    pub struct DeviceType {
        /// The platform's default device.
        DEFAULT = CL_DEVICE_TYPE_DEFAULT,
        /// A host processor.
        CPU = CL_DEVICE_TYPE_CPU,
        /// A graphics processor.
        GPU = CL_DEVICE_TYPE_GPU,
        /// An accelerator, such as an FPGA.
        ACCELERATOR = CL_DEVICE_TYPE_ACCELERATOR,
        /// A device that does not run all of OpenCL C.
        CUSTOM = CL_DEVICE_TYPE_CUSTOM,
    }

    /// What a device's arithmetic does for one floating-point type. Empty if it lacks the type.
    pub struct FpConfig {
        /// Subnormal numbers.
        DENORM = CL_FP_DENORM,
        /// Infinities and quiet NaNs.
        INF_NAN = CL_FP_INF_NAN,
        /// Rounding to nearest, ties to even.
        ROUND_TO_NEAREST = CL_FP_ROUND_TO_NEAREST,
        /// Rounding towards zero.
        ROUND_TO_ZERO = CL_FP_ROUND_TO_ZERO,
        /// Rounding towards either infinity.
        ROUND_TO_INF = CL_FP_ROUND_TO_INF,
        /// Fused multiply-add.
        FMA = CL_FP_FMA,
        /// Basic operations run in software.
        SOFT_FLOAT = CL_FP_SOFT_FLOAT,
        /// Correctly rounded division and square root, on request.
        CORRECTLY_ROUNDED_DIVIDE_SQRT = CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
    }

    /// The kinds of kernel that a device runs.
    pub struct ExecutionCapabilities {
        /// OpenCL kernels.
        KERNEL = CL_EXEC_KERNEL,
        /// Functions of the host program.
        NATIVE_KERNEL = CL_EXEC_NATIVE_KERNEL,
    }

    /// The properties that a queue has, or that a device allows its queues.
    pub struct QueueProperties {
        /// Commands may run out of order.
        OUT_OF_ORDER = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
        /// Commands are timed.
        PROFILING = CL_QUEUE_PROFILING_ENABLE,
        /// Kernels fill the queue, not the host.
        ON_DEVICE = CL_QUEUE_ON_DEVICE,
        /// The queue that kernels get by default.
        ON_DEVICE_DEFAULT = CL_QUEUE_ON_DEVICE_DEFAULT,
    }

    /// The kinds of shared virtual memory that a device has.
    pub struct SvmCapabilities {
        /// Allocations that the host maps before it touches them.
        COARSE_GRAIN_BUFFER = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
        /// Allocations that need no mapping.
        FINE_GRAIN_BUFFER = CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
        /// Any host memory.
        FINE_GRAIN_SYSTEM = CL_DEVICE_SVM_FINE_GRAIN_SYSTEM,
        /// Atomics between host and device.
        ATOMICS = CL_DEVICE_SVM_ATOMICS,
    }

    /// The memory orders and scopes that atomics or fences may use.
    pub struct AtomicCapabilities {
        /// Relaxed order.
        ORDER_RELAXED = CL_DEVICE_ATOMIC_ORDER_RELAXED,
        /// Acquire and release orders.
        ORDER_ACQ_REL = CL_DEVICE_ATOMIC_ORDER_ACQ_REL,
        /// Sequentially consistent order.
        ORDER_SEQ_CST = CL_DEVICE_ATOMIC_ORDER_SEQ_CST,
        /// The scope of one work-item.
        SCOPE_WORK_ITEM = CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM,
        /// The scope of a work-group.
        SCOPE_WORK_GROUP = CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP,
        /// The scope of the device.
        SCOPE_DEVICE = CL_DEVICE_ATOMIC_SCOPE_DEVICE,
        /// The scope of all devices that share the memory.
        SCOPE_ALL_DEVICES = CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES,
    }

    /// Whether and how kernels can launch kernels.
    pub struct DeviceEnqueueCapabilities {
        /// The device has device-side queues.
        SUPPORTED = CL_DEVICE_QUEUE_SUPPORTED,
        /// The default device-side queue can be replaced.
        REPLACEABLE_DEFAULT = CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT,
    }

    /// The parts of the memory hierarchy along which a device can be split.
    pub struct AffinityDomain {
        /// NUMA nodes.
        NUMA = CL_DEVICE_AFFINITY_DOMAIN_NUMA,
        /// Level 4 caches.
        L4_CACHE = CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE,
        /// Level 3 caches.
        L3_CACHE = CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE,
        /// Level 2 caches.
        L2_CACHE = CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE,
        /// Level 1 caches.
        L1_CACHE = CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE,
        /// The outermost of these that divides the device.
        NEXT_PARTITIONABLE = CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE,
    }

    /// The inputs that a device's integer dot products take.
    pub struct DotProductCapabilities {
        /// Four 8-bit integers packed into 32 bits.
        INPUT_4X8BIT_PACKED = CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED,
        /// Vectors of four 8-bit integers.
        INPUT_4X8BIT = CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT,
    }
}

open_enum! {
    /// The kind of cache in front of a device's global memory.
    pub struct MemCacheType(u32) {
        /// There is none.
        NONE = CL_NONE,
        /// It serves reads.
        READ_ONLY = CL_READ_ONLY_CACHE,
        /// It serves reads and writes.
        READ_WRITE = CL_READ_WRITE_CACHE,
    }

    /// Where a device keeps local memory.
    pub struct LocalMemType(u32) {
        /// It has none.
        NONE = CL_NONE,
        /// In dedicated storage.
        LOCAL = CL_LOCAL,
        /// In global memory.
        GLOBAL = CL_GLOBAL,
    }

    /// A way to split a device into sub-devices.
    pub struct PartitionScheme(isize) {
        /// Into parts of one size.
        EQUALLY = CL_DEVICE_PARTITION_EQUALLY,
        /// Into parts of given sizes.
        BY_COUNTS = CL_DEVICE_PARTITION_BY_COUNTS,
        /// Along the memory hierarchy.
        BY_AFFINITY_DOMAIN = CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
    }
}

/// Which integer dot products a device runs faster than the code one would write for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct DotProductAcceleration {
    /// Products of signed integers.
    pub signed: bool,
    /// Products of unsigned integers.
    pub unsigned: bool,
    /// Products of a signed and an unsigned vector.
    pub mixed: bool,
    /// Signed products with saturating accumulation.
    pub saturating_signed: bool,
    /// Unsigned products with saturating accumulation.
    pub saturating_unsigned: bool,
    /// Mixed products with saturating accumulation.
    pub saturating_mixed: bool,
}

impl Decode for DotProductAcceleration {
    const SIZE: Option<usize> = <[bool; 6]>::SIZE;

    fn decode(bytes: &[u8]) -> Option<Self> {
        let [signed, unsigned, mixed, saturating_signed, saturating_unsigned, saturating_mixed] =
            Decode::decode(bytes)?;
        Some(Self {
            signed,
            unsigned,
            mixed,
            saturating_signed,
            saturating_unsigned,
            saturating_mixed,
        })
    }
}

impl Describe for DotProductAcceleration {
    fn describe(&self) -> InfoValue {
        let kinds = [
            (self.signed, "signed"),
            (self.unsigned, "unsigned"),
            (self.mixed, "mixed"),
            (self.saturating_signed, "saturating_signed"),
            (self.saturating_unsigned, "saturating_unsigned"),
            (self.saturating_mixed, "saturating_mixed"),
        ];
        let accelerated = kinds.into_iter().filter(|(accelerated, _)| *accelerated);
        InfoValue::List(accelerated.map(|(_, kind)| InfoValue::Text(kind.into())).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_bits_and_values_survive() {
        let kind = DeviceType::decode(&(1u64 << 40 | 4).to_ne_bytes()).unwrap();
        assert!(kind.contains(DeviceType::GPU));
        assert_eq!(kind.to_string(), "CL_DEVICE_TYPE_GPU (0x10000000004)");
        let unknown = LocalMemType::decode(&77u32.to_ne_bytes()).unwrap();
        assert_eq!((unknown.as_raw(), unknown.name()), (77, None));
        assert_eq!(unknown.to_string(), "0x4d");
    }
}
