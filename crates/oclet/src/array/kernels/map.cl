// Runs the steps on each of the blocks. A group takes `run` consecutive ones: on a GPU one for
// each work-item, and on a CPU all in its one work-item.
KERNEL NAME(ulong8 blocks, ulong run AXIS_PARAMETERS INPUT_PARAMETERS OUTPUT_PARAMETERS) {
    POINTERS
    const ulong counts[RANK] = AXIS_COUNTS;
    position_t block[RANK];
#if CPU
    position_t first = get_group_id(0) * run, end = min(first + (position_t)run, BLOCK_COUNT);
    split_index(block, first, counts, 0, RANK);
    for (position_t number = first; number < end; number++) {
        RUN_BLOCK(block)
        advance(block, counts, 0, RANK);
    }
#else
    position_t number = (position_t)get_group_id(0) * GROUP + (position_t)ITEM;
    if (number >= BLOCK_COUNT) return;
    split_index(block, number, counts, 0, RANK);
    RUN_BLOCK(block)
#endif
}
