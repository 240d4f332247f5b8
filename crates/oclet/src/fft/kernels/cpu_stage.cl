// One stage of a transform of PADDED elements in place. The host repeats this file for each stage,
// with STAGE, RADIX, SPAN (the product of the earlier radices) and TWIDDLES_AT.
//
// Run in order, the stages take elements whose digits are reversed, and leave them sorted. Run
// backwards and `transposed`, they do the opposite.

#define IS_TWIDDLED (SPAN > 1 && r > 0)

INLINE void PASTE(stage_, STAGE)(const Call *call, local Complex *data, bool transposed) {
    NO_UNROLL for (int block = 0; block < PADDED; block += SPAN * RADIX) {
        NO_UNROLL for (int k = 0; k < SPAN; k++) {
            global const Pair *table = call->tables + TWIDDLES_AT + k * (RADIX - 1);
            local Complex *first = data + block + k;
            Complex v[RADIX];
            UNROLL for (int r = 0; r < RADIX; r++) {
                v[r] = number(first[r * SPAN].re, first[r * SPAN].im);
                if (IS_TWIDDLED && !transposed) v[r] = times(v[r], in_all_lanes(table[r - 1]));
            }
            PASTE(dft_, RADIX)(v);
            UNROLL for (int r = 0; r < RADIX; r++) {
                if (IS_TWIDDLED && transposed) v[r] = times(v[r], in_all_lanes(table[r - 1]));
                first[r * SPAN].re = v[r].re;
                first[r * SPAN].im = v[r].im;
            }
        }
    }
}
