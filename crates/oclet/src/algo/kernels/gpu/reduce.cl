#include "blocks/reduce_tiles.cl"

#if LOOK_BACK
#include "blocks/look_back.cl"

// Records that a work-item fetches at once.
#define WINDOW (WORDS <= 2 ? 4 : 1)

// Waits for the totals of all earlier groups, and combines them in a fixed order.
INLINE value_t collect_totals(look_back self, local group_space *space) {
    value_t total = identity();
    for (uint start = 0; start < GROUP_ID; start += GROUP * WINDOW) {
        value_t values[WINDOW];
        for (bool is_missing = true; is_missing;) {
            is_missing = false;
            UNROLL for (uint w = 0; w < WINDOW; w++) {
                uint record = start + ITEM * WINDOW + w;
                values[w] = identity();
                if (record < GROUP_ID) is_missing |= peek(self, record, &values[w]) == EMPTY;
            }
        }
        UNROLL for (uint w = 1; w < WINDOW; w++) values[0] = combine(values[0], values[w]);
#if !COMMUTATIVE
        group_scan(values[0], &values[0], space);
        SYNC_GROUP();
#endif
        total = combine(total, values[0]);
    }
#if COMMUTATIVE
    group_scan(total, &total, space);
#endif
    return total;
}

// Each group but the last reduces a run. The last reduces their totals to the one `result`.
KERNEL reduce(CARRY_PARAMETERS WRITES(result) SNIPPET_PARAMETERS) {
    WRITER(result, result_t)
    LOOK_BACK_STATE(neighbours)
    local reduce_space run_space;
    local group_space space;
    if (GROUP_ID + 1 < GROUP_COUNT) {
        value_t total = reduce_run(&run_space, len, run SNIPPET_ARGUMENTS);
        if (ITEM == 0) publish(neighbours, GROUP_ID, OWN_TOTAL, total);
    } else {
        value_t total = collect_totals(neighbours, &space);
        if (ITEM == 0) *result = RESULT_OF(total);
    }
}

#else
// A reduction is `reduce_runs`, then `reduce_partials`.
#include "blocks/partials.cl"
#endif
