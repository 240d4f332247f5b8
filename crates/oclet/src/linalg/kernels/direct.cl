// The product of small matrices, or of any with a short k. Each work-item makes ITEM_ROWS x
// ITEM_COLUMNS of C straight from global memory, and caches supply what its neighbours read too.

// Declares a function that reads COUNT x DEPTH elements of an operand. Past its end along the outer
// axis it repeats the last, whose sums are never stored.
#define DECLARE_READ(name, pack_t, WIDE, PACK, ALONG_K, COUNT)                                     \
    INLINE void name(sum_t (*values)[DEPTH], global const element_t *corner, long outer_stride, \
                     long k_stride, int outer_len) {                                               \
        const int outer_pack = ALONG_K ? 1 : PACK, k_pack = ALONG_K ? PACK : 1;                    \
        UNROLL for (int outer = 0; outer < COUNT; outer += outer_pack) {                           \
            global const element_t *line = corner + min(outer, outer_len - outer_pack) * outer_stride; \
            UNROLL for (int k = 0; k < DEPTH; k += k_pack) {                                       \
                pack_t pack;                                                                       \
                pack.wide = *(global const WIDE *)(line + k * k_stride);                           \
                UNROLL for (int i = 0; i < PACK; i++)                                              \
                    values[outer + (ALONG_K ? 0 : i)][k + (ALONG_K ? i : 0)] = widen(pack.at[i]);  \
            }                                                                                      \
        }                                                                                          \
    }

DECLARE_READ(read_a, a_pack, A_WIDE, A_PACK, A_ALONG_K, ITEM_ROWS)
DECLARE_READ(read_b, b_pack, B_WIDE, B_PACK, B_ALONG_K, ITEM_COLUMNS)

// Takes a work-item for each such block of each product. k is a multiple of DEPTH, and may be 0.
KERNEL multiply_directly(PRODUCT_PARAMETERS) {
    ulong down = PIECES(sizes.s0, ITEM_ROWS), across = PIECES(sizes.s1, ITEM_COLUMNS);
    ulong block = get_global_id(0), strip = block / across, job = strip / down;
    if (job >= BATCHES) return;
    PRODUCT(p, job, 0)
    long row = (strip - job * down) * ITEM_ROWS, column = (block - strip * across) * ITEM_COLUMNS;
    int rows = min(p.m - row, (long)ITEM_ROWS), columns = min(p.n - column, (long)ITEM_COLUMNS);

    sum_t sums[ITEM_ROWS][ITEM_COLUMNS];
    UNROLL for (int i = 0; i < ITEM_ROWS; i++)
        UNROLL for (int j = 0; j < ITEM_COLUMNS; j++) sums[i][j] = 0;
    for (long first = 0; first < p.k; first += DEPTH) {
        sum_t a[ITEM_ROWS][DEPTH], b[ITEM_COLUMNS][DEPTH];
        read_a(a, p.a + row * p.a_outer + first * p.a_k, p.a_outer, p.a_k, rows);
        read_b(b, p.b + column * p.b_outer + first * p.b_k, p.b_outer, p.b_k, columns);
        UNROLL for (int k = 0; k < DEPTH; k++)
            UNROLL for (int i = 0; i < ITEM_ROWS; i++)
                UNROLL for (int j = 0; j < ITEM_COLUMNS; j++)
                    sums[i][j] = add_product(sums[i][j], a[i][k], b[j][k]);
    }

    UNROLL for (int i = 0; i < ITEM_ROWS; i++)
        UNROLL for (int j = 0; j < ITEM_COLUMNS; j += C_PACK)
            if (i < rows && j < columns) store_sums(&p, row + i, column + j, &sums[i][j]);
}
