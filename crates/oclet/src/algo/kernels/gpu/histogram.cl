#include "blocks/counts.cl"
#include "blocks/tile.cl"

// Runs the statement with the `bin` of each element of the group's run that has one.
#define FOR_EACH_BIN(statement)                                                    \
    for (ulong start = run_start(run); start < run_end(run, len); start += TILE) { \
        uint count = tile_len(start, len);                                         \
        LOAD_INPUTS()                                                              \
        UNROLL for (uint k = 0; k < ITEMS; k++) {                                  \
            ulong bin = MAPPED_OR(bins);                                           \
            if (bin < bins) statement;                                             \
        }                                                                          \
    }

// Adds to `counts`, for at most LOCAL_BINS bins.
KERNEL count_locally(HISTOGRAM_PARAMETERS) {
    SNIPPET_POINTERS
    WRITER(counts, uint)
    local uint tallies[LOCAL_BINS];

    // Spare room holds copies of each bin, so that neighbours with one value do not collide.
    uint copies = 1u << (31 - clz(min(LOCAL_BINS / (uint)bins, 32u)));
    uint own_copy = ITEM & (copies - 1);
    for (uint tally = ITEM; tally < bins * copies; tally += GROUP) tallies[tally] = 0;
    SYNC_GROUP();

    FOR_EACH_BIN(atomic_inc(&tallies[(uint)bin * copies + own_copy]))
    SYNC_GROUP();

    // Starting at its own copy keeps a work-item out of its neighbours' memory banks.
    for (uint bin = ITEM; bin < bins; bin += GROUP) {
        uint total = 0;
        for (uint copy = 0; copy < copies; copy++) total += tallies[bin * copies + (copy ^ own_copy)];
        if (total) add_to_count(counts, bin, total);
    }
}

// Adds to `counts`, for any number of bins.
KERNEL count_globally(HISTOGRAM_PARAMETERS) {
    SNIPPET_POINTERS
    WRITER(counts, uint)
    FOR_EACH_BIN(add_to_count(counts, bin, 1))
}
