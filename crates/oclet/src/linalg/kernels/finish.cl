// Adds up the slices of a product, always in the same order. `a` holds them, as a row-major array
// of slices x batches x m x n, and k is their number. SHARERS work-items share each sum.

#define SUMS (GROUP / SHARERS)

// Going block by block keeps the chains of rounding short.
#define BLOCK 64

// Takes a group for each SUMS elements of C.
KERNEL add_slices(PRODUCT_PARAMETERS) {
    local sum_t shares[GROUP];
    READER(a, sum_t)
    long m = sizes.s0, n = sizes.s1, slices = sizes.s2, len = BATCHES * m * n;
    long at = (long)GROUP_ID * SUMS + ITEM % SUMS;

    sum_t sum = 0;
    for (long first = ITEM / SUMS; first < slices && at < len; first += BLOCK * SHARERS) {
        sum_t part = 0;
        int count = min(PIECES(slices - first, SHARERS), (long)BLOCK);
        _Pragma("unroll 8") for (int i = 0; i < count; i++) part += a[(first + i * SHARERS) * len + at];
        sum += part;
    }
#if SHARERS > 1
    shares[ITEM] = sum;
    SYNC_GROUP();
#endif
    if (ITEM < SUMS && at < len) {
        for (int other = 1; other < SHARERS; other++) sum += shares[ITEM + other * SUMS];
        PRODUCT(p, at / n / m, 0)
        store_sums(&p, at / n % m, at % n, &sum);
    }
}
