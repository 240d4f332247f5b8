// Reductions on a CPU. A group is one work-item, which has at most STRIP blocks of results.

#define FIND_SHARE                                                   \
    const position_t split = get_group_id(0) / teams;                \
    const position_t first_result = get_group_id(0) % teams * width; \
    const int result_count = min(width, kept - first_result);        \
    const position_t first = split * run, end = min(first + run, reduced);

KERNEL NAME(ulong8 blocks AXIS_PARAMETERS, TEAM_PARAMETERS LAST_PARAMETERS) {
    POINTERS
    WRITER(partials, totals)
    FIND_SHARE
    const ulong counts[RANK] = AXIS_COUNTS;
    position_t block[RANK];
    split_index(block, first_result, counts, 0, KEPT);

#if ACROSS
    // Memory is read in its order, so all of the strip's totals run side by side.
    banks strip[STRIP];
    for (int own = 0; own < result_count; own++) clear_banks(&strip[own]);
    split_index(block, first, counts, KEPT, RANK);
    for (position_t number = first; number < end; number++) {
        position_t moving[RANK];
        EACH_AXIS moving[axis] = block[axis];
        for (int own = 0; own < result_count; own++) {
            banks *running = &strip[own];
            RUN_BLOCK(moving)
            advance(moving, counts, 0, KEPT);
        }
        advance(block, counts, KEPT, RANK);
    }
    for (int own = 0; own < result_count; own++) {
        int lanes = IS_TAIL(block) ? TAIL_LEN : PACK;
        NO_UNROLL for (int slot = 0; slot < lanes; slot++)
            DELIVER_LANE(totals_at(&strip[own], slot), block, slot)
        advance(block, counts, 0, KEPT);
    }
#else
    for (int own = 0; own < result_count; own++) {
        banks own_banks, *running = &own_banks;
        clear_banks(running);
        split_index(block, first, counts, KEPT, RANK);
        for (position_t number = first; number < end; number++) {
            RUN_BLOCK(block)
            advance(block, counts, KEPT, RANK);
        }
        DELIVER_LANE(merge_packet(running), block, 0)
        advance(block, counts, 0, KEPT);
    }
#endif
}

// Merges `earlier[reduced][results]`, where `kept` is `results`.
KERNEL MERGE_NAME(global const uchar *earlier_base, ulong earlier_offset,
                  TEAM_PARAMETERS LAST_PARAMETERS) {
    POINTERS
    READER(earlier, totals)
    WRITER(partials, totals)
    FIND_SHARE
    totals strip[STRIP];
    for (int own = 0; own < result_count; own++) strip[own] = no_totals();
    for (position_t row = first; row < end; row++) {
        global const totals *from = earlier + row * results + first_result;
        for (int own = 0; own < result_count; own++)
            strip[own] = merge_totals(strip[own], from[own]);
    }
    for (int own = 0; own < result_count; own++) DELIVER(strip[own], first_result + own)
}
