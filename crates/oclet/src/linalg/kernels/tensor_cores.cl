// Multiplies f16, f64 and complex f64 with `mma`, on NVIDIA's compute capability 8.0 and later.
//
// One `mma` adds to 16 x 8 sums, of which a lane holds two neighbours in each of two rows. Its
// operands are blocks of 8 along the outer axis, of which a lane holds one word for each of PARTS
// stretches of k.

#define ROW_RUN 1
#define COLUMN_RUN 2
#define staged_t element_t
#define TO_STAGED(element) (element)
#define TRANSPOSES(along_k) 0

#if HALF

#define word_t uint
#define PARTS 2

// A stage keeps the operand's own order. 16 spare bytes put neighbouring lines on different banks.
#define STAGE_LEN(size, along_k) ((along_k) ? (size) * (DEPTH + 8) : DEPTH * ((size) + 8))
#define PLACE(size, along_k, outer, k) \
    ((along_k) ? (outer) * (DEPTH + 8) + (k) : (k) * ((size) + 8) + (outer))

// Reads two blocks. Each lane names one line of 8 elements, and `ldmatrix` deals them out.
INLINE void read_blocks(word_t (*words)[PARTS], local const staged_t *stage, int size, bool along_k,
                        int outer, int k) {
    outer += LANE / 8 % 2 * 8 + (along_k ? LANE % 8 : 0);
    k += LANE / 16 * 8 + (along_k ? 0 : LANE % 8);
    uint place = (uint)(ulong)stage + PLACE(size, along_k, outer, k) * (uint)sizeof(staged_t);
    if (along_k)
        __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(words[0][0]), "=r"(words[1][0]), "=r"(words[0][1]), "=r"(words[1][1])
                         : "r"(place) : "memory");
    else
        __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(words[0][0]), "=r"(words[1][0]), "=r"(words[0][1]), "=r"(words[1][1])
                         : "r"(place) : "memory");
}

INLINE void mma(float *upper, float *lower, const word_t (*a)[PARTS], const word_t *b) {
    __asm__ volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                     "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+f"(upper[0]), "+f"(upper[1]), "+f"(lower[0]), "+f"(lower[1])
                     : "r"(a[0][0]), "r"(a[1][0]), "r"(a[0][1]), "r"(a[1][1]), "r"(b[0]), "r"(b[1]));
}

#else

#define word_t element_t
#define PARTS (FRAGMENT_DEPTH / 4)

// A stage keeps the operand's own order. There is no room to spare, so each line has its groups of
// four elements in an order of its own, which puts those that a warp reads on different banks.
#define STAGE_LEN(size, along_k) ((size) * DEPTH)
#define PLACE(size, along_k, outer, k)                                              \
    ((along_k) ? (outer) * DEPTH + ((k) ^ (((outer) & 3) * DEPTH / 16 * 4)) \
               : (k) * (size) + ((outer) ^ (((k) & 3) * 4)))

// Reads two blocks. `outer` is a multiple of 16.
INLINE void read_blocks(word_t (*words)[PARTS], local const staged_t *stage, int size, bool along_k,
                        int outer, int k) {
    stage += along_k ? outer * DEPTH : outer;
    UNROLL for (int block = 0; block < 2; block++)
        UNROLL for (int part = 0; part < PARTS; part++)
            words[block][part] =
                stage[PLACE(size, along_k, block * 8 + LANE_ROW, k + part * 4 + LANE_COLUMN)];
}

INLINE void real_mma(double *upper, double *lower, const double (*a)[PARTS], const double *b) {
#if CAPABILITY < 90
    UNROLL for (int part = 0; part < PARTS; part++) {
        UNROLL for (int block = 0; block < 2; block++) {
            double *sums = block ? lower : upper;
            __asm__ volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 "
                             "{%0, %1}, {%2}, {%3}, {%0, %1};"
                             : "+d"(sums[0]), "+d"(sums[1]) : "d"(a[block][part]), "d"(b[part]));
        }
    }
#elif PARTS == 1
    __asm__ volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
                     "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                     : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
                     : "d"(a[0][0]), "d"(a[1][0]), "d"(b[0]));
#else
    __asm__ volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
                     "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
                     : "d"(a[0][0]), "d"(a[1][0]), "d"(a[0][1]), "d"(a[1][1]), "d"(b[0]), "d"(b[1]));
#endif
}

#if COMPLEX
// Four real products.
INLINE void mma(double2 *upper, double2 *lower, const word_t (*a)[PARTS], const word_t *b) {
    double a_re[2][PARTS], a_im[2][PARTS], b_re[PARTS], b_im[PARTS], b_minus_im[PARTS];
    UNROLL for (int part = 0; part < PARTS; part++) {
        UNROLL for (int block = 0; block < 2; block++) {
            a_re[block][part] = a[block][part].x;
            a_im[block][part] = a[block][part].y;
        }
        b_re[part] = b[part].x;
        b_im[part] = b[part].y;
        b_minus_im[part] = -b[part].y;
    }
    double re[4] = {upper[0].x, upper[1].x, lower[0].x, lower[1].x};
    double im[4] = {upper[0].y, upper[1].y, lower[0].y, lower[1].y};
    real_mma(re, re + 2, a_re, b_re);
    real_mma(im, im + 2, a_re, b_im);
    real_mma(re, re + 2, a_im, b_minus_im);
    real_mma(im, im + 2, a_im, b_re);
    UNROLL for (int j = 0; j < 2; j++) {
        upper[j] = (double2)(re[j], im[j]);
        lower[j] = (double2)(re[2 + j], im[2 + j]);
    }
}
#else
#define mma real_mma
#endif

#endif

typedef struct {
    word_t a[ITEM_ROWS][PARTS], b[ITEM_COLUMNS / 2][PARTS];
} fragments;

INLINE void read_fragments(fragments *f, local const staged_t *a, local const staged_t *b, int number) {
    int k = number * FRAGMENT_DEPTH;
    UNROLL for (int block = 0; block < ITEM_ROWS; block += 2)
        read_blocks(f->a + block, a, A_SIZE, A_ALONG_K, TEAM_ROW + block * 8, k);
    UNROLL for (int block = 0; block < ITEM_COLUMNS / 2; block += 2)
        read_blocks(f->b + block, b, B_SIZE, B_ALONG_K, TEAM_COLUMN + block * 8, k);
}

INLINE void multiply(sum_t (*sums)[ITEM_COLUMNS], const fragments *f) {
    UNROLL for (int i = 0; i < ITEM_ROWS; i += 2)
        UNROLL for (int j = 0; j < ITEM_COLUMNS; j += 2)
            mma(&sums[i][j], &sums[i + 1][j], f->a + i, f->b[j / 2]);
}
