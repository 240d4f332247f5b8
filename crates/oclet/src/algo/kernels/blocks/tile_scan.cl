// Scans the packets of a tile, in order. The rules of group_scan.cl apply.
#pragma once
#include "group_scan.cl"

// A gap after every 32 entries keeps strided accesses on different memory banks.
#define SPREAD(index) ((index) + (index) / 32)

typedef struct {
    value_t packet[SPREAD(GROUP * PACKETS)];
    group_space group;
} tile_space;

// Replaces the total of each of the work-item's packets with the total of all packets before it
// in the tile. Returns the total of the tile.
INLINE value_t tile_scan(value_t *packets, local tile_space *space) {
    // Transpose, so that each work-item holds consecutive packets.
    UNROLL for (uint row = 0; row < PACKETS; row++)
        space->packet[SPREAD(row * GROUP + ITEM)] = packets[row];
    SYNC_GROUP();
    value_t mine = identity();
    UNROLL for (uint k = 0; k < PACKETS; k++) {
        packets[k] = mine;
        mine = combine(mine, SNAPSHOT(value_t, space->packet[SPREAD(ITEM * PACKETS + k)]));
    }

    value_t total;
    value_t before = group_scan(mine, &total, &space->group);

    // Transpose back.
    UNROLL for (uint k = 0; k < PACKETS; k++)
        space->packet[SPREAD(ITEM * PACKETS + k)] = combine(before, packets[k]);
    SYNC_GROUP();
    UNROLL for (uint row = 0; row < PACKETS; row++)
        packets[row] = SNAPSHOT(value_t, space->packet[SPREAD(row * GROUP + ITEM)]);
    return total;
}
