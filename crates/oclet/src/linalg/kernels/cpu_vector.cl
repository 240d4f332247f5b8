// A matrix times a vector on a CPU, so n is 1. A group is one work-item, which takes ROWS rows and
// reads them in the order in which they lie in memory.

// Independent sums along one row, for the compiler to vectorise.
#define LANES 32

// Takes a group for each ROWS rows of each slice of each product.
KERNEL multiply_vector(PRODUCT_PARAMETERS) {
    uint down = PIECES(sizes.s0, ROWS), job = GROUP_ID / down;
    PRODUCT(p, job % (uint)BATCHES, job / (uint)BATCHES)
    long first_row = (long)(GROUP_ID % down) * ROWS;
    int rows = min(p.m - first_row, (long)ROWS);
    p.a += first_row * p.a_outer;

#if A_ALONG_K
    for (int row = 0; row < rows; row++, p.a += p.a_outer) {
        sum_t sum = 0;
        long k = 0;
        if (p.k >= LANES) {
            sum_t lanes[LANES];
            UNROLL for (int lane = 0; lane < LANES; lane++) lanes[lane] = 0;
            for (; k + LANES <= p.k; k += LANES)
                NO_UNROLL for (long lane = 0; lane < LANES; lane++)
                    lanes[lane] = add_product(lanes[lane], widen(p.a[(k + lane) * p.a_k]),
                                              widen(p.b[(k + lane) * p.b_k]));
            NO_UNROLL for (int lane = 0; lane < LANES; lane++) sum += lanes[lane];
        }
        for (; k < p.k; k++) sum = add_product(sum, widen(p.a[k * p.a_k]), widen(p.b[k * p.b_k]));
        store_sums(&p, first_row + row, 0, &sum);
    }
#else
    sum_t sums[ROWS];
    for (int row = 0; row < rows; row++) sums[row] = 0;
    for (long k = 0; k < p.k; k++, p.a += p.a_k) {
        sum_t factor = widen(p.b[k * p.b_k]);
        for (long row = 0; row < rows; row++)
            sums[row] = add_product(sums[row], widen(p.a[row * p.a_outer]), factor);
    }
    for (int row = 0; row < rows; row++) store_sums(&p, first_row + row, 0, sums + row);
#endif
}
