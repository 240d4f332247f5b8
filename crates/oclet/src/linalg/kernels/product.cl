// What every kernel of C = alpha A B + beta C starts with. The host (program.rs) has defined:
//
//   element_t, sum_t, real_t    the type of A and B, that of C, and that of a sum's parts
//   HALF, COMPLEX               1 if the elements are the bits of an f16, or complex
//   BATCH_AXES                  how many axes number the products of a batch
//   A_ALONG_K, B_ALONG_K        1 if the operand's nearest neighbours in memory lie along k
//   A_UNIT, B_UNIT              1 if those neighbours are adjacent
//   A_PACK, B_PACK, C_PACK      how many of them one access moves, as an A_WIDE, B_WIDE or C_WIDE
//
// A is m x k and B is k x n. The "outer" axis of either is the one that is not k. The sum over k may
// be cut into slices, each of which writes a C of its own for finish.cl to add up.

#define PRODUCT_PARAMETERS                                                                      \
    global const uchar *restrict a_base, ulong a_offset READS(b) WRITES(c), sum_t alpha,        \
        sum_t beta, long8 sizes, long8 strides, long8 batch_lens, long8 a_batch, long8 b_batch, \
        long8 c_batch

// One slice of one product.
typedef struct {
    global const element_t *a, *b;
    global sum_t *c;
    long m, n, k;
    long a_outer, a_k, b_outer, b_k, c_row, c_column;
    sum_t alpha, beta;
} product;

#define SLICE_LEN sizes.s3
#define SLICES sizes.s4
#define BATCHES sizes.s5
#define C_SLICE_STRIDE strides.s6

// Takes one axis's index off `batch`, and moves to it. The last axis needs no division.
#define ENTER_BATCH(p, axis)                                                   \
    if (axis < BATCH_AXES) {                                                   \
        ulong rest = axis + 1 < BATCH_AXES ? batch / batch_lens.s##axis : 0;   \
        long index = batch - rest * batch_lens.s##axis;                        \
        p.a += index * a_batch.s##axis;                                        \
        p.b += index * b_batch.s##axis;                                        \
        p.c += index * c_batch.s##axis;                                        \
        batch = rest;                                                          \
    }

// Declares `p`, in a kernel that has PRODUCT_PARAMETERS.
#define PRODUCT(p, batch_number, slice_number)                                 \
    product p;                                                                 \
    {                                                                          \
        READER(a, element_t) READER(b, element_t) WRITER(c, sum_t)             \
        ulong batch = batch_number;                                            \
        long slice = slice_number, first = slice * SLICE_LEN;                  \
        p.m = sizes.s0;                                                        \
        p.n = sizes.s1;                                                        \
        p.k = min(sizes.s2 - first, SLICE_LEN);                                \
        p.a_outer = A_UNIT && !A_ALONG_K ? 1 : strides.s0;                     \
        p.a_k = A_UNIT && A_ALONG_K ? 1 : strides.s1;                          \
        p.b_outer = B_UNIT && !B_ALONG_K ? 1 : strides.s2;                     \
        p.b_k = B_UNIT && B_ALONG_K ? 1 : strides.s3;                          \
        p.c_row = strides.s4;                                                  \
        p.c_column = C_PACK > 1 ? 1 : strides.s5;                              \
        p.a = a + first * p.a_k;                                               \
        p.b = b + first * p.b_k;                                               \
        p.c = c + slice * C_SLICE_STRIDE;                                      \
        p.alpha = alpha;                                                       \
        p.beta = beta;                                                         \
        ENTER_BATCH(p, 0) ENTER_BATCH(p, 1) ENTER_BATCH(p, 2) ENTER_BATCH(p, 3) \
        ENTER_BATCH(p, 4) ENTER_BATCH(p, 5) ENTER_BATCH(p, 6)                  \
    }

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define PIECES(len, piece) (((len) + (piece) - 1) / (piece))

typedef union { A_WIDE wide; element_t at[A_PACK]; } a_pack;
typedef union { B_WIDE wide; element_t at[B_PACK]; } b_pack;
typedef union { C_WIDE wide; sum_t at[C_PACK]; } c_pack;

INLINE sum_t widen(element_t element) {
#if HALF
    return vload_half(0, (const private half *)&element);
#else
    return element;
#endif
}

#if COMPLEX
INLINE sum_t add_product(sum_t sum, sum_t a, sum_t b) {
    sum.x += a.x * b.x;
    sum.y += a.x * b.y;
    sum.x -= a.y * b.y;
    sum.y += a.y * b.x;
    return sum;
}

// A real factor leaves an infinite part as it is, where a complex product would make a NaN.
INLINE sum_t scaled(sum_t factor, sum_t value) {
    return factor.y == 0 ? factor.x * value : add_product((sum_t)0, factor, value);
}

INLINE bool is_zero(sum_t value) { return value.x == 0 && value.y == 0; }
#else
INLINE sum_t add_product(sum_t sum, sum_t a, sum_t b) { return a * b + sum; }
INLINE sum_t scaled(sum_t factor, sum_t value) { return factor * value; }
INLINE bool is_zero(sum_t value) { return value == 0; }
#endif

// Stores C_PACK sums of one row. With a beta of zero, C is not read.
INLINE void store_sums(const product *p, long row, long column, const sum_t *sums) {
    global C_WIDE *place = (global C_WIDE *)(p->c + row * p->c_row + column * p->c_column);
    c_pack result, old;
    UNROLL for (int i = 0; i < C_PACK; i++) result.at[i] = scaled(p->alpha, sums[i]);
    if (!is_zero(p->beta)) {
        old.wide = *place;
        UNROLL for (int i = 0; i < C_PACK; i++) result.at[i] += scaled(p->beta, old.at[i]);
    }
    *place = result.wide;
}
