// What every program starts with. The host (engine/source.rs) has already defined:
//
//   GROUP            work-items in a group, a power of two
//   PACK, PACKETS    elements in one wide access, and such accesses per work-item and tile
//   NVIDIA           1 where inline PTX may be used and a group may wait for earlier groups
//   INPUTS(X), OUTPUTS(X), UPDATES(X), TABLES(X), SCALARS(X)
//                    the snippet's variables, each as X(name, type, type of one wide access).
//                    They are named in0, out0, table0, scalar0 and so on. UPDATES lists the
//                    outputs that are read as well.
//   COMMUTATIVE      1 if the operator lets elements be reordered

// The snippet, as mapped(i, inputs, pointers to outputs, tables, scalars), and the operator.
#define mapped oclet_mapped
#define value_t oclet_value
#define combine oclet_combine
#define identity oclet_identity

// Once it knows the group's size, NVIDIA's compiler ignores a number of registers that it is given.
#ifdef OCLET_SETS_REGISTERS
#define KERNEL kernel void
#else
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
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

#define ITEMS (PACK * PACKETS)
#define TILE (GROUP * ITEMS)

// An array arrives as its whole allocation and an offset in bytes. READS and WRITES declare that
// pair of parameters, and READER and WRITER make the typed pointer.
#define READS(name) , global const uchar *restrict name##_base, ulong name##_offset
#define WRITES(name) , global uchar *restrict name##_base, ulong name##_offset
#define READER(name, type) \
    global const type *name = (global const type *)(name##_base + name##_offset);
#define WRITER(name, type) global type *name = (global type *)(name##_base + name##_offset);

// A kernel that runs the snippet ends its parameters with SNIPPET_PARAMETERS, and starts with
// SNIPPET_POINTERS.
#define DECLARE_READS(name, type, wide) READS(name)
#define DECLARE_WRITES(name, type, wide) WRITES(name)
#define DECLARE_SCALAR(name, type, wide) , type name
#define SNIPPET_PARAMETERS \
    INPUTS(DECLARE_READS) OUTPUTS(DECLARE_WRITES) TABLES(DECLARE_READS) SCALARS(DECLARE_SCALAR)
#define DECLARE_READER(name, type, wide) READER(name, type)
#define DECLARE_WRITER(name, type, wide) WRITER(name, type)
#define SNIPPET_POINTERS INPUTS(DECLARE_READER) OUTPUTS(DECLARE_WRITER) TABLES(DECLARE_READER)

#define PASS_WHOLE(name, type, wide) , name
#define SHARED_ARGUMENTS TABLES(PASS_WHOLE) SCALARS(PASS_WHOLE)

// What a kernel passes on to a function that has SNIPPET_PARAMETERS.
#define PASS_PAIR(name, type, wide) , name##_base, name##_offset
#define SNIPPET_ARGUMENTS INPUTS(PASS_PAIR) OUTPUTS(PASS_PAIR) TABLES(PASS_PAIR) SCALARS(PASS_WHOLE)

// Group g takes the g-th run of `run` consecutive elements.
INLINE ulong run_start(ulong run) { return GROUP_ID * run; }
INLINE ulong run_end(ulong run, ulong len) { return min(run_start(run) + run, len); }

// A search reduces pairs of a rank and a position, and only the position is wanted.
#if IS_SEARCH
#define RESULT_OF(total) (total).y
#else
#define RESULT_OF(total) (total)
#endif

// The first parameters of a kernel whose groups need earlier groups' totals (carries.rs). With
// LOOK_BACK `carries` holds records for look_back.cl, and otherwise what `scan_partials` left.
#define CARRY_PARAMETERS ulong len, ulong run WRITES(carries), uint epoch
