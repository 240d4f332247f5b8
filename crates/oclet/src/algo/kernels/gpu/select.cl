// Copies the elements of arg0 for which the snippet gives 1 to the front of `output`, in order.
// With PARTITION the others follow, in order too. value_t counts elements.
//
// With look-back each group has one tile, and `progress` is the status array. Otherwise each group
// has a run of tiles, and `progress` holds the counts of the runs, from `reduce_runs`.
KERNEL compact(ulong len, ulong run, global progress_t *progress WRITES(kept_count, ulong, )
               WRITES(output, element_t, ) SNIPPET_PARAMETERS) {
    local union {
        tile_space scan;
        element_t staged[TILE];
    } space;
    output += output_offset;

#if PARTITION
    value_t kept_in_all = combine_partials(progress, GROUP_COUNT, &space.scan.group);
#endif
#if LOOK_BACK
    local look_back_space neighbours;
    ulong start = run_start(TILE);
#else
    value_t kept_before = combine_partials(progress, GROUP_ID, &space.scan.group);
    for (ulong start = run_start(run); start < run_end(run, len); start += TILE)
#endif
    {
        // Phase 1: load the tile, test each element and count per packet.
        uint count = tile_len(start, len);
        LOAD_INPUTS()
        ulong keep = 0;
        value_t packets[PACKETS] = {0};
        UNROLL for (uint k = 0; k < ITEMS; k++) {
            value_t verdict = MAPPED_OR(0);
            keep |= (ulong)verdict << k;
            packets[k / PACK] += verdict;
        }

        // Phase 2: rank the packets within the tile, and the tile among the others.
        uint kept = tile_scan(packets, &space.scan);
#if LOOK_BACK
        value_t kept_before = look_back(kept, progress, &neighbours);
#else
        SYNC_GROUP();
#endif

        // Phase 3: close the gaps in local memory.
        UNROLL for (uint k = 0; k < ITEMS; k++) {
            if (keep >> k & 1)
                space.staged[packets[k / PACK]++] = arg0_tile[k];
            else if (PARTITION && holds(k, count))
                space.staged[kept + slot(k) - packets[k / PACK]] = arg0_tile[k];
        }
        SYNC_GROUP();

        // Phase 4: write consecutive elements from consecutive work-items.
        global element_t *to = output + kept_before + ITEM;
        UNROLL for (uint step = 0; step < TILE; step += GROUP) {
            if (is_below(ITEM, step, kept)) to[step] = space.staged[ITEM + step];
#if PARTITION
            else if (is_below(ITEM, step, count))
                output[kept_in_all + start - kept_before - kept + ITEM + step] =
                    space.staged[ITEM + step];
#endif
        }
        kept_before += kept;
        if (ITEM == 0 && start + count == len) kept_count[kept_count_offset] = kept_before;
#if !LOOK_BACK
        SYNC_GROUP();
#endif
    }
}
