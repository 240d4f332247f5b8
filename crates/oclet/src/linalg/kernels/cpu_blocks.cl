// The product on a CPU. A group is one work-item, which makes a block of C of A_SIZE x B_SIZE.
//
// For each step of DEPTH along k it copies its parts of A and B to where they lie close together
// and stay in the core's cache. Then it goes over the block in patches of ITEM_ROWS x VECTORS
// vectors, whose sums stay in registers.
//
// A complex product is a real one of twice the depth: each k has a line of B, which the real part
// of A multiplies, and a line of i B for the imaginary part.

#define PARTS (1 + COMPLEX)
#define PATCH_COLUMNS (VECTORS * (int)(sizeof(vector_t) / sizeof(sum_t)))
#define PATCHES (B_SIZE / PATCH_COLUMNS)

// The copy of A keeps the operand's own order.
#define A_PLACE(row, k) (A_ALONG_K ? (row) * DEPTH + (k) : (k) * A_SIZE + (row))

// Rows past the last are zeros, up to a whole patch.
INLINE void copy_a(local sum_t *copy, const product *p, int rows, int depth) {
#if A_ALONG_K
    for (int row = 0; row < rows; row++)
        for (int k = 0; k < depth; k++)
#else
    for (int k = 0; k < depth; k++)
        for (int row = 0; row < rows; row++)
#endif
            copy[A_PLACE(row, k)] = widen(p->a[row * p->a_outer + k * p->a_k]);
    for (int row = rows; row % ITEM_ROWS; row++)
        for (int k = 0; k < depth; k++) copy[A_PLACE(row, k)] = 0;
}

// Copies the columns of B for one patch. Those past the last are zeros.
INLINE void copy_b(local sum_t *copy, const product *p, int first, int columns, int depth) {
    for (int k = 0; k < depth; k++) {
        global const element_t *source = p->b + first * p->b_outer + k * p->b_k;
        local sum_t *line = copy + k * PARTS * PATCH_COLUMNS;
        if (columns >= PATCH_COLUMNS) {
            sum_t values[PATCH_COLUMNS];
            UNROLL for (int j = 0; j < PATCH_COLUMNS; j++) values[j] = widen(source[j * p->b_outer]);
            UNROLL for (int j = 0; j < PATCH_COLUMNS; j++) line[j] = values[j];
        } else {
            for (int j = 0; j < PATCH_COLUMNS; j++) line[j] = 0;
            for (int j = 0; j < columns; j++) line[j] = widen(source[j * p->b_outer]);
        }
#if COMPLEX
        for (int j = 0; j < PATCH_COLUMNS; j++)
            line[PATCH_COLUMNS + j] = (sum_t)(-line[j].y, line[j].x);
#endif
    }
}

// Adds one step to a patch of the block's totals, or starts them with it.
INLINE void multiply_patch(local vector_t *totals, local const real_t *a, local const vector_t *b,
                           int depth, bool is_first) {
    vector_t sums[ITEM_ROWS][VECTORS];
    UNROLL for (int i = 0; i < ITEM_ROWS; i++)
        UNROLL for (int j = 0; j < VECTORS; j++) sums[i][j] = 0;
    for (long k = 0; k < depth; k++)
        UNROLL for (int part = 0; part < PARTS; part++)
            UNROLL for (int i = 0; i < ITEM_ROWS; i++)
                UNROLL for (int j = 0; j < VECTORS; j++)
                    sums[i][j] += a[A_PLACE(i, k) * PARTS + part] * b[(k * PARTS + part) * VECTORS + j];
    UNROLL for (int i = 0; i < ITEM_ROWS; i++) {
        UNROLL for (int j = 0; j < VECTORS; j++) {
            local vector_t *total = totals + i * PATCHES * VECTORS + j;
            *total = is_first ? sums[i][j] : *total + sums[i][j];
        }
    }
}

// Memory that is written as numbers and read as vectors, or the other way round.
#define BOTH_WAYS(name, len) \
    local union { sum_t at[len]; vector_t vectors[(len) * sizeof(sum_t) / sizeof(vector_t)]; } name

// Takes a group for each block of each slice of each product. k is not 0.
KERNEL multiply_blocks(PRODUCT_PARAMETERS) {
    local sum_t a_copy[A_SIZE * DEPTH];
    BOTH_WAYS(b_copy, DEPTH * PARTS * PATCH_COLUMNS);
    BOTH_WAYS(totals, A_SIZE * B_SIZE);

    uint down = PIECES(sizes.s0, A_SIZE), across = PIECES(sizes.s1, B_SIZE);
    uint job = GROUP_ID / (down * across), block = GROUP_ID % (down * across);
    PRODUCT(p, job / (uint)SLICES, job % (uint)SLICES)
    long first_row = (long)(block % down) * A_SIZE, first_column = (long)(block / down) * B_SIZE;
    int rows = min(p.m - first_row, (long)A_SIZE), columns = min(p.n - first_column, (long)B_SIZE);
    p.a += first_row * p.a_outer;
    p.b += first_column * p.b_outer;

    for (long done = 0; done < p.k; done += DEPTH, p.a += DEPTH * p.a_k, p.b += DEPTH * p.b_k) {
        int depth = min(p.k - done, (long)DEPTH);
        copy_a(a_copy, &p, rows, depth);
        for (int column = 0; column < columns; column += PATCH_COLUMNS) {
            copy_b(b_copy.at, &p, column, columns - column, depth);
            for (int row = 0; row < rows; row += ITEM_ROWS)
                multiply_patch(totals.vectors + (row * PATCHES + column / PATCH_COLUMNS) * VECTORS,
                               (local const real_t *)(a_copy + A_PLACE(row, 0)), b_copy.vectors, depth,
                               done == 0);
        }
    }

    for (int row = 0; row < rows; row++) {
        for (int column = 0; column < columns; column++) {
            sum_t total = totals.at[row * B_SIZE + column];
            store_sums(&p, first_row + row, first_column + column, &total);
        }
    }
}
