// The first step of reductions, scans and selections on a GPU.
#pragma once
#include "tile.cl"
#include "tile_scan.cl"

#if COMMUTATIVE
typedef group_space reduce_space;
#else
typedef tile_space reduce_space;
#endif

// The total of the snippet's values over the group's run.
INLINE value_t reduce_run(local reduce_space *space, ulong len, ulong run SNIPPET_PARAMETERS) {
    SNIPPET_POINTERS
    value_t total = identity();

    for (ulong start = run_start(run); start < run_end(run, len); start += TILE) {
        uint count = tile_len(start, len);
        LOAD_INPUTS()
        OUTPUTS(DECLARE_TILE)
        UPDATES(LOAD_TILE)
        value_t packets[PACKETS];
        UNROLL for (uint k = 0; k < ITEMS; k++) {
            value_t value = MAPPED_OR(identity());
            packets[k / PACK] = k % PACK ? combine(packets[k / PACK], value) : value;
        }
        OUTPUTS(STORE_TILE)
#if COMMUTATIVE
        // Order is free, so each work-item keeps a total of its own until the end.
        UNROLL for (uint row = 1; row < PACKETS; row++)
            packets[0] = combine(packets[0], packets[row]);
        total = combine(total, packets[0]);
#else
        total = combine(total, tile_scan(packets, space));
        SYNC_GROUP();
#endif
    }

#if COMMUTATIVE
    group_scan(total, &total, space);
#endif
    return total;
}

#if !LOOK_BACK
// Reduces each group's run to partials[group].
KERNEL reduce_runs(ulong len, ulong run WRITES(partials) SNIPPET_PARAMETERS) {
    WRITER(partials, value_t)
    local reduce_space space;
    value_t total = reduce_run(&space, len, run SNIPPET_ARGUMENTS);
    if (ITEM == 0) partials[GROUP_ID] = total;
}
#endif
