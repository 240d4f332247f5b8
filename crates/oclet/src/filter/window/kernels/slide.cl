// Defines the function SLIDE, which fills COUNT results from COUNT + WINDOW - 1 values in registers.
// As parameters, these numbers would come too late for a compiler that unrolls before it inlines.

INLINE void SLIDE(Work *results, const Work *values, const Work *taps) {
#if WEIGHS
    UNROLL for (int i = 0; i < COUNT; i++) {
        results[i] = taps[0] * values[i];
        UNROLL for (int k = 1; k < WINDOW; k++) results[i] += taps[k] * values[i + k];
    }
#else
    // As in gpu_runs.cl, a window is the end of one run and the start of the next.
    UNROLL for (int run = 0; run < COUNT; run += WINDOW) {
        Work ending = values[run + WINDOW - 1], starting = NEUTRAL;
        UNROLL for (int k = WINDOW - 1; k >= 0; k--) {
            if (k < WINDOW - 1) ending = COMBINE(ending, values[run + k]);
            if (run + k < COUNT) results[run + k] = ending;
        }
        UNROLL for (int k = 1; k < WINDOW; k++) {
            if (run + k >= COUNT) continue;
            Work next = values[run + WINDOW - 1 + k];
            starting = k == 1 ? next : COMBINE(starting, next);
            results[run + k] = COMBINE(results[run + k], starting);
        }
    }
    UNROLL for (int i = 0; i < COUNT; i++) results[i] = SCALED(results[i], WINDOW);
#endif
}

#undef SLIDE
#undef COUNT
#undef WINDOW
