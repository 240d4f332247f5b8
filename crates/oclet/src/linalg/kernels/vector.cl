// A matrix times a vector on a GPU, so n is 1. Memory sets the pace, and A is read once.
//
// K_ITEMS work-items share each sum, and each has a part in ITEM_ROWS sums. Neighbouring work-items
// lie along whichever axis of A is the nearer in memory.

#define ROW_ITEMS (GROUP / K_ITEMS)
#define K_ITEM (A_ALONG_K ? ITEM % K_ITEMS : ITEM / ROW_ITEMS)
#define ROW_ITEM (A_ALONG_K ? ITEM / K_ITEMS : ITEM % ROW_ITEMS)
#define NEXT_K_ITEM (A_ALONG_K ? 1 : ROW_ITEMS)
#define K_PACK (A_ALONG_K ? A_PACK : 1)
#define ROW_PACK (A_ALONG_K ? 1 : A_PACK)
#define STRIDE (K_ITEMS * K_PACK)

// The row of a work-item's i-th sum, within those of the group.
#define ROW_OF(i) (int)(((i) / ROW_PACK * ROW_ITEMS + ROW_ITEM) * ROW_PACK + (i) % ROW_PACK)

typedef struct {
    a_pack a[ITEM_ROWS / ROW_PACK];
    b_pack b[K_PACK / B_PACK];
} terms;

// Past the last row, that row is read again. Those sums are never stored.
INLINE void read_terms(terms *t, const product *p, int rows, long k) {
    UNROLL for (int i = 0; i < ITEM_ROWS; i += ROW_PACK) {
        int row = min(ROW_OF(i), rows - ROW_PACK);
        t->a[i / ROW_PACK].wide = *(global const A_WIDE *)(p->a + row * p->a_outer + k * p->a_k);
    }
    UNROLL for (int j = 0; j < K_PACK; j += B_PACK)
        t->b[j / B_PACK].wide = *(global const B_WIDE *)(p->b + (k + j) * p->b_k);
}

INLINE void add_terms(sum_t *sums, const terms *t) {
    UNROLL for (int i = 0; i < ITEM_ROWS; i++)
        UNROLL for (int j = 0; j < K_PACK; j++)
            sums[i] = add_product(sums[i], widen(t->a[i / ROW_PACK].at[i % ROW_PACK + j]),
                                  widen(t->b[j / B_PACK].at[j % B_PACK]));
}

// The work-items that share a sum pass it on in teams of this many.
#define TEAM LESSER(K_ITEMS, 16)

// Takes a group for each ROW_ITEMS * ITEM_ROWS rows of each slice of each product.
KERNEL multiply_vector(PRODUCT_PARAMETERS) {
    local sum_t shares[ITEM_ROWS][GROUP];
    uint down = PIECES(sizes.s0, ROW_ITEMS * ITEM_ROWS), job = GROUP_ID / down;
    // The products of a batch are neighbours, since they may be the columns of one B.
    PRODUCT(p, job % (uint)BATCHES, job / (uint)BATCHES)
    long first_row = (long)(GROUP_ID % down) * (ROW_ITEMS * ITEM_ROWS);
    int rows = min(p.m - first_row, (long)(ROW_ITEMS * ITEM_ROWS));
    p.a += first_row * p.a_outer;

    // Phase 1: each work-item sums its share, with TURNS reads under way at a time.
    sum_t sums[ITEM_ROWS];
    UNROLL for (int i = 0; i < ITEM_ROWS; i++) sums[i] = 0;
    long k = K_ITEM * K_PACK;
    NO_UNROLL for (; k + (TURNS - 1) * STRIDE < p.k; k += TURNS * STRIDE) {
        terms t[TURNS];
        UNROLL for (int turn = 0; turn < TURNS; turn++)
            read_terms(t + turn, &p, rows, k + turn * STRIDE);
        UNROLL for (int turn = 0; turn < TURNS; turn++) add_terms(sums, t + turn);
    }
    NO_UNROLL for (; k < p.k; k += STRIDE) {
        terms t;
        read_terms(&t, &p, rows, k);
        add_terms(sums, &t);
    }

    // Phase 2: add up the shares, first to one for each member of a team and then to one in all.
#if K_ITEMS > 1
    UNROLL for (int i = 0; i < ITEM_ROWS; i++) shares[i][ITEM] = sums[i];
    SYNC_GROUP();
#if K_ITEMS > TEAM
    if (K_ITEM < TEAM) {
        UNROLL for (int i = 0; i < ITEM_ROWS; i++) {
            for (int other = TEAM; other < K_ITEMS; other += TEAM)
                sums[i] += shares[i][ITEM + other * NEXT_K_ITEM];
            shares[i][ITEM] = sums[i];
        }
    }
    SYNC_GROUP();
#endif
#endif
    if (K_ITEM == 0) {
        UNROLL for (int i = 0; i < ITEM_ROWS; i++) {
            for (int other = 1; other < TEAM; other++) sums[i] += shares[i][ITEM + other * NEXT_K_ITEM];
            if (ROW_OF(i) < rows) store_sums(&p, first_row + ROW_OF(i), 0, sums + i);
        }
    }
}
