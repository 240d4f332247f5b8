// Reductions on a GPU. Each block of results has `1 << lane_bits` work-items, its lanes, which take
// turns at its positions. `inner` neighbouring work-items take neighbouring results, so that a
// group reads consecutive memory both along and across it.

// The totals that a work-item has left once it has read its positions.
#define SLOTS (ACROSS ? PACK : 1)

typedef struct {
    position_t result, split, first, end;
    int lane;
    bool is_active;
} share;

INLINE share own_share(TEAM_PARAMETERS) {
    share own;
    int row = divide_index(ITEM, inner), column = ITEM - row * (int)inner;
    int in_team = (row >> lane_bits) * (int)inner + column;
    own.lane = row & ((1 << lane_bits) - 1);
    own.split = divide_index(get_group_id(0), teams);
    position_t team = (position_t)get_group_id(0) - own.split * (position_t)teams;
    own.result = team * (position_t)width + in_team;
    own.is_active = in_team < (int)width && own.result < (position_t)kept;
    own.first = own.split * (position_t)run + own.lane;
    own.end = own.is_active ? min((own.split + 1) * (position_t)run, (position_t)reduced) : 0;
    return own;
}

#define OWN_SHARE own_share(kept, reduced, results, run, width, lane_bits, is_last, inner, teams)

// Merges the `held` totals of all lanes into those of lane 0, halving the lanes in each step.
#define MERGE_LANES(slots)                                                      \
    for (int distance = (1 << lane_bits) / 2; distance > 0; distance /= 2) {    \
        if (own.lane >= distance && own.lane < 2 * distance)                    \
            EACH_IN_PACKET(slots) shared[k][ITEM] = held[k];                    \
        SYNC_GROUP();                                                           \
        if (own.is_active && own.lane < distance)                               \
            EACH_IN_PACKET(slots) held[k] =                                     \
                merge_totals(held[k], shared[k][ITEM + distance * (int)inner]); \
    }

KERNEL NAME(ulong8 blocks AXIS_PARAMETERS, TEAM_PARAMETERS LAST_PARAMETERS) {
    local totals shared[SLOTS][GROUP];
    POINTERS
    WRITER(partials, totals)
    const ulong counts[RANK] = AXIS_COUNTS;
    const share own = OWN_SHARE;
    const position_t split = own.split;
    position_t block[RANK];
    split_index(block, own.result, counts, 0, KEPT);

    // Each lane reduces its blocks.
    banks own_banks, *running = &own_banks;
    clear_banks(running);
    NO_UNROLL for (position_t number = own.first; number < own.end; number += 1 << lane_bits) {
        split_index(block, number, counts, KEPT, RANK);
#if ACROSS
        RUN_PACKETS(block)
#else
        RUN_BLOCK(block)
#endif
    }
    totals held[SLOTS];
    EACH_IN_PACKET(SLOTS) held[k] = ACROSS ? totals_at(running, k) : merge_packet(running);

    MERGE_LANES(SLOTS)
    if (own.is_active && own.lane == 0)
        UNROLL for (int slot = 0; slot < SLOTS; slot++) DELIVER_LANE(held[slot], block, slot)
}

// Merges `earlier[reduced][results]`, where `kept` is `results`.
KERNEL MERGE_NAME(global const uchar *earlier_base, ulong earlier_offset,
                  TEAM_PARAMETERS LAST_PARAMETERS) {
    local totals shared[1][GROUP];
    POINTERS
    READER(earlier, totals)
    WRITER(partials, totals)
    const share own = OWN_SHARE;
    const position_t split = own.split;

    totals held[1] = {no_totals()};
    _Pragma("unroll 4") for (position_t row = own.first; row < own.end; row += 1 << lane_bits)
        held[0] = merge_totals(held[0], earlier[row * (position_t)results + own.result]);

    MERGE_LANES(1)
    if (own.is_active && own.lane == 0) DELIVER(held[0], own.result)
}
