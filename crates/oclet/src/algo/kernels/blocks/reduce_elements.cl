// The first step of reductions, scans and selections on a CPU.
#pragma once
#include "element.cl"

// A core's own prefetcher stops at the end of each page, so the inputs are asked for this far ahead.
#define AHEAD_BYTES 4096
#define PREFETCH_TILE(name, type, wide) \
    PREFETCH_BYTES((uintptr_t)(name + start) + AHEAD_BYTES, TILE * sizeof(type), false);

// Reduces the snippet's values over each group's run to partials[group].
KERNEL reduce_runs(ulong len, ulong run WRITES(partials) SNIPPET_PARAMETERS) {
    SNIPPET_POINTERS
    WRITER(partials, value_t)
    ulong start = run_start(run), end = run_end(run, len);
    value_t total = identity();

#if COMMUTATIVE
    // Independent totals, for the compiler to vectorise. If the inner loop is unrolled, some
    // vectorise the outer one instead, with gathers, which is up to six times slower.
    value_t lanes[TILE];
    UNROLL for (uint lane = 0; lane < TILE; lane++) lanes[lane] = identity();
    for (; start + TILE <= end; start += TILE) {
        INPUTS(PREFETCH_TILE)
        NO_UNROLL for (uint lane = 0; lane < TILE; lane++) {
            ulong at = start + lane;
            lanes[lane] = combine(lanes[lane], CALL_SNIPPET());
        }
    }
    NO_UNROLL for (uint lane = 0; lane < TILE; lane++) total = combine(total, lanes[lane]);
#endif

    for (ulong at = start; at < end; at++) total = combine(total, CALL_SNIPPET());
    partials[GROUP_ID] = total;
}
