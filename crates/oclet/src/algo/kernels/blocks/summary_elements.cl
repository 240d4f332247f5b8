// Totals parts of segments on a CPU.
#pragma once
#include "summaries.cl"
#include "element.cl"

// Combines the snippet's values from `start` to `end`.
INLINE item_t total_between(ulong start, ulong end SNIPPET_PARAMETERS) {
    SNIPPET_POINTERS
    item_t total = no_item();

#if COMMUTATIVE
    // Independent totals, as in reduce_elements.cl, where the stretch repays adding them up.
    if (end - start >= 2 * TILE) {
        item_t lanes[TILE];
        UNROLL for (uint lane = 0; lane < TILE; lane++) lanes[lane] = no_item();
        for (; start + TILE <= end; start += TILE) {
            NO_UNROLL for (uint lane = 0; lane < TILE; lane++) {
                ulong at = start + lane;
                lanes[lane] = combine_items(lanes[lane], CALL_SNIPPET());
            }
        }
        NO_UNROLL for (uint lane = 0; lane < TILE; lane++) total = combine_items(total, lanes[lane]);
    }
#endif

    for (ulong at = start; at < end; at++) total = combine_items(total, CALL_SNIPPET());
    return total;
}
