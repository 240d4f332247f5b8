// Multiplies in plain OpenCL C: a fragment is a column of A and a row of B, for one k.
// A RUN of sums is 16 bytes.

#define ROW_RUN RUN
#define COLUMN_RUN RUN

// A stage has a line for each k. Spare room after it spreads transposing stores over the banks.
#define staged_t sum_t
#define TO_STAGED(element) widen(element)
#define TRANSPOSES(along_k) (along_k)
#define LINE(size, along_k) ((size) + ((along_k) ? RUN : 0))
#define STAGE_LEN(size, along_k) (DEPTH * LINE(size, along_k))
#define PLACE(size, along_k, outer, k) ((k) * LINE(size, along_k) + (outer))

typedef union { RUN_WIDE wide; sum_t at[RUN]; } run;

typedef struct {
    sum_t a[ITEM_ROWS], b[ITEM_COLUMNS];
} fragments;

INLINE void read_run(sum_t *values, local const staged_t *place) {
    run read;
    read.wide = *(local const RUN_WIDE *)place;
    UNROLL for (int i = 0; i < RUN; i++) values[i] = read.at[i];
}

INLINE void read_fragments(fragments *f, local const staged_t *a, local const staged_t *b, int k) {
    a += ROW_OF(0);
    b += COLUMN_OF(0);
    UNROLL for (int i = 0; i < ITEM_ROWS; i += RUN)
        read_run(f->a + i, a + PLACE(A_SIZE, A_ALONG_K, i * LANE_ROWS, k));
    UNROLL for (int j = 0; j < ITEM_COLUMNS; j += RUN)
        read_run(f->b + j, b + PLACE(B_SIZE, B_ALONG_K, j * LANE_COLUMNS, k));
}

// Going back and forth lets each multiplication share an operand with the one before. Whether it
// goes BY_COLUMNS or by rows changes only how well the compiler lays out its registers.
#define SWEEP (BY_COLUMNS ? ITEM_ROWS : ITEM_COLUMNS)

INLINE void multiply(sum_t (*sums)[ITEM_COLUMNS], const fragments *f) {
    UNROLL for (int turn = 0; turn < ITEM_ROWS * ITEM_COLUMNS; turn++) {
        int sweep = turn / SWEEP, along = sweep % 2 ? SWEEP - 1 - turn % SWEEP : turn % SWEEP;
        int i = BY_COLUMNS ? along : sweep, j = BY_COLUMNS ? sweep : along;
        sums[i][j] = add_product(sums[i][j], f->a[i], f->b[j]);
    }
}
