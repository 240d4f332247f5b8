// Finds the positions of a block, and runs the steps on them.
//
// A block's rows lie along ROW_AXIS, `1 << SPAN_BITS` apart, so that the blocks of neighbouring
// work-items interleave. That axis has ROW_COUNT rows, which are packets if it is also PACK_AXIS.
// The TAIL_LEN elements from TAIL_START on, which fill no packet, are the block numbered
// TAIL_BLOCK along PACK_AXIS. A kernel gets these numbers as `ulong8 blocks`.
#define ROW_COUNT ((position_t)blocks.s0)
#define SPAN_BITS ((int)blocks.s1)
#define TAIL_BLOCK ((position_t)blocks.s2)
#define TAIL_START ((position_t)blocks.s3)
#define TAIL_LEN ((int)blocks.s4)
#define BLOCK_COUNT ((position_t)blocks.s5)

INLINE position_t row_index(position_t block, int row, int span_bits) {
    position_t within_span = block & ((1 << span_bits) - 1);
    return (block - within_span) * ROWS + within_span + (row << span_bits);
}

// Steps the indices from `first` up to `end` to the next block in row-major order.
INLINE void advance(position_t *block, const ulong *counts, int first, int end) {
    bool carries = true;
    UNROLL for (int axis = RANK - 1; axis >= 0; axis--) {
        if (axis >= first && axis < end && carries) {
            carries = ++block[axis] == (position_t)counts[axis] && axis > first;
            if (carries) block[axis] = 0;
        }
    }
}

#define EACH_AXIS UNROLL for (int axis = 0; axis < RANK; axis++)
#define IS_TAIL(block) (PACK > 1 && block[PACK_AXIS] == TAIL_BLOCK)

// In a tail, `lane` tells the steps which element of a packet they stand for.
#define RUN_TAIL(block)                                                            \
    NO_UNROLL for (int row = 0; row < (ROW_AXIS == PACK_AXIS ? 1 : ROWS); row++) { \
        position_t at[1][RANK];                                                    \
        const bool is_inside[1] = {true};                                          \
        EACH_AXIS at[0][axis] = block[axis];                                       \
        at[0][ROW_AXIS] = row_index(block[ROW_AXIS], row, SPAN_BITS);              \
        if (ROW_AXIS != PACK_AXIS && at[0][ROW_AXIS] >= ROW_COUNT) break;          \
        NO_UNROLL for (int lane = 0; lane < TAIL_LEN; lane++) {                    \
            at[0][PACK_AXIS] = TAIL_START + lane;                                  \
            BODY(1, 1)                                                             \
        }                                                                          \
    }

#define RUN_PACKETS(block)                                                               \
    const int lane = 0;                                                                  \
    position_t at[ROWS][RANK];                                                           \
    bool is_inside[ROWS];                                                                \
    EACH_ROW(ROWS) {                                                                     \
        position_t row = row_index(block[ROW_AXIS], r, SPAN_BITS);                       \
        is_inside[r] = r == 0 || row < ROW_COUNT;                                        \
        EACH_AXIS at[r][axis] = block[axis];                                             \
        at[r][ROW_AXIS] = is_inside[r] ? row : row_index(block[ROW_AXIS], 0, SPAN_BITS); \
        at[r][PACK_AXIS] *= PACK;                                                        \
    }                                                                                    \
    BODY(ROWS, PACK)

#define RUN_BLOCK(block)   \
    if (IS_TAIL(block)) {  \
        RUN_TAIL(block)    \
    } else {               \
        RUN_PACKETS(block) \
    }
