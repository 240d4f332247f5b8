// Counts the digits of each group's run of keys (arg0).
//
// With look-back, one launch counts for all passes and adds to counts[pass][digit]. Otherwise
// there is a launch per pass, which writes counts[digit][run].

#define COUNTED_PASSES (LOOK_BACK ? KEY_BITS / DIGIT_BITS : 1)
#define COUNTERS (COUNTED_PASSES * DIGITS)

KERNEL count_digits(ulong len, ulong run, global value_t *counts, uint shift ORDER_PARAMETERS
                    SNIPPET_PARAMETERS) {
    // Neighbours use different copies of a counter, so that fewer of them collide.
    local uint counters[COUNTERS][COPIES];
    for (uint c = ITEM; c < COUNTERS * COPIES; c += GROUP) counters[c / COPIES][c % COPIES] = 0;
    SYNC_GROUP();

    for (ulong start = run_start(run); start < run_end(run, len); start += TILE) {
        uint count = tile_len(start, len);
        LOAD_INPUTS()
        UNROLL for (uint k = 0; k < ITEMS; k++) {
            if (!holds(k, count)) continue;
            key_t key = ENCODE(arg0_tile[k]);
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
