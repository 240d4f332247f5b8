// What all built-in kernels start with. The host (engine/description.rs) has already defined:
//
//   GROUP_X, GROUP_Y, GROUP_Z    the shape of a work-group, and GROUP, their product
//   INLINE                       the qualifiers of a helper function
//   NVIDIA                       1 where inline PTX may be used and a group may wait for earlier ones
//   CPU                          1 on the cpu path

// Once it knows the group's size, NVIDIA's compiler ignores a number of registers that it is given.
#ifdef OCLET_SETS_REGISTERS
#define KERNEL kernel void
#else
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP_X, GROUP_Y, GROUP_Z))) void
#endif
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

#define ITEM ((uint)get_local_id(0))
#define GROUP_ID ((uint)get_group_id(0))
#define GROUP_COUNT ((uint)get_num_groups(0))
#define SYNC_GROUP() barrier(CLK_LOCAL_MEM_FENCE)

// Reads local memory that changes while the value is still needed. PoCL 7 would repeat a plain read
// after the next barrier.
#if NVIDIA
#define SNAPSHOT(type, place) (place)
#else
#define SNAPSHOT(type, place) (*(volatile local type *)&(place))
#endif

// Asks a CPU for the cache line at an address, which may be past the end of an array. `level` is 1
// or 2, the cache that it should come to. OpenCL's own `prefetch` does nothing on PoCL, and only a
// compiler that targets the processor directly is sure to have this one.
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define CAN_PREFETCH_LINES 1
#define PREFETCH_LINE(address, is_for_writing, level) \
    __builtin_prefetch((global char *)(uintptr_t)(address), is_for_writing, 4 - (level))
#define PREFETCH_BYTES(address, count, is_for_writing)     \
    UNROLL for (uint byte = 0; byte < (count); byte += 64) \
        PREFETCH_LINE((uintptr_t)(address) + byte, is_for_writing, 2)
#else
#define CAN_PREFETCH_LINES 0
#define PREFETCH_BYTES(address, count, is_for_writing)
#endif

// An array arrives as its whole allocation and an offset in bytes. READS and WRITES declare that
// pair of parameters, and READER and WRITER make the typed pointer.
#define READS(name) , global const uchar *restrict name##_base, ulong name##_offset
#define WRITES(name) , global uchar *restrict name##_base, ulong name##_offset
#define READER(name, type) \
    global const type *name = (global const type *)(name##_base + name##_offset);
#define WRITER(name, type) global type *name = (global type *)(name##_base + name##_offset);
