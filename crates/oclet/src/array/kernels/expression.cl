// What the steps of an expression are written in. The host (source.rs) has defined:
//
//   RANK                the number of axes
//   ROWS, PACK          the shape of a block: ROWS packets of PACK neighbours along PACK_AXIS
//   LONG_INDICES        1 if an index may need more than 31 bits
//   AXIS_PARAMETERS     the number of blocks along each axis but the first; AXIS_COUNTS lists them
//   INPUT_PARAMETERS, OUTPUT_PARAMETERS, POINTERS
//                       the strides, arrays and numbers, and the arrays' typed pointers
//   PLACE0(r, k), ...   where element k of row r lies in the arrays of one layout
//   BODY(rows, pack)    the steps for a block. Row r starts at the indices `at[r]`, and is written
//                       only if `is_inside[r]`. A row that is not inside repeats the first.
//
// A step's value is an array `t[rows][pack]`, with a length of 1 where it is the same throughout.

#if LONG_INDICES
typedef long position_t;
#define LAST_POSITION LONG_MAX
#else
typedef int position_t;
#define LAST_POSITION INT_MAX
#endif

// The lower half of a short divisor is its value, and the upper half is the multiplier with which
// the division takes no more than a product and a shift.
INLINE position_t divide_index(position_t index, ulong divisor) {
#if LONG_INDICES
    return index / (long)divisor;
#else
    uint high = mul_hi((uint)index, (uint)(divisor >> 32));
    return (high + (uint)index) >> (32 - clz((uint)divisor - 1));
#endif
}

// Splits a row-major number into its indices along the axes from `first` up to `end`.
INLINE void split_index(position_t *indices, position_t number, const ulong *counts, int first,
                        int end) {
    UNROLL for (int axis = RANK - 1; axis > 0; axis--) {
        if (axis > first && axis < end) {
            position_t outer = divide_index(number, counts[axis]);
            indices[axis] = number - outer * (position_t)counts[axis];
            number = outer;
        }
    }
    indices[first] = number;
}

#define EACH_ROW(rows) UNROLL for (int r = 0; r < rows; r++)
#define EACH_IN_PACKET(pack) UNROLL for (int k = 0; k < pack; k++)
#define EACH(rows, pack) EACH_ROW(rows) EACH_IN_PACKET(pack)

#define STEP(type, name, rows, pack, value) \
    type name[rows][pack];                  \
    EACH(rows, pack) name[r][k] = (type)(value);

// A costly function of another step. A CPU's compiler does not vectorise such calls by itself.
// PoCL's vectors of sin, cos and tan are wrong in their small lanes if another lane is large, so a
// periodic function takes a packet with such a lane element by element.
#if CPU && PACK == 16
// Clang remarks on how vectors wider than the registers are passed.
#pragma clang diagnostic ignored "-Wpsabi"
#define CALL(type, name, rows, pack, function, input, is_periodic)                       \
    type name[rows][pack];                                                               \
    EACH_ROW(rows) {                                                                     \
        if (pack > 1 && !(is_periodic && any(fabs(vload16(0, input[r])) > (type)1e4f)))  \
            vstore16(function(vload16(0, input[r])), 0, name[r]);                        \
        else                                                                             \
            NO_UNROLL for (int k = 0; k < pack; k++) name[r][k] = function(input[r][k]); \
    }
#else
#define CALL(type, name, rows, pack, function, input, is_periodic) \
    STEP(type, name, rows, pack, function(input[r][k]))
#endif

#define PACKET(type, bits) union { bits whole; type part[PACK]; } packet

#define LOAD_WIDE(type, bits, name, rows, pack, array, PLACE)                     \
    type name[rows][pack];                                                        \
    EACH_ROW(rows) {                                                              \
        PACKET(type, bits);                                                       \
        if (pack > 1) packet.whole = *(global const bits *)(array + PLACE(r, 0)); \
        else packet.part[0] = array[PLACE(r, 0)];                                 \
        EACH_IN_PACKET(pack) name[r][k] = packet.part[k];                         \
    }

#define STORE(rows, pack, array, PLACE, value) \
    EACH_ROW(rows) if (is_inside[r]) EACH_IN_PACKET(pack) array[PLACE(r, k)] = value;

#define STORE_WIDE(type, bits, rows, pack, array, PLACE, value)             \
    EACH_ROW(rows) if (is_inside[r]) {                                      \
        PACKET(type, bits);                                                 \
        EACH_IN_PACKET(pack) packet.part[k] = value;                        \
        if (pack > 1) *(global bits *)(array + PLACE(r, 0)) = packet.whole; \
        else array[PLACE(r, 0)] = packet.part[0];                           \
    }
