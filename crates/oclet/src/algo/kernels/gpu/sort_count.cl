// Counts the digits of each group's run of keys (in0).
//
// With look-back, one launch counts for all passes and adds to counts[pass][digit]. Otherwise
// there is a launch per pass, which writes counts[digit][run].
#include "blocks/digits.cl"
#include "blocks/tile.cl"

#define COUNTED_PASSES (LOOK_BACK ? PASSES : 1)
#define COPIES 4
#define COUNTERS (COUNTED_PASSES * DIGITS)

KERNEL count_digits(PASS_PARAMETERS SNIPPET_PARAMETERS) {
    SNIPPET_POINTERS
    WRITER(counts, value_t)
    // Neighbours use different copies of a counter, so that fewer of them collide.
    local uint counters[COUNTERS][COPIES];
    for (uint c = ITEM; c < COUNTERS * COPIES; c += GROUP) counters[c / COPIES][c % COPIES] = 0;
    SYNC_GROUP();

    for (ulong start = run_start(run); start < run_end(run, len); start += TILE) {
        uint count = tile_len(start, run_end(run, len));
        LOAD_INPUTS()
        UNROLL for (uint k = 0; k < ITEMS; k++) {
            if (!holds(k, count)) continue;
            key_t key = ENCODE(in0_tile[k]);
            UNROLL for (uint pass = 0; pass < COUNTED_PASSES; pass++) {
                uint digit = digit_of(key, LOOK_BACK ? pass * DIGIT_BITS : shift);
                atomic_inc(&counters[pass * DIGITS + digit][ITEM % COPIES]);
            }
        }
    }
    SYNC_GROUP();

    for (uint c = ITEM; c < COUNTERS; c += GROUP) {
        uint total = 0;
        UNROLL for (uint copy = 0; copy < COPIES; copy++) total += counters[c][copy];
#if LOOK_BACK
        atomic_add(&counts[c], total);
#else
        counts[(ulong)c * GROUP_COUNT + GROUP_ID] = total;
#endif
    }
}
