// Scans arg0 into `output`, or `output` in place if arg0 is null.
//
// With look-back each group has one tile, and `progress` is the status array. Otherwise each group
// has a run of tiles, and `progress` holds the totals of the runs, from `reduce_runs`.
KERNEL scan(ulong len, ulong run, global progress_t *progress, uint exclusive
            WRITES(output, value_t, ) SNIPPET_PARAMETERS) {
    local tile_space space;
    output += output_offset;
    if (!arg0) arg0 = output;

#if LOOK_BACK
    local look_back_space neighbours;
    ulong start = run_start(TILE);
#else
    value_t carry = combine_partials(progress, GROUP_ID, &space.group);
    for (ulong start = run_start(run); start < run_end(run, len); start += TILE)
#endif
    {
        // Phase 1: load the tile and total each packet.
        uint count = tile_len(start, len);
        LOAD_INPUTS()
        value_t packets[PACKETS];
        UNROLL for (uint k = 0; k < ITEMS; k++) {
            if (!holds(k, count)) arg0_tile[k] = identity();
            packets[k / PACK] = k % PACK ? combine(packets[k / PACK], arg0_tile[k]) : arg0_tile[k];
        }

        // Phase 2: find what comes before each packet, in this tile and before it.
        value_t total = tile_scan(packets, &space);
#if LOOK_BACK
        value_t carry = look_back(total, progress, &neighbours);
#endif

        // Phase 3: scan within each packet and store.
        UNROLL for (uint k = 0; k < ITEMS; k++) {
            value_t before = packets[k / PACK];
            packets[k / PACK] = combine(before, arg0_tile[k]);
            arg0_tile[k] = combine(carry, exclusive ? before : packets[k / PACK]);
        }
        store_arg0(arg0_tile, output + start, count);
#if !LOOK_BACK
        carry = combine(carry, total);
        SYNC_GROUP();
#endif
    }
}
