// Scans across a work-group, in order. All its work-items must make each call together, and pass
// a barrier before they use the same space again.
#pragma once

#if NVIDIA
#include "warp.cl"

typedef struct {
    value_t warp_total[GROUP / WARP];
} group_space;

// Combines the values of the work-items before this one; `total` gets those of all.
INLINE value_t group_scan(value_t value, value_t *total, local group_space *space) {
    value_t inclusive = warp_inclusive_scan(value);
    if (LANE == WARP - 1) space->warp_total[WARP_ID] = inclusive;
    value_t within_warp = value_of_lane(inclusive, LANE - 1);
    SYNC_GROUP();

    value_t before = identity(), all = identity();
    UNROLL for (uint warp = 0; warp < GROUP / WARP; warp++) {
        if (warp == WARP_ID) before = all;
        all = combine(all, space->warp_total[warp]);
    }
    *total = all;
    return LANE == 0 ? before : combine(before, within_warp);
}

#else

// One work-item scans each segment. A spare column keeps them on different memory banks.
#define SEGMENT (GROUP < 16 ? GROUP : 16)
#define SEGMENTS (GROUP / SEGMENT)

typedef struct {
    value_t segment[SEGMENTS][SEGMENT + 1];
} group_space;

// Combines the values of the work-items before this one; `total` gets those of all.
INLINE value_t group_scan(value_t value, value_t *total, local group_space *space) {
    space->segment[ITEM / SEGMENT][ITEM % SEGMENT] = value;
    SYNC_GROUP();

    if (ITEM < SEGMENTS) {
        value_t running = identity();
        UNROLL for (uint k = 0; k < SEGMENT; k++) {
            value_t next = space->segment[ITEM][k];
            space->segment[ITEM][k] = running;
            running = combine(running, next);
        }
        space->segment[ITEM][SEGMENT] = running;
    }
    SYNC_GROUP();

    value_t before = identity(), all = identity();
    UNROLL for (uint segment = 0; segment < SEGMENTS; segment++) {
        if (segment == ITEM / SEGMENT) before = all;
        all = combine(all, space->segment[segment][SEGMENT]);
    }
    *total = all;
    return combine(before, space->segment[ITEM / SEGMENT][ITEM % SEGMENT]);
}

#endif
